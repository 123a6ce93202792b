// What the meta store holds of a consumer, and how a holder's report changes it. Times are milliseconds since 1970.
import type { Report } from '../client/consumer-loop.js';
import { badInput, quote } from '../core/errors.js';
import { type EventRecord, logKey } from '../event-system/index.js';
import type { EventFilter } from '../events/filter.js';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;
const LONGEST_ASKED_WAIT_MS = 10 * 60_000;
const REASON_LENGTH = 200;
/** With this many set aside, the trouble is not with single events. The consumer then waits, as in an outage. */
const MOST_SET_ASIDE = 1000;

export type ConsumerKind = 'WEBHOOK' | 'SERVER' | 'CLIENT';

/** A stretch of time. It is kept as its start and its length, so that a clock that is set back cannot prolong it. */
export interface Period {
  at: number;
  ms: number;
}

export interface ConsumerState {
  kind: ConsumerKind;
  filter: EventFilter;
  /** All up to this place in the log has been handled or set aside. The three are those of a `CursorValue`. */
  position: number;
  backlog: number;
  checked: number;
  /** When it was last found that retention had erased events before the consumer had them. */
  missedAt: number | null;
  /** Whether its holder has yet to be told of that. */
  owesNotice: boolean;
  /** The positions of events that were set aside and are to be sent again. They go before the rest. */
  resend: number[];
  /** A holder has the consumer only while it works on a batch, so an idle consumer writes nothing. */
  lease: (Period & { id: string; holder: string }) | null;
  /** When a holder last reported. */
  workedAt: number | null;
  /** Why the next delivery has failed, and the pause before it is tried again. `refusals` leaves out outages. */
  failure: (Period & { delivery: string; reason: string; count: number; refusals: number }) | null;
}

export interface SetAside {
  position: number;
  reason: string;
  at: number;
}

/** How much of a period is left; 0 once it is over. */
export function timeLeft(period: Period | null): number {
  return period ? Math.max(0, period.ms - Math.abs(Date.now() - period.at)) : 0;
}

/** An event that is handed to a holder, or else the notice that retention has erased some. */
export interface Delivery {
  /** It says what was delivered, so a report needs nothing else: `next-POSITION-BACKLOG`, `again-POSITION` or `missed-TIME`. */
  id: string;
  event: EventRecord | null;
}

export function nextDelivery(event: EventRecord): Delivery {
  const { position, time: backlog } = logKey(event);
  return { id: `next-${position}-${backlog}`, event };
}

export const repeatedDelivery = (event: EventRecord): Delivery => ({ id: `again-${event.position}`, event });
export const notice = ({ missedAt }: ConsumerState): Delivery => ({ id: `missed-${missedAt}`, event: null });

/** `position` is 0 for a notice. */
export function readDeliveryId(id: string): { kind: string; position: number; backlog: number } {
  const [, kind, position, backlog = 0] = /^(next|again|missed)-(\d{1,15})(?:-(\d{1,15}))?$/.exec(id) ?? [];
  if (!kind) throw badInput(`${quote(id)} is not the id of a delivery.`);
  return { kind, position: kind === 'missed' ? 0 : Number(position), backlog: Number(backlog) };
}

/** Moves a consumer past a delivery. Doing so twice changes nothing more. */
function pass(state: ConsumerState, id: string): void {
  const { kind, position, backlog } = readDeliveryId(id);
  if (kind === 'missed') state.owesNotice = false;
  else if (kind === 'again') state.resend = state.resend.filter((each) => each !== position);
  else if ((position - state.position || backlog - state.backlog) > 0)
    Object.assign(state, { position, backlog });
  state.failure = null;
}

function fail(state: ConsumerState, setAside: SetAside[], failure: NonNullable<Report['failure']>): void {
  const { delivery, attempts } = failure;
  const [reason, at] = [failure.reason.slice(0, REASON_LENGTH), Date.now()];
  const before = state.failure?.delivery === delivery ? state.failure : { count: 0, refusals: 0 };
  const refusals = before.refusals + (attempts === null ? 0 : 1);
  if (attempts !== null && refusals >= attempts && setAside.length < MOST_SET_ASIDE) {
    const { position, backlog } = readDeliveryId(delivery);
    // An event that became due after it was stored has its own position as the backlog.
    if (position > 0) setAside.push({ position: backlog || position, reason, at });
    pass(state, delivery);
    return;
  }
  const ms = Math.max(
    Math.min(FIRST_RETRY_MS * 2 ** before.count, LONGEST_RETRY_MS),
    Math.min(failure.retryAfterMs ?? 0, LONGEST_ASKED_WAIT_MS),
  );
  state.failure = { delivery, reason, at, ms, count: before.count + 1, refusals };
}

/** Applies a report, and returns true, unless another holder has taken over. A lease that has only lapsed still counts. */
export function applyReport(state: ConsumerState, setAside: SetAside[], report: Report): boolean {
  if (state.lease?.id !== report.lease) return false;
  if (report.handled !== null) pass(state, report.handled);
  if (report.failure) fail(state, setAside, report.failure);
  state.workedAt = Date.now();
  state.lease = report.release || report.failure ? null : { ...state.lease, at: state.workedAt };
  return true;
}
