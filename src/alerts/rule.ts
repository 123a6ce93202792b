import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { cancelRun } from '../control/cancel.js';
import { EventailError } from '../core/errors.js';
import { pause } from '../core/scheduler.js';
import { now } from '../core/time.js';
import type { RunFilter, RunView } from '../event-system/index.js';
import { compileFilter } from '../events/filter.js';
import { RULE_MATCHED } from '../events/roles.js';
import { shortName } from '../events/short-name.js';
import { StateFeed } from '../live/state-feed.js';
import { Damage } from '../store/history/damage.js';
import type { Store } from '../store/store.js';
import { asUnavailable, unavailable } from '../store/unavailable.js';

/** How often a rule saves how far it has looked. A restart looks again from there, which only repeats work. */
const SAVE_MS = 5000;
const RETRY_MS = 500;
/** A matching run is reported at each of its events, so the latest that have been dealt with are remembered. */
const REMEMBERED_RUNS = 10_000;

export interface RuleSettings {
  filter: RunFilter;
  cancel: boolean;
}

/** What the meta store holds of a rule. */
interface RuleState {
  /** The filter as JSON, by which a change of it is noticed. */
  filter: string;
  /** The position and the time from which the rule has held. Runs that were over by then are old. */
  since: number;
  sinceTime: number;
  /** Each run that matched at this position has its event. */
  through: number;
}

/**
 * Gives each run that comes to match a filter one `rule_matched` event. Every server that has the rule watches every
 * run. The event's id follows from the rule and the run, so the log stores it once, and the servers need no lease.
 */
export class Rule {
  readonly #key: string;
  readonly #stopping = new AbortController();
  /** The first positions of runs, which tell a run from a later one with the same id. */
  readonly #settled = new LRUCache<number, true>({ maxSize: REMEMBERED_RUNS, sizeCalculation: () => 1 });
  #state: RuleState;
  #isRegistered = false;
  #saved = 0;
  #feed: StateFeed<RunView> | undefined;
  #running: Promise<unknown> | undefined;
  #isWaiting = false;

  constructor(
    private readonly store: Store,
    private readonly name: string,
    private readonly settings: RuleSettings,
    private readonly onError: (error: unknown) => void,
  ) {
    const { head } = store.model;
    this.#key = `rule/${name}`;
    this.#state = { filter: JSON.stringify(settings.filter), since: head, sinceTime: now(), through: head };
  }

  /** Await it before events are accepted: a rule whose start was not saved would be new again after a crash. */
  async start(): Promise<void> {
    // If the store cannot be written now, the watching tries again.
    await this.#register().catch(() => {});
    this.#running = Promise.all([this.#keepWatching(), this.#keepSaving()]);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#feed?.close();
    await this.#running;
    await this.#save();
  }

  /** Whether it has dealt with every run that matched at a position. */
  hasSeen(position: number): boolean {
    return this.#state.through >= position || (this.#isWaiting && this.#feed?.idle === true);
  }

