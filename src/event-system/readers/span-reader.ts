import type { SpanContent } from '../../conventions/index.js';
import { badInput } from '../../core/errors.js';
import type { EventRecord } from '../header.js';
import { mayLieInTool, speakerOf } from '../queries/in-tool.js';
import type { Rank, RankedPage, Ranking } from '../queries/ranking.js';
import { type RunView, runOfView, viewsInSlices } from '../queries/runs.js';
import { errorEvents, firstFailure, firstTokenMs, spanContent, spanText } from '../queries/span-content.js';
import {
  rankSpans,
  type SpanFilter,
  type SpanMatcher,
  SpanWork,
  spanMatcher,
} from '../queries/span-search.js';
import { type SpanGroup, type SpanGrouping, spanStats, spanStatsBy } from '../queries/span-stats.js';
import { linksFrom, type SpanView, spanChildRuns, spanRow, viewSpan, viewSpanOf } from '../queries/spans.js';
import type { StreamedText } from '../queries/streamed-text.js';
import type { Stats } from '../queries/tally.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import type { Meter, Task } from '../task.js';
import { SpanWatch } from '../watches/span-watch.js';
import type { Watch } from '../watches/watch.js';
import type { Watches } from '../watches/watches.js';

export interface SpanPageRequest {
  filter: SpanFilter | null;
  size: number;
  /** The position of the start of the span after which the page begins. */
  after: number | null;
  meter?: Meter | undefined;
}

export interface SpanPage {
  spans: SpanView[];
  /** How many matches come before the page. */
  before: number;
  total: number;
}

/** The questions about spans. A span that has been erased since it was viewed has nothing to tell. */
export class SpanReader {
  readonly #tables: Tables;
  readonly #watches: Watches;

  readonly #streams: StreamedText;

  constructor(tables: Tables, watches: Watches, streams: StreamedText) {
    this.#streams = streams;
    this.#tables = tables;
    this.#watches = watches;
  }

  /** The span that the event with this id starts. */
  *get(id: string): Task<SpanView | null> {
    const { events, spans } = this.#tables;
    const row = events.find(id);
    return spans.startedBy.get(row) ? yield* viewSpanOf(this.#tables, row) : null;
  }

  /** The span that an event starts or ends, else the innermost one that it lies in. */
  of(event: EventRecord): Task<SpanView | null> {
    return viewSpanOf(this.#tables, this.#tables.rowOf(event));
  }

  /** Whether an event is a tool's or lies inside one of its run, or may turn out to. */
  *isInTool(event: EventRecord): Task<boolean> {
    const tables = this.#tables;
    const run = tables.runs.get(event.runId);
    if (run && !run.hasTools && !run.traced) return false;
    if (!(yield* spanRow(tables, event))) return true; // it has been erased, so nothing can be told
    return mayLieInTool(tables, speakerOf(tables, tables.rowOf(event)));
  }

  *rank(filter: SpanFilter, ranking: Ranking, size: number, after: Rank | null): Task<RankedPage<SpanView>> {
    return yield* rankSpans(this.#tables, yield* spanMatcher(this.#tables, filter), ranking, size, after);
  }

  *stats(filter: SpanFilter): Task<Stats> {
    return yield* spanStats(this.#tables, yield* spanMatcher(this.#tables, filter));
  }

  *statsBy(filter: SpanFilter, grouping: SpanGrouping): Task<SpanGroup[]> {
    return yield* spanStatsBy(this.#tables, yield* spanMatcher(this.#tables, filter), grouping);
  }

  /** A run's spans, depth first. */
  *inRun(view: RunView, request: SpanPageRequest): Task<SpanPage> {
    const matcher = request.filter && (yield* spanMatcher(this.#tables, request.filter, this.#only(view.id)));
    const run = yield* runOfView(this.#tables, view);
    request.meter?.(0);
    return this.#page(run ? this.#tables.spans.descendantsOf(run.root) : [], request, matcher);
  }

  /** The spans directly inside one, in the order of their starts. */
  *children(view: SpanView, request: SpanPageRequest): Task<SpanPage> {
    const span = yield* spanRow(this.#tables, view.start);
    request.meter?.(0);
    return this.#page(this.#tables.spans.childrenOf(span), request, null);
  }

  *parent(view: SpanView): Task<SpanView | null> {
    const span = yield* spanRow(this.#tables, view.start);
    return viewSpan(this.#tables, this.#tables.spans.parent.get(span));
  }

  /** The runs that it delegated to, oldest first. */
  *childRuns(view: SpanView, meter?: Meter): Task<RunView[]> {
    const links = linksFrom(this.#tables, yield* spanRow(this.#tables, view.start));
    meter?.(links.length);
    return yield* viewsInSlices(this.#tables, spanChildRuns(this.#tables, links));
  }

  *error(view: SpanView): Task<string | null> {
    if (view.status !== 'FAILED') return null;
    return yield* firstFailure(errorEvents(this.#tables, yield* spanRow(this.#tables, view.start)));
  }

  /** @param outsideTools Leaves out what is said inside the tools that it calls. */
  *text(view: SpanView, meter?: Meter, outsideTools = false): Task<string | null> {
    return yield* spanText(
      this.#tables,
      this.#streams,
      yield* spanRow(this.#tables, view.start),
      meter,
      outsideTools,
    );
  }

  /** What it was given and what it gave back, worked out from its events' bodies. */
  *content(view: SpanView, meter?: Meter, outsideTools = false): Task<SpanContent> {
    return yield* spanContent(
      this.#tables,
      this.#streams,
      yield* spanRow(this.#tables, view.start),
      meter,
      outsideTools,
    );
  }

  *firstTokenMs(view: SpanView, meter?: Meter): Task<number | null> {
    return yield* firstTokenMs(this.#tables, yield* spanRow(this.#tables, view.start), meter);
  }

  /** Gives all the spans of a run, which need not exist yet, and then each that changes. */
  watch(runId: string, wake: () => void): Watch<SpanView> {
    return new SpanWatch(this.#tables, this.#watches, runId, wake);
  }

  #only(runId: string): Set<Run> {
    return new Set([this.#tables.runs.get(runId) ?? []].flat());
  }

  #page(all: number[], { size, after, meter }: SpanPageRequest, matcher: SpanMatcher | null): SpanPage {
    const tables = this.#tables;
    meter?.(all.length);
    let passed = 0;
    if (after !== null && all.length > 0) {
      // The cursor is looked up before filtering, since its span may have stopped matching.
      passed = all.indexOf(tables.spans.spanOf.get(tables.rowAt(after))) + 1;
      if (passed === 0) throw badInput('"after" must be a cursor from an earlier page of this list.');
    }
    const work = new SpanWork(tables);
    const matches = matcher && ((span: number) => matcher.matches(work.of(span)));
    const before = matches ? all.slice(0, passed).filter(matches).length : passed;
    const rest = matches ? all.slice(passed).filter(matches) : all.slice(passed);
    const spans = rest.slice(0, size).map((span) => viewSpan(tables, span) as SpanView);
    return { spans, before, total: before + rest.length };
  }
}
