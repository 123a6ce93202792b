import { DOT_ABOVE, fold } from './fold.js';

// A search rules stored text out without parsing it, by its *skeleton*. Whether a text has a needle depends on
// context: `\n` is a line break in JSON text, and the start of a name in `C:\new`; an accent may belong to the letter
// before it. A skeleton is made a character at a time, and is the same for every way to read the text:
//
// - A character is folded and decomposed, and each part is hashed to one byte.
// - Backslashes are left out, and a line break is `n`, as in its escape. So are the other control characters.
// - An escape with hex digits gives its character. It may be plain text too, as in `CORP\u123456`, so the
//   escapes are listed after the rest, as they were written.
//
// If a text has a needle by `mayHaveText`, then its skeleton passes the needle's `Probe`.

const BACKSLASH = 0x5c;
const LETTER_U = 0x75;
const LETTER_X = 0x78;
const LETTERS: Record<string, string> = { '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't' };
/** After each listed escape. It is long enough to make a sequence of four with the escape's last digit. */
const ESCAPE_END = '\\\\\\';
/** The letter and digits of an escape. */
export const ESCAPE_LENGTH = 5;
/** Stands in a skeleton that cannot rule anything out. No text gives capitals, and no filter has so many by chance. */
export const UNKNOWN = 'THIS TEXT IS UNKNOWN';
/** The most bytes that one character decomposes into. */
const MOST_PARTS = 18;

/** Hashes stay clear of ASCII, and so of the backslash. */
const hashOf = (code: number) => (code < 0x80 ? code : 0x80 | ((code + (code >>> 7) * 31) & 0x7f));

/** @param decomposed Folded, and in NFD. */
function hashed(decomposed: string): number[] {
  return [...decomposed]
    .filter((part) => part !== '\\' && part !== DOT_ABOVE && !/\p{Surrogate}/u.test(part))
    .map((part) => hashOf((LETTERS[part] ?? part).codePointAt(0) as number));
}

const partsOfCode = (code: number) => hashed(fold(String.fromCodePoint(code)).normalize('NFD'));

/** For each character below U+10000 that has been met and has one part, that part. Else 0. */
const onlyParts = Uint8Array.from(
  { length: 0x10000 },
  (_, code) => (code < 0x80 && partsOfCode(code)[0]) || 0,
);
const otherParts = new Map<number, number[]>();

const DIGITS = Int8Array.from({ length: 256 }, (_, byte) => {
  const digit = Number.parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(digit) ? -1 : digit;
});

/** The character of the escape whose letter is at `at`; negative if there is none. */
function escapeAt(bytes: Uint8Array, at: number, end: number): number {
  const digits = bytes[at] === LETTER_U ? 4 : bytes[at] === LETTER_X ? 2 : 0;
  if (digits === 0 || at + digits >= end) return -1;
  let code = 0;
  for (let next = at + 1; next <= at + digits; next++)
    code = (code << 4) | (DIGITS[bytes[next] as number] as number);
  return code;
}

function grown(bytes: Buffer, length: number): Buffer {
  return length <= bytes.length ? bytes : Buffer.concat([bytes], 2 * length);
}

/** Makes the skeleton of UTF-8, which may begin and end anywhere. A character or escape that is cut reads as junk. */
export class SkeletonWriter {
  /** How many bytes the characters have given so far. */
  length = 0;
  #characters: Buffer = Buffer.allocUnsafe(1024);
  #escapes: Buffer = Buffer.allocUnsafe(1024);
  #escapesLength = 0;
  #isUnknown = false;
  /** The last escaped first half of a surrogate pair, and the length at that time. */
  #high = 0;
  #highAt = 0;

  /** Adds what begins before `to` and ends by `end`. Returns where it stopped. */
  add(bytes: Uint8Array, from: number, to: number, end: number): number {
    let at = from;
    while (at < to) {
      at = this.#addAscii(bytes, at, to);
      if (at < to)
        at = bytes[at] === BACKSLASH ? this.#addEscape(bytes, at + 1, end) : this.#addUtf8(bytes, at, end);
    }
    return at;
  }

  /** Makes it pass every probe. */
  giveUp(): void {
    this.#isUnknown = true;
  }

  /** The skeleton, as a text of one character for each byte. The writer is then empty. */
  take(): string {
    const characters = this.#characters.toString('latin1', 0, this.length);
    const escapes = this.#escapes.toString('latin1', 0, this.#escapesLength);
    const skeleton = characters + escapes + (this.#isUnknown ? UNKNOWN : '');
    this.length = this.#escapesLength = this.#high = 0;
    this.#isUnknown = false;
    return skeleton;
  }

  /** Most bytes pass through this loop, which stops at one that may begin something longer. */
  #addAscii(bytes: Uint8Array, from: number, to: number): number {
    this.#characters = grown(this.#characters, this.length + to - from + MOST_PARTS);
    const characters = this.#characters;
    let { length } = this;
    let at = from;
    for (; at < to; at++) {
      const byte = bytes[at] as number;
      if (byte >= 0x80) break;
      if (byte !== BACKSLASH) characters[length++] = onlyParts[byte] as number;
      else if (bytes[at + 1] === LETTER_U || bytes[at + 1] === LETTER_X) break;
    }
    this.length = length;
    return at;
  }

  #addUtf8(bytes: Uint8Array, start: number, end: number): number {
    const lead = bytes[start] as number;
    const size = lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (size === 0 || start + size > end) return start + 1;
    let code = lead & (0x7f >>> size);
    for (let at = start + 1; at < start + size; at++) {
      const byte = bytes[at] as number;
      if ((byte & 0xc0) !== 0x80) return at;
      code = (code << 6) | (byte & 0x3f);
    }
    if (code <= 0x10ffff) this.#addCharacter(code);
    return start + size;
  }

  /** @param start Just after a backslash. */
  #addEscape(bytes: Uint8Array, start: number, end: number): number {
    const code = escapeAt(bytes, start, end);
    if (code < 0) return start;
    const stop = start + (bytes[start] === LETTER_U ? ESCAPE_LENGTH : 3);
    this.#escapes = grown(this.#escapes, this.#escapesLength + ESCAPE_LENGTH + ESCAPE_END.length);
    for (let at = start; at < stop + ESCAPE_END.length; at++)
      this.#escapes[this.#escapesLength++] =
        at < stop ? (onlyParts[bytes[at] as number] as number) : BACKSLASH;
    // No usual encoder escapes these, and decoding them could make another escape.
    if (code < 0x80 && (DIGITS[code] !== -1 || code === BACKSLASH || code === LETTER_U || code === LETTER_X))
      this.giveUp();
    if (code >= 0xd800 && code < 0xdc00) [this.#high, this.#highAt] = [code, this.length];
    const high = this.#highAt === this.length ? this.#high : 0;
    const completesPair = high !== 0 && code >= 0xdc00 && code < 0xe000;
    this.#addCharacter(completesPair ? 0x10000 + ((high - 0xd800) << 10) + (code - 0xdc00) : code);
    return stop;
  }

  /** There is room for it, since `#addAscii` has come before. */
  #addCharacter(code: number): void {
    const only = code < onlyParts.length ? (onlyParts[code] as number) : 0;
    if (only !== 0) {
      this.#characters[this.length++] = only;
      return;
    }
    let parts = otherParts.get(code);
    if (!parts) {
      parts = partsOfCode(code);
      if (parts.length === 1 && code < onlyParts.length) onlyParts[code] = parts[0] as number;
      else if (otherParts.size < onlyParts.length) otherParts.set(code, parts);
    }
    for (const part of parts) this.#characters[this.length++] = part;
  }
}

