import { sleep, type Watch } from './watch.js';

interface Question<Data> {
  ask(): Promise<Data>;
  /** Subscribes to what makes the first answer, and any later one, stale. */
  follow(headCursor: string, refresh: () => void): void;
  /** The least time between an answer and the next request. */
  restMs: number;
}

/** The latest answer to a query that no subscription mirrors. The slower it is, the less often it is asked. */
export class LiveAnswer<Data extends { headCursor: string }> {
  data: Data | undefined;
  #stale = false;
  #busy = false;

  constructor(
    private readonly watch: Watch,
    private readonly question: Question<Data>,
  ) {
    this.#refresh();
  }

  #refresh(): void {
    this.#stale = true;
    if (!this.#busy) void this.watch.run(() => this.#catchUp());
  }

  async #catchUp(): Promise<void> {
    const { ask, follow, restMs } = this.question;
    this.#busy = true;
    while (this.#stale) {
      this.#stale = false;
      const began = performance.now();
      const data = await ask();
      if (!this.data) follow(data.headCursor, () => this.#refresh());
      this.data = data;
      this.watch.changed();
      // The cap is for an answer that waited out an outage.
      await sleep(Math.max(restMs, Math.min(4 * (performance.now() - began), 10_000)));
    }
    this.#busy = false;
  }
}
