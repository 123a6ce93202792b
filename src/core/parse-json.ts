import { badInput } from './errors.js';
import { type Limits, limitExceeded } from './limits.js';

/** Levels that a request may wrap around an event's details: a frame, variables, a batch. */
const ENVELOPE_DEPTH = 16;

const SHORT_TEXT = 256 * 1024;

const BARE_VALUE = /-?(?:\d+(\.\d+)?([eE][+-]?\d+)?|(Infinity|NaN))/y;

/** Refuses JSON that has reached this depth, or this many objects and arrays. */
export function checkShape(depth: number, containers: number, limits: Limits): void {
  if (depth > limits.jsonDepth + ENVELOPE_DEPTH) {
    throw limitExceeded(limits, 'jsonDepth', 'The JSON is nested too deeply');
  }
  if (containers > limits.jsonContainers) {
    throw limitExceeded(limits, 'jsonContainers', 'The JSON holds too many objects and arrays');
  }
}

/**
 * Rewrites JSON text so that `JSON.parse` loses nothing: integers beyond 2^53 and Python's bare
 * `NaN` and `Infinity` are put in quotes. Refuses what is too deep or wide before any of it is built.
 */
export function guardJson(text: string, limits: Limits): string {
  let rewritten = '';
  let copied = 0;
  let depth = 0;
  let containers = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at] as string;
    if (char === '"') {
      at = endOfString(text, at);
    } else if (char === '{' || char === '[') {
      checkShape(++depth, ++containers, limits);
    } else if (char === '}' || char === ']') {
      depth--;
    } else if ((char >= '0' && char <= '9') || char === '-' || char === 'N' || char === 'I') {
      BARE_VALUE.lastIndex = at;
      const match = BARE_VALUE.exec(text);
      if (!match) continue;
      const [token, fraction, exponent, word] = match;
      if (word || (token.length > 15 && !fraction && !exponent && !Number.isSafeInteger(Number(token)))) {
        rewritten += `${text.slice(copied, at)}"${token}"`;
        copied = at + token.length;
      }
      at += token.length - 1;
    }
  }
  return copied === 0 ? text : rewritten + text.slice(copied);
}

/** The index of the quote that closes the string opened at `start`, or the text's length. */
export function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** How many objects and arrays a parsed value has; infinite if it has more than `levels`, or a number that may be rounded. */
export function containersIn(value: unknown, levels: number): number {
  if (typeof value === 'number')
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? 0 : Number.POSITIVE_INFINITY;
  if (typeof value !== 'object' || value === null) return 0;
  if (levels === 0) return Number.POSITIVE_INFINITY;
  let count = 1;
  if (Array.isArray(value)) for (const item of value) count += containersIn(item, levels - 1);
  else for (const key in value) count += containersIn((value as Record<string, unknown>)[key], levels - 1);
  return count;
}

/**
 * `JSON.parse` behind {@link guardJson}. A short text can do no harm once built, so it is parsed first. Its value
 * then shows whether the guard has anything to do, which takes less time than to look at each character.
 */
export function parseGuarded(text: string, limits: Limits): unknown {
  if (text.length > SHORT_TEXT) return JSON.parse(guardJson(text, limits));
  try {
    const value = JSON.parse(text);
    if (containersIn(value, limits.jsonDepth + ENVELOPE_DEPTH) <= limits.jsonContainers) return value;
  } catch (error) {
    if (guardJson(text, limits) === text) throw error;
  }
  return JSON.parse(guardJson(text, limits));
}

/** {@link parseGuarded}, with an error for a user. `offset` is where the text lies in a longer one. */
export function parseJson(text: string, limits: Limits, offset = 0): unknown {
  try {
    return parseGuarded(text, limits);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const place = offset > 0 ? `, in the part from byte ${offset}` : '';
    throw badInput(`This is not valid JSON${place}: ${error.message}.`);
  }
}
