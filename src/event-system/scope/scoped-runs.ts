import { labelValue } from '../../conventions/index.js';
import type { Approval } from '../hot/content/run-approvals.js';
import type { SpanView } from '../hot/spans/span-view.js';
import type { Spending } from '../part/amounts.js';
import type { RunFilter } from '../part/run-filter.js';
import type { RunLinks } from '../part/run-links.js';
import type { Grouping } from '../query/groups.js';
import { commonest, type LabelValue } from '../query/label-inventory.js';
import type { Rank, RankedPage, Ranking } from '../query/ranking.js';
import type { RunStats, RunStatsGroup } from '../query/run-stats.js';
import type { RunView } from '../query/runs.js';
import type { Reader } from '../read-model.js';
import type { Score } from '../readers/run-reader.js';
import { type Meter, ready, type Task } from '../task.js';
import type { Watch } from '../watch/watch.js';
import { notShown, reveals } from './grant.js';
import { narrowRuns, shownLabels } from './run-search.js';
import type { ScopeFilter } from './scope-filter.js';
import { ScopedRunWatch } from './scoped-run-watch.js';
import { NO_SPENDING, showApproval, showStats } from './shown-content.js';

type Runs = Reader['runs'];

/** The questions about runs, within a scope. Totals leave out the delegates that are another owner's. */
export class ScopedRuns implements Runs {
  readonly #whole: Runs;

  constructor(private readonly scopeFilter: ScopeFilter) {
    this.#whole = scopeFilter.whole.runs;
  }

  *get(id: string | null): Task<RunView | null> {
    return (
      (yield* this.scopeFilter.members.of(id)) && (yield* this.scopeFilter.run(yield* this.#whole.get(id)))
    );
  }

  links(): Task<RunLinks | null> {
    throw notShown('the links of a run');
  }

  withDelegates(): Task<{ id: string; eventCount: number }[]> {
    throw notShown('what a filter would erase');
  }

  idsWithDelegates(): Task<string[] | null> {
    throw notShown('runs beside its scope');
  }

  scoreNames(): Task<string[]> {
    throw notShown('the names of all scores');
  }

  lastPosition(): Task<never> {
    throw notShown('positions in the log');
  }

  *rank(filter: RunFilter, ranking: Ranking, size: number, after: Rank | null): Task<RankedPage<RunView>> {
    const { scopeFilter } = this;
    const page = yield* this.#whole.rank(yield* narrowRuns(scopeFilter, filter), ranking, size, after);
    return yield* scopeFilter.page(page, (run) => scopeFilter.run(run));
  }

  *stats(filter: RunFilter): Task<RunStats> {
    return this.#showStats(yield* this.#whole.stats(yield* narrowRuns(this.scopeFilter, filter)));
  }

  *statsBy(filter: RunFilter, grouping: Grouping): Task<RunStatsGroup[]> {
    const groups = yield* this.#whole.statsBy(yield* narrowRuns(this.scopeFilter, filter), {
      ...grouping,
      labels: null,
    });
    return groups.map(({ bucketStart, stats }) => ({
      labels: {},
      bucketStart,
      stats: this.#showStats(stats),
    }));
  }

  *labelKeys(): Task<string[]> {
    const keys = new Set<string>();
    yield* this.scopeFilter.members.each({}, (member) => {
      for (const key of Object.keys(shownLabels(this.scopeFilter, member))) keys.add(key);
    });
    return [...keys].sort();
  }

  *labelValues(key: string, prefix: string, count: number): Task<LabelValue[]> {
    const counts = new Map<string, number>();
    yield* this.scopeFilter.members.each({}, (member) => {
      const value = shownLabels(this.scopeFilter, member)[labelValue(key)];
      if (typeof value === 'string' && value.startsWith(prefix))
        counts.set(value, (counts.get(value) ?? 0) + 1);
    });
    return commonest(
      [...counts].map(([value, runCount]) => ({ value, runCount })),
      count,
    );
  }

