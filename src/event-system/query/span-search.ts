import { now } from '../../core/time.js';
import type { SpanKind } from '../../events/roles.js';
import { shortName } from '../../events/short-name.js';
import type { SheetRun } from '../cold/columns/cold-run.js';
import type { TotalSheet } from '../cold/columns/rollup-columns.js';
import { SheetWork } from '../cold/columns/span-columns.js';
import type { Bounds, Volume } from '../cold/index-segment.js';
import { threadKey } from '../cold/keys.js';
import type { Parts } from '../cold/parts.js';
import type { Snapshot } from '../cold/snapshot.js';
import { listed, type TableRun } from '../hot/runs/table-run.js';
import type { Status } from '../hot/spans/span-table.js';
import { type SpanView, viewSpanOf } from '../hot/spans/span-view.js';
import { TableWork, type Traits, type Work } from '../hot/spans/table-work.js';
import type { Tables } from '../hot/tables.js';
import { type ListedRun, withDelegates } from '../part/listed-run.js';
import type { Task } from '../task.js';
import { costScore, type Rank, type RankedPage, type Ranking, TopPage } from './ranking.js';
import { type LabelFilter, RunMatcher } from './run-matcher.js';
import { scanSource } from './run-search.js';
import { RunSources } from './run-sources.js';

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

type Visit = (work: Work, piece: number) => void;

/** For a scan that can take a volume's totals in place of its pieces. */
export interface TotalVisitor {
  /** Whether it treats all work alike that starts between two times, and has the same traits. */
  takes(times: Bounds): boolean;
  visit(totals: TotalSheet, total: number): void;
}

const SLICE_SPANS = 256;
/** A sheet's pieces take far less time each. */
const SLICE_PIECES = 4096;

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
  matches(work: Traits, piece: number): boolean {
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

/** The work of some runs in memory, or of all that a snapshot takes from there. */
function* scanTables(tables: Tables, runs: Iterable<TableRun> | Snapshot, visit: Visit): Task<void> {
  const { spans, updater } = tables;
  const snapshot = Symbol.iterator in runs ? null : runs;
  const chosen: number[] = [];
  let looked = 0;
  for (const { run } of Symbol.iterator in runs ? runs : []) {
    yield* updater.updateInSlices(run);
    if (!run.erased) for (const span of [run.root, ...spans.descendantsOf(run.root)]) chosen.push(span);
    if (++looked % SLICE_SPANS === 0) yield;
  }
  const count = snapshot ? spans.rows.highest : chosen.length;
  const work = new TableWork(tables);
  // A span keeps its row for life, so counting through the rows meets each once, whatever changes meanwhile.
  for (let index = 0; index < count; index++) {
    if (index % SLICE_SPANS === SLICE_SPANS - 1) yield;
    const span = snapshot ? index + 1 : (chosen[index] as number);
    let run = tables.runOfSpan(span);
    for (; run && !run.upToDate; run = tables.runOfSpan(span)) yield* updater.updateInSlices(run);
    if (!run || snapshot?.sees(run) === false) continue;
    if (run.root === span) for (const piece of work.looseUsageOf(run)) visit(work, piece);
    else if (!spans.isCopy(span)) visit(work, span);
  }
}

/** Returns how many. A loop runs faster outside a generator. */
function visitAll(work: Work, first: number, last: number, visit: Visit): number {
  for (let piece = first; piece <= last; piece++) visit(work, piece);
  return last - first + 1;
}

function* scanSheet(work: SheetWork, runs: readonly SheetRun[], visit: Visit): Task<void> {
  let looked = 0;
  for (const run of runs) {
    work.run = run;
    const [first, last] = work.piecesOf(run);
    for (let from = first; from <= last; from += SLICE_PIECES) {
      looked += visitAll(work, from, Math.min(last, from + SLICE_PIECES - 1), visit);
      if (looked < SLICE_PIECES) continue;
      looked = 0;
      yield;
    }
  }
}

function* scanTotals(
  parts: Parts,
  volumes: Volume[],
  matcher: SpanMatcher,
  visitor: TotalVisitor,
): Task<void> {
  for (const [index, volume] of volumes.entries()) {
    parts.loader.readAhead(volumes, index, 'totals');
    const totals = yield* parts.loader.sheet(volume, 'totals');
    for (let total = 1; total <= totals.count; total++) {
      if (matcher.matches(totals, total)) visitor.visit(totals, total);
      if (total % SLICE_SPANS === 0) yield;
    }
    yield;
  }
}

/** Calls `visit` with each matching piece of work, in no particular order. Its run is up to date at that moment. */
export function* scanWork(
  parts: Parts,
  matcher: SpanMatcher,
  visitMatch: Visit,
  { needsLabels = false, totals }: { needsLabels?: boolean; totals?: TotalVisitor } = {},
): Task<void> {
  const { runId, rootRunId, threadId, since, until } = matcher.filter;
  const visit: Visit = (work, piece) => {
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
    return yield* scanTables(tables, yield* matcher.runs.select(runs), visit);
  }
  const sources = yield* RunSources.of(parts);
  const { snapshot } = sources;
  const withRuns = sources.volumesFor(matcher.runs);
  const inRange = (threadId ? snapshot.having([threadKey(threadId)], withRuns) : withRuns).filter(
    ({ summary: { timestamps } }) =>
      timestamps[1] >= (since ?? -Infinity) && timestamps[0] < (until ?? Infinity),
  );
  const isWhole = ({ wornAt, summary: { timestamps } }: Volume) =>
    wornAt === 0 && matcher.takesAllIn(timestamps) && totals?.takes(timestamps);
  const [whole, volumes] = [inRange.filter(isWhole), inRange.filter((volume) => !isWhole(volume))];
  let next = 0;
  yield* sources.each(volumes, function* (source, volume) {
    if (volumes.length > 0) parts.loader.readAhead(volumes, volume ? next++ : 0, 'spans');
    if (!volume && matcher.takesAllRuns) return yield* scanTables(parts.tables, snapshot, visit);
    const runs: ListedRun[] = [];
    yield* scanSource(source, matcher.runs, (run) => runs.push(run), { backward: false });
    if (!volume) return yield* scanTables(parts.tables, runs as TableRun[], visit);
    if (runs.length > 0)
      yield* scanSheet(new SheetWork(yield* parts.loader.sheet(volume, 'spans')), runs as SheetRun[], visit);
  });
  if (totals) yield* scanTotals(parts, whole, matcher, totals);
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
