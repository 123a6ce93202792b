import { TRACED, UNNAMED } from '../../../conventions/index.js';
import { now } from '../../../core/time.js';
import type { SpanKind } from '../../../events/roles.js';
import type { EventRecord } from '../../header.js';
import { toUsage, type Usage } from '../../part/amounts.js';
import type { Status } from '../../part/status.js';
import { STATUSES } from '../../part/status.js';
import type { Task } from '../../task.js';
import { type Run, SILENCE } from '../run.js';
import { delegatingEvent, oldestFirst } from '../runs/delegation.js';
import { openSpanStatus } from '../runs/run-status.js';
import type { Tables } from '../tables.js';
import { outlastsItsCall } from './span-sources.js';
import { PAUSED, RUNNING } from './span-table.js';
import { spanAmounts } from './usage.js';

/** A span's state at one moment. */
export interface SpanView {
  kind: SpanKind;
  name: string;
  agentName: string | null;
  status: Status;
  /** In microseconds, as are the times. */
  duration: number | null;
  startedAt: number;
  depth: number;
  usage: Usage;
  start: EventRecord;
  end: EventRecord | null;
  /** Set when a watch reports that a span which it gave earlier is only a copy of the span with this id. */
  mergedInto: string | null;
}

// The functions that take a span's row need its run to be up to date.

export function spanKind({ spans }: Tables, span: number): SpanKind {
  const family = spans.familyOf(span);
  return family === 'EXTERNAL' ? 'AGENT' : family;
}

export function spanName(tables: Tables, span: number): string {
  const { events, spans } = tables;
  const kind = spanKind(tables, span);
  const nameIn = (source: number) =>
    events.name.get(source) || (kind === 'AGENT' ? events.agentOf(source) : 0);
  const shown = spans.source.get(spans.startedBy.get(spans.shownStart(span)));
  const name =
    (events.is(shown, UNNAMED) ? 0 : nameIn(shown)) ||
    nameIn(spans.source.get(span)) ||
    nameIn(shown) ||
    (kind === 'AGENT' ? 0 : events.ownName(spans.end.get(span)));
  return events.names.text(name) ?? kind.toLowerCase();
}

export function spanStatus(tables: Tables, span: number, at: number): Status {
  const status = tables.spans.status.get(span);
  if (status !== RUNNING) return STATUSES[status] as Status;
  const { events, spans, cutFrom } = tables;
  const start = spans.start.get(span);
  const run = tables.runOf(start);
  const receivedAt = events.receivedAt.get(start);
  if (!cutFrom) return statusWithoutEnd(tables, run.id, receivedAt, at);
  let anchor = events.is(start, TRACED) ? 0 : span;
  while (anchor && !isContext(tables, spans.start.get(anchor))) anchor = spans.parent.get(anchor);
  const position = events.position.get(spans.start.get(anchor));
  return (
    statusFromAnchor(cutFrom.tables, position, events.timestamp.get(start)) ??
    statusWithoutEnd(cutFrom.tables, run.id, receivedAt, at)
  );
}

/** Whether the event in a row of a chunk's tables is only read with that chunk. */
export function isContext({ events, cutFrom }: Tables, row: number): boolean {
  return cutFrom?.context.has(events.position.get(row)) ?? false;
}

/** Of a span that nothing has closed, whose start was received at a time. */
export function statusWithoutEnd(
  tables: Tables,
  runId: string | null,
  receivedAt: number,
  at: number,
): Status {
  const run = runId === null ? undefined : tables.runs.get(runId);
  if (run) return openSpanStatus(tables, run, at);
  return at - receivedAt < SILENCE ? 'RUNNING' : 'ABANDONED';
}

/**
 * What has become of a span that was open when its chunk left memory, if its anchor has closed it since; else null.
 * @param anchor The position of the anchor's start, or 0.
 */
