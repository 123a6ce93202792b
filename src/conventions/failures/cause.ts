import { hashJson } from '../../core/hash.js';
import type { JsonValue } from '../../core/json.js';
import { readable } from './readable.js';

/** A positive hash that fits a signed 32-bit column. */
export function shortHash(value: JsonValue): number {
  return (hashJson(value) % 0x7fffffff) + 1;
}

/** What stands in the place of arguments that were hidden or too large. */
const WITHHELD = /^(?:__REDACTED__|<elided>|\[omitted\]|\[redacted\])$/i;

/** A hash of a tool call's arguments; 0 if they were withheld, since such calls are not known to be alike. */
export function argumentsHash(given: JsonValue): number {
  return typeof given === 'string' && WITHHELD.test(given) ? 0 : shortHash(given);
}

/**
 * A hash that a failure shares with the spans that repeat it, or 0 without a message. Wrappers put their own
 * words in front, as in "Tool failed: Error: 429 Too slow", and advice after it. So the cause is the first
 * sentence after the last colon and code. A class's module is left out.
 */
export function causeOf(message: string | null): number {
  const pieces = readable(message ?? '').split(/:\s/);
  const last = pieces.findLast((piece) => /[\p{L}\p{N}]/u.test(piece));
  const sentence = last?.split(/[.!]\s|\n/).find((piece) => /[\p{L}\p{N}]/u.test(piece));
  const words = sentence
    ?.replace(/^\s*\d{3} (?=\S)|^(?:\w{1,40}\.){1,6}(?=[A-Z]\w+$)/, '')
    .match(/[\p{L}\p{N}]+/gu);
  return words ? shortHash(words.join(' ')) : 0;
}
