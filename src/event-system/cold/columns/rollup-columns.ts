import type { SpanKind } from '../../../events/roles.js';
import { type Amounts, AmountsSum, NOTHING } from '../../part/amounts.js';
import type { Labels } from '../../part/labels.js';
import { NO_LABELS } from '../../part/labels.js';
import type { Status } from '../../part/status.js';
import type { Rollups, SpanCounter } from '../../part/work.js';
import type { Task } from '../../task.js';
import type { Volume } from '../index-segment.js';
import { type AmountsName, amountsReader, writeAmounts } from './amount-columns.js';
import { Sheet, SheetWriter } from './column-set.js';
import { KINDS, type SpanColumn, STATUS_OR_NONE } from './span-columns.js';

// A *total* stands for all of a volume's pieces of work that have the same kind, name, agent and status, and lie in
// spans of the same total. Statistics that ask about nothing else take some hundred totals in place of 16,000 pieces.

const TRAITS = ['kind', 'name', 'agent', 'status'] as const;

/** `around` is a total's number, or 0. `durationEnd` says where a total's values in `duration` end. */
type Name = (typeof TRAITS)[number] | 'around' | 'count' | 'duration' | 'durationEnd' | AmountsName;

interface Total {
  number: number;
  first: number;
  around: number;
  count: number;
  durations: number[];
  sum?: AmountsSum;
}

const SLICE_PIECES = 1024;

function* addUp(spans: Sheet<SpanColumn>): Task<Iterable<Total>> {
  const traits = TRAITS.map((name) => spans.column(name));
  const [backs, durations, amountsOf] = [
    spans.column('around'),
    spans.column('duration'),
    amountsReader(spans),
  ];
  const totals = new Map<string, Total>();
  const numbers: number[] = [];
  for (let row = 0; row < backs.length; row++) {
    const around = backs[row] ? (numbers[row - (backs[row] as number)] as number) : 0;
    const key = `${around} ${traits.map((column) => column[row])}`;
    let total = totals.get(key);
    if (!total) {
      total = { number: totals.size + 1, first: row, around, count: 0, durations: [] };
      totals.set(key, total);
    }
    numbers.push(total.number);
    total.count++;
    if (!Number.isNaN(durations[row])) total.durations.push(durations[row] as number);
    const amounts = amountsOf(row);
    if (amounts !== NOTHING) {
      total.sum ??= new AmountsSum();
      total.sum.add(amounts);
    }
    if (row % SLICE_PIECES === 0) yield;
  }
  return totals.values();
}

export function* writeTotalSheet(spanSheet: Buffer): Task<Buffer> {
  const spans = new Sheet<SpanColumn>(spanSheet);
  const sheet = new SheetWriter<Name>(['durationEnd']);
  const durations = sheet.column('duration');
  for (const { number, first, around, count, durations: own, sum } of yield* addUp(spans)) {
    const of = (name: SpanColumn) => spans.column(name)[first] as number;
    const text = (name: SpanColumn) => sheet.text(spans.texts[of(name)] as string | null);
    for (const duration of own) durations.push(duration);
    sheet.add({ kind: of('kind'), name: text('name'), agent: text('agent'), status: of('status') });
    sheet.add({ around, count, durationEnd: durations.length });
    for (const part of sum?.parts ?? [NOTHING, NOTHING]) writeAmounts(sheet, part);
    if (number % SLICE_PIECES === 0) yield;
  }
  return yield* sheet.finish();
}

/** A total goes by one more than its row. It has no thread or labels, and starts when its volume does. */
export class TotalSheet implements Rollups {
  readonly bytes: number;
  readonly count: number;
  readonly #sheet: Sheet<Name>;
  readonly #amountsOf: (row: number) => Amounts;
  readonly #startedAt: number;

  constructor({ summary }: Volume, content: Buffer) {
    this.#sheet = new Sheet(content);
    this.bytes = this.#sheet.bytes;
    this.count = this.#sheet.column('count').length;
    this.#amountsOf = amountsReader(this.#sheet);
    [this.#startedAt] = summary.timestamps;
  }

  kind(total: number): SpanKind | null {
    return KINDS[this.#number('kind', total)] as SpanKind | null;
  }

  name(total: number): string | null {
    return this.#sheet.texts[this.#number('name', total)] as string | null;
  }

  agentName(total: number): string | null {
    return this.#sheet.texts[this.#number('agent', total)] as string | null;
  }

  status(total: number): Status | null {
    return STATUS_OR_NONE[this.#number('status', total)] as Status | null;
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

  around(total: number): number {
    return this.#number('around', total);
  }

  countIn(counter: SpanCounter, total: number, status: Status): void {
    const from = total > 1 ? this.#number('durationEnd', total - 1) : 0;
    const durations = this.#sheet.column('duration').subarray(from, this.#number('durationEnd', total));
    counter.addAll(status, this.#number('count', total), durations);
  }

  amounts(total: number): Amounts[] {
    return [this.#amountsOf(2 * total - 2), this.#amountsOf(2 * total - 1)].filter(
      (part) => part !== NOTHING,
    );
  }

  #number(name: Name, total: number): number {
    return this.#sheet.column(name)[total - 1] as number;
  }
}
