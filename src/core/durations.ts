import { formatTime, now, parseTime } from './time.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7, w: 6.048e8 };

/** The milliseconds of a number with a unit, such as `90s` or `7d`. Undefined for any other text. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(ms|[smhdw])$/.exec(text) ?? [];
  return unit ? Number(amount) * (UNIT_MS[unit] as number) : undefined;
}

/** A DateTime from a time, or from a duration that means so long ago. It throws for any other text. */
export function parseInstant(text: string): string {
  const age = parseDuration(text);
  return formatTime(age === undefined ? parseTime(text) : now() - Math.round(age * 1000));
}
