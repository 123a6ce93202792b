import { badInput } from '../../core/errors.js';

const NOT_ASCII = /[^\0-\x7f]/;
/** What is left to fold in lower case. Unicode keeps the Turkish ı apart from i, but both are I in capitals. */
const UNFOLDED = /[\p{Changes_When_NFKC_Casefolded}ı]/u;
const SURROGATE = /[\ud800-\udfff]/;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** The lower case of the Turkish İ is an i with this second dot. */
export const DOT_ABOVE = '\u0307';

const foldings = new Map<string, string>();
/** 1 for each code unit that is known to need no folding. Asking this is ten times as fast as `UNFOLDED`. */
const isFolded = new Uint8Array(0x10000);

function foldCharacter(character: string): string {
  let folded = foldings.get(character);
  if (folded === undefined) {
    // JavaScript has no case folding. Going through capitals gives it: ß becomes SS, and then ss.
    const lower = character.normalize('NFKD').toUpperCase().toLowerCase();
    folded = lower.replaceAll('ς', 'σ').replace(INVISIBLE, '');
    foldings.set(character, folded);
  }
  return folded;
}

/**
 * The form in which a search compares texts: Unicode's NFKC_Casefold, but with I, ı, İ and i as one letter.
 * So case, width, ligatures, invisible characters and the way that an accent is encoded do not count. Accents do.
 */
export function fold(text: string): string {
  const lower = text.toLowerCase();
  if (!NOT_ASCII.test(lower)) return lower;
  let [folded, copied] = ['', 0];
  for (let at = 0; at < lower.length; at++) {
    if (isFolded[lower.charCodeAt(at)]) continue;
    const character = String.fromCodePoint(lower.codePointAt(at) as number);
    if (UNFOLDED.test(character)) {
      folded += lower.slice(copied, at) + foldCharacter(character);
      copied = at + character.length;
    } else if (!SURROGATE.test(character)) isFolded[lower.charCodeAt(at)] = 1;
    at += character.length - 1;
  }
  return (folded + lower.slice(copied)).replaceAll(`i${DOT_ABOVE}`, 'i').normalize('NFC');
}

/** The text that a search looks for, folded. It is never empty, which would match everything. */
export function needleOf(text: string): string {
  const needle = fold(text);
  if (needle) return needle;
  throw badInput('The text to search for has only invisible characters, which a search ignores.');
}
