import type { BodyRef, ReadModel, RunFilter } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';
import type { CompiledFilter } from '../events/filter.js';
import type { Blocklist } from './blocklist.js';
import type { Bodies } from './bodies.js';
import type { Tombstone } from './entry-codec.js';
import { blockDropped, deleteRun, type Erased, eraseEvents, eraseRuns, runsToErase } from './erasing.js';
import type { ErasingParts } from './erasure.js';
import type { Evictor } from './history/evictor.js';
import type { History } from './history/history.js';
import { removeEntries } from './history/remove-entries.js';
import type { Sizes } from './history/sizes.js';
import type { LogFollower } from './log-follower.js';
import { Orphans } from './orphans.js';
import { Remover } from './remover.js';
import { eraseExpired } from './retention.js';
import type { TaskRunner } from './task-runner.js';
import { shuttingDown } from './unavailable.js';
import type { Writer } from './writer.js';

interface EraserParts {
  readonly history: History;
  readonly model: ReadModel;
  readonly follower: LogFollower;
  readonly runner: TaskRunner;
  readonly bodies: Bodies;
  readonly writer: Writer;
  readonly evictor: Evictor;
  readonly blocklist: Blocklist;
}

/**
 * Coordinates erasure, which has three stages:
 *
 * 1. A request, or retention, commits a tombstone (`erasing.ts`, `retention.ts`).
 * 2. Each server applies it as it follows the log. The read model hides the events, and late ones are blocked.
 * 3. The {@link Remover} takes the hidden events from the read model, and they leave the log and the cold index.
 */
export class Eraser {
  /** Once true, requests are refused and retention stops. */
  closing = false;
  readonly remover: Remover;
  readonly #erasing: ErasingParts;

  constructor(
    private readonly parts: EraserParts,
    private readonly sizes: Sizes,
  ) {
    const { model, runner, writer, blocklist, follower } = parts;
    this.remover = new Remover(model, runner, (refs) => this.#remove(refs));
    this.#erasing = {
      model,
      writer,
      blocklist,
      remover: this.remover,
      orphans: new Orphans(model),
      keepUp: () => parts.evictor.keepUp(),
      run: (task, requester) => runner.run(task, requester),
    };
    follower.on('erased', (tombstone) => this.#note(tombstone));
  }

  /** Erases a run everywhere, and returns how many events it had. */
  deleteRun(id: string): Promise<number> {
    return deleteRun(this.#erasing, id, this.#checkOpen);
  }

  /** Erases the matching runs and their delegates. */
  async eraseRuns(filter: RunFilter, dryRun: boolean): Promise<Erased> {
    // Another server on this log may have acknowledged runs that this one has yet to hear of.
    await this.parts.follower.catchUp();
    const runs = await runsToErase(this.#erasing, filter);
    if (dryRun) return { runs: runs.size, events: [...runs.values()].reduce((sum, count) => sum + count, 0) };
    return eraseRuns(this.#erasing, [...runs.keys()], this.#checkOpen);
  }

  /** Erases the matching events that have no run. */
  async eraseEvents(filter: CompiledFilter, dryRun: boolean): Promise<Erased> {
    await this.parts.follower.catchUp();
    return { runs: 0, events: await eraseEvents(this.#erasing, filter, dryRun, this.#checkOpen) };
  }

  /** Erases what has received nothing after a position. Returns how many events. */
  expire(through: number): Promise<number> {
    return eraseExpired(this.#erasing, through, () => this.closing);
  }

  /** See {@link blockDropped}. */
  blockDropped(events: readonly AgentEvent[]): Promise<void> {
    return blockDropped(this.#erasing, events);
  }

  /** The log may still hold an event that a tombstone has erased, or lack one whose tombstone has not been read. */
  isErased(position: number, isMissing: boolean): boolean {
    const { model, follower } = this.parts;
    if (isMissing && model.erasing.holds(position)) follower.noteMissing();
    return isMissing || (this.remover.pending && !model.erasing.holds(position));
  }

  /** A task has missed events in the log. Another server has erased them, so its tombstone is there to be read. */
  explainMissing(): Promise<void> {
    return this.parts.follower.catchUpIfNear();
  }

  readonly #checkOpen = (): void => {
    if (this.closing) throw shuttingDown();
  };

  #note(tombstone: Tombstone): void {
    this.#erasing.blocklist.add(tombstone);
    this.#erasing.orphans.add(tombstone);
    // One that only blocks has nothing to remove.
    if (tombstone.runs.length === 0 && !tombstone.runlessThrough && !tombstone.runless) return;
    this.parts.bodies.cache.clear();
    this.remover.schedule();
  }

  async #remove(refs: readonly BodyRef[]): Promise<void> {
    const { follower, history, evictor } = this.parts;
    // This fails if the log has been restored, and the positions mean other events.
    await follower.catchUp();
    if (refs.length > 0) await removeEntries(history, this.sizes, refs);
    await evictor.purge();
  }
}
