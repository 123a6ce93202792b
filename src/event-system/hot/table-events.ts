import type { CompiledFilter } from '../../events/filter.js';
import type { Key } from '../columns/order.js';
import { RowList, sizeOf } from '../columns/row-list.js';
import type { EventRecord } from '../header.js';
import { type EventSource, headerMatcher, type Plan, type Selection } from '../part/event-source.js';
import type { Task } from '../task.js';
import type { EventTable } from './event-table.js';
import { listWithin } from './event-within.js';
import type { HotSnapshot } from './hot-snapshot.js';
import type { NameIndex } from './indexes.js';
import type { Tables } from './tables.js';

/** Up to this many candidates are sorted on the spot when their index has the other order. */
const SORTABLE = 10_000;
/** Merging more lists than this costs more than it saves. */
const MERGEABLE = 16;

/** For each field of the filter that has an index, the lists that hold its matches, in log order. */
function indexed(tables: Tables, filter: CompiledFilter): RowList[][] {
  const { events, indexes } = tables;
  const choices: RowList[][] = [];
  const choose = (list: RowList | undefined) => choices.push(list ? [list] : []);
  const chooseBy = (index: NameIndex, text: string | null) =>
    text === null || choose(index.get(events.names.find(text)));
  if (filter.runId !== null) choose(tables.runs.get(filter.runId)?.byPosition);
  chooseBy(indexes.byAgent, filter.agentName);
  chooseBy(indexes.byThread, filter.threadId);
  chooseBy(indexes.byTool, filter.toolName);
  if (filter.matchesType) {
    const lists = [];
    for (const [type, list] of indexes.byType) {
      if (filter.matchesType(events.names.text(type) as string)) lists.push(list);
    }
    choices.push(lists.length <= MERGEABLE ? lists : [indexes.all]);
  }
  return choices;
}

/** Events in memory, read through their indexes. */
export class TableEvents implements EventSource {
  readonly events: EventTable;

  /** @param snapshot Of a scan that goes on to the cold index. */
  constructor(
    readonly tables: Tables,
    private readonly snapshot?: HotSnapshot,
  ) {
    this.events = tables.events;
  }

  toolOf(row: number): number {
    return this.tables.indexes.toolOf(row);
  }

  record(row: number): EventRecord {
    return this.tables.record(row);
  }

  shows(row: number): boolean {
    const { snapshot } = this;
    return !this.events.isHidden(row) && (!snapshot || snapshot.seesAll || snapshot.seesEvent(row));
  }

  /** Whether it shows every row of the indexes. */
  get showsAll(): boolean {
    return !this.tables.dropped.pending && (this.snapshot?.seesAll ?? true);
  }

  /** As `headerMatcher`, with the run. */
  matcher(filter: CompiledFilter, head: number, timing?: Selection['timing']): (row: number) => boolean {
    const matches = headerMatcher(this, filter, head, timing);
    if (filter.runId === null) return matches;
    const root = this.tables.runs.get(filter.runId)?.root;
    return (row) => this.events.run.get(row) === root && matches(row);
  }

  *plan(selection: Selection, reach = Number.POSITIVE_INFINITY): Task<Plan> {
    const { tables } = this;
    const { events, indexes } = tables;
    const { filter, head } = selection;
    const byTime = selection.order === 'TIMESTAMP';
    const order = byTime ? events.byTime : events.byPosition;
    const listed = selection.within && (yield* listWithin(tables, selection.within, order, selection.meter));
    const matches = this.matcher(filter, head, selection.timing);
    const run = filter.runId === null ? undefined : tables.runs.get(filter.runId);
    const [erasures, runList] = [tables.erasures, run?.byPosition];
    const isCurrent = () => tables.erasures === erasures && run?.byPosition === runList;
    const plan = (lists: RowList[], exact = false) => ({ order, lists, exact, matches, isCurrent });
    const sorted = (rows: number[]) =>
      plan([RowList.of(rows.filter(matches).sort(order.compare))], !filter.matchesBody);
    if (listed) return plan([listed]);

    // A live subscriber asks about the last few events, where choosing an index would be most of the work.
    if (reach <= 1024) return plan([run?.byPosition ?? indexes.all]);

    const choices = indexed(tables, filter);
    const best = choices.reduce((a, b) => (sizeOf(b) <= sizeOf(a) ? b : a), [indexes.all]);
    const timed = Number.isFinite(filter.since) || Number.isFinite(filter.until);
    const covered = choices.length === 0 || (choices.length === 1 && best[0] !== indexes.all);
    const exact =
      covered && !timed && !selection.timing && !filter.matchesBody && head >= tables.head && this.showsAll;
    if (!byTime) return plan(best, exact);
    if (run && (best[0] === run.byPosition || sizeOf(best) > SORTABLE)) return plan([run.byTime], exact);
    if (sizeOf(best) <= SORTABLE && best[0] !== indexes.all)
      return sorted(best.flatMap((list) => list.toArray()));
    return plan([indexes.byTime], exact && choices.length === 0);
  }

  skipInTime(
    { filter: { since, until }, order, head }: Selection,
    from: Key | null,
    backward: boolean,
  ): Key | null {
    const { all, timeRanges } = this.tables.indexes;
    if (!timeRanges || order !== 'RECEIVED' || (since === -Infinity && until === Infinity)) return from;
    const first = this.events.position.get(all.first);
    const position = backward
      ? timeRanges.seek(Math.min((from?.position ?? Infinity) - 1, head), first, -1, since, until) + 1
      : timeRanges.seek(Math.max((from?.position ?? 0) + 1, first), head, 1, since, until) - 1;
    return { time: 0, position };
  }
}
