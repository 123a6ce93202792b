import type { RefObject } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { preference } from '../data/preferences.js';
import { cut, whole } from '../ui/format.js';
import { markdown } from './markdown.js';

/** Longer text stays plain, since parsing it at each delta would hold up the page. */
const MARKDOWN_CHARACTERS = 100_000;

/** Keeps growing text as it is while some of it is selected, since redrawing would lose the selection. */
function useHeld(text: string, box: RefObject<HTMLElement | null>): string {
  const shown = useRef(text);
  const [, redraw] = useState({});
  const selection = getSelection();
  const held = box.current && selection?.type === 'Range' && selection.containsNode(box.current, true);
  if (!held) shown.current = text;
  const behind = shown.current !== text;
  useEffect(() => {
    if (!behind) return undefined;
    const check = () => redraw({});
    document.addEventListener('selectionchange', check);
    return () => document.removeEventListener('selectionchange', check);
  }, [behind]);
  return shown.current;
}

interface Props {
  text: string;
  /** `prose` is read as Markdown, unless the user prefers it plain. */
  as?: 'prose' | 'plain' | 'code';
  /** How many characters show before the user asks for more. Text that was seen streaming shows whole. */
  first?: number;
  streaming?: boolean | undefined;
}

/** Text of any size, a part at a time. */
export function LongText({ text: latest, as = 'plain', first = 10_000, streaming }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const text = useHeld(latest, box);
  const [asked, setAsked] = useState(first);
  const streamed = useRef(false);
  streamed.current ||= Boolean(streaming);
  const isWhole = streamed.current || text.length < asked * 1.25;
  const shown = isWhole ? text : cut(text, asked);
  const formatted = as === 'prose' && !preference('plainText') && shown.length <= MARKDOWN_CHARACTERS;
  const content = useMemo(() => (formatted ? markdown(shown) : shown), [shown, formatted]);
  return (
    <>
      <div ref={box} class={`text ${formatted ? 'markdown' : as} ${streaming ? 'streaming' : ''}`}>
        {content}
      </div>
      {!isWhole && (
        <button type="button" class="link more" onClick={() => setAsked(Math.max(asked * 10, 50_000))}>
          Show more ({whole(text.length - asked)} characters left)
        </button>
      )}
    </>
  );
}
