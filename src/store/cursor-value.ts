import { EventailError } from '../core/errors.js';
import type { EventRecord } from '../event-system/index.js';

export interface CursorValue {
  position: number;
  /** The stamp of the last event up to the position, in milliseconds; 0 if there was none. */
  stamp: number;
  /** Retention's commits up to this position took nothing that the cursor's holder is owed. */
  checked: number;
  /** In a sorted list, the value that it is sorted by. */
  score: number | null;
  /** If a run joins a scope at the next position: the last of its earlier events that the cursor's holder has; else 0. */
  backlog: number;
  /** Of an opaque cursor in the log: what it sorts by. */
  sortKey?: string | undefined;
}

/** Whether one place in the log lies after another. */
export function isAfter(place: CursorValue, other: CursorValue): boolean {
  return place.position === other.position ? place.backlog > other.backlog : place.position > other.position;
}

export interface ParsedCursor {
  logId: string;
  list: string | undefined;
  value: CursorValue;
}

/** Writes the cursors of one kind of reader. Those that are places in the log sort as strings. */
export interface CursorWriter {
  /** Whether its reader must not learn how the log grows. */
  readonly isOpaque: boolean;
  /**
   * A place in the log.
   * @param sortKey Of the reader's last event up to there. An opaque cursor sorts by that, and without it before all events.
   */
  encode(position: number, sortKey?: string): string;
  /** An event's place in the log. */
  of(event: EventRecord): string;
  /**
   * A place in any list but the log.
   * @param list What is listed, and the order if there is a choice: `runs.NEWEST`.
   */
  inList(list: string, position: number, score?: number | null): string;
  /** Gives what {@link encode} needs for a place after this event. That takes encryption and is seldom needed, so it is put off. */
  sortKeyOf(event: EventRecord): () => string | undefined;
}

export function unknownCursor(problem: string): EventailError {
  return new EventailError('UNKNOWN_CURSOR', `${problem}. Query again and use the new headCursor.`);
}
