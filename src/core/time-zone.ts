import { LRUCache } from 'lru-cache';
import { badInput, quote } from './errors.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const DISORDER_MS = 5 * 60_000;

const formats = new LRUCache<string, Intl.DateTimeFormat>({ max: 64 });
// Asking Intl takes microseconds, and the events of one request or page lie close in time.
const offsets = new LRUCache<string, number>({ max: 4096 });

function formatFor(timeZone: string): Intl.DateTimeFormat {
  let format = formats.get(timeZone);
  if (!format) {
    try {
      format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    } catch {
      throw badInput(
        `${quote(timeZone)} is not a time zone. Use an IANA name such as "Europe/Paris" or "UTC".`,
      );
    }
    formats.set(timeZone, format);
  }
  return format;
}

/** Returns the zone, or throws if it is unknown. */
export function checkTimeZone(timeZone: string): string {
  formatFor(timeZone);
  return timeZone;
}

/** How far a zone (by default the process's) is ahead of UTC at an instant, in milliseconds. */
export function zoneOffset(epochMs: number, timeZone: string | undefined): number {
  if (timeZone === undefined) return -new Date(epochMs).getTimezoneOffset() * 60_000;
  const key = `${Math.floor(epochMs / 60_000)} ${timeZone}`;
  let offset = offsets.get(key);
  if (offset === undefined) {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(formatFor(timeZone).format(epochMs)) ?? [];
    offset = (sign === '-' ? -1000 : 1000) * (+hours * 3600 + +minutes * 60 + +seconds);
    offsets.set(key, offset);
  }
  return offset;
}

/**
 * The instant at which a zone's clocks show `wallMs`. An hour that a clock change repeats reads as
 * its first pass, and one that it skips as if the clocks had not changed yet, as in Python.
 */
export function fromWallClock(wallMs: number, timeZone: string | undefined): number {
  const before = zoneOffset(wallMs - DAY_MS, timeZone);
  if (zoneOffset(wallMs - before, timeZone) === before) return wallMs - before;
  const after = zoneOffset(wallMs + DAY_MS, timeZone);
  return zoneOffset(wallMs - after, timeZone) === after ? wallMs - after : wallMs - before;
}

/**
 * For an instant in an hour that a clock change repeats, the one at which the clocks show the same again, if an event
 * that follows `previousMs` means that one. Otherwise the instant itself. Events may be a little out of order.
 */
export function passAfter(epochMs: number, previousMs: number, timeZone: string | undefined): number {
  const behind = previousMs - epochMs;
  if (behind <= DISORDER_MS || behind >= 2 * HOUR_MS) return epochMs;
  const later = zoneOffset(epochMs + 2 * HOUR_MS, timeZone);
  const second = epochMs + zoneOffset(epochMs, timeZone) - later;
  const isRepeated = second > epochMs && zoneOffset(second, timeZone) === later;
  return isRepeated && second <= Date.now() + DISORDER_MS ? second : epochMs;
}
