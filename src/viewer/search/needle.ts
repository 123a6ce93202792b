import { fold } from '../../events/text/fold.js';
import { route } from '../data/route.js';
import { searchOf } from '../lists/criteria.js';
import { structureOf } from '../text/json.js';

/** A character with its accents, which are folded together. */
const LETTER = /\P{M}\p{M}*/gu;

export interface Range {
  start: number;
  end: number;
}

/** What the user is looking for, folded as the server's search folds it. Empty if nothing. */
export function currentNeedle(): string {
  const { find, view } = route.params;
  return fold((view === 'events' && find?.trim()) || searchOf(route.params));
}

/** Whether a text has the needle, or a JSON value has it in any key or leaf. */
export function contains(value: unknown, needle: string): boolean {
  if (!needle || value == null) return false;
  const structure = structureOf(value);
  const isLeaf = structure !== value;
  if (isLeaf && fold(String(value)).includes(needle)) return true;
  // JSON text is looked into as well, since its escapes may hide a match.
  return Object.entries(structure ?? {}).some((entry) => entry.some((each) => contains(each, needle)));
}

/** Where a text has the needle, in order. */
export function rangesIn(text: string, needle: string): Range[] {
  if (!needle || !fold(text).includes(needle)) return [];
  // Folding changes lengths, as from ß to ss. So each unit of the folded text notes where its letter began.
  let folded = '';
  const origins: number[] = [];
  for (const { 0: letter, index } of text.matchAll(LETTER)) {
    folded += fold(letter);
    while (origins.length < folded.length) origins.push(index);
  }
  const ranges: Range[] = [];
  for (let at = folded.indexOf(needle); at >= 0; at = folded.indexOf(needle, at + needle.length))
    ranges.push({ start: origins[at] as number, end: origins[at + needle.length] ?? text.length });
  return ranges;
}
