import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '../../core/limits.js';
import { Mutex } from '../../core/mutex.js';
import type { PositionSet } from '../../core/position-set.js';
import { pause } from '../../core/scheduler.js';
import { type Choice, IndexSegment, MOST_GROUPS, type ReadModel } from '../../event-system/index.js';
import type { Tombstone } from '../entry-codec.js';
import type { LogFollower } from '../log-follower.js';
import type { StoreMemory } from '../store-memory.js';
import type { TaskRunner } from '../task-runner.js';
import { newId } from './blob.js';
import { Damage } from './damage.js';
import type { History } from './history.js';
import { encodeIndexSegment } from './index-segment-blobs.js';
import type { Sizes } from './sizes.js';
import { StoredIndexSegments } from './stored-index-segments.js';

/** A server that is behind waits for the others' segments until its memory is this many times as full as a writer's may be. */
const OVERFULL = 1.25;
const RELEASE_MS = 1000;
/** See `LogFollower.reachesSoon`. A step that gives up has written its segment in vain. */
const LOCK_PATIENCE = 4;

interface StoreParts {
  readonly history: History;
  readonly model: ReadModel;
  readonly follower: LogFollower;
  readonly runner: TaskRunner;
  readonly limits: Limits;
  readonly memory: StoreMemory;
}

/**
 * Keeps the read model's cold index and the store's index segments the same. Each step is one commit, which adds a segment, removes
 * some, or both. No event depends on a segment: what none holds is read from the log at the next start.
 *
 * Any server may take a step. It commits only if the store has just the segments that it has seen, and the others
 * adopt the result before their own next step.
 */
export class Evictor {
  readonly #stored: StoredIndexSegments;
  /** Segments that had other prices at the start. Later ones are left, or two servers would rewrite each other's for ever. */
  readonly #repriced = new WeakSet<IndexSegment>();
  /** Segments that damage keeps from being written anew, and the position up to which it keeps runs in memory. */
  readonly #stuck = new WeakSet<IndexSegment>();
  #damagedThrough = 0;
  /** Nothing was ready to go, and until the head is here no write waits for another look. */
  #idleUntil = 0;
  /** The same for `makeRoom`. */
  #noRoomUntil = 0;
  /** `makeRoom` passes over the runs that began up to here: some have left the log, and their tombstone is yet to come. */
  #erasedThrough = 0;
  /** The tombstones that have been applied during the present step. */
  #erased: Tombstone[] = [];
  #keepingUp: Promise<void> | undefined;
  #releasing: Promise<void> = Promise.resolve();
  #started = false;
  #stopped = false;
  readonly #mutex = new Mutex();
  /** `makeRoom` works beside the steps. */
  readonly #takeOvers = new Mutex();

  constructor(
    private readonly store: StoreParts,
    private readonly sizes: Sizes,
    private readonly prices = '',
  ) {
    this.#stored = new StoredIndexSegments(store.history);
  }

  /** Reads the segments' metadata, calls `readLog` with the positions that they hold, and waits for it. */
  async start(readLog: (evicted: PositionSet) => Promise<void>): Promise<void> {
    const { model, follower, runner } = this.store;
    const segments = await this.#stored.readNew(model.eviction.segments);
    for (const segment of segments) {
      follower.clock.addNotes(segment.summary.clock);
      if (segment.summary.prices !== this.prices) this.#repriced.add(segment);
    }
    await this.#stored.removeUnusable();
    await readLog(await runner.run(model.eviction.start(segments)));
    this.#started = true;
  }

