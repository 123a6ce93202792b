import { AmountsSum, type Usage } from '../part/amounts.js';
import type { Status } from '../part/status.js';
import { STATUSES } from '../part/status.js';
import type { SpanCounter } from '../part/work.js';
import type { Task } from '../task.js';
import { type Distribution, Durations } from './distribution.js';

/** Figures over a set of runs or spans. */
export interface Stats {
  count: number;
  succeeded: number;
  failed: number;
  cancelled: number;
  paused: number;
  abandoned: number;
  running: number;
  successRate: number | null;
  durationMs: Distribution | null;
  usage: Usage;
  unpriced: number;
}

export class Tally implements SpanCounter {
  readonly usage = new AmountsSum();
  /** In the order of {@link STATUSES}. */
  readonly #statuses = STATUSES.map(() => 0);
  readonly #durations = new Durations();

  /** @param duration In microseconds; null without an end. */
  add(status: Status, duration: number | null): void {
    (this.#statuses[STATUSES.indexOf(status)] as number)++;
    if (duration !== null) this.#durations.add(duration);
  }

  /** @param durations Of those that have one. */
  addAll(status: Status, count: number, durations: Float64Array): void {
    (this.#statuses[STATUSES.indexOf(status)] as number) += count;
    this.#durations.addAll(durations);
  }

  *stats(): Task<Stats> {
    const [RUNNING = 0, SUCCEEDED = 0, FAILED = 0, CANCELLED = 0, ABANDONED = 0, PAUSED = 0] = this.#statuses;
    return {
      count: RUNNING + SUCCEEDED + FAILED + CANCELLED + ABANDONED + PAUSED,
      succeeded: SUCCEEDED,
      failed: FAILED,
      cancelled: CANCELLED,
      paused: PAUSED,
      abandoned: ABANDONED,
      running: RUNNING,
      successRate: SUCCEEDED + FAILED > 0 ? SUCCEEDED / (SUCCEEDED + FAILED) : null,
      durationMs: yield* this.#durations.distribution(),
      usage: this.usage.usage,
      unpriced: this.usage.unpriced,
    };
  }
}
