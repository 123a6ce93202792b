import type { Lease } from './lease.js';
import type { Sender } from './sender.js';

/** The longest that a model call waits for a check, from when that began. */
const PATIENCE_MS = 2000;

/**
 * Keeps an agent from outrunning a rule that would stop it. Each model call but the first begins a *check*, in which
 * the server applies its rules to the run so far. The next call waits for that, and seldom has to, since a model is slower.
 */
export class RuleCheck {
  #calls = 0;
  #pending: { done: Promise<void>; deadline: number } | undefined;

  constructor(
    private readonly sender: Sender,
    private readonly lease: Lease,
    private readonly runId: string,
  ) {}

  /** Returns something to wait for, if the last check is not over. It never rejects. */
  beforeModelCall(): Promise<void> | undefined {
    const earlier = this.#pending;
    this.#pending = undefined;
    if (++this.#calls === 1 || this.sender.inOutage || !this.lease.mayMeetRules) return undefined;

    const sent = new Promise<void>((resolve) => this.sender.afterSending(resolve));
    const check = {
      done: sent.then(() => this.lease.check(this.runId)),
      deadline: performance.now() + PATIENCE_MS,
    };
    this.#pending = check;
    void check.done.then(() => {
      if (this.#pending === check) this.#pending = undefined;
    });
    return earlier && this.#waitFor(earlier.done, earlier.deadline);
  }

  #waitFor(done: Promise<void>, deadline: number): Promise<void> {
    return new Promise((resolve) => {
      // A check's request does not keep the process alive. This timer does.
      const timer = setTimeout(
        () => {
          this.lease.restFromChecks();
          resolve();
        },
        Math.max(deadline - performance.now(), 0),
      );
      void done.then(() => {
        clearTimeout(timer);
        resolve();
      });
    });
  }
}
