import { Mutex } from '../core/mutex.js';
import type { BodyRef, ReadModel } from '../event-system/index.js';
import type { TaskRunner } from './task-runner.js';
import { asUnavailable } from './unavailable.js';

const RETRY_MS = 1000;
/** A long run's chunks leave the log this many events at a time. */
const CHUNK_EVENTS = 200_000;

/**
 * Removes from the log the events that tombstones have erased. Every server does so for every tombstone that finds
 * events, also at start, so the work is finished even if the server that began it has crashed.
 *
 * A tombstone names a run by its first event. That one is removed last, so that the tombstone finds whatever is left.
 */
export class Remover {
  /** Whether erased events may still be in the log. */
  pending = false;
  #owed: BodyRef[] = [];
  #owedChunks: BodyRef[] = [];
  #erasures = 0;
  readonly #mutex = new Mutex();
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(
    private readonly model: ReadModel,
    private readonly runner: TaskRunner,
    private readonly remove: (refs: readonly BodyRef[]) => Promise<void>,
  ) {}

  /** About how many erased events are waiting. */
  get backlog(): number {
    return this.model.erasing.clearedCount;
  }

  /** Call it when a tombstone has been applied. The server that wrote it has a head start. */
  schedule(): void {
    this.pending = true;
    this.#erasures++;
    if (this.#stopped) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.finish().catch(() => this.schedule());
    }, RETRY_MS).unref();
  }

  /** Resolves when all that has been erased so far is gone from the log. */
  finish(): Promise<void> {
    return this.#mutex.run(async () => {
      const erasures = this.#erasures;
      await this.runner.run(this.model.erasing.clear());
      this.#owed = this.#owed.concat(this.model.erasing.takeCleared());
      await this.#removeChunks();
      if (this.#owed.length > 0 || this.pending) await this.remove(this.#owed).catch(asUnavailable);
      this.#owed = [];
      this.pending = erasures !== this.#erasures;
    });
  }

  async #removeChunks(): Promise<void> {
    for (;;) {
      if (this.#owedChunks.length === 0) this.#owedChunks = this.model.erasing.takeErasedChunks(CHUNK_EVENTS);
      if (this.#owedChunks.length === 0) return;
      await this.remove(this.#owedChunks).catch(asUnavailable);
      this.#owedChunks = [];
    }
  }

  /** Waits for what is under way. The next start does the rest. */
  stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    return this.#mutex.run(async () => {});
  }
}
