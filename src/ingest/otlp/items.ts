import { EventailError, quote } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { paced } from '../../core/pacer.js';
import type { Destination } from '../destination.js';
import { ClaudeCodeLogs, type Converted } from './claude-code-logs.js';
import { evaluationsIn } from './evaluations.js';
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

/** What reading the items of one group needs, and what it remembers from one to the next. */
interface GroupState {
  group: Group;
  limits: Limits;
  conventions: Destination['conventions'];
  repeats: Map<string, number>;
  claudeCode: ClaudeCodeLogs;
}

type Place = Pick<Item, 'number' | 'label'>;

/** A record is one item, unless it stands for a span or has other records in it. */
function* itemsOf(
  { spans, logs }: Converted,
  { number, label }: Place,
  { group, limits, conventions, repeats }: GroupState,
): Generator<undefined, Item[]> {
  const items: Item[] = [];
  let records = logs;
  for (const message of spans) {
    const span = readSpan(message, group);
    items.push({ number, label, kind: 'span', span, events: yield* eventsOfSpan(span, limits, conventions) });
    if (span.closing.events) records = records.concat(evaluationsIn(message, span));
  }
  for (const record of records) {
    const log = yield* eventOfLog(record, group, repeats, limits);
    items.push(log ? { number, label, kind: 'log', ...log } : { number, label, kind: 'other log' });
  }
  return items;
}

function* readItem(given: unknown, number: number, state: GroupState): Generator<undefined, Item[]> {
  const { signal } = state.group;
  let value: unknown;
  let decoded = false;
  yield;
  try {
    const sliced = typeof given === 'function' && (given as Deferred).inSlices?.();
    value = sliced ? yield* sliced : resolve(given);
    decoded = true;
    yield;
    const place = { number, label: labelOf(signal, value, number) };
    if (signal === 'spans')
      return yield* itemsOf({ spans: [asMessage(value, 'spans[]')], logs: [] }, place, state);
    const record = asMessage(value, 'logRecords[]');
    return yield* itemsOf(state.claudeCode.convert(record) ?? { spans: [], logs: [record] }, place, state);
  } catch (error) {
    // Broken syntax casts doubt on the whole body. Any other fault is the item's own.
    if (!(error instanceof EventailError) || (!decoded && error.code === 'BAD_USER_INPUT')) throw error;
    return [{ number, label: labelOf(signal, value, number), kind: 'bad', reason: error.message }];
  }
}

/** Decodes a request's items one at a time, and lets other work go on meanwhile. */
export async function* readItems(
  groups: readonly Group[],
  { limits, conventions, pacer }: Destination,
): AsyncGenerator<Item> {
  let number = 0;
  for (const group of groups) {
    const state = { group, limits, conventions, repeats: new Map(), claudeCode: new ClaudeCodeLogs() };
    for (const given of group.items) {
      for (const item of await paced(readItem(given, ++number, state), pacer)) yield item;
    }
    const asSpans = { ...state, group: { ...group, signal: 'spans' as const } };
    for (const turn of state.claudeCode.turns()) {
      for (const item of await paced(readItem(turn, number, asSpans), pacer)) yield item;
    }
  }
}
