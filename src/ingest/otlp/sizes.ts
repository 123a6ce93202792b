import type { JsonValue } from '../../core/json.js';
import { isLargeValue, writeJson } from '../../core/large-values.js';

/** What the store adds to an event's details and metadata, rounded up. */
export const BODY_OVERHEAD = 48;

/** The most bytes that one character takes in JSON, as in \u0001. */
const WORST_CASE = 6;

/** The bytes that a value takes as JSON. */
export function sizeOf(value: JsonValue): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** {@link sizeOf}, a slice at a time. */
export function* sizeInSlices(value: JsonValue): Generator<undefined, number> {
  if (!isLargeValue(value)) return sizeOf(value);
  let bytes = 0;
  yield* writeJson(value, (piece) => {
    bytes += Buffer.byteLength(piece);
  });
  return bytes;
}

/** About the characters that a value takes as JSON, found without writing it. Infinite if it has more than `levels`. */
export function roughSizeOf(value: JsonValue | undefined, levels: number): number {
  if (typeof value === 'string') return value.length + 3;
  if (typeof value !== 'object' || value === null) return 5;
  if (levels <= 0) return Number.POSITIVE_INFINITY;
  let size = 3;
  if (Array.isArray(value)) for (const item of value) size += roughSizeOf(item, levels - 1);
  else for (const key in value) size += key.length + 3 + roughSizeOf(value[key], levels - 1);
  return size;
}

/** Whether something of this rough size takes half of `room` at most, whatever its characters. Nearly all events do. */
export function isSmall(roughSize: number, room: number): boolean {
  return roughSize * WORST_CASE * 2 <= room;
}
