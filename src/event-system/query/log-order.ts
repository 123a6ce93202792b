import type { Key, Range } from '../columns/order.js';
import type { EventRecord } from '../header.js';

// An event may become due after it was stored: when its run joins a scope or a thread, since a trace's root names those
// and is stored last, or when its text can be judged. The reader gets it just ahead of the event that made it due.
// So a reader's log only grows at its end, and reads the same live and in a replay.

/** An event's place in log order. One that is due late lies between two positions, and `time` says where. */
export function logKey({ position, dueAt }: Pick<EventRecord, 'position' | 'dueAt'>): Key {
  return dueAt ? { position: dueAt - 1, time: position } : { position, time: 0 };
}

export function compareInLog(a: Key, b: Key): number {
  return a.position - b.position || a.time - b.time;
}

/** The same event, due at a position unless it is due later already. */
export function dueNoSooner(event: EventRecord, dueAt: number): EventRecord {
  return dueAt > (event.dueAt ?? event.position) ? { ...event, dueAt } : event;
}

/** Whether a place lies in a stretch of an order. */
export function liesIn({ from, to, backward }: Range, key: Key, compare = compareInLog): boolean {
  const sign = backward ? -1 : 1;
  return (!from || sign * compare(key, from) > 0) && (!to || sign * compare(key, to) < 0);
}

/** The first `limit` of some events in log order, in a range's direction. */
export function firstInLog(events: EventRecord[], { backward }: Range, limit: number): EventRecord[] {
  const sign = backward ? -1 : 1;
  return events.sort((a, b) => sign * compareInLog(logKey(a), logKey(b))).slice(0, limit);
}

/** The same stretch in plain positions, for events that are all due no sooner than `dueAt`. */
export function rangeInRun({ from, to, backward }: Range, dueAt: number): Range {
  const plain = (key: Key | null | undefined, isUpper: boolean): Key | null => {
    if (!key) return null;
    if (key.position >= dueAt) return { time: 0, position: key.position + Number(isUpper && key.time > 0) };
    return { time: 0, position: key.position === dueAt - 1 ? key.time : 0 };
  };
  return { from: plain(from, Boolean(backward)), to: plain(to, !backward), backward };
}
