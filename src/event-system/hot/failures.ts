import { errorPattern, FAILURE, failureOf } from '../../conventions/index.js';
import type { CompiledFilter } from '../../events/filter.js';
import type { Key } from '../columns/order.js';
import { eachRowBody } from '../part/event-scan.js';
import type { Failure } from '../part/event-source.js';
import type { Task } from '../task.js';
import type { Run } from './run.js';
import { passedOnBy } from './runs/passed-on.js';
import { spanKind, spanName, spanOfEvent } from './spans/span-view.js';
import type { TableEvents } from './table-events.js';
import type { Tables } from './tables.js';

const SLICE_FAILURES = 256;

/** The rows of failures, a slice at a time. If the runs have fewer events than the table has failures, it looks only at those. */
function* failureSlices({ events, indexes }: Tables, runs: ReadonlySet<Run> | null): Generator<number[]> {
  const few = runs && [...runs].reduce((sum, run) => sum + run.byTime.size, 0) < indexes.failures.size;
  for (const run of few ? runs : [null]) {
    for (let from: Key | null = null; ; ) {
      const rows: number[] = (run?.byPosition ?? indexes.failures).slice(
        from,
        events.byPosition,
        SLICE_FAILURES,
      );
      if (rows.length === 0) break;
      from = events.byPosition.keyOf(rows.at(-1) as number);
      yield run ? rows.filter((row) => events.is(row, FAILURE)) : rows;
    }
  }
}

/** Calls `visit` with each failure in memory that matches a filter. With `runs`, only in those. */
export function* scanFailures(
  source: TableEvents,
  filter: CompiledFilter,
  head: number,
  runs: ReadonlySet<Run> | null,
  visit: (failure: Failure) => void,
): Task<void> {
  const { tables } = source;
  const { events, spans, updater } = tables;
  if (runs) for (const run of runs) yield* updater.updateInSlices(run);
  else yield* updater.updateAll();
  // For each run with delegates, the positions of the failures that it passes on, and of those that they repeat.
  const passedOn = new Map<Run, Map<number, number>>();
  const repeatedBy = (row: number) => {
    const run = tables.runOf(row);
    if (run.delegates && !passedOn.has(run)) {
      const pairs = [...passedOnBy(tables, run)];
      passedOn.set(run, new Map(pairs.map(([a, b]) => [events.position.get(a), events.position.get(b)])));
    }
    return passedOn.get(run)?.get(events.position.get(row)) ?? events.position.get(spans.originalOf(row));
  };
  for (const rows of failureSlices(tables, runs)) {
    const matching = rows
      .filter(source.matcher(filter, head))
      .filter((row) => !runs || runs.has(tables.runOf(row)));
    yield* eachRowBody(source, matching, (row, body) => {
      if (filter.matchesBody?.(body, events.typeOf(row)) === false) return;
      const span = spanOfEvent(tables, row);
      if (spans.failure.get(row) === 0) return;
      const record = tables.record(row);
      const message = failureOf({ ...record, ...body });
      const endsTool = spans.error.get(span) === row && spanKind(tables, span) === 'TOOL';
      visit({
        position: record.position,
        original: repeatedBy(row),
        run: tables.runOf(row).firstPosition,
        timestamp: record.timestamp,
        pattern: message ? errorPattern(message) : `${record.type} without a message`,
        agentName: events.names.text(events.agentOf(row) || spans.agent.get(span)),
        toolName: endsTool ? spanName(tables, span) : events.names.text(source.toolOf(row)),
      });
    });
    yield;
  }
}
