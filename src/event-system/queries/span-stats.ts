import { badInput } from '../../core/errors.js';
import type { SpanKind } from '../../events/roles.js';
import type { Status } from '../spans/span-table.js';
import {
  type Amounts,
  COST,
  plus,
  reported,
  spanAmounts,
  TOTAL,
  toUsage,
  type Usage,
} from '../spans/usage.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import { type Distribution, distributionOf } from './distribution.js';
import { type SpanFilter, scanSpans, spanMatcher } from './span-search.js';
import { spanDuration, spanKind, spanName, spanStatus } from './spans.js';

export interface SpanStats {
  count: number;
  succeeded: number;
  failed: number;
  cancelled: number;
  abandoned: number;
  running: number;
  successRate: number | null;
  durationMs: Distribution | null;
  usage: Usage;
  unpriced: number;
}

export type SpanDimension = 'KIND' | 'NAME' | 'AGENT' | 'TIME';

/** A dimension that was not asked for is null. */
interface GroupKey {
  kind: SpanKind | null;
  name: string | null;
  agentName: string | null;
  bucketStart: number | null;
}

export interface SpanGroup extends GroupKey {
  stats: SpanStats;
}

class Tally {
  readonly statuses: Record<Status, number> = {
    RUNNING: 0,
    SUCCEEDED: 0,
    FAILED: 0,
    CANCELLED: 0,
    ABANDONED: 0,
  };
  readonly durations: number[] = [];
  unpriced = 0;
  readonly #sums: Amounts = [Number.NaN, Number.NaN, Number.NaN, Number.NaN];
  /** What rounding has lost of the cost, so that the order of the spans does not show in the sum. */
  #lostCost = 0;

  addUsage(amounts: Amounts): void {
    const sums = this.#sums;
    const [before, cost] = [sums[COST], amounts[COST]];
    for (let at = 0; at < 4; at++) sums[at] = plus(sums[at] as number, amounts[at] as number);
    this.#lostCost += (before >= cost ? before - sums[COST] + cost : cost - sums[COST] + before) || 0;
  }

  *stats(): Task<SpanStats> {
    const { RUNNING, SUCCEEDED, FAILED, CANCELLED, ABANDONED } = this.statuses;
    return {
      count: RUNNING + SUCCEEDED + FAILED + CANCELLED + ABANDONED,
      succeeded: SUCCEEDED,
      failed: FAILED,
      cancelled: CANCELLED,
      abandoned: ABANDONED,
      running: RUNNING,
      successRate: SUCCEEDED + FAILED > 0 ? SUCCEEDED / (SUCCEEDED + FAILED) : null,
      durationMs: yield* distributionOf(this.durations),
      usage: toUsage(this.#sums.with(COST, this.#sums[COST] + this.#lostCost)),
      unpriced: this.unpriced,
    };
  }
}

/** How many spans, this one or below it, have tokens that its cost leaves out. */
function unpricedIn({ events, spans }: Tables, span: number): number {
  let count = 0;
  const stack = [span];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const amounts = spanAmounts(events, spans, next);
    if (Number.isNaN(amounts[TOTAL]) || !Number.isNaN(reported(events, spans, next, COST))) continue;
    if (Number.isNaN(amounts[COST])) count++;
    else for (const child of spans.childrenOf(next)) stack.push(child);
  }
  return count;
}

export interface Grouping {
  dimensions: readonly SpanDimension[];
  bucketSeconds?: number | null | undefined;
  /** Called for each new group; it may throw to stop a result from growing too large. */
  onGroup?: () => void;
}

function keyReader(tables: Tables, { dimensions, bucketSeconds }: Grouping): (span: number) => GroupKey {
  const { events, spans } = tables;
  const [byKind, byName, byAgent, byTime] = (['KIND', 'NAME', 'AGENT', 'TIME'] as const).map((each) =>
    dimensions.includes(each),
  );
  const bucket = (bucketSeconds ?? 0) * 1e6;
  if (byTime && bucket <= 0) throw badInput('Grouping by TIME needs "bucketSeconds" of 1 or more.');
  return (span) => ({
    kind: byKind ? spanKind(tables, span) : null,
    name: byName ? spanName(tables, span) : null,
    agentName: byAgent ? events.names.text(spans.agent.get(span)) : null,
    bucketStart: byTime ? Math.floor(events.timestamp.get(spans.start.get(span)) / bucket) * bucket : null,
  });
}

function keyText({ kind, name, agentName, bucketStart }: GroupKey): string {
  return `${kind} ${bucketStart} ${name?.length} ${name}${agentName ?? ''}`;
}

/** Groups come by time, then the largest first. */
export function* spanStatsBy(tables: Tables, filter: SpanFilter, grouping: Grouping): Task<SpanGroup[]> {
  const { events, spans } = tables;
  const matcher = spanMatcher(tables, filter);
  const keyOf = keyReader(tables, grouping);
  const textOf = grouping.dimensions.length > 0 ? (span: number) => keyText(keyOf(span)) : () => '';
  const tallies = new Map<string, { key: GroupKey; tally: Tally }>();
  yield* scanSpans(tables, matcher, (span) => {
    const text = textOf(span);
    let group = tallies.get(text);
    if (!group) {
      grouping.onGroup?.();
      group = { key: keyOf(span), tally: new Tally() };
      tallies.set(text, group);
    }
    const { tally } = group;
    tally.statuses[spanStatus(tables, span, matcher.at)]++;
    const duration = spanDuration(tables, span);
    if (duration !== null) tally.durations.push(duration);
    const amounts = spanAmounts(events, spans, span);
    if (Number.isNaN(amounts[TOTAL]) && Number.isNaN(amounts[COST])) return;
    for (let outer = spans.parent.get(span); spans.start.get(outer); outer = spans.parent.get(outer)) {
      if (matcher.matches(outer) && textOf(outer) === text) return;
    }
    tally.addUsage(amounts);
    tally.unpriced += unpricedIn(tables, span);
  });
  const groups: SpanGroup[] = [];
  for (const { key, tally } of tallies.values()) {
    if (groups.push({ ...key, stats: yield* tally.stats() }) % 64 === 0) yield;
  }
  return groups.sort(
    (a, b) =>
      (a.bucketStart ?? 0) - (b.bucketStart ?? 0) ||
      b.stats.count - a.stats.count ||
      (keyText(a) < keyText(b) ? -1 : 1),
  );
}

export function* spanStats(tables: Tables, filter: SpanFilter): Task<SpanStats> {
  const [group] = yield* spanStatsBy(tables, filter, { dimensions: [] });
  return group?.stats ?? (yield* new Tally().stats());
}
