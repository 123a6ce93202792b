import { errorPattern, FAILURE, failureOf } from '../../conventions/index.js';
import type { CompiledFilter } from '../../events/filter.js';
import type { Key } from '../columns/order.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import { headerMatcher } from './event-plan.js';
import { eachRowBody } from './event-scan.js';
import { passedOnBy } from './passed-on.js';
import { spanKind, spanName, spanOfEvent } from './spans.js';

export interface ErrorPattern {
  pattern: string;
  firstSeenAt: number;
  lastSeenAt: number;
  agentNames: Set<string>;
  toolNames: Set<string>;
  /** One for each failure counted. */
  positions: number[];
}

const SLICE_FAILURES = 256;

/** The rows of failures, a slice at a time. If the runs have fewer events than the store has failures, it looks only at those. */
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

/** Groups the failures that match a filter by their masked message, most frequent first. */
export function* errorPatterns(
  tables: Tables,
  filter: CompiledFilter,
  head: number,
  runs: ReadonlySet<Run> | null,
): Task<ErrorPattern[]> {
  const { events, indexes, spans, updater } = tables;
  const patterns = new Map<string, ErrorPattern>();
  const count = (row: number, message: string | null) => {
    const text = message ? errorPattern(message) : `${events.typeOf(row)} without a message`;
    const time = events.timestamp.get(row);
    const pattern = patterns.get(text) ?? {
      pattern: text,
      firstSeenAt: time,
      lastSeenAt: time,
      agentNames: new Set(),
      toolNames: new Set(),
      positions: [],
    };
    patterns.set(text, pattern);
    pattern.positions.push(events.position.get(row));
    pattern.firstSeenAt = Math.min(pattern.firstSeenAt, time);
    pattern.lastSeenAt = Math.max(pattern.lastSeenAt, time);
    const span = spanOfEvent(tables, row);
    const endsTool = spans.error.get(span) === row && spanKind(tables, span) === 'TOOL';
    const agent = events.names.text(events.agentOf(row) || spans.agent.get(span));
    const tool = endsTool ? spanName(tables, span) : events.names.text(indexes.toolOf(row));
    if (agent) pattern.agentNames.add(agent);
    if (tool) pattern.toolNames.add(tool);
  };

  if (runs) for (const run of runs) yield* updater.updateInSlices(run);
  else yield* updater.updateAll();
  const matched = new Set<number>();
  // A repeat counts only if the filter leaves out what it repeats, which is known at the end.
  const repeats: { position: number; original: number; message: string | null }[] = [];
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
    yield* eachRowBody(
      tables,
      rows.filter(headerMatcher(tables, filter, head)).filter((row) => !runs || runs.has(tables.runOf(row))),
      (row, body) => {
        if (filter.matchesBody?.(body, events.typeOf(row)) === false) return;
        const position = events.position.get(row);
        updater.update(tables.runOf(row));
        if (spans.failure.get(row) === 0) return;
        matched.add(position);
        const original = repeatedBy(row);
        const message = () => failureOf({ ...tables.record(row), ...body });
        if (original === position) count(row, message());
        else if (!matched.has(original)) repeats.push({ position, original, message: message() });
      },
    );
    yield;
  }
  for (const [index, { position, original, message }] of repeats.entries()) {
    const row = matched.has(original) ? 0 : tables.rowAt(position);
    if (row) count(row, message);
    matched.add(original);
    if (index % SLICE_FAILURES === 0) yield;
  }
  return [...patterns.values()].sort(
    (a, b) => b.positions.length - a.positions.length || (a.pattern < b.pattern ? -1 : 1),
  );
}
