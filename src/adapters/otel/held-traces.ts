import { traceIdOf } from '../core/open-telemetry.js';
import type { Sender } from '../core/sender.js';
import type { SdkSpan } from './encode-span.js';

interface HeldRun {
  id: string;
  openSpans: number;
  release(): void;
}

/** Holds a lease on each run for as long as the server has been told of an open span of it. */
export class HeldTraces {
  readonly #runs = new Map<string, HeldRun>();
  readonly #runOfSpan = new Map<SdkSpan, HeldRun>();

  constructor(private readonly sender: Sender) {}

  /** Notes a span that is being sent open. Returns the lease that it is to name, if it is its run's only one. */
  hold(span: SdkSpan): string | undefined {
    const id = traceIdOf(span);
    if (!id) return undefined;
    const held = this.#runs.get(id);
    if (held) {
      held.openSpans++;
      this.#runOfSpan.set(span, held);
      return undefined;
    }
    const lease = this.sender.lease();
    const run = { id, openSpans: 1, release: lease.hold(id) };
    this.#runs.set(id, run);
    this.#runOfSpan.set(span, run);
    return lease.id;
  }

  /** Notes that a span's end has been queued, or that it is forgotten. */
  release(span: SdkSpan): void {
    const run = this.#runOfSpan.get(span);
    this.#runOfSpan.delete(span);
    if (!run || --run.openSpans > 0) return;
    this.#runs.delete(run.id);
    this.sender.afterSending(run.release);
  }
}
