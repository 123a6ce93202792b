export const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x20];
export const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const NEWLINE = 0x0a;

const IS_PUNCTUATION = new Uint8Array(256);
for (const byte of [COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT])
  IS_PUNCTUATION[byte] = 1;

/** After this many bytes of a string, a native search for its end pays for the call. */
const SHORT_STRING = 48;

/** Finds the brackets, commas and colons that lie outside the strings of JSON. It checks no syntax, and can stop at any byte. */
export class JsonScanner {
  /** The next byte to look at. */
  at = 0;
  inString = false;
  /** Where the latest string began or ended. */
  lastQuote = 0;
  /** The byte that ends a string which was left open; -1 for none. */
  readonly #lineEnd: number;
  /** Where the latest searches found a quote and a line's end. They may lie far ahead, and are not searched for again. */
  #nextQuote = -1;
  #nextLineEnd: number;

  /** @param isLines Whether it may be JSON Lines, where one bad line must not hide the punctuation of the next. */
  constructor(
    private readonly bytes: Uint8Array,
    isLines = false,
  ) {
    this.#lineEnd = isLines ? NEWLINE : -1;
    this.#nextLineEnd = isLines ? -1 : bytes.length;
  }

  /** Moves past the next punctuation and returns its byte, or returns 0 on reaching `stop`. An escape may take it one byte further. */
  next(stop: number): number {
    // The loop works on a local copy, which is faster than a field.
    const { bytes } = this;
    let at = this.inString ? this.#skipString(this.at, stop) : this.at;
    while (at < stop) {
      const byte = bytes[at++] as number;
      if (IS_PUNCTUATION[byte]) {
        this.at = at;
        return byte;
      }
      if (byte !== QUOTE) continue;
      this.inString = true;
      this.lastQuote = at - 1;
      at = this.#skipString(at, stop);
    }
    this.at = at;
    return 0;
  }

  /** Returns where it has got to: past the end of the string, or else `stop`. */
  #skipString(from: number, stop: number): number {
    const { bytes } = this;
    const lineEnd = this.#lineEnd;
    let at = from;
    while (at < stop) {
      for (const near = Math.min(stop, at + SHORT_STRING); at < near; ) {
        const byte = bytes[at++] as number;
        if (byte === BACKSLASH) at++;
        else if (byte === QUOTE || byte === lineEnd) {
          if (byte === QUOTE) this.lastQuote = at - 1;
          this.inString = false;
          return at;
        }
      }
      if (at < stop) at = this.#skipPlainText(at, stop);
    }
    return at;
  }

  /** Moves to the next byte that may end a string, or to `stop`; and past it if it is escaped. */
  #skipPlainText(from: number, stop: number): number {
    if (this.#nextQuote < from) this.#nextQuote = this.#find(QUOTE, from);
    if (this.#nextLineEnd < from) this.#nextLineEnd = this.#find(NEWLINE, from);
    const end = Math.min(this.#nextQuote, this.#nextLineEnd, stop);
    let backslashes = 0;
    while (end - backslashes > from && this.bytes[end - backslashes - 1] === BACKSLASH) backslashes++;
    return end + (backslashes % 2);
  }

  #find(byte: number, from: number): number {
    const found = this.bytes.indexOf(byte, from);
    return found < 0 ? this.bytes.length : found;
  }
}
