import type { ComponentChild } from 'preact';
import { currentNeedle, rangesIn } from './needle.js';

/** A search for one letter would else fill a long text with elements. */
const MOST_MARKS = 200;

/** The details open on their first match. */
function reveal(mark: HTMLElement | null): void {
  if (mark && mark.closest('.inspector')?.querySelector('mark') === mark)
    mark.scrollIntoView({ block: 'center' });
}

/** A text, with what the user is looking for marked. */
export function marked(text: string): ComponentChild {
  const ranges = rangesIn(text, currentNeedle()).slice(0, MOST_MARKS);
  if (ranges.length === 0) return text;
  const pieces = ranges.flatMap(({ start, end }, index) => [
    text.slice(ranges[index - 1]?.end ?? 0, start),
    <mark key={start} ref={reveal}>
      {text.slice(start, end)}
    </mark>,
  ]);
  return [...pieces, text.slice(ranges.at(-1)?.end)];
}
