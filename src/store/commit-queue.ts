import { holdBackground } from '../core/scheduler.js';
import type { Admitted } from './admission.js';
import type { Outcome } from './outcome.js';

/** A commit takes on no further request once it holds this much. */
const COMMIT_EVENTS = 2000;
const COMMIT_BYTES = 2 * 1024 * 1024;
/** A commit may itself be waiting for background work, or for a database, so it stops that work for this long at most. */
const HOLD_MS = 400;

export interface WriteRequest {
  items: readonly Admitted[];
  resolve(outcomes: Outcome[]): void;
  reject(error: unknown): void;
}

function bytesOf(items: readonly Admitted[]): number {
  return items.reduce((sum, item) => sum + item.bodyBytes, 0);
}

/** Whether a request fills a commit by itself. Small requests may overtake such a one. */
export function isLarge(items: readonly Admitted[]): boolean {
  return items.length > COMMIT_EVENTS || bytesOf(items) > COMMIT_BYTES;
}

/** Requests that wait for the log. Small ones share commits, and wait for one large commit at most. */
export class CommitQueue {
  #waiting: (WriteRequest & { large: boolean })[] = [];
  #tookLarge = false;
  #releaseBackground: (() => void) | undefined;

  get length(): number {
    return this.#waiting.length;
  }

  push(request: WriteRequest): void {
    const large = isLarge(request.items);
    this.#waiting.push({ large, ...request });
    // Background work would take much of the time from the large commit that this request has to wait for.
    if (!large && this.#tookLarge) this.#releaseBackground ??= holdBackground(HOLD_MS);
  }

  /** The requests of the next commit. */
  take(): WriteRequest[] {
    this.#releaseBackground?.();
    this.#releaseBackground = undefined;
    const waiting = this.#waiting;
    const smallGoFirst = this.#tookLarge && waiting.some(({ large }) => !large);
    this.#tookLarge = waiting[0]?.large === true && !smallGoFirst;
    if (this.#tookLarge) return waiting.splice(0, 1);
    const taken: WriteRequest[] = [];
    let [events, bytes] = [0, 0];
    this.#waiting = waiting.filter((request) => {
      if (request.large || events >= COMMIT_EVENTS || bytes >= COMMIT_BYTES) return true;
      taken.push(request);
      events += request.items.length;
      bytes += bytesOf(request.items);
      return false;
    });
    return taken;
  }
}
