import type { ReadModel } from '../event-system/index.js';

/** A clock that is behind the last commit by less than this, as one server's is behind another's, is not believed. */
const SKEW = 60_000_000;

export interface CommitTime {
  /** In microseconds since 1970. */
  receivedAt: number;
  /** Milliseconds by which the stamp of a cursor is ahead of `receivedAt`. */
  stampOffset: number;
}

const millis = (micros: number) => Math.floor(micros / 1000);

/**
 * Gives commits their two times. `receivedAt` follows the wall clock, also when that is set back. The stamp,
 * which cursors carry, never decreases along the log: after a step back it runs on at an offset.
 */
export class CommitClock {
  #last: CommitTime = { receivedAt: 0, stampOffset: 0 };
  /** Each position at which the offset changes. Nearly every log has none. */
  readonly #changes: { position: number; stampOffset: number }[] = [];

  constructor(private readonly model: Pick<ReadModel, 'receivedAtOf'>) {}

  /** Call it with each event of the log, in order. */
  note(event: CommitTime & { position: number }): void {
    const { position, stampOffset } = event;
    if (stampOffset !== 0 || this.#changes.length > 0) this.#noteOffset(position, stampOffset);
    this.#last = event;
  }

  /** Each position at which the offset changes, followed by the new offset. An index segment keeps them for its events. */
  get notes(): number[] {
    return this.#changes.flatMap(({ position, stampOffset }) => [position, stampOffset]);
  }

  addNotes(notes: readonly number[]): void {
    for (let at = 0; at < notes.length; at += 2) {
      const [position, stampOffset] = notes.slice(at, at + 2) as [number, number];
      const index = this.#changeAt(position);
      if (this.#changes[index]?.position !== position)
        this.#changes.splice(index + 1, 0, { position, stampOffset });
    }
  }

  /** The times for a commit that is made when the wall clock reads `wall`. */
  next(wall: number): CommitTime {
    const { receivedAt, stampOffset } = this.#last;
    const behind = millis(receivedAt) + stampOffset - millis(wall);
    if (wall < receivedAt - SKEW) return { receivedAt: wall, stampOffset: behind };
    return { receivedAt: Math.max(wall, receivedAt), stampOffset: behind > 0 ? stampOffset : 0 };
  }

  /** The stamp of a stored event. */
  stampOf({ position, receivedAt }: { position: number; receivedAt: number }): number {
    return millis(receivedAt) + (this.#changes[this.#changeAt(position)]?.stampOffset ?? 0);
  }

  /** The stamp of the last event at or before a position, of those not erased; 0 if there is none. */
  stampAt(position: number): number {
    const { model } = this;
    const receivedAt = model.receivedAtOf(position);
    // If all since a change has been erased, that event is from before the change.
    for (let index = this.#changeAt(position); index >= 0; index--) {
      const change = this.#changes[index] as { position: number; stampOffset: number };
      if (model.receivedAtOf(change.position - 1) !== receivedAt)
        return millis(receivedAt) + change.stampOffset;
    }
    return millis(receivedAt);
  }

  #noteOffset(position: number, stampOffset: number): void {
    if (stampOffset !== (this.#changes[this.#changeAt(position)]?.stampOffset ?? 0))
      this.addNotes([position, stampOffset]);
  }

  #changeAt(position: number): number {
    return this.#changes.findLastIndex((change) => change.position <= position);
  }
}
