import { CONTENT, FATAL } from '../../../conventions/index.js';
import { spanRole } from '../../../events/roles.js';
import { AmountsSum, COST, NOTHING } from '../../part/amounts.js';
import type { Anchor, Chunk } from '../../part/chunk.js';
import type { Run } from '../run.js';
import { repeatKey } from '../spans/run-summary.js';
import { isOrphan } from '../spans/span-sources.js';
import { AGENT_ENDED, AWAITED, COUNTED, ERROR_COUNT, ORPHANS } from '../spans/span-table.js';
import { looseCallAmounts, spanAmounts, stepAmounts } from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Branch } from './run-cutter.js';

// What the branches of a chunk add to their anchors and to their run. A pass over the rest of the run adds it back.

/** A chunk keeps the counts of this many repeated calls. */
const KEPT_REPEATS = 16;

function stored({ amounts }: AmountsSum): Anchor['children'] {
  return amounts.every(Number.isNaN) ? [] : amounts.map((amount) => (Number.isNaN(amount) ? null : amount));
}

export function anchorsOf({ events, spans, prices }: Tables, branches: readonly Branch[]): Anchor[] {
  const sums = new Map<number, { children: AmountsSum; steps: AmountsSum; hasStepCost: boolean }>();
  for (const { anchor, span, rows } of branches) {
    const sum = sums.get(anchor) ?? {
      children: new AmountsSum(),
      steps: new AmountsSum(),
      hasStepCost: false,
    };
    sums.set(anchor, sum);
    const row = rows[0] as number;
    if (span) {
      sum.children.add(spanAmounts(spans, span));
      const { stepUsage } = spans;
      if (stepUsage.has(span))
        sum.steps.add(NOTHING.map((none, at) => (at < stepUsage.width ? stepUsage.get(span, at) : none)));
    } else if (events.usage.has(row) && !events.is(row, FATAL)) {
      // As `SpanBuilder` counts an event that lies in a span.
      const family = spanRole(events.typeOf(row))?.family;
      if (family === 'MODEL' || family === 'EXTERNAL')
        sum.children.add(looseCallAmounts(events, row, prices));
      else if (!family || family === 'AGENT' || family === 'RUN') {
        const step = stepAmounts(events, row);
        sum.steps.add(step);
        sum.hasStepCost ||= !Number.isNaN(step[COST]);
      }
    }
  }
  return [...sums].map(([anchor, { children, steps, hasStepCost }]) => ({
    start: events.position.get(spans.start.get(anchor)),
    children: stored(children),
    steps: stored(steps),
    hasStepCost,
  }));
}

export function totalsOf({ events, spans }: Tables, run: Run, rows: readonly number[]): Chunk['totals'] {
  const totals = new Map<number, number>();
  const count = (slot: number) => totals.set(slot, (totals.get(slot) ?? 0) + 1);
  for (const row of rows) {
    const span = spans.startedBy.get(row);
    if (spans.failure.get(row) === COUNTED) count(ERROR_COUNT);
    if (events.is(row, CONTENT) && !events.isStored(events.parent.get(row))) count(AWAITED);
    if (span === 0 || spans.isCopy(span)) continue;
    const isOrphaned = isOrphan(events, spans, span);
    if (isOrphaned) count(AWAITED);
    if (spans.parent.get(span) === run.root) count((isOrphaned ? ORPHANS : 0) + spans.status.get(span));
    if (spans.familyOf(span) === 'AGENT' && spans.end.get(span)) totals.set(AGENT_ENDED, 1);
  }
  return [...totals];
}

/** How often some events call each tool with the same arguments. */
export function countCalls({ events, spans }: Tables, rows: readonly number[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const row of rows) {
    const span = spans.startedBy.get(row);
    if (span === 0 || spans.isCopy(span) || spans.familyOf(span) !== 'TOOL') continue;
    const sources = spans.startsOf(span).map((start) => spans.source.get(spans.startedBy.get(start)));
    const source = sources.find((each) => events.argumentsHash.get(each));
    if (!source) continue;
    const name = events.name.get(source) || events.name.get(spans.source.get(span));
    const key = repeatKey(events, name, events.argumentsHash.get(source));
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

/** @param inRun The counts of the whole run. */
export function mostRepeated(own: Map<string, number>, inRun: (key: string) => number): Chunk['repeats'] {
  return [...own]
    .filter(([key]) => inRun(key) > 1)
    .sort(([a], [b]) => inRun(b) - inRun(a))
    .slice(0, KEPT_REPEATS);
}
