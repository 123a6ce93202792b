import type { SpanKind } from '../../../events/roles.js';
import { type Amounts, AmountsSum, NOTHING } from '../../part/amounts.js';
import type { Labels } from '../../part/labels.js';
import { NO_LABELS } from '../../part/labels.js';
import type { Status } from '../../part/status.js';
import type { Rollups, SpanCounter } from '../../part/work.js';
import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import { type AmountsName, AmountsReader, writeAmounts } from './amount-columns.js';
import { ColumnSet, ColumnSetWriter } from './column-set.js';
import { KINDS, type SpanColumnName, STATUS_OR_NONE } from './span-columns.js';

// A *rollup* adds up all of a segment's pieces of work that have the same kind, name, agent and status, and whose
// enclosing spans share a rollup. Statistics that ask about nothing else read some hundred rollups, not 16,000
// pieces.

const ATTRIBUTES = ['kind', 'name', 'agent', 'status'] as const;

/**
 * `around` is the id of the enclosing spans' rollup, or 0. `durationEnd` says where a rollup's values in `duration`
 * end.
 */
type Name = (typeof ATTRIBUTES)[number] | 'around' | 'count' | 'duration' | 'durationEnd' | AmountsName;

interface Rollup {
  number: number;
  first: number;
  around: number;
  count: number;
  durations: number[];
  sum?: AmountsSum;
}

const SLICE_PIECES = 1024;

function* addUp(spans: ColumnSet<SpanColumnName>): Task<Iterable<Rollup>> {
  const attributes = ATTRIBUTES.map((name) => spans.column(name));
  const [backs, durations, amountsOf] = [
    spans.column('around'),
    spans.column('duration'),
    new AmountsReader(spans).of,
  ];
  const rollups = new Map<string, Rollup>();
  const numbers: number[] = [];
  for (let row = 0; row < backs.length; row++) {
    const around = backs[row] ? (numbers[row - (backs[row] as number)] as number) : 0;
    const key = `${around} ${attributes.map((column) => column[row])}`;
    let rollup = rollups.get(key);
    if (!rollup) {
      rollup = { number: rollups.size + 1, first: row, around, count: 0, durations: [] };
      rollups.set(key, rollup);
    }
    numbers.push(rollup.number);
    rollup.count++;
    if (!Number.isNaN(durations[row])) rollup.durations.push(durations[row] as number);
    const amounts = amountsOf(row);
    if (amounts !== NOTHING) {
      rollup.sum ??= new AmountsSum();
      rollup.sum.add(amounts);
    }
    if (row % SLICE_PIECES === 0) yield;
  }
  return rollups.values();
}

export function* writeRollupColumns(spanColumns: Buffer): Task<Buffer> {
  const spans = new ColumnSet<SpanColumnName>(spanColumns);
  const columns = new ColumnSetWriter<Name>(['durationEnd']);
  const durations = columns.column('duration');
  for (const { number, first, around, count, durations: own, sum } of yield* addUp(spans)) {
    const of = (name: SpanColumnName) => spans.column(name)[first] as number;
    const text = (name: SpanColumnName) => columns.text(spans.texts[of(name)] as string | null);
    for (const duration of own) durations.push(duration);
    columns.add({ kind: of('kind'), name: text('name'), agent: text('agent'), status: of('status') });
    columns.add({ around, count, durationEnd: durations.length });
    for (const part of sum?.parts ?? [NOTHING, NOTHING]) writeAmounts(columns, part);
    if (number % SLICE_PIECES === 0) yield;
  }
  return yield* columns.finish();
}

/** Rollup ids start at 1, so id n is row n − 1. A rollup has no thread or labels, and starts when its segment does. */
export class RollupColumns implements Rollups {
  readonly bytes: number;
  readonly count: number;
  readonly #columns: ColumnSet<Name>;
  readonly #amountsOf: (row: number) => Amounts;
  readonly #startedAt: number;

  constructor({ summary }: IndexSegment, content: Buffer) {
    this.#columns = new ColumnSet(content);
    this.bytes = this.#columns.bytes;
    this.count = this.#columns.column('count').length;
    this.#amountsOf = new AmountsReader(this.#columns).of;
    [this.#startedAt] = summary.timestamps;
  }

  kind(rollup: number): SpanKind | null {
    return KINDS[this.#number('kind', rollup)] as SpanKind | null;
  }

  name(rollup: number): string | null {
    return this.#columns.texts[this.#number('name', rollup)] as string | null;
  }

  agentName(rollup: number): string | null {
    return this.#columns.texts[this.#number('agent', rollup)] as string | null;
  }

  status(rollup: number): Status | null {
    return STATUS_OR_NONE[this.#number('status', rollup)] as Status | null;
  }

  startedAt(): number {
    return this.#startedAt;
  }

  threadId(): null {
    return null;
  }

  labels(): Labels {
    return NO_LABELS;
  }

  around(rollup: number): number {
    return this.#number('around', rollup);
  }

  countIn(counter: SpanCounter, rollup: number, status: Status): void {
    const from = rollup > 1 ? this.#number('durationEnd', rollup - 1) : 0;
    const durations = this.#columns.column('duration').subarray(from, this.#number('durationEnd', rollup));
    counter.addAll(status, this.#number('count', rollup), durations);
  }

  amounts(rollup: number): Amounts[] {
    return [this.#amountsOf(2 * rollup - 2), this.#amountsOf(2 * rollup - 1)].filter(
      (part) => part !== NOTHING,
    );
  }

  #number(name: Name, rollup: number): number {
    return this.#columns.column(name)[rollup - 1] as number;
  }
}
