const number = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat('en', options).format;
const twoDigits = number({ maximumSignificantDigits: 2 });
const threeDigits = number({ maximumSignificantDigits: 3 });
const twoDecimals = number({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const day = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });
const date = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });

/** Three decimals, or as many more as a small score needs for three digits. */
export const score = number({
  maximumFractionDigits: 3,
  maximumSignificantDigits: 3,
  roundingPriority: 'morePrecision',
});
export const whole = number({});
export const compact = number({ notation: 'compact', maximumSignificantDigits: 3 });
/** Costs have no currency sign, since a reported one is in its producer's currency. */
export function cost(amount: number): string {
  if (amount >= 100_000) return whole(Math.round(amount));
  if (amount > 0 && amount < 0.001) return twoDigits(amount);
  return amount >= 1 ? twoDecimals(amount) : amount.toFixed(4);
}
/** Rounded down, so that 100% means no failure. */
export const percent = number({ style: 'percent', maximumFractionDigits: 1, roundingMode: 'floor' });

export const plural = (count: number, noun: string) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

export const capitalized = (word: string) => word.charAt(0) + word.slice(1).toLowerCase();

/** Epoch milliseconds of a DateTime, with the microseconds that `Date` drops. */
export function toMs(time: string): number {
  return Date.parse(time) + Number(time.slice(-4, -1)) / 1000;
}

export function duration(ms: number): string {
  if (ms === 0) return '0';
  if (ms < 0.9995) return `${Math.round(ms * 1000)} µs`;
  if (ms < 999.5) return `${threeDigits(ms)} ms`;
  if (ms < 59_950) return `${threeDigits(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const minutes = Math.round(seconds / 60);
  return `${whole(Math.floor(minutes / 60))}h ${minutes % 60}m`;
}

/** The local time of day, to the millisecond. */
export const timeOfDay = (time: string) => `${clock.format(new Date(time))}${time.slice(-8, -4)}`;

export const fullTime = (time: string) => `${date.format(new Date(time))}, ${timeOfDay(time)}`;

/** The day of a time, with its year unless that is this year. Null for today. */
function dayOf(time: string): string | null {
  const [then, now] = [new Date(time), new Date()];
  if (then.toDateString() === now.toDateString()) return null;
  return (then.getFullYear() === now.getFullYear() ? day : date).format(then);
}

/** Today, the time to the second. Else the day, and the time to the minute. */
export function shortTime(time: string): string {
  const [onDay, at] = [dayOf(time), clock.format(new Date(time))];
  return onDay ? `${onDay}, ${at.slice(0, 5)}` : at;
}

/** The start of a text. It is a copy, so it does not keep a large original in memory. */
export function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${[...text.slice(0, length + 1)].slice(0, -1).join('')}…`;
}

/** The time of an event, with its day unless that is today. */
export function eventTime(time: string): string {
  const onDay = dayOf(time);
  return onDay ? `${onDay}, ${timeOfDay(time)}` : timeOfDay(time);
}

/** A long id is shown by its end, since ids that are made in time order begin alike. */
export const shortId = (id: string) => (id.length > 24 ? `…${id.slice(-12)}` : id);

export const runName = (run: { id: string; title: string | null }) => run.title || `Run ${shortId(run.id)}`;

/** The line of an error that says most. Python puts it at the end of a traceback, and others at the top. */
export function errorLine(error: string): string {
  const lines = error.trim().split('\n');
  return cut((error.includes('Traceback (most recent call last)') ? lines.at(-1) : lines[0]) ?? '', 300);
}
