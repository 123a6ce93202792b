import type { Volume } from '../cold/index-segment.js';
import { labelKey, runKey, threadKey } from '../cold/keys.js';
import type { Parts } from '../cold/parts.js';
import type { Snapshot } from '../cold/snapshot.js';
import type { Key } from '../columns/order.js';
import { RowList, sizeOf, sliceOfAll } from '../columns/row-list.js';
import type { Run } from '../hot/run.js';
import { listed } from '../hot/runs/table-run.js';
import { STATUSES, type Status } from '../hot/spans/span-table.js';
import type { Tables } from '../hot/tables.js';
import type { ListedRun } from '../part/listed-run.js';
import type { Task } from '../task.js';
import type { RunMatcher } from './run-matcher.js';

/** A thread, as far as one part has its runs. */
export interface ThreadPlace {
  /** The start of its earliest run, and where that run's first event is in the log. */
  start: Key;
  lastActivityAt: number;
}

/** The runs of one part, in the order of their starts. */
export interface RunSource {
  /** The runs that may match among about `count` after a key, and the key to go on from; null at the end. */
  slice(matcher: RunMatcher, from: Key | null, count: number, backward: boolean): [ListedRun[], Key | null];
  thread(id: string): ThreadPlace | null;
  /** The threads whose last activity here is at most a time, the latest first. Runs may change while this is being read. */
  threads(through: number): Iterable<[id: string, lastActivityAt: number]>;
  /** Each value of a label, with a number of runs that have it. A value may come more than once. */
  labelCounts(key: string): Iterable<[value: string, runs: number]>;
}

const SLICE_THREADS = 64;

/** The run index must be current. */
export class OpenRuns implements RunSource {
  /** The runs of a filter's `among`, kept in their last order so that sorting them again is quick. */
  readonly #among = new WeakMap<RunMatcher, Run[]>();

  /** @param snapshot Of a scan that goes on to the shelf. */
  constructor(
    private readonly tables: Tables,
    private readonly snapshot: Pick<Snapshot, 'seesAll' | 'sees'> = { seesAll: true, sees: () => true },
  ) {}

  /** The shortest lists of the run index that hold every match, and whether they hold nothing else. */
  candidates(matcher: RunMatcher): { lists: RowList[]; exact: boolean } {
    const { runIndex, runs, events } = this.tables;
    const { id, threadId, status, among } = matcher.filter;
    const choices = matcher.labels.map(([key, values]) =>
      values.flatMap((value) => runIndex.byLabel.get(key)?.get(value) ?? []),
    );
    const run = id ? runs.get(id) : undefined;
    if (id) choices.push(run && runIndex.runAt(run.row) === run ? [RowList.of([run.row])] : []);
    if (threadId) choices.push([runIndex.threads.runs.get(events.names.find(threadId))]);
    if (status?.length)
      choices.push(runIndex.byStatus.filter((_, at) => status.includes(STATUSES[at] as Status)));
    const lists = choices.reduce((a, b) => (sizeOf(b) <= sizeOf(a) ? b : a), [runIndex.all]);
    if (among && among.size < sizeOf(lists))
      return { lists: [this.#listed(matcher, among.keys())], exact: false };
    return { lists, exact: matcher.isIndexed && choices.length <= 1 && this.snapshot.seesAll };
  }

  slice(matcher: RunMatcher, from: Key | null, count: number, backward: boolean): [ListedRun[], Key | null] {
    const { tables, snapshot } = this;
    const { runIndex } = tables;
    const rows = sliceOfAll(this.candidates(matcher).lists, from, runIndex.byStart, count, backward);
    const runs = rows.map((row) => runIndex.runAt(row)).filter((run) => snapshot.sees(run));
    return [
      runs.map((run) => listed(tables, run)),
      rows.length < count ? null : runIndex.byStart.keyOf(rows.at(-1) as number),
    ];
  }

  // A run that is away says the same of its thread as its volume does, so these two need not leave it out.

  thread(id: string): ThreadPlace | null {
    const { threads, byStart } = this.tables.runIndex;
    const thread = this.tables.events.names.find(id);
    const { first } = threads.runs.get(thread);
    return first ? { start: byStart.keyOf(first), lastActivityAt: threads.lastActivityAt.get(thread) } : null;
  }

  *threads(through: number): Iterable<[string, number]> {
    const { events, runIndex } = this.tables;
    const { all, byActivity } = runIndex.threads;
    for (let from: Key = { time: through, position: Infinity }; ; ) {
      const slice = all
        .slice(from, byActivity, SLICE_THREADS, true)
        .map((thread) => [events.names.text(thread) as string, byActivity.keyOf(thread)] as const);
      for (const [id, key] of slice) {
        from = key;
        yield [id, key.time];
      }
      if (slice.length < SLICE_THREADS) return;
    }
  }

  *labelCounts(key: string): Iterable<[string, number]> {
    const { runIndex } = this.tables;
    const { snapshot } = this;
    const lists = runIndex.byLabel.get(key);
    // A copy, since a value that loses and regains its runs during a pause would be met twice.
    for (const value of [...(lists?.keys() ?? [])]) {
      const list = lists?.get(value) as RowList;
      const sees = (row: number) => snapshot.sees(runIndex.runAt(row));
      yield [value, snapshot.seesAll ? list.size : list.toArray().filter(sees).length];
    }
  }

  #listed(matcher: RunMatcher, ids: Iterable<string>): RowList {
    const { runs, runIndex } = this.tables;
    const among = this.#among.get(matcher) ?? [...ids].flatMap((id) => runs.get(id) ?? []);
    this.#among.set(matcher, among);
    among.sort((a, b) => runIndex.byStart.compare(a.row, b.row));
    return RowList.of(among.filter((run) => runIndex.runAt(run.row) === run).map(({ row }) => row));
  }
}

/** The runs of all parts, as they were shared out at one moment. */
export class RunSources {
  readonly snapshot: Snapshot;
  readonly open: OpenRuns;