export function skeletonOf(text: string): string {
  // As JSON, half of a surrogate pair is not lost.
  const bytes = Buffer.from(JSON.stringify(text));
  const writer = new SkeletonWriter();
  writer.add(bytes, 0, bytes.length, bytes.length);
  return writer.take();
}

/**
 * Where a needle's skeleton may differ from that of a text which has it: at a backslash, which may begin an escape; at
 * half of a surrogate pair; and where accents may stand in another order, as among several or at the needle's ends.
 */
const UNSURE = /\\|\p{Surrogate}|^\p{M}+|\p{M}{2,}|\p{M}+$/u;
const END_OF_ESCAPE = /^(?:u[\da-f]{4}|x[\da-f]{2}|[\da-f]{1,4})$/;
/** More would hardly rule out more. */
const MOST_PROBED = 64;

/** What a skeleton must have for its text to have a needle. */
export class Probe {
  /** The most characters in a row that it asks for. */
  readonly length: number;
  /** It takes all the parts of any one of these. */
  readonly #choices: string[][];

  constructor(needle: string) {
    const fragments = needle.normalize('NFD').split(UNSURE);
    const longest = fragments.reduce((a, b) => (b.length > a.length ? b : a));
    const whole = String.fromCharCode(...hashed(longest.slice(0, 2 * MOST_PROBED)).slice(0, MOST_PROBED));
    this.length = whole.length;
    this.#choices = [[whole], [UNKNOWN]];
    // The needle `123456` begins inside what looks like an escape in `CORP\u123456`.
    for (let cut = 1; cut <= ESCAPE_LENGTH && cut < whole.length; cut++) {
      const head = whole.slice(0, cut);
      if (END_OF_ESCAPE.test(head)) this.#choices.push([head + ESCAPE_END, whole.slice(cut)]);
    }
  }

  /** @param has Whether the skeleton may have a part. */
  passes(has: (part: string) => boolean): boolean {
    return this.#choices.some((parts) => parts.every(has));
  }

  isIn(skeleton: string): boolean {
    return this.passes((part) => skeleton.includes(part));
  }
}
