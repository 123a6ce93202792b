import { amountOf, type Value } from '../../conventions/values.js';
import type { JsonObject } from '../../core/json.js';
import { now, parseTime } from '../../core/time.js';
import type { RawEvent } from '../raw-event.js';

/** The file that a session is read from, and what becomes of its lines. */
export interface SessionFile {
  /** Its absolute path; empty for a pipe. */
  path: string;
  /** The text of a small file that the agent keeps near it; undefined if there is none. */
  readNearby(relativePath: string): string | undefined;
  emit(event: RawEvent): void;
  /** Counts a line of a kind that the reader does not know. */
  onUnknown(kind: string): void;
  /** Counts a line that a fork has copied from the session that it was forked from. */
  onCopy(): void;
}

/** Reads one session file, line by line. */
export interface SessionReader {
  read(line: JsonObject): void;
  /** Call it at the end of what has been written so far. More lines may follow. */
  settle(now: number): void;
}

export interface SessionFormat {
  /** Whether only a file of this format has such a line. */
  recognizes(line: JsonObject): boolean;
  open(file: SessionFile): SessionReader;
}

/** Gives each line its time, in microseconds since 1970. One that has none takes that of the line before. */
export class LineClock {
  #time: number | undefined;

  read(timestamp: Value): number {
    try {
      if (timestamp != null) this.#time = parseTime(timestamp, 'UTC');
    } catch {
      // What the line says is worth more than its time.
    }
    return this.#time ?? now();
  }
}

/** The sum of some counts of tokens; undefined if none is given. */
export function tokens(...counts: Value[]): number | undefined {
  const given = counts.map(amountOf).filter((count) => count !== undefined);
  return given.length > 0 ? Math.round(given.reduce((a, b) => a + b)) : undefined;
}

export function words(text: string): ReadonlySet<Value> {
  return new Set(text.trim().split(/\s+/));
}
