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
  #last: Promise<void> | undefined;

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
    const ready = this.#last;
    let end!: () => void;
    const ended = new Promise<void>((resolve) => {
      end = () => resolve(ready);
    }).then(() => {
      if (this.#last === ended) this.#last = undefined;
    });
    this.#last = ended;
    return { ready, end };
  }
}
