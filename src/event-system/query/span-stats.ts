import type { SpanKind } from '../../events/roles.js';
import type { Parts } from '../cold/parts.js';
import { NOTHING } from '../part/amounts.js';
import type { Bounds } from '../part/index-part.js';
import type { Rollups, Work, WorkAttributes } from '../part/work.js';
import type { Task } from '../task.js';
import { bucketPicker, type Grouping, type GroupKey, Groups, labelPicker } from './groups.js';
import { type SpanMatcher, scanWork } from './span-search.js';
import { type Stats, Tally } from './tally.js';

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

/** Leads to a group by the value of one dimension after another, which is far quicker than a text of them all. */
class Branch {
  tally: Tally | undefined;
  readonly #next = new Map<unknown, Branch>();

  to(value: unknown): Branch {
    let branch = this.#next.get(value);
    if (!branch) {
      branch = new Branch();
      this.#next.set(value, branch);
    }
    return branch;
  }
}

class SpanGroups extends Groups<SpanKey, Stats> {
  readonly #root = new Branch();
  readonly #byKind: boolean;
  readonly #byName: boolean;
  readonly #byAgent: boolean;
  readonly #bucketOf: ReturnType<typeof bucketPicker> | null;
  readonly #labelsOf: ReturnType<typeof labelPicker> | null;

  constructor(grouping: SpanGrouping) {
    super(grouping);
    const { dimensions } = grouping;
    this.#byKind = dimensions.includes('KIND');
    this.#byName = dimensions.includes('NAME');
    this.#byAgent = dimensions.includes('AGENT');
    this.#bucketOf = dimensions.includes('TIME') ? bucketPicker(grouping) : null;
    this.#labelsOf = grouping.labels?.length ? labelPicker(grouping) : null;
  }

  /** True if a rollup of these start times lies in one group: no labels are grouped by, and both times share a bucket. */
  joins([first, last]: Bounds): boolean {
    return !this.#labelsOf && this.#bucketOf?.(first) === this.#bucketOf?.(last);
  }

  /** The same for two pieces of one group. */
  branchOf(work: WorkAttributes, piece: number): Branch {
    let branch = this.#root;
    if (this.#byKind) branch = branch.to(work.kind(piece));
    if (this.#byName) branch = branch.to(work.name(piece));
    if (this.#byAgent) branch = branch.to(work.agentName(piece));
    if (this.#bucketOf) branch = branch.to(this.#bucketOf(work.startedAt(piece)));
    return this.#labelsOf ? branch.to(JSON.stringify(this.#labelsOf(work.labels(piece)))) : branch;
  }

  tallyFor(branch: Branch, work: WorkAttributes, piece: number): Tally {
    if (branch.tally) return branch.tally;
    const key = {
      kind: this.#byKind ? work.kind(piece) : null,
      name: this.#byName ? work.name(piece) : null,
      agentName: this.#byAgent ? work.agentName(piece) : null,
      bucketStart: this.#bucketOf?.(work.startedAt(piece)) ?? null,
      labels: this.#labelsOf?.(work.labels(piece)) ?? {},
    };
    const { kind, name, agentName, bucketStart, labels } = key;
    const text = `${kind} ${bucketStart} ${JSON.stringify(labels)} ${name?.length} ${name}${agentName ?? ''}`;
    branch.tally = this.tallyOf(
      text,
      () => key,
      () => new Tally(),
    );
    return branch.tally;
  }
}

/** Groups come by time, then the largest first. */
export function* spanStatsBy(parts: Parts, matcher: SpanMatcher, grouping: SpanGrouping): Task<SpanGroup[]> {
  const groups = new SpanGroups(grouping);
  /** Whether a span around it is in the same group, and so brings its usage there. */
  const isCounted = (work: WorkAttributes, piece: number, branch: Branch) => {
    for (let span = work.around(piece); span !== 0; span = work.around(span))
      if (matcher.matches(work, span) && groups.branchOf(work, span) === branch) return true;
    return false;
  };
  const visit = (work: Work, piece: number) => {
    const branch = groups.branchOf(work, piece);
    const status = work.status(piece, matcher.at);
    if (status) groups.tallyFor(branch, work, piece).add(status, work.duration(piece));
    const amounts = work.amounts(piece);
    if (amounts !== NOTHING && !isCounted(work, piece, branch))
      groups.tallyFor(branch, work, piece).usage.add(amounts);
  };
  const visitRollup = (rollups: Rollups, rollup: number) => {
    const branch = groups.branchOf(rollups, rollup);
    const status = rollups.status(rollup);
    if (status) rollups.countIn(groups.tallyFor(branch, rollups, rollup), rollup, status);
    if (!isCounted(rollups, rollup, branch))
      for (const amounts of rollups.amounts(rollup))
        groups.tallyFor(branch, rollups, rollup).usage.add(amounts);
  };
  yield* scanWork(parts, matcher, visit, {
    needsLabels: Boolean(grouping.labels?.length),
    rollups: { takes: (times) => groups.joins(times), visit: visitRollup },
  });
  return yield* groups.list();
}

export function* spanStats(parts: Parts, matcher: SpanMatcher): Task<Stats> {
  const [group] = yield* spanStatsBy(parts, matcher, { dimensions: [] });
  return group?.stats ?? (yield* new Tally().stats());
}
