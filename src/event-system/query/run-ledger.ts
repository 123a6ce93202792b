import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import { CACHED_INPUT, costOf, INPUT, OUTPUT, UNPRICED } from '../part/amounts.js';
import { eachPart } from '../part/index-part.js';
import { durationOf, type ListedRun } from '../part/listed-run.js';
import { scanSource } from '../part/run-source.js';
import type { Task } from '../task.js';
import { RunMatcher } from './run-matcher.js';

/** The upper bounds of the buckets of durations, in seconds. Stored ledgers have these. */
export const DURATION_BOUNDS = [0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600];

/** So many runs that have ended are remembered, for usage that comes late, and so many that have not. */
const MOST_ENDED = 1000;
const MOST_OPEN = 20_000;

type Spent = [
  inputTokens: number,
  outputTokens: number,
  cachedInputTokens: number,
  cost: number,
  unpriced: number,
];

/** What has been counted of one run, which goes by the position of its first event. */
type Entry = [firstPosition: number, lastHeard: number, hasEnded: 0 | 1, ...spent: Spent];

/**
 * Totals over all the runs that a log has had, which never decrease: erasing takes nothing from them. It is plain JSON,
 * and holds only numbers.
 */
export interface RunLedger {
  /** The position and the time up to which it has counted. Runs that began by then are done with, except those in `entries`. */
  through: number;
  time: number;
  /** Runs that are no delegates, each by how it first ended. */
  outcomes: Record<'SUCCEEDED' | 'FAILED' | 'CANCELLED' | 'ABANDONED', number>;
  /** Of those with a duration: how many fall into each bucket or past the last, and their seconds in all. */
  durations: number[];
  seconds: number;
  /** Of all runs, also while they go on. */
  spent: Spent;
  entries: Entry[];
}

export function emptyLedger(): RunLedger {
  return {
    through: 0,
    time: 0,
    outcomes: { SUCCEEDED: 0, FAILED: 0, CANCELLED: 0, ABANDONED: 0 },
    durations: [...DURATION_BOUNDS.map(() => 0), 0],
    seconds: 0,
    spent: [0, 0, 0, 0, 0],
    entries: [],
  };
}

function spentBy({ amounts }: ListedRun): Spent {
  const spent = [amounts[INPUT], amounts[OUTPUT], amounts[CACHED_INPUT], costOf(amounts), amounts[UNPRICED]];
  return spent.map((amount) => (Number.isFinite(amount) ? amount : 0)) as Spent;
}

/** A score may come before its run, which is then not listed until its first other event. */
function beganAfter(run: ListedRun, position: number): boolean {
  if (run.firstPosition > position) return true;
  return run.lastHeard > position && run.scores.length > 0 && run.firstEvent.position > position;
}

/** Counts a run's end, and returns whether it has ended. */
function countEnd(ledger: RunLedger, run: ListedRun): boolean {
  const status = run.statusAt(ledger.time);
  if (status === 'RUNNING' || status === 'PAUSED') return false;
  if (!run.isTop) return true;
  ledger.outcomes[status]++;
  const duration = durationOf(run, status);
  if (duration === null) return true;
  const seconds = Math.max(0, duration / 1e6);
  (ledger.durations[DURATION_BOUNDS.filter((bound) => seconds > bound).length] as number)++;
  ledger.seconds += seconds;
  return true;
}

/** Adds what is new of a run, and returns its new entry. */
function count(ledger: RunLedger, run: ListedRun, entry: Entry | undefined): Entry {
  const [, , hadEnded, ...counted] = entry ?? [];
  // A reported cost may replace a higher estimate.
  const spent = spentBy(run).map((amount, at) => Math.max(amount, counted[at] ?? 0)) as Spent;
  for (const [at, amount] of spent.entries()) (ledger.spent[at] as number) += amount - (counted[at] ?? 0);
  return [run.firstPosition, run.lastHeard, hadEnded || countEnd(ledger, run) ? 1 : 0, ...spent];
}

/** Those that were heard of last, of each kind. */
function latest(entries: readonly Entry[]): Entry[] {
  const sorted = entries.toSorted((a, b) => b[1] - a[1]);
  const open = sorted.filter(([, , hasEnded]) => !hasEnded).slice(0, MOST_OPEN);
  return [...open, ...sorted.filter(([, , hasEnded]) => hasEnded).slice(0, MOST_ENDED)];
}

/** A copy of a ledger that has counted up to the head; or the same one, if nothing has happened since. */
export function* advanceLedger(parts: Parts, before: RunLedger): Task<RunLedger> {
  const { head } = parts.tables;
  if (head === before.through && before.entries.every(([, , hasEnded]) => hasEnded)) return before;
  const { outcomes, durations, spent } = before;
  const ledger = {
    ...before,
    ...structuredClone({ outcomes, durations, spent }),
    through: head,
    time: now(),
  };
  const unmet = new Map(before.entries.map((entry) => [entry[0], entry]));
  let met: Entry[] = [];
  let hasNews = head !== before.through;
  const visit = (run: ListedRun) => {
    const entry = unmet.get(run.firstPosition);
    const isNew = beganAfter(run, before.through) && run.firstPosition <= head;
    if (entry ? entry[2] && run.lastHeard === entry[1] : !isNew) return;
    unmet.delete(run.firstPosition);
    const counted = count(ledger, run, entry);
    hasNews ||= counted[2] !== entry?.[2];
    if (met.push(counted) > 2 * (MOST_OPEN + MOST_ENDED)) met = latest(met);
  };

  const snapshot = yield* parts.runSnapshot();
  const changed = snapshot.segments.filter(
    ({ changedAt, summary }) => changedAt > before.through || summary.settledAt > before.time,
  );
  const all = new RunMatcher(parts, {});
  yield* eachPart(
    [snapshot.hot, ...changed.map((segment) => snapshot.partOf(segment))],
    ['runs'],
    function* (part) {
      return yield* scanSource(yield* part.runs(), all, visit);
    },
  );
  const kept = [...unmet.values()].filter(([firstPosition]) => parts.holds(firstPosition));
  return hasNews ? { ...ledger, entries: latest([...met, ...kept]) } : before;
}
