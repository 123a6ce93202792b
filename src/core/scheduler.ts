/**
 * `urgent` is for work that someone is waiting on now: live delivery, and admitting a small request.
 * `background` is for replays, scans and upkeep.
 */
export type Priority = 'urgent' | 'background';

/** Whoever some work is done for. The work stops once `aborted` is true. An `AbortSignal` is one. */
export interface Requester {
  readonly aborted: boolean;
  /** Default: `background`. */
  readonly priority?: Priority | undefined;
}

/** Work that has waited. It returns true if it has left nothing to go on in a microtask, so that the next can follow at once. */
export type Waiter = () => unknown;

/** A queue of work that gets one slice of time in each turn of the event loop, however long the queue is. */
class Lane {
  #waiting: Waiter[] = [];
  /** The waiters to resume before those in `#waiting`. They are in reverse order, so `pop` gives the oldest. */
  #due: Waiter[] = [];
  /** 0 until some work of this lane has begun in this turn. */
  #sliceEnd = 0;
  #scheduled = false;
  #skipsTurn = false;
  #holds = 0;

  constructor(private readonly sliceMs: number) {}

  pause(): Promise<void> | undefined {
    if (this.#holds > 0) return new Promise<void>((resume) => this.#waiting.push(resume));
    const now = performance.now();
    this.#sliceEnd ||= now + this.sliceMs;
    this.#schedule();
    return now < this.#sliceEnd ? undefined : new Promise<void>((resume) => this.#waiting.push(resume));
  }

  enqueue(resume: Waiter): void {
    this.#waiting.push(resume);
    this.#schedule();
  }

  skipTurn(): void {
    this.#skipsTurn = true;
    this.#schedule();
  }

  /** Gives the lane no time until the function that it returns is called. */
  hold(): () => void {
    let isHeld = true;
    this.#holds++;
    return () => {
      if (isHeld && --this.#holds === 0) this.#schedule();
      isHeld = false;
    };
  }

  #schedule(): void {
    if (!this.#scheduled) setImmediate(this.#beginTurn);
    this.#scheduled = true;
  }

  readonly #beginTurn = (): void => {
    this.#scheduled = false;
    if (this.#skipsTurn) {
      this.#skipsTurn = false;
      this.#sliceEnd = performance.now();
      this.#schedule();
      return;
    }
    this.#sliceEnd = 0;
    if (this.#holds > 0 || this.#due.length + this.#waiting.length === 0) return;
    this.#sliceEnd = performance.now() + this.sliceMs;
    this.#schedule();
    this.#resume();
  };

  #resume(): void {
    do {
      if (this.#due.length === 0) [this.#due, this.#waiting] = [this.#waiting.reverse(), this.#due];
    } while (this.#due.pop()?.() === true && performance.now() < this.#sliceEnd);
    if (this.#due.length + this.#waiting.length > 0) void SETTLED.then(this.#afterMicrotasks);
  }

  /** Goes on after all pending microtasks, by when the waiter that was just resumed has reached its next pause. */
  readonly #afterMicrotasks = (): void => process.nextTick(this.#goOn);

  readonly #goOn = (): void => {
    if (performance.now() < this.#sliceEnd) this.#resume();
  };
}

const SETTLED = Promise.resolve();

// Urgent work waits for one short slice of background work at most. When both lanes are busy,
// background work still gets a fifth of the time.
const lanes: Record<Priority, Lane> = { urgent: new Lane(8), background: new Lane(2) };

/** Call between the steps of long work. Returns a promise to wait for if this turn's time is used up. */
export function pause(priority: Priority = 'background'): Promise<void> | undefined {
  return lanes[priority].pause();
}

/** Calls `resume` from the scheduler, after the work of that priority that is waiting already. It must not throw. */
export function enqueue(priority: Priority, resume: Waiter): void {
  lanes[priority].enqueue(resume);
}

/** Gives the lanes no time in the next turn of the event loop, so that it is short. */
export function skipTurn(): void {
  lanes.urgent.skipTurn();
  lanes.background.skipTurn();
}

/** Stops background work until the function that it returns is called, and for `mostMs` at most. */
export function holdBackground(mostMs: number): () => void {
  const release = lanes.background.hold();
  const timer = setTimeout(release, mostMs);
  return () => {
    clearTimeout(timer);
    release();
  };
}
