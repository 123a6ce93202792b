import { isObject, type JsonObject, type JsonValue } from '../core/json.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import { parseGuarded } from '../core/parse-json.js';

/** Whatever a producer sent, or nothing. */
export type Value = JsonValue | undefined;

// The depth is fixed, since a reading may not depend on a server's options. It leaves room for the event around a value.
const LIMITS = { ...DEFAULT_LIMITS, jsonDepth: 96 };
const PYTHON_LENGTH = 100_000;
const PYTHON_TOKEN = /'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|\b(?:True|False|None)\b|[()]/gs;
const PYTHON_WORDS: Record<string, string> = {
  True: 'true',
  False: 'false',
  None: 'null',
  '(': '[',
  ')': ']',
};

function fromJson(text: string): Value {
  try {
    return parseGuarded(text, LIMITS) as JsonValue;
  } catch {
    return undefined;
  }
}

function pythonTokenAsJson(token: string): string {
  const escaped = (found: string) => ({ "\\'": "'", '"': '\\"', '\\x': '\\u00' })[found] ?? found;
  return PYTHON_WORDS[token] ?? `"${token.slice(1, -1).replace(/\\.|"/gs, escaped)}"`;
}

/** JSON text, or a dict or list as Python prints it, as its value. Anything else stays as it is. */
export function parsed<Given extends Value>(value: Given): Given | JsonValue {
  if (typeof value !== 'string' || !/^\s*[{["]/.test(value)) return value;
  const json = fromJson(value);
  if (json !== undefined) return json;
  if (value.length > PYTHON_LENGTH || !/^[[\s]*\{\s*'/.test(value)) return value;
  return fromJson(value.replace(PYTHON_TOKEN, pythonTokenAsJson)) ?? value;
}

/** Whether a text begins like a JSON object, or like a list of objects or texts. */
export function opensLikeJson(text: string): boolean {
  return /^[[\s]{0,40}(?:\{\s*["']|\[\s*")/.test(text);
}

export function objectOf(value: Value): JsonObject {
  return isObject(value) ? value : {};
}

export function listOf(value: Value): JsonValue[] {
  return Array.isArray(value) ? value : [];
}

/** A name or an id: a text that is not empty, or a number as text. */
export function nameOf(value: Value): string | undefined {
  return typeof value === 'number' ? String(value) : typeof value === 'string' && value ? value : undefined;
}

/** A count or a cost. Some producers say "unknown" with -1, and one absurd figure must not overflow every sum. */
export function amountOf(value: Value): number | undefined {
  const amount = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof amount === 'number' && amount >= 0 && amount < 2 ** 53 ? amount : undefined;
}

/** What lies at a path of keys inside a value. */
export function dig(value: Value, ...path: (string | number)[]): Value {
  let inner = value;
  for (const key of path) {
    if (typeof inner !== 'object' || inner === null || !Object.hasOwn(inner, key)) return undefined;
    inner = (inner as JsonObject)[key];
  }
  return inner ?? undefined;
}

/** The entry of a table for a producer's word, which may be any value. */
export function lookUp<Entry>(table: Record<string, Entry>, word: Value): Entry | undefined {
  if (typeof word !== 'string' || word.length > 64) return undefined;
  const key = word.toLowerCase();
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