  /** Evicts all that is ready, and frees its memory. No answer changes by it. */
  async evict(): Promise<void> {
    while (await this.#step(false));
    await this.#releasing;
  }

  /** If memory is filling faster than it is evicted, resolves after one more step. */
  keepUp(): Promise<void> | undefined {
    const { model } = this.store;
    if (!this.#isFull() || model.head < this.#idleUntil) return undefined;
    const done = (evicted: boolean) => {
      if (!evicted) this.#idleUntil = model.head + this.sizes.indexSegmentEvents;
      this.#keepingUp = undefined;
    };
    // The timer meets a failure too, and reports it.
    this.#keepingUp ??= this.#step(false).then(done, () => done(false));
    return this.#keepingUp;
  }

  /**
   * For a server that is reading what others have written. It resolves when there is memory for more of that, and
   * waits neither for the log to be read nor for the write lock.
   * @param isBehind Whether there is much more to read.
   */
  async makeRoom(isBehind: boolean): Promise<void> {
    // This takes over the other servers' segments, each as soon as the log has been read as far as it was written.
    void this.keepUp();
    if (!isBehind || this.#stopped || !this.#isFull(OVERFULL)) return;
    const { model, follower, runner } = this.store;
    const { indexSegmentEvents, quietPositions } = this.sizes;
    if (model.head < this.#noRoomUntil) return;
    const after = Math.max(this.#damagedThrough, this.#erasedThrough);
    const choices = await runner.run(model.eviction.choose(indexSegmentEvents, quietPositions, after));
    if (choices.length === 0) this.#noRoomUntil = model.head + indexSegmentEvents;
    for (const choice of choices) {
      // The segment is not stored, since the others have evicted the same runs. What they have not is written later.
      const metadata = await runner.run(model.eviction.writeMetadata(choice, follower.clock.notes));
      if (metadata) await this.#takeOver(new IndexSegment(newId('indexSegment'), metadata));
      else this.#erasedThrough = choice.groups.at(-1)?.positions[0] as number;
    }
    // A query that keeps the rows from being freed may itself be waiting for the log.
    await Promise.race([this.#releasing, sleep(RELEASE_MS, undefined, { ref: false })]);
  }

  /** Resolves when no segment of the store holds anything of the runs that have been erased. */
  async purge(): Promise<void> {
    while (await this.#step(true));
  }

  /** Resolves once it evicts no more. */
  stop(): Promise<void> {
    this.#stopped = true;
    return this.#mutex.run(async () => {});
  }

  #isFull(times = 1): boolean {
    const { model, limits, history, memory } = this.store;
    if (history.inMemory) return false;
    const { hotEvents } = model.size;
    const indexBytes = memory.countIndex(model, model.size.indexBytes);
    const fill = Math.max(hotEvents / this.sizes.mostHotEvents, indexBytes / (limits.indexBytes / 2));
    return fill > times;
  }

  /** Returns whether to go on. */
  #step(purging: boolean): Promise<boolean> {
    const { model, follower } = this.store;
    const note = (tombstone: Tombstone) => this.#erased.push(tombstone);
    return this.#mutex.run(async () => {
      if (this.#stopped && !purging) return false;
      this.#erased = [];
      follower.on('erased', note);
      try {
        for (const segment of await this.#stored.readNew(model.eviction.segments)) await this.#adopt(segment);
        // Under the write lock, there is no time for much of that.
        if (this.#started) await follower.catchUp();
        if (purging && !(await this.#stored.removeUnusable())) return true;
        const toRewrite = this.#toRewrite(purging);
        // A writer that is overtaken goes on only if it must, and so leaves the work to the other server.
        if (toRewrite.length > 0) return (await this.#rewrite(toRewrite)) || purging;
        return !purging && (await this.#writeNext());
      } finally {
        follower.off('erased', note);
      }
    });
  }

  async #writeNext(): Promise<boolean> {
    const { model, runner } = this.store;
    const { indexSegmentEvents, quietPositions } = this.sizes;
    const choices = await runner.run(
      model.eviction.choose(indexSegmentEvents, quietPositions, this.#damagedThrough),
    );
    for (const choice of choices) {
      const written = await this.#write(choice, []).catch((error) => {
        if (error instanceof Damage) this.#damagedThrough = choice.groups.at(-1)?.positions[0] as number;
        throw error;
      });
      if (!written) return false;
    }
    return choices.length > 0;
  }

  async #adopt(segment: IndexSegment): Promise<void> {
    const { model, follower } = this.store;
    if (this.#started) await follower.catchUp(segment.summary.asOf);
    if (model.head >= segment.summary.asOf) await this.#takeOver(segment);
  }

  async #takeOver(segment: IndexSegment): Promise<void> {
    const { model, follower, runner } = this.store;
    const epoch = await this.#takeOvers.run(async () => {
      const takeOver = await runner.run(model.eviction.adopt(segment));
      return follower.betweenEntries(async () => takeOver());
    });
    const readersEnded = runner.ended();
    this.#releasing = this.#releasing.then(async () => {
      await readersEnded;
      await runner.run(model.eviction.release(epoch));
    });
    for (const each of model.eviction.segments)
      if (each.events === 0 && !this.#stored.has(each)) model.eviction.retire(each);
  }

  /** The segments to write anew as one: the first that must be, or else a small one, with the small ones that fit beside it. */
  #toRewrite(purging: boolean): IndexSegment[] {
    const segments = this.store.model.eviction.segments
      .filter((segment) => !this.#stuck.has(segment) || (segment.needsPurge && this.#stored.has(segment)))
      .sort((a, b) => a.first - b.first);
    const fill = ({ events, runs, hasChunks, groupCount }: IndexSegment) =>
      Math.max(events / this.sizes.indexSegmentEvents, (hasChunks ? groupCount : runs) / MOST_GROUPS);
    const isDue = (segment: IndexSegment) =>
      segment.needsPurge ||
      (!purging && (segment.events === 0 || !this.#stored.has(segment) || this.#repriced.has(segment)));
    const due = segments.find(isDue);
    if (purging) return due ? [due] : [];
    // A segment holds either whole runs or chunks.
    for (const hasChunks of due ? [due.hasChunks] : [false, true]) {
      const toRewrite = due ? [due] : [];
      let room = due ? 1 - fill(due) : 1;
      for (const segment of segments) {
        if (
          segment === due ||
          segment.hasChunks !== hasChunks ||
          fill(segment) >= 0.5 ||
          fill(segment) > room
        )
          continue;
        toRewrite.push(segment);
        room -= fill(segment);
      }
      if (due || toRewrite.length > 1) return toRewrite;
    }
    return [];
  }

  async #rewrite(segments: IndexSegment[]): Promise<boolean> {
    try {
      return await this.#write(this.store.model.eviction.chooseAgain(segments), segments);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      // Erased text must go all the same. What else it held is then read from the log, as far as that can be.
      const needsPurge = segments.filter((segment) => segment.needsPurge).map(({ id }) => id);
      if (!(await this.#stored.change({ remove: needsPurge, wipes: true }))) return false;
      for (const segment of segments) this.#stuck.add(segment);
      return true;
    }
  }

  /** Returns false if another server has got in the way, or an erasure has. */
  async #write(choice: Choice, replaced: IndexSegment[]): Promise<boolean> {
    const { model, follower, runner } = this.store;
    const content =
      choice.groups.length > 0 && (await runner.run(model.eviction.write(choice, follower.clock.notes)));
    if (content === null) return this.#explainLoss(choice);
    const { segment, blobs } = content
      ? await encodeIndexSegment(content, this.store.history.conventions?.id)
      : {};
    const committed = await this.#stored.change({
      put: blobs,
      remove: replaced.map(({ id }) => id),
      wipes: replaced.some(({ needsPurge }) => needsPurge),
      mayCommit: async (head) => {
        if (this.#started && !(await follower.reachesSoon(head, LOCK_PATIENCE))) return false;
        return !this.#erased.some((tombstone) => segment?.holdsAnyOf(tombstone));
      },
    });
    if (!committed) return false;
    if (segment) await this.#adopt(segment);
    for (const each of replaced) if (each.events === 0) model.eviction.retire(each);
    return true;
  }

  /** An event has left the log. If no erasure says so, its block has been given up. */
  async #explainLoss({ groups }: Choice): Promise<false> {
    const { model, follower } = this.store;
    if (!this.#started) return false;
    await follower.catchUp();
    for (const { positions } of groups) {
      if (!positions.every((position) => model.erasing.holds(position))) return false;
      await pause();
    }
    throw new Damage(`A block near position ${groups[0]?.positions[0]}`);
  }
}
