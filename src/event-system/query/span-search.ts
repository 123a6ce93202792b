import { now } from '../../core/time.js';
import type { SpanKind } from '../../events/roles.js';
import { shortName } from '../../events/short-name.js';
import type { Parts } from '../cold/parts.js';
import type { IndexSnapshot } from '../cold/snapshot.js';
import type { Run } from '../hot/run.js';
import { listed, type TableRun } from '../hot/runs/table-run.js';
import { type SpanView, viewSpanOf } from '../hot/spans/span-view.js';
import { scanWorkOf } from '../hot/spans/work-scan.js';
import { chunkRunKey } from '../part/chunk.js';
import type { Bounds, IndexPart } from '../part/index-part.js';
import { eachPart, readAhead } from '../part/index-part.js';
import { withDelegates } from '../part/listed-run.js';
import type { LabelFilter } from '../part/run-filter.js';
import type { Status } from '../part/status.js';
import type { Rollups, Work, WorkAttributes, WorkVisitor } from '../part/work.js';
import type { Task } from '../task.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage } from './ranking.js';
import { RunMatcher } from './run-matcher.js';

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

/** For a scan that can take an index segment's rollups in place of its pieces. */
export interface RollupVisitor {
  /**
   * Whether rollups are enough for work that starts between two times: only kind, name, agent and status set it
   * apart.
   */
  takes(times: Bounds): boolean;
  visit(rollups: Rollups, rollup: number): void;
}

/** A filter made ready for matching. */
export class SpanMatcher {
  /** The moment by which silence is judged. */
  readonly at = now();
  /** Tests all that the filter says of runs, but for `rootRunId`. */
  readonly runs: RunMatcher;
  readonly takesAllRuns: boolean;
  readonly #kinds: readonly SpanKind[] | null;
  readonly #statuses: readonly Status[] | null;
  readonly #name: string | null;
  readonly #agentName: string | null;
  readonly #threadId: string | null;
  readonly #since: number;
  readonly #until: number;

  constructor(
    parts: Parts,
    readonly filter: SpanFilter,
  ) {
    const { runId, labels, among, kind, status, name, agentName, threadId, since, until } = filter;
    const ids = among && new Map(among.map((id) => [id, { isRoot: false }]));
    this.runs = new RunMatcher(parts, { id: runId, labels, among: ids });
    this.takesAllRuns = !runId && !among && this.runs.labels.length === 0;
    this.#kinds = kind?.length ? kind : null;
    this.#statuses = status?.length ? status : null;
    this.#name = name ? shortName(name) : null;
    this.#agentName = agentName || null;
    this.#threadId = threadId || null;
    this.#since = since ?? -Infinity;
    this.#until = until ?? Infinity;
  }

