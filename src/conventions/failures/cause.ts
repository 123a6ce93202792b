import { hashJson } from '../../core/hash.js';
import type { JsonValue } from '../../core/json.js';
import { readable } from './readable.js';

/** A positive hash that fits a signed 32-bit column. */
export function shortHash(value: JsonValue): number {
  return (hashJson(value) % 0x7fffffff) + 1;
}

/**
 * A hash that a failure shares with the spans that repeat it, or 0 without a message. Wrappers put their own
 * words in front, as in "Tool failed: Error: 429 Too slow", so the cause is what follows the last colon and code.
 */
export function causeOf(message: string | null): number {
  const pieces = readable(message ?? '').split(/:\s/);
  const last = pieces.findLast((piece) => /[\p{L}\p{N}]/u.test(piece));
  const words = last?.replace(/^\s*\d{3} (?=\S)/, '').match(/[\p{L}\p{N}]+/gu);
  return words ? shortHash(words.join(' ')) : 0;
}
