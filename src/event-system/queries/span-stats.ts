import type { SpanKind } from '../../events/roles.js';
import type { Run } from '../run.js';
import { type Amounts, NOTHING, plus } from '../spans/amounts.js';
import { LAST_LOOSE_CALL } from '../spans/span-table.js';
import { looseCallAmounts, spanAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import { type SpanMatcher, SpanWork, scanSpans, type Work } from './span-search.js';
import { spanDuration } from './spans.js';
import {
  bucketPicker,
  type Grouping,
  type GroupKey,
  Groups,
  labelPicker,
  type Stats,
  Tally,
} from './tally.js';

export type SpanDimension = 'KIND' | 'NAME' | 'AGENT' | 'TIME';

export interface SpanGrouping extends Grouping {
  dimensions: readonly SpanDimension[];
}

/** A dimension that was not asked for is null. */
interface SpanKey extends GroupKey {
  kind: SpanKind | null;
  name: string | null;
  agentName: string | null;
}

export interface SpanGroup extends SpanKey {
  stats: Stats;
}

function keyReader(tables: Tables, grouping: SpanGrouping): (work: Work) => SpanKey {
  const { events } = tables;
  const [byKind, byName, byAgent, byTime] = (['KIND', 'NAME', 'AGENT', 'TIME'] as const).map((each) =>
    grouping.dimensions.includes(each),
  );
  const bucketOf = byTime ? bucketPicker(grouping.bucketSeconds) : () => null;
  const labelsOf = labelPicker(grouping);
  return (work) => ({
    kind: byKind ? work.kind() : null,
    name: byName ? work.name() : null,
    agentName: byAgent ? events.names.text(work.agent()) : null,
    bucketStart: bucketOf(events.timestamp.get(work.row)),
    labels: labelsOf(tables.runOf(work.row).labels),
  });
}

/**
 * The usage of a run that is no span's: calls whose starts are missing, and steps outside any span.
 * Each comes with the span that it lies in, which has counted it already.
 */
function* looseUsage(tables: Tables, run: Run): Generator<[Work, Amounts, around: number]> {
  const { events, spans } = tables;
  for (let row = spans.total(run.root, LAST_LOOSE_CALL); row; row = spans.previousLooseCall.get(row)) {
    const [end, around] = [row, spans.spanOf.get(row)];
    const kind = events.familyOf(end) === 'MODEL' ? 'MODEL' : 'AGENT';
    const work: Work = {
      row: end,
      kind: () => kind,
      name: () => events.names.text(events.name.get(end)) ?? kind.toLowerCase(),
      agent: () => events.agent.get(end) || spans.agent.get(around),
      status: () => null,
    };
    yield [work, looseCallAmounts(events, end, tables.prices), around];
  }
  if (!spans.stepUsage.has(run.root)) return;
  const beyondSpans = spanAmounts(spans, run.root).map(
    (amount, measure) =>
      plus(amount, -spans.childUsage.get(run.root, measure)) || (amount === 0 ? 0 : Number.NaN),
  );
  const none = () => null;
  const work = { row: run.first, kind: none, name: none, agent: () => run.agents[0] ?? 0, status: none };
  if (beyondSpans.some((amount) => !Number.isNaN(amount))) yield [work, beyondSpans, run.root];
}

/** Groups come by time, then the largest first. */
export function* spanStatsBy(
  tables: Tables,
  matcher: SpanMatcher,
  grouping: SpanGrouping,
): Task<SpanGroup[]> {
  const { spans } = tables;
  const keyOf = keyReader(tables, grouping);
  const byLabels = Boolean(grouping.labels?.length);
  const textOf = (work: Work) => {
    if (grouping.dimensions.length === 0 && !byLabels) return '';
    const { kind, name, agentName, bucketStart, labels } = keyOf(work);
    return `${kind} ${bucketStart} ${byLabels ? JSON.stringify(labels) : ''} ${name?.length} ${name}${agentName ?? ''}`;
  };
  const groups = new Groups<SpanKey, Stats>(grouping.onGroup);
  const outer = new SpanWork(tables);
  const isCounted = (text: string, around: number) => {
    for (let span = around; spans.start.get(span); span = spans.parent.get(span))
      if (matcher.matches(outer.of(span)) && textOf(outer) === text) return true;
    return false;
  };
  const visit = (span: number, work: Work) => {
    const text = textOf(work);
    const tally = groups.tallyOf(text, () => keyOf(work), Tally);
    tally.add(work.status(matcher.at) ?? 'RUNNING', spanDuration(tables, span));
    const amounts = spanAmounts(spans, span);
    if (amounts !== NOTHING && !isCounted(text, spans.parent.get(span))) tally.usage.add(amounts);
  };
  const visitRun = (run: Run) => {
    if (!spans.total(run.root, LAST_LOOSE_CALL) && !spans.stepUsage.has(run.root)) return;
    for (const [work, amounts, around] of looseUsage(tables, run)) {
      const text = textOf(work);
      if (matcher.matches(work) && !isCounted(text, around))
        groups.tallyOf(text, () => keyOf(work), Tally).usage.add(amounts);
    }
  };
  if (byLabels) yield* tables.runIndex.refresh();
  yield* scanSpans(tables, matcher, visit, visitRun);
  return yield* groups.list();
}

export function* spanStats(tables: Tables, matcher: SpanMatcher): Task<Stats> {
  const [group] = yield* spanStatsBy(tables, matcher, { dimensions: [] });
  return group?.stats ?? (yield* new Tally().stats());
}
