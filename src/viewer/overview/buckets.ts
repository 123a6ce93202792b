import {
  type TimeInterval,
  timeDay,
  timeHour,
  timeMinute,
  timeMonday,
  timeMonth,
  timeSecond,
  timeYear,
} from 'd3-time';

const MOST_BUCKETS = 48;
const HOUR = 3600;
const DAY = 24 * HOUR;
const YEAR = 365 * DAY;

/** Each in the reader's time zone, after its usual length in seconds. */
const INTERVALS = [
  ...[5, 15].map((count) => [count, timeSecond.every(count)]),
  ...[1, 2, 5, 15, 30].map((count) => [count * 60, timeMinute.every(count)]),
  ...[1, 3, 6].map((count) => [count * HOUR, timeHour.every(count)]),
  [DAY, timeDay],
  [7 * DAY, timeMonday],
  [30 * DAY, timeMonth],
] as [number, TimeInterval][];

/** The charts' time axis, in seconds since 1970. */
export interface Buckets {
  /** Their usual length. A month, or a day on which the clocks change, may differ. */
  seconds: number;
  starts: number[];
}

/** Buckets that cover two times and all between them, given in milliseconds. */
export function bucketsFor(from: number, to: number): Buckets {
  const least = (to - from) / 1000 / MOST_BUCKETS;
  const years = Math.ceil(least / YEAR);
  const [seconds, interval] = INTERVALS.find(([length]) => length >= least) ?? [
    years * YEAR,
    timeYear.every(years) as TimeInterval,
  ];
  const starts = interval.range(interval.floor(new Date(from)), new Date(to + 1));
  return { seconds, starts: starts.map((start) => start.getTime() / 1000) };
}
