import type { ControlState } from '../event-system/index.js';
import type { Store } from '../store/store.js';
import { RUN_CANCELLED, record } from './control-events.js';
import type { Renewal, Renewals } from './renewals.js';

/** A lease lapses after this many ticks without a sign of life. */
export const TICKS_PER_LEASE = 10;
/** How many times as long a server waits for a lease whose renewals have been going to another server. */
const PATIENCE_WITH_OTHERS = 15;

/**
 * Abandons the runs whose leases have lapsed. It compares no clocks: it counts its own ticks at which a run's signs of
 * life were the same as before. A tick needs the database, so time in which this server is down, frozen or cut off
 * from that does not count, and after a failure the count begins anew.
 */
export class LeaseReaper {
  readonly #startedAt = Date.now();
  /** For each quiet run, by its first position: its signs of life, and for how many ticks they have not changed. */
  #quiet = new Map<number, { signs: string; ticks: number }>();
  /** The head at the last tick. */
  #head = 0;

  constructor(
    private readonly store: Store,
    private readonly renewals: Renewals,
  ) {}

  reset(): void {
    this.#quiet.clear();
  }

  async tick(): Promise<void> {
    const { store } = this;
    await store.follower.catchUp();
    const since = this.#head;
    this.#head = store.model.head;
    const runs = await store.run(store.model.control.quietRuns(since));
    const leases = [...new Set(runs.flatMap((run) => run.leases))];
    const renewals = leases.length > 0 ? await this.renewals.read(leases) : new Map<string, null>();
    const before = this.#quiet;
    this.#quiet = new Map();
    const lapsed = runs.filter((run) => {
      if (!run.isHeld) return true;
      const holding = run.leases.flatMap((lease) => renewals.get(lease) ?? []);
      const listing = holding.filter(({ unlisted }) => !unlisted.includes(run.firstPosition));
      const signs = [run.version, ...listing.map(({ at }) => at)].join();
      const earlier = before.get(run.firstPosition);
      const ticks = earlier?.signs === signs ? earlier.ticks + 1 : 0;
      this.#quiet.set(run.firstPosition, { signs, ticks });
      return ticks >= this.#ticksAllowed(listing);
    });
    await Promise.all(lapsed.map((run) => this.#end(run)));
  }

  /**
   * An agent may know the address of only one server. If that one goes down, the agent falls silent though it lives.
   * So the server that took the last renewal judges, or one that has started since and may have taken its place.
   */
  #ticksAllowed(renewals: Renewal[]): number {
    const [last] = renewals.sort((a, b) => b.at - a.at);
    const isAnothers = last && last.server !== this.renewals.server && last.at > this.#startedAt;
    return TICKS_PER_LEASE * (isAnothers ? PATIENCE_WITH_OTHERS : 1);
  }

  async #end({ id, version }: ControlState): Promise<void> {
    const { store } = this;
    const run = await store.run(store.model.control.state(id));
    if (run?.version !== version || run.status === 'CANCELLED') return;
    await record(
      store,
      run,
      run.cancelRequested
        ? RUN_CANCELLED
        : { type: 'run_abandoned', key: version, details: { reason: 'Its lease lapsed.' } },
    );
  }
}
