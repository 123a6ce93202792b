import { setTimeout as sleep } from 'node:timers/promises';

/** A simulated agent's time. In the past it jumps ahead; in the present it waits. */
export class Clock {
  constructor(
    private readonly signal: AbortSignal,
    private past?: number,
  ) {}

  now(): string {
    return new Date(this.past ?? Date.now()).toISOString();
  }

  async wait(ms: number): Promise<void> {
    this.signal.throwIfAborted();
    if (this.past === undefined) await sleep(ms, undefined, { signal: this.signal });
    else this.past += ms;
  }

  /** Does several things at once, each on a clock of its own, and goes on when the last has ended. */
  async together<Result>(tasks: ((clock: Clock) => Promise<Result>)[]): Promise<Result[]> {
    const clocks = tasks.map(() => new Clock(this.signal, this.past));
    const results = await Promise.all(tasks.map((task, index) => task(clocks[index] as Clock)));
    if (this.past !== undefined) this.past = Math.max(this.past, ...clocks.map(({ past }) => past ?? 0));
    return results;
  }
}
