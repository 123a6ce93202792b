import { badInput, quote } from './errors.js';
import { isAmbiguousDate, respellTime } from './time-spelling.js';
import { fromWallClock, passAfter } from './time-zone.js';

/** A number of seconds below this is a reading of a monotonic clock, not a date. */
const MONOTONIC_BELOW = 1e9;

const ISO =
  /^(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?:[T ](\d\d?):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)? ?(Z|UTC|GMT|[+-]\d\d(?::?[0-5]\d)?)?)?$/i;
/** What `toISOString` and {@link formatTime} write. */
const USUAL = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?Z$/;
const NUMERIC = /^\d+(?:\.\d*)?(?:e[+-]?\d+)?$/i;

/** In milliseconds, how far the fine clock may be from the wall clock. */
const TOLERANCE = 2;
let present = 0;

/** The present, in microseconds since 1970. It goes back only if the wall clock is set back. */
export function now(): number {
  // The fine clock stands still while the machine sleeps, so it only refines the wall clock.
  const wall = Date.now();
  const fine = performance.timeOrigin + performance.now();
  const reading = Math.abs(fine - wall) < TOLERANCE ? fine : wall;
  // A change from one clock to the other must not put an end before its start.
  if (reading > present || reading < present - TOLERANCE) present = reading;
  return Math.round(present * 1000);
}

const MINUTE = 60_000_000;
// Times are mostly written in runs that lie close together, and Date is slow to format.
let lastMinute = Number.NaN;
let lastMinuteText = '';

/** RFC 3339 in UTC with six decimals. */
export function formatTime(micros: number): string {
  const rest = ((micros % MINUTE) + MINUTE) % MINUTE;
  if (micros - rest !== lastMinute) {
    lastMinute = micros - rest;
    lastMinuteText = new Date(lastMinute / 1000).toISOString().slice(0, 17);
  }
  const digits = String(rest).padStart(8, '0');
  return `${lastMinuteText}${digits.slice(0, 2)}.${digits.slice(2)}Z`;
}

function asNumber(value: unknown): number | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return Number(value);
  // Most texts are dates, and those end in their zone.
  if (typeof value !== 'string' || value.endsWith('Z')) return undefined;
  const text = value.trim();
  // Eight digits that spell a date are that date.
  return NUMERIC.test(text) && !/^(?:19|20)\d{6}$/.test(text) ? Number(text) : undefined;
}

/** A monotonic clock reading in microseconds, or undefined if the value is anything else. */
export function monotonicReading(value: unknown): number | undefined {
  const number = asNumber(value);
  return number !== undefined && number >= 0 && number < MONOTONIC_BELOW
    ? Math.round(number * 1e6)
    : undefined;
}

/** Whether a time that can be read is the same instant whenever it is read, and in whichever zone. */
export function isAbsoluteTime(value: unknown): boolean {
  if (typeof value === 'string') return value.endsWith('Z') || /:\d\d(?:\.\d+)?[+-]\d\d:\d\d$/.test(value);
  return value instanceof Date || (typeof value === 'number' && value >= MONOTONIC_BELOW);
}

function fromEpoch(number: number, value: unknown): number {
  if (!(number >= MONOTONIC_BELOW)) return Number.NaN;
  if (number < 1e11) return Math.round(number * 1e6);
  if (number < 1e14) return Math.round(number * 1e3);
  if (number < 1e17) return Math.round(number);
  // Nanoseconds outgrow a double, so their digits are cut as text.
  const digits = String(value).trim();
  return /^\d+$/.test(digits) ? Number(digits.slice(0, -3)) : Math.floor(number / 1e3);
}

// Times are also read in runs that lie close together, so the last day is kept.
let lastDay = Number.NaN;
let lastMidnight = Number.NaN;

/** In milliseconds since 1970; NaN for a day that does not exist. */
function midnightOf(year: number, month: number, day: number): number {
  const key = year * 10_000 + month * 100 + day;
  if (key !== lastDay) {
    const midnight = new Date(Date.UTC(year, month - 1, day));
    const exists = midnight.getUTCFullYear() === year && midnight.getUTCMonth() === month - 1;
    lastDay = key;
    lastMidnight = exists ? midnight.getTime() : Number.NaN;
  }
  return lastMidnight;
}

/** The number that some digits of a text spell. Those from `end` on count as zeros. */
function digitsAt(text: string, from: number, count: number, end = text.length): number {
  let number = 0;
  for (let at = from; at < from + count; at++)
    number = number * 10 + (at < end ? text.charCodeAt(at) - 48 : 0);
  return number;
}

/** Reads a text that matches {@link USUAL}, without cutting it into pieces. */
function fromUsualText(text: string): number {
  const midnight = midnightOf(digitsAt(text, 0, 4), digitsAt(text, 5, 2), digitsAt(text, 8, 2));
  const seconds = digitsAt(text, 11, 2) * 3600 + digitsAt(text, 14, 2) * 60 + digitsAt(text, 17, 2);
  return (midnight + seconds * 1000) * 1000 + digitsAt(text, 20, 6, text.length - 1);
}

function fromText(text: string, timeZone: string | undefined, previous: number | undefined): number {
  if (USUAL.test(text)) return fromUsualText(text);
  const match = ISO.exec(text.trim()) ?? (text.length < 200 && ISO.exec(respellTime(text.trim())));
  if (!match) return Number.NaN;
  const [, year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, fraction = '', zone] = match;
  const wall = midnightOf(+year, +month, +day) + (+hour * 3600 + +minute * 60 + +second) * 1000;
  if (Number.isNaN(wall) || +hour > 23 || +minute > 59 || +second > 60) return Number.NaN;
  let millis = zone ? wall - offsetOf(zone) : fromWallClock(wall, timeZone);
  if (!zone && previous !== undefined) millis = passAfter(millis, previous / 1000, timeZone);
  return millis * 1000 + Number(fraction.slice(0, 6).padEnd(6, '0'));
}

function offsetOf(zone: string): number {
  if (zone[0] !== '+' && zone[0] !== '-') return 0;
  const hours = Number(zone.slice(1, 3));
  const minutes = hours * 60 + (zone.length > 3 ? Number(zone.slice(-2)) : 0);
  return hours > 23 ? Number.NaN : (zone[0] === '-' ? -minutes : minutes) * 60_000;
}

/**
 * An instant in microseconds since 1970, from ISO 8601 text, a `Date` or an epoch number.
 * @param previous An instant that it follows, which settles a local time that occurs twice.
 */
export function parseTime(value: unknown, timeZone?: string, field = 'timestamp', previous?: number): number {
  const number = asNumber(value);
  let micros = Number.NaN;
  if (number !== undefined) micros = fromEpoch(number, value);
  else if (typeof value === 'string') micros = fromText(value, timeZone, previous);
  else if (value instanceof Date) micros = value.getTime() * 1000;
  if (Number.isSafeInteger(micros)) return micros;
  if (typeof value === 'string' && isAmbiguousDate(value)) {
    throw badInput(
      `"${field}" is ${quote(value)}, which may have the day or the month first. Write the year first.`,
    );
  }
  throw badInput(
    `"${field}" must be a time between the years 1685 and 2255, as ISO 8601 text such as ` +
      `"2026-01-31T09:30:00Z" or as an epoch number, not ${quote(value)}.`,
  );
}
