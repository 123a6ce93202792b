import { EventailError, quote } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { paced } from '../../core/pacer.js';
import type { Destination } from '../destination.js';
import { eventOfLog, type LogEvent } from './log-events.js';
import type { Group } from './request.js';
import { readSpan, type Span } from './span.js';
import { eventsOfSpan, type SpanEvents } from './span-events.js';
import { asMessage, type Deferred, resolve } from './values.js';

/** One span or log record of a request, and its number there, from 1. */
export type Item = { number: number; label: string } & (
  | { kind: 'span'; span: Span; events: SpanEvents }
  | ({ kind: 'log' } & LogEvent)
  | { kind: 'other log' }
  | { kind: 'bad'; reason: string }
);

export type SpanItem = Item & { kind: 'span' };

/** How a message names an item. */
export function labelOf(signal: Group['signal'], item: unknown, number: number): string {
  if (signal === 'logs') return `Log record ${number}`;
  return `Span ${number}${isObject(item) && item.name ? ` (${quote(item.name)})` : ''}`;
}

function* readItem(
  given: unknown,
  number: number,
  group: Group,
  repeats: Map<string, number>,
  limits: Limits,
): Generator<undefined, Item> {
  let value: unknown;
  let decoded = false;
  yield;
  try {
    const sliced = typeof given === 'function' && (given as Deferred).inSlices?.();
    value = sliced ? yield* sliced : resolve(given);
    decoded = true;
    yield;
    const place = { number, label: labelOf(group.signal, value, number) };
    if (group.signal === 'logs') {
      const log = yield* eventOfLog(asMessage(value, 'logRecords[]'), group, repeats, limits);
      return log ? { ...place, kind: 'log', ...log } : { ...place, kind: 'other log' };
    }
    const span = readSpan(asMessage(value, 'spans[]'), group);
    return { ...place, kind: 'span', span, events: yield* eventsOfSpan(span, limits) };
  } catch (error) {
    // Broken syntax casts doubt on the whole body. Any other fault is the item's own.
    if (!(error instanceof EventailError) || (!decoded && error.code === 'BAD_USER_INPUT')) throw error;
    return { number, label: labelOf(group.signal, value, number), kind: 'bad', reason: error.message };
  }
}

/** Decodes a request's items one at a time, and lets other work go on meanwhile. */
export async function* readItems(
  groups: readonly Group[],
  { limits, pacer }: Destination,
): AsyncGenerator<Item> {
  let number = 0;
  for (const group of groups) {
    const repeats = new Map<string, number>();
    for (const item of group.items)
      yield await paced(readItem(item, ++number, group, repeats, limits), pacer);
  }
}
