import { now } from '../../core/time.js';
import { metadataMatcher } from '../../events/filter.js';
import { shortName } from '../../events/short-name.js';
import type { Parts } from '../cold/parts.js';
import { labelOf } from '../part/labels.js';
import {
  durationOf,
  type ListedRun,
  type ScoreValue,
  usageOfRuns,
  withDelegates,
} from '../part/listed-run.js';
import type { RunFilter, RunSelector } from '../part/run-filter.js';
import { wantedLabels } from '../part/run-filter.js';
import { eachBody, type Task } from '../task.js';
import { RunTextSearch } from './run-text-search.js';
import { TotalCosts } from './total-costs.js';

const PLAIN_KEYS = ['since', 'until', 'labels'];

const isUnset = (value: unknown) => value == null || value === '';

/** A filter made ready for matching. Queries and subscriptions both use it, so they agree. */
export class RunMatcher implements RunSelector {
  readonly labels: [key: string, values: string[]][];
  readonly isIndexed: boolean;
  readonly isPlain: boolean;
  texts: RunTextSearch[] = [];
  readonly #metadata: ReturnType<typeof metadataMatcher>;
  readonly #costs: TotalCosts;

  /** @param remembers Whether the same runs will be asked about again, as by a subscription. */
  constructor(
    private readonly parts: Parts,
    readonly filter: RunFilter,
    remembers = false,
  ) {
    const { id, threadId, status, labels, metadata, ...others } = filter;
    this.#costs = new TotalCosts(parts.tables, filter.counts);
    this.labels = wantedLabels(labels);
    this.#metadata = metadataMatcher(metadata);
    this.isIndexed = !this.#metadata && Object.values(others).every(isUnset);
    this.isPlain = Object.entries(filter).every(([key, value]) => PLAIN_KEYS.includes(key) || isUnset(value));
    if (filter.text) this.texts.push(new RunTextSearch(parts, filter.text, remembers));
    if (filter.search) this.texts.push(new RunTextSearch(parts, filter.search, remembers, true));
  }

  /** The same for one thread. It shares the searches for text, which learn where in the log that may be. */
  inThread(threadId: string): RunMatcher {
    const matcher = new RunMatcher(this.parts, { ...this.filter, threadId });
    matcher.texts = this.texts;
    return matcher;
  }

  /** Those of some runs that match. The run index must have their labels current. */
  *select<Run extends ListedRun>(runs: readonly Run[]): Task<Run[]> {
    const matching: Run[] = [];
    for (const run of runs) {
      const updating = run.update();
      if (updating) yield* updating;
      if (this.matchesIndex(run)) matching.push(run);
    }
    return yield* this.selectByBodies(matching);
  }

  /** Those of some runs that pass the tests which {@link matchesIndex} leaves out. */
  *selectByBodies<Run extends ListedRun>(runs: readonly Run[]): Task<Run[]> {
    let matching = runs;
    if (this.#metadata) {
      const refs = runs.flatMap((run) => (run.isDropped ? [] : { ...run.firstEvent, run }));
      const found: Run[] = [];
      yield* eachBody(refs, ({ run }, body) => void (this.#metadata?.(body.metadata) && found.push(run)));
      matching = found;
    }
    for (const text of this.texts) {
      const found: Run[] = [];
      for (const run of matching) if (yield* text.matches(run)) found.push(run);
      matching = found;
    }
    return matching.filter((run) => !run.isDropped);
  }

  /** Tests all that needs no body. */
  matchesIndex(run: ListedRun): boolean {
    const { filter } = this;
    if (run.isDropped || (filter.id && run.id !== filter.id)) return false;
    if (filter.among && !filter.among.has(run.id)) return false;
    const { startedAt } = run;
    if (startedAt < (filter.since ?? startedAt) || startedAt >= (filter.until ?? Infinity)) return false;
    for (const [key, values] of this.labels)
      if (!values.includes(labelOf(run.labels, key) ?? '')) return false;
    return (
      (!filter.agentName || run.agentNames.includes(filter.agentName)) &&
      (!filter.threadId || run.threadId === filter.threadId) &&
      (!filter.status?.length || filter.status.includes(run.statusAt(now()))) &&
      (filter.hasErrors == null || filter.hasErrors === run.errorCount > 0) &&
      (filter.isRoot == null || filter.isRoot === (this.countsAsRoot(run) || !run.parent)) &&
      (filter.minRepeatedCalls == null || run.mostRepeats >= filter.minRepeatedCalls) &&
      (filter.minDurationMs == null || durationMs(run) >= filter.minDurationMs) &&
      (!filter.score?.name || this.hasScoreIn(run.scores)) &&
      (filter.isPriced == null || filter.isPriced === this.#isPriced(run)) &&
      (filter.minCost == null || this.#costs.reaches(run, filter.minCost))
    );
  }

  #isPriced(run: ListedRun): boolean {
    const { usage, unpriced } = usageOfRuns(withDelegates(run, this.filter.counts));
    return usage.cost !== null && unpriced === 0;
  }

  countsAsRoot(run: ListedRun): boolean {
    return this.filter.among?.get(run.id)?.isRoot === true;
  }

  /** Whether one of these scores has the filter's name and lies in its range. */
  hasScoreIn(scores: readonly ScoreValue[]): boolean {
    const { name: wanted = '', min, max } = this.filter.score ?? {};
    return scores.some(
      ({ name, value }) => name === shortName(wanted) && value >= (min ?? value) && value <= (max ?? value),
    );
  }
}

function durationMs(run: ListedRun): number {
  const at = now();
  const status = run.statusAt(at);
  return (status === 'RUNNING' ? at - run.startedAt : (durationOf(run, status) ?? Number.NaN)) / 1000;
}
