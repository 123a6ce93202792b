/** One request's place in the line of its publisher. */
export interface Turn {
  /** Resolves when all earlier turns have ended. Undefined if they had when this one was taken. */
  readonly ready: Promise<void> | undefined;
  /** Lets the next one go on. Calling it again does nothing. */
  end(): void;
}

/** Keeps one publisher's requests in order, although a small one is prepared sooner than a large one before it. */
export class Turns {
  #last: Promise<void> | undefined;

  /** Runs `work` in a turn of its own. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.take();
    try {
      if (turn.ready) await turn.ready;
      return await work();
    } finally {
      turn.end();
    }
  }

  take(): Turn {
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
