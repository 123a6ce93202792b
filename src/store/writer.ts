import { EventEmitter } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Limits, limitReached } from '../core/limits.js';
import { now } from '../core/time.js';
import type { AgentEvent } from '../events/event.js';
import type { Change, Log } from '../log/log.js';
import type { Admitted } from './admission.js';
import type { Bodies } from './bodies.js';
import { CommitPlan } from './commit-plan.js';
import { decodeEntry } from './entry-codec.js';
import type { LogFollower } from './log-follower.js';
import type { Outcome } from './outcome.js';
import { unavailable } from './unavailable.js';

/** A commit takes on no further request once it holds this much. */
const COMMIT_EVENTS = 5000;
const COMMIT_BYTES = 16 * 1024 * 1024;
/** About what an event adds to the index. */
const INDEX_BYTES_PER_EVENT = 300;

interface Request {
  items: readonly Admitted[];
  resolve(outcomes: Outcome[]): void;
  reject(error: unknown): void;
}

interface WriterEvents {
  /** This server has committed these events, and they are visible. */
  committed: [events: AgentEvent[], seconds: number];
  failed: [cause: unknown];
}

/** Runs this server's appends one at a time. Requests that wait together share a commit. */
export class Writer extends EventEmitter<WriterEvents> {
  /** False from a failed append until the next write that succeeds. */
  healthy = true;
  readonly #waiting: Request[] = [];
  #tail: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly log: Log,
    private readonly follower: LogFollower,
    private readonly bodies: Bodies,
    private readonly limits: Limits,
  ) {
    super();
  }

  /** The estimate that the `indexBytes` limit is held against. */
  get indexBytes(): number {
    const { indexBytes, events, bodyBytes } = this.follower.model.size;
    return indexBytes + (this.log.inMemory ? events * 400 + bodyBytes * 2 : 0);
  }

  get wipePending(): boolean {
    return this.log.wipePending ?? false;
  }

  /** Resolves, with an outcome for each event, once the new ones are durable and visible. */
  write(items: readonly Admitted[]): Promise<Outcome[]> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ items, resolve, reject }) === 1) this.#enqueue(() => this.#commitWaiting());
    });
  }

  /** Commits one change that `decide` works out from a current read model, and applies it. */
  change(decide: (head: number) => Change): Promise<void> {
    return this.#enqueue(async () => {
      const { head, entries } = await this.#append(async (head) => ({ ...decide(head), head }));
      this.follower.apply(entries.map(({ header }, index) => decodeEntry(head + 1 + index, header)));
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
      let change!: Decided;
      await this.log.append(async (head) => {
        if (follower.model.head !== head) await follower.catchUp();
        if (follower.model.head !== head) throw new Error('The head of the log is not its last entry.');
        change = await decide(head);
        return change;
      });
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

  #takeRequests(): Request[] {
    let [count, events, bytes] = [0, 0, 0];
    while (count < this.#waiting.length && events < COMMIT_EVENTS && bytes < COMMIT_BYTES) {
      const { items } = this.#waiting[count++] as Request;
      events += items.length;
      for (const item of items) bytes += item.bodyBytes;
    }
    const requests = this.#waiting.splice(0, count);
    if (this.#waiting.length > 0) this.#enqueue(() => this.#commitWaiting());
    return requests;
  }

  async #commitWaiting(): Promise<void> {
    // Requests that have arrived on other sockets are read in this turn, and join.
    await nextTurn();
    const requests = this.#takeRequests();
    const started = performance.now();
    try {
      let answers!: (() => void)[];
      const plan = await this.#append(async (head) => {
        const plan = new CommitPlan(this.follower.model, head, Math.max(now(), this.follower.receivedAt));
        await plan.loadHolders(
          requests.flatMap((request) => request.items),
          this.bodies,
        );
        answers = this.#decide(plan, requests);
        return plan;
      });
      const seconds = (performance.now() - started) / 1000;
      this.#show(plan);
      this.emit('committed', plan.events, seconds);
      for (const answer of answers) answer();
    } catch (error) {
      for (const request of requests) request.reject(error);
    }
  }

  /** Adds each request that the index has room for. Returns the answers, to be given after the commit. */
  #decide(plan: CommitPlan, requests: readonly Request[]): (() => void)[] {
    let room = this.limits.indexBytes - this.indexBytes;
    return requests.map(({ items, resolve, reject }) => {
      let needed = 0;
      for (const item of items) {
        if (plan.isNew(item)) needed += INDEX_BYTES_PER_EVENT + (this.log.inMemory ? item.bodyBytes * 2 : 0);
      }
      if (needed > 0 && needed > room) {
        const problem = 'The index is full. Erase runs, set a retention or raise the limit';
        return () => reject(limitReached(this.limits, 'indexBytes', problem));
      }
      room -= needed;
      const outcomes = items.map((item) => plan.add(item));
      return () => resolve(outcomes);
    });
  }

  #show({ headers, entries }: CommitPlan): void {
    for (const [index, { position }] of headers.entries()) {
      // If the follower is past it already, it may also have been erased already.
      if (position > this.follower.model.head)
        this.bodies.cache.set(position, entries[index]?.body as string);
    }
    this.follower.apply(headers);
  }
}
