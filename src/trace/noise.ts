import type { TraceRow } from './read-trace.js';

/** Puts one placeholder in the place of what differs between any two runs, so that it compares as equal. */
export type Mask = (text: string) => string;

const UUID = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;
/** It needs a letter, since a long number is more likely an amount or an account. */
const HEX_ID = String.raw`(?=\d{0,63}[a-f])[\da-f]{16,64}`;
/** As model providers make them: `call_Xa81…`, `toolu_01…`, `chatcmpl-9b…`. A name such as `run_tests` has no digit. */
const PROVIDER_ID = String.raw`(?:call|toolu|srvtoolu|tooluse|chatcmpl|msg|resp|req|run|fc|rs)[_-](?=[a-z]{0,63}\d)[\da-z]{8,64}|call_\d{1,9}(?:_\d{1,9})?`;
const ID = `${UUID}|${HEX_ID}|${PROVIDER_ID}`;
/** ISO 8601 with seconds, or epoch seconds or milliseconds. */
const TIME = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?|\d{13}|\d{10}(?:\.\d{1,9})?`;

/** Matches whatever a mask may hide. */
export const MAY_BE_NOISE = `(?<![a-z\\d])(?:${ID}|${TIME})(?![a-z\\d])`;
const NOISE = new RegExp(`(?<![a-z\\d])(?:(${ID})|${TIME})(?![a-z\\d])`, 'gi');

/** How far a time may lie outside a run, and still be a reading of the clock. */
const CLOCK_SLACK_MS = 60_000;

function epochMs(time: string): number {
  if (!time.includes('-')) return /^\d{13}/.test(time) ? Number(time) : Number(time) * 1000;
  return Date.parse(time.replace(' ', 'T') + (/(?:z|[+-]\d\d:?\d\d)$/i.test(time) ? '' : 'Z'));
}

/** Hides generated ids, and the times at which the run itself happened. Any other time, such as a booking's, stays. */
export function maskFor(rows: readonly TraceRow[]): Mask {
  let [from, to] = [Number.POSITIVE_INFINITY, 0];
  for (const { startedAt, durationMs } of rows) {
    const start = Date.parse(startedAt);
    from = Math.min(from, start - CLOCK_SLACK_MS);
    to = Math.max(to, start + (durationMs ?? 0) + CLOCK_SLACK_MS);
  }
  return (text) =>
    text.replace(NOISE, (found, id) => {
      if (id) return '\0id';
      const time = epochMs(found);
      return time >= from && time <= to ? '\0now' : found;
    });
}
