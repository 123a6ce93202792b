import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '../../core/limits.js';
import type { PositionSet } from '../../core/position-set.js';
import { pause } from '../../core/scheduler.js';
import { Turns } from '../../core/turns.js';
import { type Choice, MOST_FAMILIES, type ReadModel, Volume } from '../../event-system/index.js';
import type { Tombstone } from '../entry-codec.js';
import type { LogFollower } from '../log-follower.js';
import type { TaskRunner } from '../task-runner.js';
import { newId } from './blob.js';
import { Damage } from './damage.js';
import type { History } from './history.js';
import type { Sizes } from './sizes.js';
import { StoredVolumes } from './stored-volumes.js';
import { encodeVolume } from './volume-blobs.js';

/** A server that is behind waits for the others' volumes until its memory is this many times as full as a writer's may be. */
const OVERFULL = 1.25;
const RELEASE_MS = 1000;
/** See `LogFollower.reachesSoon`. A step that gives up has written its volume in vain. */
const LOCK_PATIENCE = 4;

interface StoreParts {
  readonly history: History;
  readonly model: ReadModel;
  readonly follower: LogFollower;
  readonly runner: TaskRunner;
  readonly limits: Limits;
}

/**
 * Keeps the read model's shelf and the store's volumes the same. Each step is one commit, which adds a volume, removes
 * some, or both. No event depends on a volume: what none holds is read from the log at the next start.
 *
 * Any server may take a step. It commits only if the store has just the volumes that it has seen, and the others
 * adopt the result before their own next step.
 */
export class Shelver {
  readonly #stored: StoredVolumes;
  /** Volumes that had other prices at the start. Later ones are left, or two servers would rewrite each other's for ever. */
  readonly #repriced = new WeakSet<Volume>();
  /** Volumes that damage keeps from being written anew, and the position up to which it keeps runs in memory. */
  readonly #stuck = new WeakSet<Volume>();
  #damagedThrough = 0;
  /** Nothing was ready to go, and until the head is here no write waits for another look. */
  #idleUntil = 0;
  /** The same for `makeRoom`. */
  #noRoomUntil = 0;
  /** `makeRoom` passes over the runs that began up to here: some have left the log, and their tombstone is yet to come. */
  #erasedThrough = 0;
  /** The origins of the runs that have been erased during the present step. */
  #erased: number[] = [];
  #keepingUp: Promise<void> | undefined;
  #releasing: Promise<void> = Promise.resolve();
  #started = false;
  #stopped = false;
  readonly #turns = new Turns();
  /** `makeRoom` works beside the steps. */
  readonly #takeOvers = new Turns();

  constructor(
    private readonly store: StoreParts,
    private readonly sizes: Sizes,
    private readonly prices = '',
  ) {
    this.#stored = new StoredVolumes(store.history);
  }

  /** Reads the volumes' spines, calls `readLog` with the positions that they hold, and waits for it. */
  async start(readLog: (shelved: PositionSet) => Promise<void>): Promise<void> {
    const { model, follower, runner } = this.store;
    const volumes = await this.#stored.readNew(model.shelving.volumes);
    for (const volume of volumes) {
      follower.clock.addNotes(volume.summary.clock);
      if (volume.summary.prices !== this.prices) this.#repriced.add(volume);
    }
    await this.#stored.removeUnusable();
    await readLog(await runner.run(model.shelving.start(volumes)));
    this.#started = true;
  }

