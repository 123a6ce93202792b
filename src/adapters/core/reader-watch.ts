import type { Span } from './span.js';

/** Seconds without progress after which a reader counts as gone. */
const PATIENCE = 5;
/** The same between two steps, where the caller's `prepareStep` or a retry's delay may be what takes the time. */
const PATIENCE_BETWEEN_STEPS = 120;

/**
 * Cancels a streamed call that nobody reads any more. A framework keeps such a stream for a later reader and tells
 * nobody, so the only sign is that it stands still while neither a model nor a tool is being waited for.
 */
export class ReaderWatch {
  #secondsLeft = PATIENCE;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(
    private readonly call: Span,
    private readonly isWaiting: () => boolean,
  ) {}

  /** Notes that the stream has moved. `betweenSteps` says that another step may be about to begin. */
  progress(betweenSteps = false): void {
    if (this.call.ended) return;
    this.#secondsLeft = betweenSteps ? PATIENCE_BETWEEN_STEPS : PATIENCE;
    this.#timer ??= setInterval(() => this.#tick(), 1000);
    this.#timer.unref?.();
  }

  #giveUp(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.call.cancelForNow('Nobody reads its stream any more.');
  }

  #tick(): void {
    if (this.call.ended) this.#giveUp();
    else if (this.isWaiting()) this.#secondsLeft = Math.max(this.#secondsLeft, PATIENCE);
    else if (--this.#secondsLeft === 0) this.#giveUp();
  }
}
