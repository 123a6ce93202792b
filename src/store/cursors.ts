import { badInput, EventailError, quote } from '../events/errors.js';

export interface CursorValue {
  position: number;
  /** In a page that is not in log order, the value that it is sorted by. */
  score: number | null;
}

const CURSOR = /^([\da-f]{8})-([\da-f]{12})(?:_(-?\d[\d.e+-]{0,30}))?$/;

/** A cursor is the log's id and a position of fixed width, so the cursors of one log sort as strings. */
export class Cursors {
  constructor(readonly logId: string) {}

  encode(position: number, score: number | null = null): string {
    const cursor = `${this.logId}-${position.toString(16).padStart(12, '0')}`;
    return score === null ? cursor : `${cursor}_${score}`;
  }

  decode(cursor: string): CursorValue {
    const [, logId, position, score] = CURSOR.exec(cursor) ?? [];
    if (!position || !Number.isFinite(Number(score ?? 0))) {
      throw badInput(`${quote(cursor)} is not a cursor. Pass one that this server gave you, unchanged.`);
    }
    if (logId !== this.logId) {
      throw new EventailError(
        'UNKNOWN_CURSOR',
        'This cursor belongs to another log: the store has been replaced. Query again and use the new headCursor.',
      );
    }
    return { position: Number.parseInt(position, 16), score: score === undefined ? null : Number(score) };
  }
}
