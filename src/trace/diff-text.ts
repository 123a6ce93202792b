import { type Stretch, stretchesOf } from './align.js';
import { MAY_BE_NOISE, type Mask } from './noise.js';

/** A part of a line. A `skipped` one says how many equal characters or lines are left out there. */
export interface Piece {
  text: string;
  is: 'same' | 'changed' | 'skipped';
}

/** A line that only A has (`-`), that only B has (`+`), or that both have. */
export interface DiffLine {
  mark: '-' | '+' | ' ';
  pieces: Piece[];
}

/** How much of what is equal stays on each side of a change. */
const CONTEXT = { lines: 2, characters: 80 };

/** A word, a stretch of spaces, or any other character. An id or a time is one word, so that it can be masked. */
const WORD = new RegExp(`${MAY_BE_NOISE}|[a-z\\d]{1,100}| {1,100}|[^]`, 'giu');

function skipped(count: number, what: string): Piece {
  return { text: `… ${count.toLocaleString('en')} equal ${what} …`, is: 'skipped' };
}

/** Text that both sides have, without its middle if it is long. */
function shortened(text: string): Piece[] {
  if (text.length <= 3 * CONTEXT.characters) return [{ text, is: 'same' }];
  const head = text.slice(0, CONTEXT.characters).replace(/[\ud800-\udbff]$/, '');
  const tail = text.slice(-CONTEXT.characters).replace(/^[\udc00-\udfff]/, '');
  const middle = skipped(text.length - head.length - tail.length, 'characters');
  return [{ text: head, is: 'same' }, middle, { text: tail, is: 'same' }];
}

function equalLines(lines: string[], isFirst: boolean, isLast: boolean): DiffLine[] {
  const toLine = (line: string): DiffLine => ({ mark: ' ', pieces: shortened(line) });
  const [head, tail] = [isFirst ? 0 : CONTEXT.lines, isLast ? 0 : CONTEXT.lines];
  const hidden = lines.length - head - tail;
  if (hidden < 2) return lines.map(toLine);
  return [
    ...lines.slice(0, head).map(toLine),
    { mark: ' ', pieces: [skipped(hidden, 'lines')] },
    ...lines.slice(head + hidden).map(toLine),
  ];
}

/** One side's lines, from the stretches of its words. */
function linesOf(stretches: Stretch<string>[], side: 'a' | 'b'): DiffLine[] {
  const mark = side === 'a' ? '-' : '+';
  const lines: DiffLine[] = [{ mark, pieces: [] }];
  for (const stretch of stretches) {
    for (const [index, text] of stretch[side].join('').split('\n').entries()) {
      if (index > 0) lines.push({ mark, pieces: [] });
      if (text)
        lines
          .at(-1)
          ?.pieces.push(...(stretch.isEqual ? shortened(text) : [{ text, is: 'changed' as const }]));
    }
  }
  return lines;
}

/** Lines that took each other's place, with the words that differ marked. */
function changedLines({ a, b }: Stretch<string>, maskA: Mask, maskB: Mask): DiffLine[] {
  const [textA, textB] = [a.join('\n'), b.join('\n')];
  const wordsIn = (text: string): string[] => text.match(WORD) ?? [];
  // Only a word of some length can be an id or a time.
  const masking = (mask: Mask) => (word: string) => (word.length < 6 ? word : mask(word));
  const words = textA && textB && stretchesOf(wordsIn(textA), wordsIn(textB), masking(maskA), masking(maskB));
  const stretches = words || [{ a: [textA], b: [textB], isEqual: false }];
  return [...(a.length > 0 ? linesOf(stretches, 'a') : []), ...(b.length > 0 ? linesOf(stretches, 'b') : [])];
}

/** How two texts differ, line by line, with a little of what is equal around each change. */
export function diffText(
  textA: string | undefined,
  textB: string | undefined,
  maskA: Mask,
  maskB: Mask,
): DiffLine[] {
  const [a, b] = [textA?.split('\n') ?? [], textB?.split('\n') ?? []];
  const stretches = stretchesOf(a, b, maskA, maskB) ?? [{ a, b, isEqual: false }];
  return stretches.flatMap((stretch, index) =>
    stretch.isEqual
      ? equalLines(stretch.b, index === 0, index === stretches.length - 1)
      : changedLines(stretch, maskA, maskB),
  );
}
