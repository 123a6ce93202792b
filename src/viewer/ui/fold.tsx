import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon.js';

/** One line that unfolds. What it holds is not drawn until then. */
export function Fold(props: { title: string; preview?: string; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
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
