import { badInput, EventailError, quote } from '../core/errors.js';
import type { ReadModel } from '../event-system/index.js';

export interface CursorValue {
  position: number;
  /** When the last event up to the position was received, in milliseconds since 1970; 0 if there was none. */
  stamp: number;
  /** In a page that is not in log order, the value that it is sorted by. */
  score: number | null;
}

const CURSOR = /^([\da-f]{8})-([\da-f]{12})(?:-([\da-z]{1,10}))?(?:_(-?\d[\d.e+-]{0,30}))?$/;

export function unknownCursor(problem: string): EventailError {
  return new EventailError('UNKNOWN_CURSOR', `${problem}. Query again and use the new headCursor.`);
}

/**
 * A cursor is the log's id and a position of fixed width, so the cursors of one log sort as strings.
 * A log restored from a backup gives its lost positions to other events, so a cursor also has a time stamp:
 * those events were received after it. Erasing can only make the time at a position earlier.
 */
export class Cursors {
  /** The events of a commit share their time, so its text is kept. */
  #receivedAt = 0;
  #stamp = '';

  constructor(
    readonly logId: string,
    private readonly model: Pick<ReadModel, 'head' | 'receivedAtOf'>,
  ) {}

  /** @param receivedAt That of the event at the position, which saves looking it up. */
  encode(
    position: number,
    score: number | null = null,
    receivedAt = this.model.receivedAtOf(position),
  ): string {
    if (receivedAt !== this.#receivedAt) {
      this.#receivedAt = receivedAt;
      this.#stamp = receivedAt ? `-${Math.floor(receivedAt / 1000).toString(36)}` : '';
    }
    const cursor = `${this.logId}-${position.toString(16).padStart(12, '0')}${this.#stamp}`;
    return score === null ? cursor : `${cursor}_${score}`;
  }

  /** One that is ahead of this server can be checked only later, which `Store.reach` does. */
  decode(cursor: string): CursorValue {
    const [, logId, position, stamp = '0', score] = CURSOR.exec(cursor) ?? [];
    if (!position || !Number.isFinite(Number(score ?? 0))) {
      throw badInput(`${quote(cursor)} is not a cursor. Pass one that this server gave you, unchanged.`);
    }
    if (logId !== this.logId)
      throw unknownCursor('This cursor belongs to another log: the store has been replaced');
    const value = {
      position: Number.parseInt(position, 16),
      stamp: Number.parseInt(stamp, 36),
      score: score === undefined ? null : Number(score),
    };
    if (value.position <= this.model.head) this.checkStamp(value.position, value.stamp);
    return value;
  }

  checkStamp(position: number, stamp: number): void {
    if (Math.floor(this.model.receivedAtOf(position) / 1000) <= stamp) return;
    throw unknownCursor('This cursor names an event that was lost when the store was restored from a backup');
  }
}
