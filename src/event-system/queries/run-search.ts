import { now } from '../../core/time.js';
import { metadataMatcher } from '../../events/filter.js';
import type { Run } from '../run.js';
import { ERROR_COUNT, type Status, THREAD } from '../spans/span-table.js';
import { spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import { eachBody, type Task } from '../task.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage, viewPage } from './ranking.js';
import { parentRunOf, type RunView, runEndedAt, runStatus, viewRun } from './runs.js';

/** Fields combine with AND. A null, an empty string or an empty list does not filter. */
export interface RunFilter {
  id?: string | null | undefined;
  agentName?: string | null | undefined;
  threadId?: string | null | undefined;
  status?: readonly Status[] | null | undefined;
  hasErrors?: boolean | null | undefined;
  isRoot?: boolean | null | undefined;
  /** Of its first event. */
  metadata?: unknown;
  /** On its start: `since` is inclusive and `until` exclusive. */
  since?: number | null | undefined;
  until?: number | null | undefined;
}

const SLICE_RUNS = 256;

function matchesHeaders(tables: Tables, run: Run, filter: RunFilter, at: number): boolean {
  const { events, spans } = tables;
  if (run.id === null || run.erased || (filter.id && run.id !== filter.id)) return false;
  const startedAt = events.timestamp.get(run.byTime.first);
  if (startedAt < (filter.since ?? startedAt) || startedAt >= (filter.until ?? Infinity)) return false;
  tables.updater.update(run);
  return (
    (!filter.agentName || run.agents.includes(events.names.find(filter.agentName))) &&
    (!filter.threadId || spans.total(run.root, THREAD) === events.names.find(filter.threadId)) &&
    (!filter.status?.length || filter.status.includes(runStatus(tables, run, at))) &&
    (filter.hasErrors == null || filter.hasErrors === spans.total(run.root, ERROR_COUNT) > 0) &&
    (filter.isRoot == null || filter.isRoot === (parentRunOf(tables, run) === null))
  );
}

/** The runs that a filter can match at all. */
export function candidateRuns(tables: Tables, { id }: RunFilter): Iterable<Run> {
  return id ? [tables.runs.get(id) ?? []].flat() : tables.runs.values();
}

/** Calls `visit` with each of `runs` that matches. It is up to date at that moment. */
export function* scanRuns(
  tables: Tables,
  runs: Iterable<Run>,
  filter: RunFilter,
  visit: (run: Run) => void,
): Task<void> {
  const matchesMetadata = metadataMatcher(filter.metadata);
  const at = now();
  let waiting: { run: Run; position: number; bodyBytes: number }[] = [];
  function* checkBodies(): Task<void> {
    yield* eachBody(waiting, ({ run }, body) => {
      if (matchesMetadata?.(body.metadata) && matchesHeaders(tables, run, filter, at)) visit(run);
    });
    waiting = [];
  }
  let seen = 0;
  for (const run of runs) {
    if (!run.upToDate && run.id !== null) yield* tables.updater.updateInSlices(run);
    if (matchesHeaders(tables, run, filter, at)) {
      if (matchesMetadata) waiting.push({ ...tables.record(run.byTime.first), run });
      else visit(run);
    }
    if (++seen % SLICE_RUNS !== 0) continue;
    yield* checkBodies();
    yield;
  }
  yield* checkBodies();
}

export function* rankRuns(
  tables: Tables,
  filter: RunFilter,
  ranking: Ranking,
  size: number,
  after: Rank | null,
): Task<RankedPage<RunView>> {
  const { events, spans } = tables;
  const page = new TopPage<Run>(size, after);
  const at = now();
  const scoreOf = (run: Run) => {
    if (ranking === 'COSTLIEST') return costScore(spanAmounts(events, spans, run.root));
    const startedAt = events.timestamp.get(run.byTime.first);
    if (ranking === 'NEWEST') return startedAt;
    return (runEndedAt(tables, run, runStatus(tables, run, at)) ?? startedAt - 1) - startedAt;
  };
  yield* scanRuns(tables, candidateRuns(tables, filter), filter, (run) =>
    page.offer(run, scoreOf(run), events.position.get(run.byPosition.first)),
  );
  return viewPage(page.result(), (run) => viewRun(tables, run));
}
