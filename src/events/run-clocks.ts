import { LRUCache } from 'lru-cache';
import { monotonicReading, now } from '../core/time.js';
import type { EventInput } from './event.js';

/** Ties each run's monotonic clock to the present at its first reading, for use without a log. */
export class RunClocks {
  readonly #zeros = new LRUCache<string, number>({
    // Unlike `max`, this takes no memory beforehand.
    maxSize: 100_000,
    sizeCalculation: () => 1,
  });

  /** The instant at which the input's clock read zero; undefined if its timestamp is not a reading. */
  zeroFor(input: Pick<EventInput, 'timestamp' | 'runId'> | undefined): number | undefined {
    const reading = monotonicReading(input?.timestamp);
    if (reading === undefined) return undefined;
    const run = String(input?.runId ?? '');
    const zero = this.#zeros.get(run) ?? now() - reading;
    this.#zeros.set(run, zero);
    return zero;
  }
}
