import type { EventInput } from '../events/event.js';

/** What `JSON.stringify` would lose or refuse, in the forms that the library gives it. */
function keepValues(_: string, value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Error) return String(value);
  if (value instanceof Set) return [...value];
  return value instanceof Map ? Object.fromEntries(value) : value;
}

/** An event as JSON, with its time filled in. Every attempt sends this same text, so a repeat is a duplicate. */
export function encodeEvent(event: EventInput): string {
  const given = event.timestamp;
  // An invalid Date would become null, which means now.
  const invalid = given instanceof Date && Number.isNaN(given.getTime());
  const timestamp = given == null || given === '' ? Date.now() : invalid ? String(given) : given;
  return JSON.stringify({ ...event, timestamp }, keepValues);
}
