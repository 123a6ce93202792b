import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { contains, currentNeedle } from '../search/needle.js';
import { Icon } from './icon.js';

interface Props {
  title: string;
  preview?: string;
  /** What it shows, as a text or a JSON value. If that has a match of the search, it begins unfolded. */
  content?: unknown;
  children: ComponentChildren;
}

/** One line that unfolds. What it holds is not drawn until then. */
export function Fold(props: Props) {
  const needle = currentNeedle();
  const hasMatch = useMemo(() => contains(props.content, needle), [props.content, needle]);
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? hasMatch;
  return (
    <div class="folded">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="fold" />
        <b>{props.title}</b>
        <span class="clip">{!open && props.preview}</span>
      </button>
      {open && props.children}
    </div>
  );
}
