import type { CompiledFilter } from '../../events/filter.js';
import type { Order } from '../columns/order.js';
import { RowList, sizeOf } from '../columns/row-list.js';
import type { NameIndex } from '../indexes.js';
import type { Tables } from '../tables.js';
import type { Meter, Task } from '../task.js';
import { listWithin, type Within } from './event-within.js';

export type EventOrder = 'RECEIVED' | 'TIMESTAMP';

/** Which events, in which order. */
export interface Selection {
  filter: CompiledFilter;
  order: EventOrder;
  /** Events after this position are ignored, so the result is a snapshot. */
  head: number;
  /** Limits it to these events. */
  within?: Within | undefined;
  meter?: Meter | undefined;
}

/** How to read a selection. */
export interface Plan {
  order: Order;
  /** Sorted lists that together hold every match, each once. */
  lists: RowList[];
  /** Whether all their rows match. */
  exact: boolean;
  /** False once rows may mean other events, or a list may have another order. */
  isCurrent(): boolean;
  /** Tests all but the body. */
  matches(row: number): boolean;
}

/** Up to this many candidates are sorted on the spot when their index has the other order. */
const SORTABLE = 10_000;
/** Merging more lists than this costs more than it saves. */
const MERGEABLE = 16;

/** A test of all that a filter says about headers. Names are looked up once, so it is valid until an erasure. */
export function headerMatcher(
  tables: Tables,
  filter: CompiledFilter,
  head: number,
): (row: number) => boolean {
  const { events, indexes } = tables;
  const find = (text: string | null) => (text === null ? 0 : events.names.find(text));
  const [agent, thread, tool] = [find(filter.agentName), find(filter.threadId), find(filter.toolName)];
  const run = filter.runId === null ? 0 : (tables.runs.get(filter.runId)?.root ?? -1);
  const { matchesType, since, until } = filter;
  const verdicts: boolean[] = [];
  return (row) => {
    if (matchesType) {
      const type = events.type.get(row);
      verdicts[type] ??= matchesType(events.typeOf(row));
      if (!verdicts[type]) return false;
    }
    return (
      (run === 0 || events.run.get(row) === run) &&
      (agent === 0 || events.agent.get(row) === agent) &&
      (thread === 0 || events.thread.get(row) === thread) &&
      (tool === 0 || (events.name.get(row) === tool && indexes.toolOf(row) === tool)) &&
      events.timestamp.get(row) >= since &&
      events.timestamp.get(row) < until &&
      events.position.get(row) <= head &&
      !events.isHidden(row)
    );
  };
}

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

/** @param reach At most how many positions the scan will cover, if that is known. */
export function* planEvents(
  tables: Tables,
  selection: Selection,
  reach = Number.POSITIVE_INFINITY,
): Task<Plan> {
  const { events, indexes } = tables;
  const { filter, head } = selection;
  const byTime = selection.order === 'TIMESTAMP';
  const order = byTime ? events.byTime : events.byPosition;
  const listed = selection.within && (yield* listWithin(tables, selection.within, order, selection.meter));
  const matches = headerMatcher(tables, filter, head);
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
  const exact = covered && !timed && !filter.matchesBody && head === tables.head && !tables.erased.pending;
  if (!byTime) return plan(best, exact);
  if (run && (best[0] === run.byPosition || sizeOf(best) > SORTABLE)) return plan([run.byTime], exact);
  if (sizeOf(best) <= SORTABLE && best[0] !== indexes.all)
    return sorted(best.flatMap((list) => list.toArray()));
  return plan([indexes.byTime], exact && choices.length === 0);
}
