import { now } from '../../core/time.js';
import type { SpanKind } from '../../events/roles.js';
import { shortName } from '../../events/short-name.js';
import type { Run } from '../run.js';
import { type Status, THREAD } from '../spans/span-table.js';
import { spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage, viewPage } from './ranking.js';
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
  status?: readonly Status[] | null | undefined;
  /** On its start: `since` is inclusive and `until` exclusive. */
  since?: number | null | undefined;
  until?: number | null | undefined;
}

export interface SpanMatcher {
  /** The only runs that can have matches; null for all. */
  runs: Set<Run> | null;
  /** The moment by which silence is judged. */
  at: number;
  /** The span's run must be up to date. */
  matches(span: number): boolean;
}

const SLICE_SPANS = 256;

function runsOf(tables: Tables, { runId, rootRunId }: SpanFilter): Set<Run> | null {
  if (!runId && !rootRunId) return null;
  const first = tables.runs.get(rootRunId || (runId as string));
  const runs = first ? [...(rootRunId ? withDelegates(tables, first) : [first])] : [];
  return new Set(runs.filter((run) => !runId || run.id === runId));
}

export function spanMatcher(tables: Tables, filter: SpanFilter): SpanMatcher {
  const { events, spans } = tables;
  const { kind, agentName, threadId, status } = filter;
  const name = filter.name && shortName(filter.name);
  const runs = runsOf(tables, filter);
  const [since, until, at] = [filter.since ?? -Infinity, filter.until ?? Infinity, now()];
  const matches = (span: number) => {
    const start = spans.start.get(span);
    const startedAt = events.timestamp.get(start);
    return (
      startedAt >= since &&
      startedAt < until &&
      (!kind?.length || kind.includes(spanKind(tables, span))) &&
      (!agentName || events.names.text(spans.agent.get(span)) === agentName) &&
      (!name || shortName(spanName(tables, span)) === name) &&
      (!status?.length || status.includes(spanStatus(tables, span, at))) &&
      (!runs || runs.has(tables.runOf(start))) &&
      (!threadId ||
        events.names.text(events.thread.get(start) || spans.total(events.run.get(start), THREAD)) ===
          threadId)
    );
  };
  return { runs, at, matches };
}

/** Calls `visit` with each matching span, in no particular order. Its run is up to date at that moment. */
export function* scanSpans(tables: Tables, matcher: SpanMatcher, visit: (span: number) => void): Task<void> {
  const { spans, updater } = tables;
  const chosen: number[] = [];
  for (const run of matcher.runs ?? []) {
    yield* updater.updateInSlices(run);
    if (!run.erased) for (const span of spans.descendantsOf(run.root)) chosen.push(span);
  }
  const count = matcher.runs ? chosen.length : spans.rows.highest;
  // A span keeps its row for life, so counting through the rows meets each once, whatever changes meanwhile.
  for (let index = 0; index < count; index++) {
    const span = matcher.runs ? (chosen[index] as number) : index + 1;
    let start = spans.start.get(span);
    for (; start && !tables.runOf(start).upToDate; start = spans.start.get(span)) {
      yield* updater.updateInSlices(tables.runOf(start));
    }
    if (start && matcher.matches(span)) visit(span);
    if (index % SLICE_SPANS === SLICE_SPANS - 1) yield;
  }
}

export function* rankSpans(
  tables: Tables,
  filter: SpanFilter,
  ranking: Ranking,
  size: number,
  after: Rank | null,
): Task<RankedPage<SpanView>> {
  const { events, spans } = tables;
  const page = new TopPage<number>(size, after);
  const scoreOf = (span: number) => {
    if (ranking === 'COSTLIEST') return costScore(spanAmounts(events, spans, span));
    return ranking === 'SLOWEST'
      ? (spanDuration(tables, span) ?? -1)
      : events.timestamp.get(spans.start.get(span));
  };
  yield* scanSpans(tables, spanMatcher(tables, filter), (span) =>
    page.offer(span, scoreOf(span), events.position.get(spans.start.get(span))),
  );
  // A row may have gone to another span during a pause.
  return viewPage(page.result(), (span, position) =>
    events.position.get(spans.start.get(span)) === position ? viewSpan(tables, span) : null,
  );
}