  /** Shelves all that is ready, and frees its memory. No answer changes by it. */
  async shelve(): Promise<void> {
    while (await this.#step(false));
    await this.#releasing;
  }

  /** If memory is filling faster than it is shelved, resolves after one more step. */
  keepUp(): Promise<void> | undefined {
    const { model } = this.store;
    if (!this.#isFull() || model.head < this.#idleUntil) return undefined;
    const done = (shelved: boolean) => {
      if (!shelved) this.#idleUntil = model.head + this.sizes.volumeEvents;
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
    // This takes over the other servers' volumes, each as soon as the log has been read as far as it was written.
    void this.keepUp();
    if (!isBehind || this.#stopped || !this.#isFull(OVERFULL)) return;
    const { model, follower, runner } = this.store;
    const { volumeEvents, quietPositions } = this.sizes;
    if (model.head < this.#noRoomUntil) return;
    const after = Math.max(this.#damagedThrough, this.#erasedThrough);
    const choices = await runner.run(model.shelving.choose(volumeEvents, quietPositions, after));
    if (choices.length === 0) this.#noRoomUntil = model.head + volumeEvents;
    for (const choice of choices) {
      // The volume is not stored, since the others have shelved the same runs. What they have not is written later.
      const spine = await runner.run(model.shelving.writeSpine(choice, follower.clock.notes));
      if (spine) await this.#takeOver(new Volume(newId('spine'), spine));
      else this.#erasedThrough = choice.families.at(-1)?.positions[0] as number;
    }
    // A query that keeps the rows from being freed may itself be waiting for the log.
    await Promise.race([this.#releasing, sleep(RELEASE_MS, undefined, { ref: false })]);
  }

  /** Resolves when no volume of the store holds anything of the runs that have been erased. */
  async purge(): Promise<void> {
    while (await this.#step(true));
  }

  /** Resolves once it shelves no more. */
  stop(): Promise<void> {
    this.#stopped = true;
    return this.#turns.run(async () => {});
  }

  #isFull(times = 1): boolean {
    const { model, limits, history } = this.store;
    const { openEvents, indexBytes } = model.size;
    const fill = Math.max(openEvents / this.sizes.mostOpenEvents, indexBytes / (limits.indexBytes / 2));
    return fill > times && !history.inMemory;
  }

  /** Returns whether to go on. */
  #step(purging: boolean): Promise<boolean> {
    const { model, follower } = this.store;
    const note = ({ runs }: Tombstone) => this.#erased.push(...runs);
    return this.#turns.run(async () => {
      if (this.#stopped && !purging) return false;
      this.#erased = [];
      follower.on('erased', note);
      try {
        for (const volume of await this.#stored.readNew(model.shelving.volumes)) await this.#adopt(volume);
        // Under the write lock, there is no time for much of that.
        if (this.#started) await follower.catchUp();
        if (purging && !(await this.#stored.removeUnusable())) return true;
        const worn = this.#worn(purging);
        // A writer that is overtaken goes on only if it must, and so leaves the work to the other server.
        if (worn.length > 0) return (await this.#rewrite(worn)) || purging;
        return !purging && (await this.#writeNext());
      } finally {
        follower.off('erased', note);
      }
    });
  }

  async #writeNext(): Promise<boolean> {
    const { model, runner } = this.store;
    const { volumeEvents, quietPositions } = this.sizes;
    const choices = await runner.run(
      model.shelving.choose(volumeEvents, quietPositions, this.#damagedThrough),
    );
    for (const choice of choices) {
      const written = await this.#write(choice, []).catch((error) => {
        if (error instanceof Damage) this.#damagedThrough = choice.families.at(-1)?.positions[0] as number;
        throw error;
      });
      if (!written) return false;
    }
    return choices.length > 0;
  }

  async #adopt(volume: Volume): Promise<void> {
    const { model, follower } = this.store;
    if (this.#started) await follower.catchUp(volume.summary.asOf);
    if (model.head >= volume.summary.asOf) await this.#takeOver(volume);
  }

  async #takeOver(volume: Volume): Promise<void> {
    const { model, follower, runner } = this.store;
    const epoch = await this.#takeOvers.run(async () => {
      const takeOver = await runner.run(model.shelving.adopt(volume));
      return follower.betweenEntries(async () => takeOver());
    });
    const readersEnded = runner.ended();
    this.#releasing = this.#releasing.then(async () => {
      await readersEnded;
      await runner.run(model.shelving.release(epoch));
    });
    for (const each of model.shelving.volumes)
      if (each.events === 0 && !this.#stored.has(each)) model.shelving.retire(each);
  }

  /** The volumes to write anew as one: the first that must be, or else a small one, with the small ones that fit beside it. */
  #worn(purging: boolean): Volume[] {
    const volumes = this.store.model.shelving.volumes
      .filter((volume) => !this.#stuck.has(volume) || (volume.tainted && this.#stored.has(volume)))
      .sort((a, b) => a.first - b.first);
    const fill = ({ events, runs }: Volume) =>
      Math.max(events / this.sizes.volumeEvents, runs / MOST_FAMILIES);
    const isDue = (volume: Volume) =>
      volume.tainted ||
      (!purging && (volume.events === 0 || !this.#stored.has(volume) || this.#repriced.has(volume)));
    const due = volumes.find(isDue);
    if (purging) return due ? [due] : [];
    const worn = due ? [due] : [];
    let room = due ? 1 - fill(due) : 1;
    for (const volume of volumes) {
      if (volume === due || fill(volume) >= 0.5 || fill(volume) > room) continue;
      worn.push(volume);
      room -= fill(volume);
    }
    return due || worn.length > 1 ? worn : [];
  }

  async #rewrite(volumes: Volume[]): Promise<boolean> {
    try {
      return await this.#write(this.store.model.shelving.chooseAgain(volumes), volumes);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      // Erased text must go all the same. What else it held is then read from the log, as far as that can be.
      const tainted = volumes.filter((volume) => volume.tainted).map(({ id }) => id);
      if (!(await this.#stored.change({ remove: tainted, wipes: true }))) return false;
      for (const volume of volumes) this.#stuck.add(volume);
      return true;
    }
  }

  /** Returns false if another server has got in the way, or an erasure has. */
  async #write(choice: Choice, replaced: Volume[]): Promise<boolean> {
    const { model, follower, runner } = this.store;
    const content =
      choice.families.length > 0 && (await runner.run(model.shelving.write(choice, follower.clock.notes)));
    if (content === null) return this.#explainLoss(choice);
    const { volume, blobs } = content ? await encodeVolume(content) : {};
    const committed = await this.#stored.change({
      put: blobs,
      remove: replaced.map(({ id }) => id),
      wipes: replaced.some(({ tainted }) => tainted),
      mayCommit: async (head) => {
        if (this.#started && !(await follower.reachesSoon(head, LOCK_PATIENCE))) return false;
        return !this.#erased.some((origin) => volume && volume.rowAt(origin) >= 0);
      },
    });
    if (!committed) return false;
    if (volume) await this.#adopt(volume);
    for (const each of replaced) if (each.events === 0) model.shelving.retire(each);
    return true;
  }

  /** An event has left the log. If no erasure says so, its record has been given up. */
  async #explainLoss({ families }: Choice): Promise<false> {
    const { model, follower } = this.store;
    if (!this.#started) return false;
    await follower.catchUp();
    for (const { positions } of families) {
      if (!positions.every((position) => model.erasing.holds(position))) return false;
      await pause();
    }
    throw new Damage(`A record near position ${families[0]?.positions[0]}`);
  }
}
