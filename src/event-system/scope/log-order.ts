import type { Key } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { Range } from '../queries/merge.js';

// A run may join a scope late: a trace's root, which names the thread and the user, is stored last. To a scope, all
// that such a run had stored before arrives at once, just ahead of the event that made it join. So a scope's log only
// grows at its end, and reads the same live and in a replay.

/** An event's place in log order. One that arrives with its run's joining lies between two positions, and `time` says where. */
export function logKey({ position, joinedAt }: EventRecord): Key {
  return joinedAt ? { position: joinedAt - 1, time: position } : { position, time: 0 };
}

export function compareInLog(a: Key, b: Key): number {
  return a.position - b.position || a.time - b.time;
}

/** The same stretch in plain positions, for the events of a run that joined at `joinedAt`. */
export function rangeInRun({ from, to, backward }: Range, joinedAt: number): Range {
  const plain = (key: Key | null | undefined, isUpper: boolean): Key | null => {
    if (!key) return null;
    if (key.position >= joinedAt)
      return { time: 0, position: key.position + Number(isUpper && key.time > 0) };
    return { time: 0, position: key.position === joinedAt - 1 ? key.time : 0 };
  };
  return { from: plain(from, Boolean(backward)), to: plain(to, !backward), backward };
}
