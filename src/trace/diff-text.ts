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

/** Punctuation and spaces, but for what may lie inside an id or a time. */
const ENDS_WORD = /[^\P{P}_:.-]|\s/u;
/** If more than this differs, it is marked as one piece, since finding its words would hold up a server or a page. */
const MOST_CHARACTERS = 400_000;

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

/** How many characters two texts share at their starts and at their ends, in whole words. */
function sharedEnds(a: string, b: string): [number, number] {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (tail < most - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  while (head > 0 && !ENDS_WORD.test(a.charAt(head - 1))) head--;
  while (tail > 0 && !ENDS_WORD.test(a.charAt(a.length - tail))) tail--;
  return [head, tail];
}

/** Lines that took each other's place, with the words that differ marked. */
function changedLines({ a, b }: Stretch<string>, maskA: Mask, maskB: Mask): DiffLine[] {
  const [textA, textB] = [a.join('\n'), b.join('\n')];
  const [head, tail] = sharedEnds(textA, textB);
  const [restA, restB] = [textA.slice(head, textA.length - tail), textB.slice(head, textB.length - tail)];
  const wordsIn = (text: string): string[] => text.match(WORD) ?? [];
  // Only a word of some length can be an id or a time.
  const masking = (mask: Mask) => (word: string) => (word.length < 6 ? word : mask(word));
  const words =
    restA.length + restB.length <= MOST_CHARACTERS
      ? stretchesOf(wordsIn(restA), wordsIn(restB), masking(maskA), masking(maskB))
      : undefined;
  const shared = (text: string) => ({ a: [text], b: [text], isEqual: true });
  const stretches = [
    shared(textA.slice(0, head)),
    ...(words ?? [{ a: [restA], b: [restB], isEqual: false }]),
    shared(textA.slice(textA.length - tail)),
  ];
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
