import type { RefObject } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { marked } from '../search/marked.js';
import { currentNeedle, rangesIn } from '../search/needle.js';
import { cut, whole } from '../ui/format.js';
import { markdown } from './markdown.js';

/** Longer text stays plain, since parsing it at each delta would hold up the page. */
const MARKDOWN_CHARACTERS = 100_000;

/** How much of a long text shows after the first match of a search. */
const AFTER_MATCH = 400;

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
  /** `plain` and `code` show every character. */
  as?: 'plain' | 'code' | 'markdown';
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
  const needle = currentNeedle();
  const match = useMemo(() => rangesIn(text, needle)[0], [text, needle]);
  const length = Math.max(asked, match ? match.end + AFTER_MATCH : 0);
  const isWhole = streamed.current || text.length < length * 1.25;
  const shown = isWhole ? text : cut(text, length);
  const form = as === 'markdown' && shown.length > MARKDOWN_CHARACTERS ? 'plain' : as;
  const content = useMemo(
    () => (form === 'markdown' ? markdown(shown) : marked(shown)),
    [shown, form, needle],
  );
  return (
    <>
      <div ref={box} class={`text ${form} ${streaming ? 'streaming' : ''}`}>
        {content}
      </div>
      {!isWhole && (
        <button type="button" class="link more" onClick={() => setAsked(Math.max(length * 10, 50_000))}>
          Show more ({whole(text.length - length)} characters left)
        </button>
      )}
    </>
  );
}
