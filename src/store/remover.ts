import { pause } from '../core/scheduler.js';
import { Turns } from '../core/turns.js';
import type { BodyRef, ReadModel } from '../event-system/index.js';
import type { Bodies } from './bodies.js';
import { runTask } from './run-task.js';
import type { Writer } from './writer.js';

/** One commit removes no more once it holds this much, so that publishing goes on in between. */
const STEP_EVENTS = 2000;
const STEP_BYTES = 1024 * 1024;
const RETRY_MS = 1000;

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
  #erasures = 0;
  readonly #turns = new Turns();
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(
    private readonly model: ReadModel,
    private readonly writer: Writer,
    private readonly bodies: Bodies,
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
  async finish(): Promise<void> {
    const turn = this.#turns.take();
    try {
      await turn.ready;
      const erasures = this.#erasures;
      await runTask(this.model.erasing.clear(), this.bodies);
      this.#owed = this.#owed.concat(this.model.erasing.takeCleared());
      await this.#remove(this.#owed);
      this.#owed = [];
      this.pending = erasures !== this.#erasures;
    } finally {
      turn.end();
    }
  }

  /** Waits for what is under way. The next start does the rest. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    const turn = this.#turns.take();
    turn.end();
    await turn.ready;
  }

  async #remove(refs: readonly BodyRef[]): Promise<void> {
    for (let next = 0; next < refs.length; await pause()) {
      const erase: number[] = [];
      for (let bytes = 0; next < refs.length && erase.length < STEP_EVENTS && bytes < STEP_BYTES; next++) {
        const { position, bodyBytes } = refs[next] as BodyRef;
        erase.push(position);
        bytes += bodyBytes;
      }
      await this.writer.change(() => ({ entries: [], erase: erase.sort((a, b) => a - b) }));
    }
  }
}