  *labels(view: RunView): Task<Record<string, string>> {
    return shownLabels(this.scopeFilter, yield* this.scopeFilter.members.of(view.id));
  }

  /** Without METADATA, only those that were given with scoped tokens. */
  *scores(view: RunView): Task<Score[]> {
    const scores = yield* this.#whole.scores(view, !reveals(this.scopeFilter.grant, 'METADATA'));
    const events = yield* this.scopeFilter.events(scores.map(({ event }) => event));
    const shown = new Map(events.map((event) => [event.position, event]));
    return scores.flatMap(({ name, value, event: { position } }) => {
      const event = shown.get(position);
      return event ? [{ name, value, event }] : [];
    });
  }

  answer(view: RunView, meter?: Meter, characters?: number): Task<string | null> {
    return this.scopeFilter.visibleText.answer(view, meter, characters);
  }

  request(view: RunView): Task<string | null> {
    return this.scopeFilter.visibleText.request(view);
  }

  title(view: RunView): Task<string | null> {
    return this.scopeFilter.visibleText.title(view);
  }

  error(view: RunView): Task<string | null> {
    return reveals(this.scopeFilter.grant, 'ERRORS') ? this.#whole.error(view) : ready(null);
  }

  *approvals(view: RunView): Task<Approval[]> {
    const { scopeFilter } = this;
    const shown: Approval[] = [];
    for (const approval of yield* this.#whole.approvals(view)) {
      const [event] = yield* scopeFilter.events([approval.event]);
      if (event) shown.push(showApproval(scopeFilter.grant, approval, event));
    }
    return shown;
  }

  cancelRequested(view: RunView): Task<boolean> {
    return this.#whole.cancelRequested(view);
  }

  totalErrorCount(view: RunView, meter?: Meter): Task<number> {
    return this.#whole.totalErrorCount(view, meter, this.scopeFilter.members.admits);
  }

  totalSpending(view: RunView, meter?: Meter): Task<Spending> {
    return reveals(this.scopeFilter.grant, 'USAGE')
      ? this.#whole.totalSpending(view, meter, this.scopeFilter.members.admits)
      : ready(NO_SPENDING);
  }

  unpriced(view: RunView): Task<number> {
    return reveals(this.scopeFilter.grant, 'USAGE') ? this.#whole.unpriced(view) : ready(0);
  }

  unreadLibraries(view: RunView, meter?: Meter): Task<string[]> {
    return reveals(this.scopeFilter.grant, 'METADATA') ? this.#whole.unreadLibraries(view, meter) : ready([]);
  }

  *parent(view: RunView): Task<RunView | null> {
    return yield* this.get((yield* this.scopeFilter.members.of(view.id))?.parent?.links.id ?? null);
  }

  *previous(view: RunView): Task<RunView | null> {
    return yield* this.scopeFilter.run(yield* this.#whole.previous(view));
  }

  *parentSpan(view: RunView): Task<SpanView | null> {
    if (!(yield* this.scopeFilter.members.of(view.id))?.parent) return null;
    return yield* this.scopeFilter.span(yield* this.#whole.parentSpan(view));
  }

  *children(view: RunView): Task<RunView[]> {
    return yield* this.scopeFilter.runs(yield* this.#whole.children(view));
  }

  hasChanged(): Task<boolean> {
    throw notShown('when a run has changed');
  }

  watch(filter: RunFilter, since: number | null, wake: () => void): Watch<RunView> {
    return new ScopedRunWatch(this.scopeFilter.fresh(), filter, since, wake);
  }

  watchErasures(wake: () => void, after: number | null): Watch<string> {
    const { members } = this.scopeFilter.fresh();
    return this.#whole.watchErasures(wake, after, ({ line }) => members.holds(line));
  }

  #showStats(stats: RunStats): RunStats {
    const { grant } = this.scopeFilter;
    return { ...showStats(grant, stats), scores: reveals(grant, 'METADATA') ? stats.scores : [] };
  }
}
