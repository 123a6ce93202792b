/** A place in a mutex's queue. */
export interface Ticket {
  /** Resolves when all earlier tickets have ended. Undefined if they had when this one was taken. */
  readonly ready: Promise<void> | undefined;
  /** Lets the next one go on. Calling it again does nothing. */
  end(): void;
}

/**
 * A lock that is granted in the order of asking. A ticket can be taken long before it is waited for, which keeps one
 * publisher's requests in order although a small one is prepared sooner than a large one before it.
 */
export class Mutex {
  #last: Place | undefined;

  /** Runs `work` while it holds the lock. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const ticket = this.take();
    try {
      if (ticket.ready) await ticket.ready;
      return await work();
    } finally {
      ticket.end();
    }
  }

  take(): Ticket {
    const place = new Place(this.#last);
    this.#last = place;
    return place;
  }
}

/** Most tickets never wait, and those take no promise. */
class Place implements Ticket {
  readonly ready: Promise<void> | undefined;
  /** Set until all earlier tickets have ended. */
  #grant: (() => void) | undefined;
  #hasEnded = false;
  #next: Place | undefined;

  constructor(before: Place | undefined) {
    if (!before || (before.#hasEnded && !before.#grant)) return;
    before.#next = this;
    this.ready = new Promise((resolve) => {
      this.#grant = resolve;
    });
  }

  end(): void {
    this.#hasEnded = true;
    if (this.#grant) return;
    // The lock passes through those that have ended while they waited.
    for (let place: Place = this; place.#hasEnded && place.#next; ) {
      const next: Place = place.#next;
      place.#next = undefined;
      next.#grant?.();
      next.#grant = undefined;
      place = next;
    }
  }
}
