import type { SecretNames } from './secret-names.js';
import type { Stretch } from './stretch.js';

/** A quote, with the backslashes that it has in JSON within JSON, and the prefix that it may have in Python. */
const OPENING = /[bru]?(\\*["'])/y;
const BARE = /[^\s"',:{}[\]()\\]+/y;
const UNQUOTED = /[^\s"'&,;\\]+/y;
const NAME_BEFORE = /(?<=([\p{L}\p{N}_.-]{0,100}))/uy;
/** What follows the label in `['Your password:', 'x']`, where the quote closes a string and opens none. */
const BETWEEN_STRINGS = /^(?:[,:] ?$|[}\])]+(?:,|$))/;

/** What may follow a label and is no secret. The token after a scheme is found by its shape. */
const EMPTY = ['null', 'None'];
const SCHEMES = ['Bearer ', 'Basic ', 'Token '];

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The inside of the string that opens at `at`, and where it is over. Unclosed, it ends with its line. */
function stringAt(text: string, at: number): (Stretch & { after: number }) | undefined {
  const [opening, quote] = matchAt(OPENING, text, at) ?? [];
  if (!opening || !quote) return undefined;
  const start = at + opening.length;
  const escapes = quote.length - 1;
  let [end, backslashes] = [start, 0];
  for (; end < text.length && text[end] !== '\n'; end++) {
    // Each level of encoding doubles the backslashes of the text, and adds one to each quote.
    if (text[end] === quote.at(-1) && (backslashes < escapes || backslashes % (2 * escapes + 2) === escapes))
      return { start, end: end - Math.min(backslashes, escapes), after: end + 1 };
    backslashes = text[end] === '\\' ? backslashes + 1 : 0;
  }
  return { start, end, after: end };
}

/** Adds each string and number of the JSON or Python value at `start`, and returns where the value ends. */
function addScalars(text: string, start: number, quote: string, found: Stretch[]): number {
  let [at, depth] = [start, 0];
  do {
    const string = stringAt(text, at);
    const bare = string ? undefined : matchAt(BARE, text, at)?.[0];
    if (string) {
      found.push({ start: string.start, end: string.end });
      at = string.after;
    } else if (bare) {
      found.push({ start: at, end: at + bare.length, quote });
      at += bare.length;
    } else if (text[at] === '\\') {
      while (text[at] === '\\') at++;
      if (/[nrt]/.test(text.charAt(at))) at++;
    } else {
      const char = text.charAt(at++);
      depth += Number('{[('.includes(char)) - Number('}])'.includes(char));
    }
  } while (depth > 0 && at < text.length);
  return at;
}

/** Finds the values of secret names in any text: `PASSWORD=x`, a Python dict, JSON that is cut off or lies in prose. */
export class LabelledValues {
  readonly #label: RegExp;

  constructor(private readonly names: SecretNames) {
    this.#label = new RegExp(`(${names.ending})(?:(\\\\*["'])\\s{0,9}[:=]\\s{0,99}|( ?[:=] ?))`, 'gi');
  }

  /** @param unfinished More text may follow, so a last word such as `Bea` may yet become `Bearer`. */
  find(text: string, unfinished: boolean): Stretch[] {
    const found: Stretch[] = [];
    for (let at = 0, label = matchAt(this.#label, text, 0); label; label = matchAt(this.#label, text, at)) {
      const [whole, ending, keyQuote, separator] = label;
      at = label.index + whole.length;
      const ahead = text.slice(at, at + 20);
      const before = matchAt(NAME_BEFORE, text, label.index)?.[1] ?? '';
      const afterEscape = text[label.index - before.length - 1] === '\\';
      const name = before.slice(Number(afterEscape)) + ending;
      if (!this.names.has(name, /^[\\"']*\d+(?!\w)/.test(ahead))) continue;
      const harmless = keyQuote ? EMPTY : SCHEMES;
      if (harmless.some((word) => ahead.startsWith(word) || (unfinished && word.startsWith(ahead)))) continue;
      if (keyQuote) {
        at = addScalars(text, at, keyQuote, found);
        continue;
      }
      const string = stringAt(text, at);
      if (string) {
        if (!BETWEEN_STRINGS.test(text.slice(string.start, string.end))) found.push(string);
        at = string.end;
      } else if (separator === '=' || separator === ': ') {
        const start = at;
        at += matchAt(UNQUOTED, text, at)?.[0].length ?? 0;
        found.push({ start, end: at });
      }
    }
    return found.filter(({ start, end }) => start < end);
  }
}
