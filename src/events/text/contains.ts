import type { JsonValue } from '../../core/json.js';
import { endOfString } from '../../core/parse-json.js';
import { fold } from './fold.js';

// Whether a text or a value has a *needle*: a text that `needleOf` has folded.

/** JSON text may lie in JSON text. It is decoded this many times. */
const MOST_LEVELS = 8;
/** The escapes of JSON, and those that Python adds when it prints a text. */
const ESCAPE = /(?:\\u[\da-fA-F]{4}){1,1024}|\\x[\da-fA-F]{2}|\\[\\"'/bfnrt]/g;
const HEX_ESCAPE = /\\[ux]/;
/** What the escapes without hex digits stand for. */
const ESCAPED = /[\\"'/\b\f\n\r\t]/;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** A photo in base64 has most words of four letters by chance. It has none of this many. */
const UNLIKELY_LENGTH = 12;
const ENCODED_LENGTH = 512;
const BASE64_RUN = /[\w+/-]+/g;

/** Such as `city` or `gen_ai.system`, and unlike `ada@example.com` or `Ada Lovelace`. */
const FIELD_NAME = /^[a-z_$][\w$.:-]*$/;

function decodeEscape(found: string): string {
  const letter = found[1] as string;
  if (letter === 'u') return JSON.parse(`"${found}"`);
  if (letter === 'x') return String.fromCharCode(Number.parseInt(found.slice(2), 16));
  return CONTROLS[letter] ?? letter;
}

/**
 * Whether a text has the needle as it stands, or after its escapes have been decoded once or more. That needs no
 * parser, so it works on JSON that was cut off or stands in prose. It is quick, and errs only towards yes.
 */
export function mayHaveText(text: string, needle: string): boolean {
  for (let level = 0, decoded = text; ; level++) {
    if (fold(decoded).includes(needle)) return true;
    if (level === MOST_LEVELS || !(HEX_ESCAPE.test(decoded) || ESCAPED.test(needle))) return false;
    const next = decoded.replace(ESCAPE, decodeEscape);
    if (next.length === decoded.length) return false;
    decoded = next;
  }
}

function isJson(text: string): boolean {
  if (!/^\s*[{["]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** JSON text with its strings as they read. Any other text stays as it is. */
function withoutEscapes(text: string, level = 0): string {
  if (level === MOST_LEVELS || !text.includes('\\') || !isJson(text)) return text;
  let [readable, copied] = ['', 0];
  for (let start = text.indexOf('"'); start >= 0; start = text.indexOf('"', copied)) {
    const end = endOfString(text, start) + 1;
    const inner = withoutEscapes(JSON.parse(text.slice(start, end)), level + 1);
    readable += `${text.slice(copied, start)}"${inner}"`;
    copied = end;
  }
  return readable + text.slice(copied);
}

const isEncoded = (run: string) => run.length >= ENCODED_LENGTH && /\d/.test(run) && /[a-z][A-Z]/.test(run);

/** Whether a text has the needle where a reader sees it: not among the digits of JSON's `\u5317`, nor in base64. */
export function hasText(text: string, needle: string): boolean {
  if (!mayHaveText(text, needle)) return false;
  // A needle with a backslash may have been copied from the JSON as it stands.
  let readable = needle.includes('\\') ? text : withoutEscapes(text);
  if (needle.length < UNLIKELY_LENGTH && readable.length >= ENCODED_LENGTH)
    readable = readable.replace(BASE64_RUN, (run) => (isEncoded(run) ? '\0' : run));
  return readable === text || mayHaveText(readable, needle);
}

/**
 * Whether `test` is true of a text, number or boolean at any depth of a value, or of a key that is data, as in a
 * table by e-mail address.
 * @param skipped The keys whose values are passed over.
 */
export function someText(
  value: JsonValue | undefined,
  test: (text: string) => boolean,
  skipped?: RegExp,
): boolean {
  if (value == null) return false;
  if (typeof value !== 'object') return test(String(value));
  if (Array.isArray(value)) return value.some((item) => someText(item, test, skipped));
  for (const key in value) {
    if (skipped?.test(key)) continue;
    if (someText(value[key], test, skipped) || (!FIELD_NAME.test(key) && test(key))) return true;
  }
  return false;
}

export function containsText(value: JsonValue | undefined, needle: string): boolean {
  return someText(value, (text) => hasText(text, needle));
}