  /** A stop ends it early. */
  #rest(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#stopping.signal, ref: false }).catch(() => {});
  }

  async #register(): Promise<void> {
    const fresh = this.#state;
    let state = fresh;
    const decide = ([text]: (string | null)[]) => {
      const stored: RuleState = text ? JSON.parse(text) : fresh;
      // A changed filter makes a new rule, which takes over where the old one stopped.
      const { through } = stored;
      state = stored.filter === fresh.filter ? stored : { ...fresh, since: through, through };
      return [{ key: this.#key, value: JSON.stringify(state) }];
    };
    await this.store.meta.update([this.#key], decide).catch(asUnavailable);
    this.#state = state;
    this.#saved = state.through;
    this.#isRegistered = true;
  }

  async #keepSaving(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#rest(SAVE_MS);
      await this.#save();
    }
  }

  /** A save that fails is made up for by the next. */
  async #save(): Promise<void> {
    const { filter, through } = this.#state;
    if (!this.#isRegistered || through === this.#saved) return;
    try {
      await this.store.meta.update([this.#key], ([text]) => {
        const stored: RuleState = text ? JSON.parse(text) : this.#state;
        const isNews = stored.filter === filter && stored.through < through;
        return isNews ? [{ key: this.#key, value: JSON.stringify({ ...stored, through }) }] : [];
      });
      this.#saved = through;
    } catch (error) {
      this.onError(unavailable(error));
    }
  }

  /** After a failure it begins anew from the last position that it had finished, as after a restart. */
  async #keepWatching(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      try {
        if (!this.#isRegistered) await this.#register();
        await this.store.reach(this.#state.through);
        await this.#watch();
      } catch (error) {
        if (!signal.aborted) this.onError(error);
        await this.#rest(RETRY_MS);
      }
    }
  }

  async #watch(): Promise<void> {
    const { store, settings } = this;
    const feed = new StateFeed<RunView>(store, {
      kind: 'states',
      after: null,
      from: 'NOW',
      watch: (wake) => store.model.runs.watch(settings.filter, this.#state.through, wake),
      idOf: ({ id }) => id,
    });
    this.#feed = feed;
    try {
      while (!this.#stopping.signal.aborted) {
        const runs = await feed.read();
        // A feed that is closed hears of no more changes, so its position would claim too much.
        if (feed.aborted) return;
        const { through } = feed;
        // Together, so that their events share a commit.
        const results = await Promise.allSettled(runs.map((run) => this.#consider(run)));
        for (const { reason } of results.filter((result) => result.status === 'rejected')) {
          // Trying again would not mend a damaged run, and would hold up all others.
          if (!(reason instanceof Damage)) throw reason;
          this.onError(reason);
        }
        this.#state.through = Math.max(this.#state.through, through);
        if (!feed.idle || feed.aborted) await pause(feed.priority);
        else {
          // It has caught up. From now on a run may be waiting to be stopped.
          feed.priority = 'urgent';
          this.#isWaiting = true;
          await new Promise<void>((wake) => feed.whenWoken(wake));
          this.#isWaiting = false;
        }
      }
    } finally {
      feed.close();
    }
  }

  async #consider(run: RunView): Promise<void> {
    const { store, name, settings } = this;
    if (this.#settled.has(run.firstPosition)) return;
    // A watch also reports the runs that have stopped matching.
    const { items } = await store.run(
      store.model.runs.rank({ ...settings.filter, id: run.id }, 'NEWEST', 1, null),
    );
    if (items.length === 0 || (await this.#isOld(run))) return;
    if (!(await this.#isMarked(run))) await this.#mark(run);
    // Also if it was marked before, since a crash may have come between the two.
    if (settings.cancel) await cancelRun(store, run.id, { reason: `It matched the rule "${name}".` });
    // A run that reads as finished may yet go on, as when its start arrives late, and must be stopped then.
    const mayNeedStopping = settings.cancel && (run.status === 'SUCCEEDED' || run.status === 'FAILED');
    if (!mayNeedStopping) this.#settled.set(run.firstPosition, true);
  }

  /** Whether a run was over before the rule began. A later score brings it back only for a rule on that score. */
  async #isOld(run: RunView): Promise<boolean> {
    const { store } = this;
    const { since, sinceTime } = this.#state;
    const { score } = this.settings.filter;
    if (await store.run(store.model.wasActiveAfter(run, since, sinceTime))) return false;
    if (!score) return true;
    const scores = await store.run(store.model.runs.scores(run));
    return !scores.some(({ name, event }) => name === shortName(score.name) && event.position > since);
  }

  /** It does not go by the id, which is another in a run that was imported from another store. */
  async #isMarked({ id: runId }: RunView): Promise<boolean> {
    const { store } = this;
    const filter = compileFilter({ runId, types: [RULE_MATCHED], metadata: { rule: this.name } });
    const selection = { filter, order: 'RECEIVED', head: store.model.head } as const;
    return (await store.run(store.model.events.find(selection, {}, 1))).length > 0;
  }

  async #mark({ id: runId }: RunView): Promise<void> {
    const { store, name: rule } = this;
    // With the store's secret, so that no publisher can take the id first and silence the rule.
    const hash = createHmac('sha256', store.secret).update(JSON.stringify([RULE_MATCHED, rule, runId]));
    const id = `rule-${hash.digest('hex').slice(0, 32)}`;
    // The name is in the metadata too, where a consumer's filter can ask for it.
    const event = { id, type: RULE_MATCHED, runId, details: { rule }, metadata: { rule } };
    const [outcome] = await store.publish([event], { fromServer: true });
    // It is refused if the run has been erased meanwhile, which is no failure.
    if (outcome?.code && (await store.run(store.model.runs.get(runId))))
      throw new EventailError(outcome.code, outcome.reason as string);
  }
}
