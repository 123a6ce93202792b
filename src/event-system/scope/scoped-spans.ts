import type { SpanContent } from '../../conventions/index.js';
import type { EventRecord } from '../header.js';
import type { SpanView } from '../hot/spans/span-view.js';
import type { Rank, RankedPage, Ranking } from '../query/ranking.js';
import type { RunView } from '../query/runs.js';
import type { SpanFilter } from '../query/span-search.js';
import type { SpanGroup, SpanGrouping } from '../query/span-stats.js';
import type { Stats } from '../query/tally.js';
import type { Reader } from '../read-model.js';
import type { SpanPage, SpanPageRequest } from '../readers/span-reader.js';
import { type Meter, ready, type Task } from '../task.js';
import type { Watch } from '../watch/watch.js';
import { reveals } from './grant.js';
import { labelMatcher } from './run-search.js';
import type { ScopeFilter } from './scope-filter.js';
import { ScopedSpanWatch } from './scoped-span-watch.js';
import { namedKinds, showStats } from './shown-content.js';

type Spans = Reader['spans'];

/** The questions about spans, within a scope. */
export class ScopedSpans implements Spans {
  readonly #whole: Spans;

  constructor(private readonly scopeFilter: ScopeFilter) {
    this.#whole = scopeFilter.whole.spans;
  }

  *get(id: string): Task<SpanView | null> {
    const [start] = yield* this.scopeFilter.events(yield* this.scopeFilter.whole.events.withIds([id]));
    return start ? yield* this.scopeFilter.span(yield* this.#whole.get(id)) : null;
  }

  *of(event: EventRecord): Task<SpanView | null> {
    return yield* this.scopeFilter.span(yield* this.#whole.of(event));
  }

  *rank(filter: SpanFilter, ranking: Ranking, size: number, after: Rank | null): Task<RankedPage<SpanView>> {
    const { scopeFilter } = this;
    const page = yield* this.#whole.rank(yield* this.#narrow(filter), ranking, size, after);
    return yield* scopeFilter.page(page, (span) => scopeFilter.span(span));
  }

  *stats(filter: SpanFilter): Task<Stats> {
    return showStats(this.scopeFilter.grant, yield* this.#whole.stats(yield* this.#narrow(filter)));
  }

  *statsBy(filter: SpanFilter, grouping: SpanGrouping): Task<SpanGroup[]> {
    const { grant } = this.scopeFilter;
    const groups = yield* this.#whole.statsBy(yield* this.#narrow(filter), { ...grouping, labels: null });
    // A group without spans stands for usage alone.
    return groups
      .filter(({ stats }) => stats.count > 0 || reveals(grant, 'USAGE'))
      .map((group) => ({ ...group, stats: showStats(grant, group.stats) }));
  }

  *inRun(view: RunView, request: SpanPageRequest): Task<SpanPage> {
    const filter = request.filter && (yield* this.#narrow(request.filter, view.id));
    return yield* this.#page(yield* this.#whole.inRun(view, { ...request, filter }));
  }

  *children(view: SpanView, request: SpanPageRequest): Task<SpanPage> {
    return yield* this.#page(yield* this.#whole.children(view, request));
  }

  *parent(view: SpanView): Task<SpanView | null> {
    return yield* this.scopeFilter.span(yield* this.#whole.parent(view));
  }

  *childRuns(view: SpanView, meter?: Meter): Task<RunView[]> {
    const runs = yield* this.scopeFilter.runs(yield* this.#whole.childRuns(view));
    meter?.(runs.length);
    return runs;
  }

  error(view: SpanView): Task<string | null> {
    return reveals(this.scopeFilter.grant, 'ERRORS') ? this.#whole.error(view) : ready(null);
  }

  text(view: SpanView, meter?: Meter): Task<string | null> {
    return this.scopeFilter.visibleText.text(view, meter);
  }

  content(view: SpanView, meter?: Meter): Task<SpanContent> {
    return this.scopeFilter.visibleText.content(view, meter);
  }

  firstTokenMs(view: SpanView, meter?: Meter): Task<number | null> {
    return this.#whole.firstTokenMs(view, meter);
  }

  watch(runId: string, wake: () => void): Watch<SpanView> {
    return new ScopedSpanWatch(this.scopeFilter.fresh(), runId, wake);
  }

  *#page({ spans, before, total }: SpanPage): Task<SpanPage> {
    return { spans: yield* this.scopeFilter.spans(spans), before, total };
  }

  /** A filter for the whole store that matches what this one does in the view. A hidden name matches nothing. */
  *#narrow({ labels, among, ...filter }: SpanFilter, runId = filter.runId): Task<SpanFilter> {
    const { scopeFilter } = this;
    // A key that is added to the filter does not compile until it is sorted here.
    const {
      kind: kinds,
      name,
      agentName,
      runId: _,
      rootRunId,
      threadId,
      status,
      since,
      until,
      ...unsorted
    } = filter;
    unsorted satisfies Record<string, never>;
    const named = namedKinds(scopeFilter.grant);
    const kind = name ? named.filter((each) => !kinds?.length || kinds.includes(each)) : kinds;
    const isOutside = rootRunId && !(yield* scopeFilter.members.of(rootRunId));
    if (isOutside || (name && kind?.length === 0)) return { among: [] };
    const hasLabels = labelMatcher(scopeFilter, labels);
    const ids: string[] = [];
    yield* scopeFilter.members.each({ runId, rootRunId }, (member) => {
      if (hasLabels(member)) ids.push(member.links.id);
    });
    return { ...filter, kind, among: among ? ids.filter((id) => among.includes(id)) : ids };
  }
}
