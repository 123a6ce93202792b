import type { OwnConventions, PriceList } from '../conventions/index.js';
import type { Budget } from '../core/budget.js';
import type { Limits } from '../core/limits.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import type { Requester } from '../core/scheduler.js';
import { ReadModel, type RunFilter, type Task } from '../event-system/index.js';
import type { CompiledFilter } from '../events/filter.js';
import type { BackEnd } from '../log/log.js';
import type { MetaStore } from '../log/meta-store.js';
import { Blocklist } from './blocklist.js';
import { Bodies } from './bodies.js';
import { Cursors, type CursorValue } from './cursors.js';
import { Eraser } from './eraser.js';
import type { Erased } from './erasing.js';
import { archiveOf } from './history/archive.js';
import { Evictor } from './history/evictor.js';
import { History } from './history/history.js';
import { Sealer } from './history/sealer.js';
import { SIZES, type Sizes } from './history/sizes.js';
import { locate } from './locator.js';
import { LogFollower } from './log-follower.js';
import type { Outcome } from './outcome.js';
import { Publisher, type PublisherOptions, type PublishRequest } from './publisher.js';
import { Recaller } from './recaller.js';
import { headerSaver, type RebuildProgress } from './rereading.js';
import { ScopedCursors } from './scoped-cursors.js';
import { SpanTimer } from './span-timer.js';
import { StoreMemory } from './store-memory.js';
import { TaskRunner } from './task-runner.js';
import { Writer } from './writer.js';

export interface StoreOptions extends PublisherOptions {
  log: BackEnd;
  /** The name of its project. */
  project?: string;
  /** Default: all that the limits allow, for this store alone. */
  memory?: StoreMemory | undefined;
  /** Default: none, so that a cost is only what producers report. */
  prices?: PriceList | undefined;
  conventions?: OwnConventions | undefined;
  onRebuild?: RebuildProgress;
  sizes?: Sizes | undefined;
}

/** The log, its read model and the way from one to the other. Nothing is visible before it is committed. */
export class Store {
  readonly project: string;
  readonly limits: Limits;
  readonly memory: StoreMemory;
  readonly budget: Budget;
  readonly timeZone: string | undefined;
  readonly history: History;
  readonly meta: MetaStore;
  readonly follower: LogFollower;
  readonly model: ReadModel;
  readonly bodies: Bodies;
  readonly runner: TaskRunner;
  readonly writer: Writer;
  readonly evictor: Evictor;
  readonly recaller: Recaller;
  readonly eraser: Eraser;
  readonly blocklist = new Blocklist();
  readonly cursors: Cursors;
  readonly scopedCursors: ScopedCursors;
  /** Random, and the same for every server of this store. */
  readonly secret: Buffer;
  readonly #sealer: Sealer;
  readonly #publisher: Publisher;
  readonly #spanTimer: SpanTimer;

  private constructor(options: StoreOptions) {
    const { bus, limits, sizes = SIZES, memory = new StoreMemory(limits) } = options;
    const log = new History(options.log, memory.blocks, options.conventions);
    this.history = log;
    this.meta = options.log.meta;
    this.#sealer = new Sealer(log, sizes);
    this.project = options.project ?? DEFAULT_PROJECT;
    this.limits = limits;
    this.memory = memory;
    this.budget = memory.share();
    this.timeZone = options.timeZone;
    this.bodies = new Bodies(log, memory.bodies, (position, isMissing) =>
      this.eraser.isErased(position, isMissing),
    );
    this.runner = new TaskRunner(this.bodies, () => this.eraser.explainMissing());
    this.model = new ReadModel(options.prices, archiveOf(this, sizes));
    this.follower = new LogFollower(log, this.model, this.runner);
    this.writer = new Writer(log, this.follower, this.blocklist, this.runner, this.bodies, limits, memory);
    this.evictor = new Evictor(this, sizes, options.prices?.id);
    this.follower.makeRoom = (isBehind) => this.evictor.makeRoom(isBehind);
    this.recaller = new Recaller(this.model, this.runner, options.log);
    this.eraser = new Eraser(this, sizes);
    this.cursors = new Cursors(log.id, log.secret, this.follower);
    this.scopedCursors = new ScopedCursors(this.cursors, this.follower, this.runner);
    this.secret = log.secret;
    this.#publisher = new Publisher(this, options);
    this.#spanTimer = new SpanTimer(this.model);
    this.writer.on('committed', (events) => {
      for (const event of events) bus.dispatch(event);
    });
  }

