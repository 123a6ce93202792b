import { parseTime } from '../core/time.js';
import type { Status, UsageFiguresFragment } from '../trace/generated/graphql.js';
import type { Colour } from './display.js';

export const STATUS_COLOURS: Record<Status, Colour> = {
  RUNNING: 'cyan',
  SUCCEEDED: 'green',
  FAILED: 'red',
  CANCELLED: 'yellow',
  ABANDONED: 'yellow',
  PAUSED: 'magenta',
};

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 9.995) return `${milliseconds.toFixed(2)} ms`;
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 59_995) return `${(milliseconds / 1000).toFixed(2)} s`;
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** `~$` marks a cost of which a part is estimated. One that producers report is in their own currency. */
export function formatCost({ cost, estimatedCost }: UsageFiguresFragment): string {
  if (cost === null) return '';
  const amount = cost.toLocaleString('en', { maximumSignificantDigits: estimatedCost === null ? 6 : 4 });
  return estimatedCost === null ? amount : `~$${amount}`;
}

/** Swedish writes dates as ISO 8601 does. */
const LOCAL_TIME = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium' });

export function localTime(dateTime: string): string {
  return LOCAL_TIME.format(parseTime(dateTime) / 1000);
}
