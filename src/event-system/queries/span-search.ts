import { now } from '../../core/time.js';
import type { SpanKind } from '../../events/roles.js';
import { shortName } from '../../events/short-name.js';
import type { Run } from '../run.js';
import type { Status } from '../spans/span-table.js';
import { spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage, viewPage } from './ranking.js';
import { type LabelFilter, RunMatcher, wantedLabels } from './run-filter.js';
import { findRuns } from './run-search.js';
import { withDelegates } from './runs.js';
import { type SpanView, spanDuration, spanKind, spanName, spanStatus, viewSpan } from './spans.js';

/** Fields combine with AND. A null, an empty string or an empty list does not filter. */
export interface SpanFilter {
  kind?: readonly SpanKind[] | null | undefined;
  name?: string | null | undefined;
  agentName?: string | null | undefined;
  runId?: string | null | undefined;
  /** That run and its delegates. */
  rootRunId?: string | null | undefined;
  threadId?: string | null | undefined;
  /** Of its run. */
  labels?: LabelFilter | null | undefined;
  status?: readonly Status[] | null | undefined;
  /** On its start: `since` is inclusive and `until` exclusive. */
  since?: number | null | undefined;
  until?: number | null | undefined;
  /** Only in the runs with these ids. */
  among?: readonly string[] | undefined;
}

/** What a filter and a grouping look at: a span, or usage that lies in none. Each part is worked out only if needed. */
export interface Work {
  /** The event that gives its time, run and thread. */
  row: number;
  kind(): SpanKind | null;
  name(): string | null;
  agent(): number;
  status(at: number): Status | null;
}

/** A span as {@link Work}. Scans reuse one for all their spans. */
export class SpanWork implements Work {
  row = 0;
  #span = 0;

  constructor(private readonly tables: Tables) {}

  of(span: number): this {
    this.#span = span;
    this.row = this.tables.spans.start.get(span);
    return this;
  }

  kind(): SpanKind {
    return spanKind(this.tables, this.#span);
  }

  name(): string {
    return spanName(this.tables, this.#span);
  }

  agent(): number {
    return this.tables.spans.agent.get(this.#span);
  }

  status(at: number): Status {
    return spanStatus(this.tables, this.#span, at);
  }
}

export interface SpanMatcher {
  /** The only runs that can have matches; null for all. */
  runs: Set<Run> | null;
  /** The moment by which silence is judged. */
  at: number;
  /** Its run must be up to date. */
  matches(work: Work): boolean;
}

const SLICE_SPANS = 256;

/** @param among The only runs to look at, if not all. */
function* runsOf(
  tables: Tables,
  { runId, rootRunId, labels }: SpanFilter,
  among: Set<Run> | null,
): Task<Set<Run> | null> {
  let runs = among && [...among];
  if (runId || rootRunId) {
    const first = tables.runs.get(rootRunId || (runId as string));
    runs = first ? [...(rootRunId ? withDelegates(tables, first) : [first])] : [];
    runs = runs.filter((run) => (!runId || run.id === runId) && (!among || among.has(run)));
  }
  if (wantedLabels(labels).length === 0) return runs && new Set(runs);
  const matcher = new RunMatcher(tables, { labels });
  yield* tables.runIndex.refresh();
  return new Set(yield* runs ? matcher.select(runs) : findRuns(tables, matcher, Infinity));
}

export function* spanMatcher(
  tables: Tables,
  filter: SpanFilter,
  among: Set<Run> | null = null,
): Task<SpanMatcher> {
  const { events } = tables;
  const { kind, agentName, threadId, status } = filter;
  const name = filter.name && shortName(filter.name);
  const listed = filter.among
    ?.flatMap((id) => tables.runs.get(id) ?? [])
    .filter((run) => among?.has(run) ?? true);
  const runs = yield* runsOf(tables, filter, listed ? new Set(listed) : among);
  const [since, until, at] = [filter.since ?? -Infinity, filter.until ?? Infinity, now()];
  const matches = (work: Work) => {
    const { row } = work;
    const startedAt = events.timestamp.get(row);
    return (
      startedAt >= since &&
      startedAt < until &&
      (!kind?.length || kind.includes(work.kind() as SpanKind)) &&
      (!agentName || events.names.text(work.agent()) === agentName) &&
      (!name || shortName(work.name() ?? '') === name) &&
      (!status?.length || status.includes(work.status(at) as Status)) &&
      (!runs || runs.has(tables.runOf(row))) &&
      (!threadId ||
        events.names.text(events.threadOf(row) || events.threadOf(tables.runOf(row).threadRow)) === threadId)
    );
  };
  return { runs, at, matches };
}

/**
 * Calls `visit` with each matching span, in no particular order, and `visitRun` with each run that it looks at.
 * The run is up to date at that moment.
 */
export function* scanSpans(
  tables: Tables,
  matcher: SpanMatcher,
  visit: (span: number, work: Work) => void,
  visitRun?: (run: Run) => void,
): Task<void> {
  const { spans, updater } = tables;
  const chosen: number[] = [];
  let looked = 0;
  for (const run of matcher.runs ?? []) {
    yield* updater.updateInSlices(run);
    if (!run.erased) for (const span of [run.root, ...spans.descendantsOf(run.root)]) chosen.push(span);
    if (++looked % SLICE_SPANS === 0) yield;
  }
  const count = matcher.runs ? chosen.length : spans.rows.highest;
  const work = new SpanWork(tables);
  // A span keeps its row for life, so counting through the rows meets each once, whatever changes meanwhile.
  for (let index = 0; index < count; index++) {
    const span = matcher.runs ? (chosen[index] as number) : index + 1;
    let run = tables.runOfSpan(span);
    for (; run && !run.upToDate; run = tables.runOfSpan(span)) yield* updater.updateInSlices(run);
    if (run?.root === span) visitRun?.(run);
    else if (run && !spans.isCopy(span) && matcher.matches(work.of(span))) visit(span, work);
    if (index % SLICE_SPANS === SLICE_SPANS - 1) yield;
  }
}

export function* rankSpans(
  tables: Tables,
  matcher: SpanMatcher,
  ranking: Ranking,
  size: number,
  after: Rank | null,
): Task<RankedPage<SpanView>> {
  const { events, spans } = tables;
  const page = new TopPage<number>(size, after);
  const scoreOf = (span: number) => {
    if (ranking.startsWith('COSTLIEST')) return costScore(spanAmounts(spans, span));
    return ranking === 'SLOWEST'
      ? (spanDuration(tables, span) ?? -1)
      : events.timestamp.get(spans.start.get(span));
  };
  yield* scanSpans(tables, matcher, (span) =>
    page.offer(span, scoreOf(span), events.position.get(spans.start.get(span))),
  );
  // A row may have gone to another span during a pause.
  return viewPage(page.result(), (span, position) =>
    tables.runOfSpan(span) && events.position.get(spans.start.get(span)) === position
      ? viewSpan(tables, span)
      : null,
  );
}
