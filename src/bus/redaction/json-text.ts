import { endOfString } from '../../core/parse-json.js';
import type { Stretch } from './stretch.js';

const SCALAR = /-?(?:\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|Infinity)|NaN|true|false|null/y;
const COLON = /\s*:/y;

export interface JsonRules {
  replacement: string;
  isSecret(key: string, isNumber: boolean): boolean;
  /** Hides what is secret within one string. */
  inString(text: string): string;
  /** Matches in the JSON text as a whole, in order. A value that one reaches beyond is hidden. */
  matches(): readonly Stretch[];
}

/** Where the string or other scalar at `at` ends; -1 if there is none. */
function endOfScalar(text: string, at: number): number {
  if (text[at] === '"') {
    const end = endOfString(text, at);
    return end < text.length ? end + 1 : -1;
  }
  SCALAR.lastIndex = at;
  return SCALAR.test(text) ? SCALAR.lastIndex : -1;
}

function decode(literal: string): string | undefined {
  try {
    return JSON.parse(literal);
  } catch {
    return undefined;
  }
}

/**
 * Hides secrets in JSON text, or returns undefined if it is something else. Only the values that change are
 * written anew, so spacing, the order of keys and long numbers stay as they were.
 */
export function redactJsonText(text: string, rules: JsonRules): string | undefined {
  if (!/^\s*[{["]/.test(text)) return undefined;
  const hidden = JSON.stringify(rules.replacement);
  const matches = rules.matches();
  let [result, copied, nextMatch] = ['', 0, 0];
  const put = (start: number, end: number, literal: string) => {
    result += text.slice(copied, start) + literal;
    copied = end;
  };
  let key: string | undefined;
  /** The object or array that is being passed over, since it is hidden whole. */
  let skipped: { start: number; depth: number } | undefined;

  for (let at = 0, end = 1; at < text.length; at = end++) {
    const char = text[at] as string;
    if (' \t\r\n,:'.includes(char)) continue;
    const owner = key;
    key = undefined;
    if (char === '{' || char === '[') {
      if (skipped) skipped.depth++;
      else if (owner !== undefined && rules.isSecret(owner, false)) skipped = { start: at, depth: 1 };
      continue;
    }
    if (char === '}' || char === ']') {
      if (!skipped || --skipped.depth > 0) continue;
      put(skipped.start, end, hidden);
      skipped = undefined;
      continue;
    }
    end = endOfScalar(text, at);
    if (end < 0) return undefined;
    if (skipped || char === 'n') continue;
    const isString = char === '"';
    const value = isString ? decode(text.slice(at, end)) : text.slice(at, end);
    if (value === undefined) return undefined;
    COLON.lastIndex = end;
    if (isString && COLON.test(text)) key = value;
    while ((matches[nextMatch]?.end ?? Infinity) <= at) nextMatch++;
    const match = matches[nextMatch];
    const overrun = match && match.start < end && (!isString || match.start <= at || match.end >= end);
    const secret = owner !== undefined && rules.isSecret(owner, /^\d+$/.test(value));
    if (key === undefined && (secret || overrun)) put(at, end, hidden);
    else if (isString) {
      const redacted = rules.inString(value);
      if (redacted !== value) put(at, end, JSON.stringify(redacted));
    }
  }
  return skipped ? undefined : result + text.slice(copied);
}
