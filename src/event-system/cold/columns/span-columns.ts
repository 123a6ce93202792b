import { TRACED } from '../../../conventions/index.js';
import { SPAN_KINDS, type SpanKind } from '../../../events/roles.js';
import { RUNNING } from '../../hot/spans/span-table.js';
import { isContext } from '../../hot/spans/span-view.js';
import { TableWork } from '../../hot/spans/table-work.js';
import type { Amounts } from '../../part/amounts.js';
import { chunkRunKey } from '../../part/chunk.js';
import type { Labels } from '../../part/labels.js';
import { NO_LABELS } from '../../part/labels.js';
import type { Status } from '../../part/status.js';
import { STATUSES } from '../../part/status.js';
import type { Work, WorkVisitor } from '../../part/work.js';
import type { Task } from '../../task.js';
import type { IndexSegment } from '../index-segment.js';
import type { SegmentSource } from '../segment-content.js';
import { type AmountsName, AmountsReader, writeAmounts } from './amount-columns.js';
import type { ColdRun } from './cold-run.js';
import { ColumnSet, ColumnSetWriter } from './column-set.js';

/** `around` says how many rows back that span is. A kind or a status is one more than its index, or 0. */
type OfPiece =
  'kind' | 'name' | 'agent' | 'status' | 'startedAt' | 'duration' | 'position' | 'thread' | 'around';
/** For each run, `run` has its first position and `runEnd` says where its pieces end. Only chunks have a `role`. */
export type SpanColumnName = OfPiece | 'role' | 'run' | 'runEnd' | AmountsName;

// The values of `role` other than 0.
/** The piece is in no chunk of the segment, and is listed since it may lie around some. */
export const CONTEXT = 1;
/** It may outlive the span around it. */
export const TRACED_SPAN = 2;

export const KINDS = [null, ...SPAN_KINDS];
export const STATUS_OR_NONE = [null, ...STATUSES];
const SLICE_PIECES = 256;

export function* writeSpanColumns({ tables, runs }: SegmentSource): Task<Buffer> {
  const columns = new ColumnSetWriter<SpanColumnName>(['startedAt', 'position', 'run', 'runEnd']);
  const work = new TableWork(tables);
  const rows = new Map<number, number>();
  const { events, spans, cutFrom } = tables;
  for (const run of cutFrom ? tables.runs.values() : runs.map((each) => each.run)) {
    for (const piece of spans.descendantsOf(run.root).concat(work.looseUsageOf(run))) {
      // The steps that lie in no span are counted for the whole run, which a chunk leaves in memory.
      if (cutFrom && piece === run.root) continue;
      const row = rows.size;
      const event = piece < 0 ? -piece : spans.start.get(piece);
      if (cutFrom)
        columns
          .column('role')
          .push(isContext(tables, event) ? CONTEXT : events.is(event, TRACED) ? TRACED_SPAN : 0);
      const isOpen = cutFrom && piece > 0 && spans.status.get(piece) === RUNNING;
      rows.set(piece, row);
      columns.column('kind').push(KINDS.indexOf(work.kind(piece)));
      columns.column('name').push(columns.text(work.name(piece)));
      columns.column('agent').push(columns.text(work.agentName(piece)));
      columns
        .column('status')
        .push(STATUS_OR_NONE.indexOf(isOpen ? 'RUNNING' : work.status(piece, Infinity)));
      columns.column('startedAt').push(work.startedAt(piece));
      columns.column('duration').push(work.duration(piece) ?? Number.NaN);
      columns.column('position').push(work.position(piece));
      columns.column('thread').push(columns.text(work.threadId(piece)));
      columns.column('around').push(row - (rows.get(work.around(piece)) ?? row));
      writeAmounts(columns, work.amounts(piece));
      if (row % SLICE_PIECES === 0) yield;
    }
    columns.add({ run: chunkRunKey(run), runEnd: rows.size });
  }
  return yield* columns.finish();
}