  /** Tests all but the run. */
  matches(work: WorkAttributes, piece: number): boolean {
    return (
      (this.#since === -Infinity || work.startedAt(piece) >= this.#since) &&
      (this.#until === Infinity || work.startedAt(piece) < this.#until) &&
      (this.#kinds === null || this.#kinds.includes(work.kind(piece) as SpanKind)) &&
      (this.#agentName === null || work.agentName(piece) === this.#agentName) &&
      (this.#name === null || shortName(work.name(piece) ?? '') === this.#name) &&
      (this.#statuses === null || this.#statuses.includes(work.status(piece, this.at) as Status)) &&
      (this.#threadId === null || work.threadId(piece) === this.#threadId)
    );
  }

  /** Whether it says nothing of runs or threads, and takes all work that starts between two times. */
  takesAllIn([first, last]: Bounds): boolean {
    return this.takesAllRuns && this.#threadId === null && first >= this.#since && last < this.#until;
  }

  /** Tests all that it says of runs. The run index must have the run's labels current. */
  takes(run: TableRun): boolean {
    const { rootRunId } = this.filter;
    const line = new Set([run]);
    for (const { parent } of rootRunId ? line : []) if (parent) line.add(parent);
    return (!rootRunId || [...line].some(({ id }) => id === rootRunId)) && this.runs.matchesIndex(run);
  }
}

function* scanChunks(
  snapshot: IndexSnapshot,
  runs: readonly TableRun[] | null,
  filter: SpanFilter,
  visit: WorkVisitor,
): Task<void> {
  const keys = runs && new Set(runs.map(({ run }) => chunkRunKey(run)));
  yield* eachPart(snapshot.withChunks(keys, filter), ['spans'], (part) => part.scanChunkWork(keys, visit));
}

/** Visits all the work of some hot runs, with that of their chunks. */
export function* scanWorkOfRuns(
  parts: Parts,
  runs: readonly Run[],
  visit: WorkVisitor,
  filter: SpanFilter = {},
): Task<void> {
  const { tables } = parts;
  for (const run of runs) if (run.chunks) yield* tables.updater.updateInSlices(run);
  const all = runs.map((run) => listed(tables, run));
  const snapshot = runs.some(({ isCut }) => isCut) ? parts.snapshot() : null;
  yield* scanWorkOf(tables, all, visit, snapshot);
  if (snapshot) yield* scanChunks(snapshot, all, filter, visit);
}

/** Calls `visit` with each matching piece of work, in no particular order. Its run is up to date at that moment. */
export function* scanWork(
  parts: Parts,
  matcher: SpanMatcher,
  visitMatch: WorkVisitor,
  { needsLabels = false, rollups }: { needsLabels?: boolean; rollups?: RollupVisitor } = {},
): Task<void> {
  const { runId, rootRunId } = matcher.filter;
  const visit: WorkVisitor = (work, piece) => {
    if (matcher.matches(work, piece)) visitMatch(work, piece);
  };
  if (rootRunId || runId) {
    const id = rootRunId || (runId as string);
    const { tables } = yield* parts.ofRun(id);
    if (needsLabels || matcher.runs.labels.length > 0) yield* tables.runIndex.refresh();
    const first = tables.runs.get(id);
    const runs = !first
      ? []
      : rootRunId
        ? [...withDelegates(listed(tables, first))]
        : [listed(tables, first)];
    const matching = yield* matcher.runs.select(runs);
    if (tables !== parts.tables) return yield* scanWorkOf(tables, matching, visit);
    return yield* scanWorkOfRuns(
      parts,
      matching.map(({ run }) => run),
      visit,
      matcher.filter,
    );
  }
  const snapshot = yield* parts.spanSnapshot();
  const candidates = snapshot.withSpans(matcher.runs, matcher.filter);
  const byRollups = ({ hasRollups, bounds: { timestamps } }: IndexPart) =>
    hasRollups && matcher.takesAllIn(timestamps) && rollups?.takes(timestamps);
  const [summed, scanned] = [candidates.filter(byRollups), candidates.filter((part) => !byRollups(part))];
  const runs = matcher.takesAllRuns ? null : matcher.runs;
  readAhead(scanned, 1, 'spans');
  yield* eachPart(scanned, ['runs', 'spans'], (part) => part.scanWork(runs, visit));
  yield* scanChunks(snapshot, runs && (yield* runs.select(snapshot.cutRuns)), matcher.filter, visit);
  readAhead(summed, 0, 'rollups');
  yield* eachPart(summed, ['rollups'], (part) =>
    part.scanRollups((all, rollup) => {
      if (matcher.matches(all, rollup)) rollups?.visit(all, rollup);
    }),
  );
}

export function* rankSpans(
  parts: Parts,
  matcher: SpanMatcher,
  ranking: Ranking,
  size: number,
  after: Rank | null,
): Task<RankedPage<SpanView>> {
  const page = new TopPage<null>(size, after);
  const scoreOf = (work: Work, span: number) => {
    if (ranking === 'NEWEST') return work.startedAt(span);
    return ranking === 'SLOWEST' ? (work.duration(span) ?? -1) : costScore(work.amounts(span));
  };
  yield* scanWork(parts, matcher, (work, piece) => {
    if (work.status(piece, matcher.at)) page.offer(null, scoreOf(work, piece), work.position(piece));
  });
  const ranked = page.result();
  const items: RankedPage<SpanView>['items'] = [];
  for (const { score, position } of ranked.items) {
    const { tables } = yield* parts.at(position);
    const item = yield* viewSpanOf(tables, tables.rowAt(position));
    if (item) items.push({ score, position, item });
  }
  return { ...ranked, items };
}
