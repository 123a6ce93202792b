// Readers of flags' values, for Commander. Those of flags that may be repeated take the earlier value too.
import { InvalidArgumentError } from 'commander';
import { parseDuration, parseInstant } from '../core/durations.js';
import { isObject } from '../core/json.js';

export function count(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

export function decimal(text: string): number {
  if (text.trim() !== '' && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number, such as 0.5.');
}

/** An empty value does not filter, and most likely comes from a variable that was not set. */
export function filled(text: string): string {
  if (text !== '') return text;
  throw new InvalidArgumentError('It must not be empty.');
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, filled(text)];
}

export function jsonObject(text: string): unknown {
  try {
    const value = JSON.parse(text);
    if (isObject(value)) return value;
  } catch {}
  throw new InvalidArgumentError('It must be a JSON object, such as \'{"env":"prod"}\'.');
}

export function milliseconds(text: string): number {
  const duration = parseDuration(text);
  if (duration !== undefined) return duration;
  throw new InvalidArgumentError('It must be a number and a unit (ms, s, m, h, d or w), such as 90s.');
}

/** A time, or a duration that means so long ago. */
export function instant(text: string): string {
  try {
    return parseInstant(text);
  } catch {
    throw new InvalidArgumentError('It must be a time such as "2026-01-31 09:30", or an age such as 7d.');
  }
}

export function labels(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!key || !value) throw new InvalidArgumentError('It must be KEY=VALUE, such as user=alice.');
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError('A run has only one value for each key.');
  return { ...earlier, [key]: value };
}
