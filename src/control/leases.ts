import { setTimeout as sleep } from 'node:timers/promises';
import { EventailError } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import type { EventForHolder, EventRecord } from '../event-system/index.js';
import { readField } from '../events/fields.js';
import type { Store } from '../store/store.js';
import { isVerified } from './approvals.js';
import { record } from './control-events.js';
import { LeaseReaper, TICKS_PER_LEASE } from './lease-reaper.js';
import { Renewals } from './renewals.js';

/** A poll that has nothing to tell is answered this many times in the life of a lease. The next one renews it. */
const POLLS_PER_LEASE = 4;
/** Agents time their requests out, and know nothing of the server's limits. */
const LONGEST_POLL_MS = 5000;
const EVENTS_PER_ANSWER = 100;
/** How long a check waits for the rules, and how often it looks at them meanwhile. */
const RULES_WAIT_MS = 2000;
const LOOK_MS = 2;

/** A rule that stops runs. */
export interface CancellingRule {
  hasSeen(position: number): boolean;
}

export interface Poll {
  leaseId: string;
  /** All the runs that the lease's holder has open. */
  runs: readonly string[];
  after?: string | null | undefined;
}

export interface PollAnswer {
  cursor: string | null;
  events: { id: string; type: string; runId: string; details: JsonObject }[];
}

/**
 * The server's side of leases. A process names its lease in the start of each run, and then *polls*: each request
 * renews the lease for all its runs, and waits until one of them is stopped, answered or steered.
 */
export class Leases {
  readonly #renewals: Renewals;
  readonly #reaper: LeaseReaper;
  /** How to wake each poll that is under way, by its lease. */
  readonly #polls = new Map<string, Set<() => void>>();
  /** Set from when a tick is planned until it is over. There is none while no run is leased. */
  #timer: NodeJS.Timeout | undefined;
  #ticking: Promise<void> | undefined;
  #isFailing = false;
  #isClosed = false;

  /** @param onError Told of the first of each series of ticks that fail. */
  constructor(
    private readonly store: Store,
    private readonly rules: readonly CancellingRule[],
    private readonly onError: (error: unknown) => void,
  ) {
    this.#renewals = new Renewals(store.meta);
    this.#reaper = new LeaseReaper(store, this.#renewals);
    store.follower.on('applied', this.#onApplied);
    this.#planTick();
  }

  async poll({ leaseId, runs, after = null }: Poll, signal: AbortSignal): Promise<PollAnswer> {
    const { store } = this;
    const position = await this.#positionOf(after);
    const woken = this.#listen(leaseId, signal);
    try {
      const readNews = () => store.run(store.model.control.news(leaseId, runs, position));
      let { events, lapsed, unlisted } = await readNews();
      if (runs.length > 0) this.#renewals.note(leaseId, unlisted);
      this.#planTick();
      const recovered = { type: 'run_recovered', details: { reason: 'Its lease was renewed.' } } as const;
      await Promise.all(lapsed.map((run) => record(store, run, { ...recovered, key: run.version })));
      if (events.length === 0) {
        await woken.promise;
        ({ events } = await readNews());
      }
      return await this.#answer(events.slice(0, EVENTS_PER_ANSWER), after);
    } finally {
      woken.wake();
    }
  }

  /** Waits until the rules have seen all that is stored, and gives a run's stop if it has one. An agent asks between its model calls. */
  async check(leaseId: string, runId: string): Promise<{ hasRules: boolean; events: PollAnswer['events'] }> {
    const { store, rules } = this;
    if (rules.length === 0) return { hasRules: false, events: [] };
    await store.follower.catchUp();
    const { head } = store.model;
    const deadline = performance.now() + RULES_WAIT_MS;
    while (!rules.every((rule) => rule.hasSeen(head)) && performance.now() < deadline && !this.#isClosed)
      await sleep(LOOK_MS);
    const news = await store.run(store.model.control.news(leaseId, [runId], 0));
    const stops = news.events.filter(({ type, run }) => type === 'cancel_request' && run.id === runId);
    return { hasRules: true, events: (await this.#answer(stops, null)).events };
  }

  /** Answers the polls that wait, so that their agents go to another server. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.store.follower.off('applied', this.#onApplied);
    clearTimeout(this.#timer);
    for (const polls of this.#polls.values()) for (const wake of polls) wake();
    await this.#ticking;
  }

  /** A cursor from before a restore names no place in this log. Beginning anew repeats events, and misses none. */
  async #positionOf(cursor: string | null): Promise<number> {
    if (cursor === null) return 0;
    try {
      const { position, stamp } = this.store.cursors.decode(cursor);
      await this.store.reach(position, stamp);
      return position;
    } catch (error) {
      if (error instanceof EventailError && error.code !== 'STORE_UNAVAILABLE') return 0;
      throw error;
    }
  }

  /** Its promise resolves at the next event for the lease's holder, or when the poll's time is up. */
  #listen(lease: string, signal: AbortSignal): { promise: Promise<void>; wake(): void } {
    let wake = () => {};
    const promise = new Promise<void>((resolve) => {
      const polls = this.#polls.get(lease) ?? new Set();
      const timer = setTimeout(
        () => wake(),
        this.#isClosed ? 0 : Math.min(LONGEST_POLL_MS, this.store.limits.leaseMs / POLLS_PER_LEASE),
      );
      wake = () => {
        clearTimeout(timer);
        if (polls.delete(wake) && polls.size === 0) this.#polls.delete(lease);
        resolve();
      };
      this.#polls.set(lease, polls.add(wake));
    });
    signal.addEventListener('abort', wake);
    return { promise, wake };
  }

  async #answer(records: EventForHolder[], after: string | null): Promise<PollAnswer> {
    const bodies = records.length > 0 ? await this.store.bodies.read(records, false, 'urgent') : [];
    const events = records.flatMap(({ id, type, run }, index) => {
      const details = bodies[index]?.details;
      if (!details) return [];
      const approvalId = readField(details, 'approval_id') ?? '';
      const isUnverified = type === 'approval_response' && !isVerified(this.store, run, approvalId, id);
      return { id, type, runId: run.id, details: isUnverified ? { ...details, granted: false } : details };
    });
    const last = records.at(-1);
    return { cursor: last ? this.store.cursors.opaque.encode(last.position) : after, events };
  }

  readonly #onApplied = (events: EventRecord[]): void => {
    this.#planTick();
    if (this.#polls.size === 0) return;
    for (const event of events) {
      for (const lease of this.store.model.control.leasesToTell(event))
        for (const wake of this.#polls.get(lease) ?? []) wake();
    }
  };

  #planTick(): void {
    const hasWork = this.store.model.control.hasLeasedRuns || this.#renewals.hasUnwritten;
    if (this.#timer || this.#isClosed || !hasWork) return;
    this.#timer = setTimeout(() => {
      this.#ticking = this.#tick();
    }, this.store.limits.leaseMs / TICKS_PER_LEASE).unref();
  }

  /** Renewals are written first, so nothing is abandoned while they cannot be. */
  async #tick(): Promise<void> {
    try {
      await this.#renewals.write();
      await this.#reaper.tick();
      this.#isFailing = false;
    } catch (error) {
      this.#reaper.reset();
      if (!this.#isFailing && !this.#isClosed) this.onError(error);
      this.#isFailing = true;
    }
    this.#timer = undefined;
    this.#planTick();
  }
}
