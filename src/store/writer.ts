import { EventEmitter } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Limits, limitReached } from '../core/limits.js';
import { pause } from '../core/scheduler.js';
import { now } from '../core/time.js';
import type { AgentEvent } from '../events/event.js';
import type { Change, NewRow } from '../log/log.js';
import type { Admitted } from './admission.js';
import type { Blocklist } from './blocklist.js';
import type { Bodies } from './bodies.js';
import { CommitPlan } from './commit-plan.js';
import { CommitQueue, type WriteRequest } from './commit-queue.js';
import { decodeEntry } from './entry-codec.js';
import type { History } from './history/history.js';
import type { Entry, LogFollower } from './log-follower.js';
import type { Outcome } from './outcome.js';
import type { StoreMemory } from './store-memory.js';
import type { TaskRunner } from './task-runner.js';
import { unavailable } from './unavailable.js';

/** A commit's events are applied this many at a time. */
const APPLY_EVENTS = 500;
/** About what an event adds to the index. */
export const INDEX_BYTES_PER_EVENT = 300;

interface WriterEvents {
  /** This server has committed these events, and they are visible. */
  committed: [events: AgentEvent[], seconds: number];
  failed: [cause: unknown];
}

/** Runs this server's appends one at a time. Requests that wait together share a commit. */
export class Writer extends EventEmitter<WriterEvents> {
  /** False from a failed append until the next write that succeeds. */
  healthy = true;
  /** Set while a large commit is being made visible, so that a query can wait to see all of it. */
  showing: Promise<void> | undefined;
  readonly #waiting = new CommitQueue();
  #tail: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly log: History,
    private readonly follower: LogFollower,
    private readonly blocklist: Blocklist,
    private readonly runner: TaskRunner,
    private readonly bodies: Bodies,
    private readonly limits: Limits,
    private readonly memory: StoreMemory,
  ) {
    super();
  }

  /** The estimated size of this store's index. */
  get indexBytes(): number {
    const { indexBytes, events, bodyBytes } = this.follower.model.size;
    return indexBytes + (this.log.inMemory ? events * 400 + bodyBytes * 2 : 0);
  }

  /** Notes that size, and returns the sum for all the server's stores, which the limit `indexBytes` is held against. */
  countIndex(): number {
    return this.memory.countIndex(this.follower.model, this.indexBytes);
  }

  get wipePending(): boolean {
    return this.log.wipePending ?? false;
  }

  /** Resolves, with an outcome for each event, once the new ones are durable and visible. */
  write(items: readonly Admitted[]): Promise<Outcome[]> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ items, resolve, reject });
      if (this.#waiting.length === 1) this.#enqueue(() => this.#commitWaiting());
    });
  }

  /** Commits one change that `decide` works out from a current read model, and applies it. */
  change(decide: (head: number) => Promise<Change>): Promise<void> {
    return this.#enqueue(async () => {
      const { head, entries } = await this.#append(async (head) => ({ ...(await decide(head)), head }));
      await this.#apply(entries.map(({ header }, index) => decodeEntry(head + 1 + index, header)));
    });
  }

  /** Resolves if the log can be read and, where the last append failed, written again. */
  async check(): Promise<void> {
    await this.follower.catchUp();
    if (this.healthy) return;
    await this.#enqueue(() => this.log.probe());
    this.healthy = true;
  }

  /** Resolves when all that has been submitted is done. */
  async idle(): Promise<void> {
    for (let tail: unknown; tail !== this.#tail; await tail) tail = this.#tail;
  }

  #enqueue(job: () => Promise<void>): Promise<void> {
    const done = this.#tail.then(job);
    this.#tail = done.catch(() => {});
    return done;
  }

  async #append<Decided extends Change>(decide: (head: number) => Promise<Decided>): Promise<Decided> {
    const { follower } = this;
    try {
      // The backlog of an outage is read first, or other servers would wait for the lock all that time.
      if (!follower.healthy) await follower.catchUp();
      let change: Decided | undefined;
      // Its patience grows, or a server that writes without a break could keep this one behind for ever.
      for (let patience = 1; !change; patience *= 2) {
        const rows = await this.log.append(async (head) => {
          if (!(await follower.reachesSoon(head, patience))) return { entries: [] };
          if (follower.model.head !== head) throw new Error('The head of the log is not its last entry.');
          change = await decide(head);
          return change;
        });
        if (change) this.#cache(rows, change);
        else await follower.catchUp();
      }
      if (change.entries.length > 0) this.healthy = true;
      return change;
    } catch (error) {
      this.healthy = false;
      this.emit('failed', error);
      // The commit may have gone through with only its answer lost.
      void follower.wake();
      throw unavailable(error);
    }
  }

  async #commitWaiting(): Promise<void> {
    // Requests that have arrived on other sockets are read in this turn, and join.
    await nextTurn();
    const requests = this.#waiting.take();
    if (this.#waiting.length > 0) this.#enqueue(() => this.#commitWaiting());
    const started = performance.now();
    try {
      let answers!: (() => void)[];
      const plan = await this.#append(async (head) => {
        const plan = new CommitPlan(
          this.follower.model,
          this.blocklist,
          head,
          this.follower.clock.next(now()),
        );
        await plan.load(
          requests.flatMap((request) => request.items),
          this.runner,
          this.bodies,
        );
        answers = await this.#decide(plan, requests);
        return plan;
      });
      const seconds = (performance.now() - started) / 1000;
      const showing = this.#show(plan);
      if (plan.headers.length > APPLY_EVENTS) this.showing = showing;
      await showing.finally(() => {
        this.showing = undefined;
      });
      this.countIndex();
      this.emit('committed', plan.events, seconds);
      for (const answer of answers) answer();
    } catch (error) {
      for (const request of requests) request.reject(error);
    }
  }

  /** Adds each request that the index has room for. Returns the answers, to be given after the commit. */
  async #decide(plan: CommitPlan, requests: readonly WriteRequest[]): Promise<(() => void)[]> {
    let room = this.limits.indexBytes - this.countIndex();
    const answers: (() => void)[] = [];
    for (const { items, resolve, reject } of requests) {
      let needed = 0;
      for (const item of items) {
        if (plan.isNew(item)) needed += INDEX_BYTES_PER_EVENT + (this.log.inMemory ? item.bodyBytes * 2 : 0);
      }
      if (needed > 0 && needed > room) {
        const problem = 'The index is full. Erase runs, set a retention or raise the limit';
        answers.push(() => reject(limitReached(this.limits, 'indexBytes', problem)));
        continue;
      }
      room -= needed;
      const outcomes: Outcome[] = [];
      for (const item of items) {
        const paused = outcomes.length % 16 === 15 || item.bodyBytes > 4096 ? pause('urgent') : undefined;
        if (paused) await paused;
        outcomes.push(plan.add(item));
      }
      answers.push(() => resolve(outcomes));
    }
    return answers;
  }

  #cache(rows: readonly NewRow[], { entries }: Change): void {
    const before = (rows.at(-1)?.position ?? 0) - entries.length;
    // If the follower has read them already, they may also have been erased already.
    if (this.follower.model.head === before) for (const row of rows) this.bodies.cache.addRow(row);
  }

  async #show({ headers }: CommitPlan): Promise<void> {
    for (let from = 0; from < headers.length; from += APPLY_EVENTS) {
      if (from > 0) await pause('urgent');
      const applying = this.#apply(headers.slice(from, from + APPLY_EVENTS));
      if (applying) await applying;
    }
  }

  /** They are committed, so if that fails the follower goes on trying. */
  #apply(entries: readonly Entry[]): Promise<void> | undefined {
    return this.follower.apply(entries)?.catch((error) => {
      void this.follower.wake();
      throw unavailable(error);
    });
  }
}
