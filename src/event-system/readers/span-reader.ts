import type { SpanContent } from '../../conventions/index.js';
import { isAnchor } from '../cold/chunks/anchor-events.js';
import type { Parts } from '../cold/parts.js';
import type { EventRecord } from '../header.js';
import {
  errorEvents,
  firstFailure,
  firstTokenMs,
  spanContent,
  spanText,
} from '../hot/content/span-content.js';
import type { LoadedPart } from '../hot/loaded-part.js';
import { listed } from '../hot/runs/table-run.js';
import { linksFrom, type SpanView, spanChildRuns, viewSpan } from '../hot/spans/span-view.js';
import { TableWork } from '../hot/spans/table-work.js';
import type { Tables } from '../hot/tables.js';
import type { Audience } from '../hot/visibility/audience.js';
import type { VisibleText } from '../hot/visibility/visible-text.js';
import type { Counts } from '../part/listed-run.js';
import type { Rank, RankedPage, Ranking } from '../query/ranking.js';
import { type RunView, runOfView, viewsInSlices } from '../query/runs.js';
import { rankSpans, type SpanFilter, SpanMatcher } from '../query/span-search.js';
import { type SpanGroup, type SpanGrouping, spanStats, spanStatsBy } from '../query/span-stats.js';
import {
  foreignCursor,
  pageAcrossChunks,
  type SpanPage,
  type SpanPageRequest,
} from '../query/span-tree-page.js';
import type { Stats } from '../query/tally.js';
import type { Meter, Task } from '../task.js';
import { SpanWatch } from '../watch/span-watch.js';
import type { Watch } from '../watch/watch.js';
import type { Watches } from '../watch/watches.js';

export type { SpanPage, SpanPageRequest };

function pageOf(
  tables: Tables,
  all: number[],
  { size, after, meter }: SpanPageRequest,
  matches?: (span: number) => boolean,
): SpanPage {
  meter?.(all.length);
  let passed = 0;
  if (after !== null && all.length > 0) {
    // The cursor is looked up before filtering, since its span may have stopped matching.
    passed = all.indexOf(tables.spans.spanOf.get(tables.rowAt(after))) + 1;
    if (passed === 0) throw foreignCursor();
  }
  const before = matches ? all.slice(0, passed).filter(matches).length : passed;
  const rest = matches ? all.slice(passed).filter(matches) : all.slice(passed);
  const spans = rest.slice(0, size).map((span) => viewSpan(tables, span) as SpanView);
  return { spans, before, total: before + rest.length };
}

/** The questions about spans. A span that has been erased since it was viewed has nothing to tell. */
export class SpanReader {
  readonly #parts: Parts;
  readonly #watches: Watches;

  constructor(parts: Parts, watches: Watches) {
    this.#parts = parts;
    this.#watches = watches;
  }

  /** The span that the event with this id starts. */
  *get(id: string): Task<SpanView | null> {
    const { tables } = yield* this.#parts.ofEvent(id);
    const row = tables.events.find(id);
    return tables.spans.startedBy.get(row) ? yield* this.of(tables.record(row)) : null;
  }

  /** The span that an event starts or ends, else the innermost one that it lies in. */
  *of(event: EventRecord): Task<SpanView | null> {
    const [{ tables }, span] = yield* this.#parts.spanOf(event);
    return viewSpan(tables, span);
  }

