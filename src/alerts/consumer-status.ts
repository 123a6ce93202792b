import { compileSearch } from '../conventions/index.js';
import type { EventRecord, Selection } from '../event-system/index.js';
import type { Store } from '../store/store.js';
import { type ConsumerKind, type ConsumerState, type SetAside, timeLeft } from './consumer-state.js';

/** Waiting events are counted one by one up to this many. */
const COUNTED_EVENTS = 1000;
/** For this long, a loss to retention stands as the last error. */
const MISSED_SHOWN_MS = 24 * 3_600_000;

export const MISSED = 'Retention erased events before this consumer had them.';

/** How a consumer stands. Times are milliseconds since 1970. */
export interface ConsumerStatus {
  name: string;
  kind: ConsumerKind;
  waiting: number;
  waitingSince: number | null;
  isHeld: boolean;
  workedAt: number | null;
  failures: number;
  retryAt: number | null;
  missedAt: number | null;
  lastError: string | null;
  setAside: SetAside[];
}

async function countWaiting(
  store: Store,
  selection: Selection,
  position: number,
  firstEvents: EventRecord[],
): Promise<number> {
  // A filter on bodies would have to read all of them.
  if (firstEvents.length < COUNTED_EVENTS || selection.filter.matchesBody) return firstEvents.length;
  const upTo = (head: number) => store.run(store.model.events.count({ ...selection, head }));
  return Math.max(COUNTED_EVENTS, (await upTo(selection.head)) - (await upTo(position)));
}

export async function statusOf(
  store: Store,
  name: string,
  state: ConsumerState,
  setAside: SetAside[],
): Promise<ConsumerStatus> {
  const { kind, position, backlog, failure } = state;
  const { events, head } = store.model;
  const selection = { filter: compileSearch(state.filter), order: 'RECEIVED', head } as const;
  const first = await store.run(
    events.find(selection, { from: { time: backlog, position } }, COUNTED_EVENTS),
  );
  // A consumer that nobody runs has not found out for itself.
  const isOvertaken = store.follower.expiry.mayHaveTaken(selection.filter, state);
  const missedAt = isOvertaken ? Date.now() : state.missedAt;
  const hasJustMissed = missedAt !== null && Date.now() - missedAt < MISSED_SHOWN_MS;
  return {
    name,
    kind,
    waiting: state.resend.length + (await countWaiting(store, selection, position, first)),
    waitingSince: first[0] ? first[0].receivedAt / 1000 : null,
    isHeld: timeLeft(state.lease) > 0,
    workedAt: state.workedAt,
    failures: failure?.count ?? 0,
    retryAt: failure && failure.at + failure.ms,
    missedAt,
    lastError: failure?.reason ?? (hasJustMissed ? MISSED : setAside.at(-1)?.reason) ?? null,
    setAside,
  };
}
