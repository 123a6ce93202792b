import { endOfString } from '../../core/parse-json.js';

/** A shorter text is not worth cutting out by itself. */
export const LONG = 256;
const SHORTEST_RUN = 64;
const BASE64 = /[\w+/=-]{64}[\w+/=-]*/g;
/** This many characters are searched in one step. */
const WINDOW = 256 * 1024;

export type Range = { start: number; end: number };

function* base64In(text: string): Generator<undefined, Range[]> {
  const runs: Range[] = [];
  for (let at = 0; at < text.length; at += WINDOW) {
    if (at > 0) yield;
    // Windows overlap, so that a run across their border is found in both, or whole in the first.
    for (const { 0: run, index } of text.slice(at, at + WINDOW + SHORTEST_RUN).matchAll(BASE64)) {
      const [start, last] = [at + index, runs.at(-1)];
      if (last && start < last.end) last.end = start + run.length;
      else runs.push({ start, end: start + run.length });
    }
  }
  // The first characters may belong to an escape, such as \u00e9.
  return runs
    .filter(({ start, end }) => end - start >= LONG)
    .map(({ start, end }) => ({ start: text[start - 1] === '\\' ? start + 5 : start, end }));
}

/** Where the long texts lie in a string: its base64, and if it is JSON, also the other long strings in it. */
export function* longTextsIn(text: string): Generator<undefined, Range[]> {
  if (!/^[\s[{]*"/.test(text)) return yield* base64In(text);
  const ranges: Range[] = [];
  for (let quote = text.indexOf('"'), count = 1; quote >= 0; count++) {
    if (count % 1024 === 0) yield;
    const [start, end] = [quote + 1, endOfString(text, quote)];
    quote = text.indexOf('"', end + 1);
    if (end - start < LONG) continue;
    const inner = yield* base64In(text.slice(start, end));
    const mostly = inner.reduce((sum, range) => sum + range.end - range.start, 0) * 2 > end - start;
    if (!mostly) ranges.push({ start, end });
    else for (const range of inner) ranges.push({ start: start + range.start, end: start + range.end });
  }
  return ranges;
}
