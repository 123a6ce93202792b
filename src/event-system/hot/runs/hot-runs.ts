import type { Key } from '../../columns/order.js';
import { RowList, sizeOf, sliceOfAll } from '../../columns/row-list.js';
import type { RunSelector } from '../../part/run-filter.js';
import type { RunSource, ThreadPlace } from '../../part/run-source.js';
import type { Status } from '../../part/status.js';
import { STATUSES } from '../../part/status.js';
import type { HotSnapshot } from '../hot-snapshot.js';
import type { Run } from '../run.js';
import type { Tables } from '../tables.js';
import type { TableRun } from './table-run.js';
import { listed } from './table-run.js';

const SLICE_THREADS = 64;

/** The run index must be current. */
export class HotRuns implements RunSource<TableRun> {
  /** The runs of a filter's `among`, kept in their last order so that sorting them again is quick. */
  readonly #among = new WeakMap<RunSelector, Run[]>();

  /** @param snapshot Of a scan that goes on to the cold index. */
  constructor(
    private readonly tables: Tables,
    private readonly snapshot: Omit<HotSnapshot, 'seesEvent'> = { seesAll: true, sees: () => true },
  ) {}

  /** The shortest lists of the run index that hold every match, and whether they hold nothing else. */
  candidates(matcher: RunSelector): { lists: RowList[]; exact: boolean } {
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

  slice(matcher: RunSelector, from: Key | null, count: number, backward: boolean): [TableRun[], Key | null] {
    const { tables, snapshot } = this;
    const { runIndex } = tables;
    const rows = sliceOfAll(this.candidates(matcher).lists, from, runIndex.byStart, count, backward);
    const runs = rows.map((row) => runIndex.runAt(row)).filter((run) => snapshot.sees(run));
    return [
      runs.map((run) => listed(tables, run)),
      rows.length < count ? null : runIndex.byStart.keyOf(rows.at(-1) as number),
    ];
  }

  // An evicted run says the same of its thread as its index segment does, so these two need not leave it out.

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

  #listed(matcher: RunSelector, ids: Iterable<string>): RowList {
    const { runs, runIndex } = this.tables;
    const among = this.#among.get(matcher) ?? [...ids].flatMap((id) => runs.get(id) ?? []);
    this.#among.set(matcher, among);
    among.sort((a, b) => runIndex.byStart.compare(a.row, b.row));
    return RowList.of(among.filter((run) => runIndex.runAt(run.row) === run).map(({ row }) => row));
  }
}
