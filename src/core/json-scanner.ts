export const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x20];
export const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const NEWLINE = 0x0a;

const PUNCTUATION = [COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT];
const IS_SPECIAL = new Uint8Array(256);
for (const byte of [...PUNCTUATION, QUOTE, BACKSLASH, NEWLINE]) IS_SPECIAL[byte] = 1;

/** Finds the brackets, commas and colons that lie outside the strings of JSON. It checks no syntax, and can stop at any byte. */
export class JsonScanner {
  /** The next byte to look at. */
  at = 0;
  inString = false;
  /** Where the latest string began or ended. */
  lastQuote = 0;
  /** The byte that ends a string which was left open; -1 for none. */
  readonly #lineEnd: number;

  /** @param isLines Whether it may be JSON Lines, where one bad line must not hide the punctuation of the next. */
  constructor(
    private readonly bytes: Uint8Array,
    isLines = false,
  ) {
    this.#lineEnd = isLines ? NEWLINE : -1;
  }

  /** Moves past the next punctuation and returns its byte, or returns 0 on reaching `stop`. An escape may take it one byte further. */
  next(stop: number): number {
    // The loop works on local copies, which are faster than fields.
    const { bytes } = this;
    const lineEnd = this.#lineEnd;
    let { at, inString } = this;
    let found = 0;
    while (at < stop) {
      const byte = bytes[at++] as number;
      if (!IS_SPECIAL[byte]) continue;
      if (byte === QUOTE) {
        inString = !inString;
        this.lastQuote = at - 1;
      } else if (inString) {
        if (byte === BACKSLASH) at++;
        else if (byte === lineEnd) inString = false;
      } else if (byte !== BACKSLASH && byte !== NEWLINE) {
        found = byte;
        break;
      }
    }
    this.at = at;
    this.inString = inString;
    return found;
  }
}