/** A segment's work, run by run. Piece ids start at 1, so id n is row n − 1. */
export class SpanColumns {
  readonly bytes: number;
  readonly columns: ColumnSet<SpanColumnName>;
  readonly amountsOf: (row: number) => Amounts;

  constructor(_: IndexSegment, content: Buffer) {
    this.columns = new ColumnSet(content);
    this.bytes = this.columns.bytes;
    this.amountsOf = new AmountsReader(this.columns).of;
  }
}

/** One scan's view of a segment's span columns. Columns that few questions need are decoded only for those. */
export class ColdWork implements Work {
  /** The run whose pieces are being asked about. */
  run: { readonly labels: Labels } = { labels: NO_LABELS };
  readonly #columns: ColumnSet<SpanColumnName>;
  readonly #texts: readonly (string | null)[];
  readonly #kind: Float64Array;
  readonly #name: Float64Array;
  readonly #status: Float64Array;
  readonly #duration: Float64Array;
  readonly #around: Float64Array;
  readonly #runEnd: Float64Array;

  constructor(private readonly of: SpanColumns) {
    const { columns } = of;
    this.#columns = columns;
    this.#texts = columns.texts;
    this.#kind = columns.column('kind');
    this.#name = columns.column('name');
    this.#status = columns.column('status');
    this.#duration = columns.column('duration');
    this.#around = columns.column('around');
    this.#runEnd = columns.column('runEnd');
  }

  /** A run's first and last piece. */
  piecesOf(run: ColdRun): [number, number] {
    const firstPositions = this.#columns.column('run');
    // The run columns and the span columns list runs in the same order, unless one was rebuilt from the log after an
    // erasure.
    const row =
      firstPositions[run.row] === run.firstPosition ? run.row : firstPositions.indexOf(run.firstPosition);
    if (row < 0) return [1, 0];
    return [(row > 0 ? (this.#runEnd[row - 1] as number) : 0) + 1, this.#runEnd[row] as number];
  }

  kind(piece: number): SpanKind | null {
    return KINDS[this.#kind[piece - 1] as number] as SpanKind | null;
  }

  name(piece: number): string | null {
    return this.#texts[this.#name[piece - 1] as number] as string | null;
  }

  agentName(piece: number): string | null {
    return this.#texts[this.#number('agent', piece)] as string | null;
  }

  status(piece: number, _at: number): Status | null {
    return STATUS_OR_NONE[this.#status[piece - 1] as number] as Status | null;
  }

  startedAt(piece: number): number {
    return this.#number('startedAt', piece);
  }

  duration(piece: number): number | null {
    const duration = this.#duration[piece - 1] as number;
    return Number.isNaN(duration) ? null : duration;
  }

  position(piece: number): number {
    return this.#number('position', piece);
  }

  threadId(piece: number): string | null {
    return this.#texts[this.#number('thread', piece)] as string | null;
  }

  labels(): Labels {
    return this.run.labels;
  }

  amounts(piece: number): Amounts {
    return this.of.amountsOf(piece - 1);
  }

  around(piece: number): number {
    const back = this.#around[piece - 1] as number;
    return back && piece - back;
  }

  #number(name: OfPiece, piece: number): number {
    return this.#columns.column(name)[piece - 1] as number;
  }
}

/** Pieces in columns take far less time each than spans in tables. */
const SCAN_PIECES = 4096;

/** Returns how many. A loop runs faster outside a generator. */
function visitAll(work: Work, first: number, last: number, visit: WorkVisitor): number {
  for (let piece = first; piece <= last; piece++) visit(work, piece);
  return last - first + 1;
}

export function* scanColdWork(work: ColdWork, runs: readonly ColdRun[], visit: WorkVisitor): Task<void> {
  let looked = 0;
  for (const run of runs) {
    work.run = run;
    const [first, last] = work.piecesOf(run);
    for (let from = first; from <= last; from += SCAN_PIECES) {
      looked += visitAll(work, from, Math.min(last, from + SCAN_PIECES - 1), visit);
      if (looked < SCAN_PIECES) continue;
      looked = 0;
      yield;
    }
  }
}