  /** Reads the cold index's metadata and the headers of all other entries into memory, then follows the log. */
  static async open(options: StoreOptions): Promise<Store> {
    const store = new Store(options);
    try {
      await store.#start(options);
      return store;
    } catch (error) {
      store.#release();
      throw error;
    }
  }

  /**
   * Validates events, runs them through the middleware and commits them. A bad event rejects only itself.
   * Throws, having acknowledged nothing, if the request is too large, the index is full or the log fails.
   */
  publish(inputs: readonly unknown[], request: PublishRequest = {}): Promise<Outcome[]> {
    return this.#publisher.publish(inputs, request);
  }

  deleteRun(id: string): Promise<number> {
    return this.eraser.deleteRun(id);
  }

  eraseRuns(filter: RunFilter, dryRun: boolean): Promise<Erased> {
    return this.eraser.eraseRuns(filter, dryRun);
  }

  eraseEvents(filter: CompiledFilter, dryRun: boolean): Promise<Erased> {
    return this.eraser.eraseEvents(filter, dryRun);
  }

  expire(through: number): Promise<number> {
    return this.eraser.expire(through);
  }

  /** Seals the entries before a position, by default all but the last. No answer changes by it. */
  seal(before = this.model.head): Promise<void> {
    return this.#sealer.seal(before);
  }

  /** See {@link locate}. */
  reach(position: number, stamp = Number.POSITIVE_INFINITY): Promise<void> {
    return locate(this.follower, this.cursors, position, stamp);
  }

  /** For a reader that has just read on from a place in the log. Rejects if retention may have taken a match from it. */
  async checkExpiry(filter: CompiledFilter, place: Pick<CursorValue, 'position' | 'checked'>): Promise<void> {
    if (this.follower.hasGap) await this.follower.catchUp();
    this.follower.expiry.check(filter, place);
  }

  /** Runs a task of the read model. See {@link TaskRunner}. */
  run<T>(task: Task<T>, signal?: Requester): T | Promise<T> {
    return this.runner.run(task, signal);
  }

  /** Refuses further writes, and waits for those under way. */
  async drain(): Promise<void> {
    this.#publisher.closing = true;
    this.eraser.closing = true;
    this.#spanTimer.stop();
    await Promise.all([this.#sealer.stop(), this.evictor.stop(), this.writer.idle()]);
    await this.eraser.remover.stop();
  }

  /** @param sealMs How long it may take to seal what is left. */
  async close(sealMs = 0): Promise<void> {
    await this.drain();
    if (sealMs > 0 && !this.history.inMemory) await this.#sealer.sealLast(this.model.head, sealMs);
    this.#release();
    await this.history.close();
  }

  async #start(options: StoreOptions): Promise<void> {
    const save = headerSaver(this.history, options.onRebuild);
    await this.evictor.start((evicted) =>
      this.follower.start(evicted, async (outdated) => {
        if (outdated.length > 0) await save(outdated);
        await this.evictor.keepUp();
      }),
    );
    await this.history.saveHeaders();
    options.log.follow(
      () => this.follower.wake(),
      (positions) => this.recaller.recall(positions),
    );
    this.follower.on('erased', () => this.writer.countIndex());
    this.follower.on('applied', () => this.#spanTimer.schedule());
    this.#spanTimer.schedule(0);
    // Another server may have committed between the last read and the start of following.
    await this.follower.catchUp();
    this.writer.countIndex();
  }

  #release(): void {
    this.#spanTimer.stop();
    this.follower.close();
    this.bodies.cache.clear();
    this.memory.countIndex(this.model, 0);
  }
}