  private constructor(readonly parts: Parts) {
    this.snapshot = parts.snapshot();
    this.open = new OpenRuns(parts.tables, this.snapshot);
  }

  static *of(parts: Parts): Task<RunSources> {
    // First, so that every run which it takes from memory is listed there.
    const sources = new RunSources(parts);
    yield* parts.tables.runIndex.refresh();
    return sources;
  }

  /** The volumes that may hold a match. */
  volumesFor({ filter, labels }: RunMatcher): readonly Volume[] {
    const { snapshot } = this;
    const { id, threadId, status, among, hasErrors, since, until } = filter;
    let { volumes } = snapshot;
    if (volumes.length === 0) return volumes;
    if (id) volumes = snapshot.having([runKey(id)], volumes);
    if (threadId) volumes = snapshot.having([threadKey(threadId)], volumes);
    for (const [key, values] of labels)
      volumes = snapshot.having(
        values.map((value) => labelKey(key, value)),
        volumes,
      );
    if (among) volumes = snapshot.having([...among.keys()].map(runKey), volumes);
    return volumes.filter(
      ({ summary: { startedAt, statuses, failures } }) =>
        startedAt[1] >= (since ?? -Infinity) &&
        startedAt[0] < (until ?? Infinity) &&
        (!hasErrors || failures > 0) &&
        (!status?.length || status.some((each) => statuses[STATUSES.indexOf(each)])),
    );
  }

  /** @param volume Null for the open part. */
  *source(volume: Volume | null): Task<RunSource> {
    return volume ? (yield* this.parts.loader.sheet(volume, 'runs')).at(this.snapshot.epoch) : this.open;
  }

  /** Calls `visit` with the open part and with each of some volumes, until it returns false. */
  *each(
    volumes: readonly Volume[],
    visit: (source: RunSource, volume: Volume | null) => Task<unknown>,
  ): Task<void> {
    if ((yield* visit(this.open, null)) === false) return;
    for (const [index, volume] of volumes.entries()) {
      this.parts.loader.readAhead(volumes, index, 'runs');
      if ((yield* visit(yield* this.source(volume), volume)) === false) return;
      yield;
    }
  }
}