export function statusFromAnchor(hot: Tables, anchor: number, startedAt: number): Status | null {
  const { events, spans } = hot;
  const span = anchor && spanOfEvent(hot, hot.rowAt(anchor));
  const [status, end] = [spans.status.get(span), spans.end.get(span)];
  if (status === RUNNING || (end !== 0 && events.timestamp.get(end) < startedAt)) return null;
  return status === PAUSED ? 'PAUSED' : 'ABANDONED';
}

/** In microseconds; null without an end. A skewed clock cannot make it negative. */
export function spanDuration({ events, spans }: Tables, span: number): number | null {
  const end = spans.end.get(span);
  const start = outlastsItsCall(events, spans, span) ? spans.shownStart(span) : spans.start.get(span);
  return end ? Math.max(0, events.timestamp.get(end) - events.timestamp.get(start)) : null;
}

/** Null for a run's root, and for row 0. For a copy, the span that it repeats. */
export function viewSpan(tables: Tables, span: number): SpanView | null {
  const { events, spans } = tables;
  const start = spans.start.get(span);
  if (start === 0) return null;
  // An anchor has more in it than one chunk shows.
  const hot = isContext(tables, start) ? tables.cutFrom?.tables : undefined;
  if (hot) return viewSpan(hot, spanOfEvent(hot, hot.rowAt(events.position.get(start))));
  tables.updater.update(tables.runOf(start));
  if (spans.isCopy(span)) return viewSpan(tables, spans.spanOf.get(start));
  const end = spans.end.get(span);
  return {
    kind: spanKind(tables, span),
    name: spanName(tables, span),
    agentName: events.names.text(spans.agent.get(span)),
    status: spanStatus(tables, span, now()),
    duration: spanDuration(tables, span),
    depth: spans.level.get(span) - 1,
    usage: toUsage(spanAmounts(spans, span)),
    startedAt: events.timestamp.get(start),
    start: tables.record(spans.shownStart(span)),
    mergedInto: null,
    end: end ? tables.record(end) : null,
  };
}

/** The span that an event starts, ends or lies in, with its run up to date. 0 for row 0. */
export function spanOfEvent(tables: Tables, row: number): number {
  if (row === 0) return 0;
  tables.updater.update(tables.runOf(row));
  return tables.spans.spanOf.get(row);
}

/** As {@link spanOfEvent}, for an event that was read earlier, and with pauses. 0 if it has been erased. */
export function* spanRow(tables: Tables, event: Pick<EventRecord, 'id' | 'position'>): Task<number> {
  const row = tables.rowOf(event);
  if (row === 0 || tables.runOf(row).upToDate) return tables.spans.spanOf.get(row);
  yield* tables.updater.updateInSlices(tables.runOf(row));
  return spanOfEvent(tables, tables.rowOf(event));
}

/** The span that the event in a row starts, ends or lies in. */
export function* viewSpanOf(tables: Tables, row: number): Task<SpanView | null> {
  return row ? viewSpan(tables, yield* spanRow(tables, tables.record(row))) : null;
}

/** The children of a span's own events, among which {@link spanChildRuns} looks. */
export function linksFrom(tables: Tables, span: number): number[] {
  const { events, spans } = tables;
  const rows = [];
  if (span === 0 || !tables.runOf(spans.start.get(span)).delegates?.size) return [];
  for (let row = spans.lastEvent.get(span); row; row = spans.previousEvent.get(row)) {
    for (const child of events.childrenOf(row)) rows.push(child);
  }
  return rows;
}

/** The runs that a span delegated to, oldest first. */
export function spanChildRuns(tables: Tables, links: readonly number[]): Run[] {
  const { events } = tables;
  const delegating = links.filter((row) => {
    const parent = events.parent.get(row);
    return (
      events.run.get(row) !== events.run.get(parent) && delegatingEvent(tables, tables.runOf(row)) === parent
    );
  });
  return oldestFirst(tables, [...new Set(delegating.map((row) => tables.runOf(row)))]);
}