  rank(filter: SpanFilter, ranking: Ranking, size: number, after: Rank | null): Task<RankedPage<SpanView>> {
    return rankSpans(this.#parts, new SpanMatcher(this.#parts, filter), ranking, size, after);
  }

  stats(filter: SpanFilter): Task<Stats> {
    return spanStats(this.#parts, new SpanMatcher(this.#parts, filter));
  }

  statsBy(filter: SpanFilter, grouping: SpanGrouping): Task<SpanGroup[]> {
    return spanStatsBy(this.#parts, new SpanMatcher(this.#parts, filter), grouping);
  }

  /** A run's spans, depth first. */
  *inRun(view: RunView, request: SpanPageRequest): Task<SpanPage> {
    const matcher = request.filter && new SpanMatcher(this.#parts, request.filter);
    const { tables } = yield* this.#parts.at(view.firstPosition, view.id);
    if (matcher?.runs.labels.length) yield* tables.runIndex.refresh();
    const run = yield* runOfView(tables, view);
    request.meter?.(0);
    if (run?.chunks) {
      const isTaken = matcher?.takes(listed(tables, run)) ?? true;
      return isTaken
        ? yield* pageAcrossChunks(this.#parts, run, request, { matcher })
        : pageOf(tables, [], request);
    }
    const all = run ? tables.spans.descendantsOf(run.root) : [];
    if (!run || !matcher) return pageOf(tables, all, request);
    const [work, takesRun] = [new TableWork(tables), matcher.takes(listed(tables, run))];
    return pageOf(tables, all, request, (span) => takesRun && matcher.matches(work, span));
  }

  /** The spans directly inside one, in the order of their starts. */
  *children(view: SpanView, request: SpanPageRequest): Task<SpanPage> {
    const [{ tables }, span] = yield* this.#parts.spanOf(view.start);
    request.meter?.(0);
    const run = isAnchor(tables, span) && tables.runOfSpan(span);
    if (!run) return pageOf(tables, tables.spans.childrenOf(span), request);
    const parent = tables.events.position.get(tables.spans.start.get(span));
    return yield* pageAcrossChunks(this.#parts, run, request, { parent });
  }

  *parent(view: SpanView): Task<SpanView | null> {
    const [{ tables }, span] = yield* this.#parts.spanOf(view.start);
    return viewSpan(tables, tables.spans.parent.get(span));
  }

  /** The runs that it delegated to, oldest first. */
  *childRuns(view: SpanView, meter?: Meter): Task<RunView[]> {
    const [{ tables }, span] = yield* this.#parts.spanOf(view.start);
    const links = linksFrom(tables, span);
    meter?.(links.length);
    const runs = spanChildRuns(tables, links).filter(({ id }) => id !== null);
    return yield* viewsInSlices(runs.map((run) => listed(tables, run)));
  }

  *error(view: SpanView): Task<string | null> {
    if (view.status !== 'FAILED') return null;
    const [{ tables }, span] = yield* this.#parts.spanOf(view.start);
    return yield* firstFailure(errorEvents(tables, span));
  }

  /** @param audience Leaves out what it does not see. */
  *text(view: SpanView, meter?: Meter, audience?: Audience): Task<string | null> {
    const [{ tables, streams }, span, visible] = yield* this.#spanFor(view.start, audience);
    return yield* spanText(tables, streams, span, meter, visible);
  }

  /** What it was given and what it gave back, worked out from its events' bodies. */
  *content(view: SpanView, meter?: Meter, audience?: Audience): Task<SpanContent> {
    const [{ tables, streams }, span, visible] = yield* this.#spanFor(view.start, audience);
    return yield* spanContent(tables, streams, span, meter, visible);
  }

  *firstTokenMs(view: SpanView, meter?: Meter): Task<number | null> {
    const [{ tables }, span] = yield* this.#parts.spanOf(view.start);
    return yield* firstTokenMs(tables, span, meter);
  }

  /** Gives all the spans of a run, which need not exist yet, and then each that changes. */
  watch(runId: string, wake: () => void, counts?: Counts): Watch<SpanView> {
    return new SpanWatch(this.#parts, this.#watches, runId, wake, counts);
  }

  /** As `Parts.spanOf`, with what an audience sees of the span's run. */
  *#spanFor(start: EventRecord, audience?: Audience): Task<[LoadedPart, number, VisibleText?]> {
    if (!audience) return yield* this.#parts.spanOf(start);
    const part = yield* this.#parts.at(start.position, start.runId);
    const run = part.tables.runs.get(start.runId);
    const visible = run && (yield* part.timelines.visibleText(run, audience));
    return visible ? [part, part.tables.spans.spanOf.get(part.tables.rowOf(start)), visible] : [part, 0];
  }
}
