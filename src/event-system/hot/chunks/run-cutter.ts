import type { Run } from '../run.js';
import { rowInRun } from '../spans/pass-run.js';
import type { Tables } from '../tables.js';
import { definesSpan, type KeptEvents } from './kept-events.js';

const SLICE_ROWS = 2048;
/** A span with more than this many chunks' worth of events is cut up even though it has ended. */
const LARGEST_SPAN = 4;

type Steps<T> = Generator<undefined, T>;

/** What leaves memory together: a span with all that is in it, or one event that lies directly in an anchor. */
export interface Branch {
  anchor: number;
  /** 0 for a single event. */
  span: number;
  /** The first is the span's start. */
  rows: number[];
}

/** Decides which of a run's old events leave memory, and in which chunks. The run must be up to date, and stay so. */
export class RunCutter {
  /** For each span, how many old events lie in it or below it. */
  readonly #sizes = new Map<number, number>();
  readonly #keptRows = new Set<number>();
  readonly #keptSpans = new Set<number>();
  readonly #anchors = new Set<number>();

  /** @param isOld Whether the event at a position may leave. */
  constructor(
    private readonly tables: Tables,
    private readonly run: Run,
    private readonly kept: KeptEvents,
    private readonly isOld: (position: number) => boolean,
    private readonly chunkEvents: number,
  ) {}

  /** The branches of each chunk, in time order. */
  *cut(): Steps<Branch[][]> {
    yield* this.#weigh();
    this.#findAnchors();
    const { compare } = this.tables.events.byTime;
    const branches = yield* this.#branches();
    branches.sort((a, b) => compare(a.rows[0] as number, b.rows[0] as number));
    yield;
    const chunks: Branch[][] = [];
    let size = Number.POSITIVE_INFINITY;
    for (const together of yield* this.#joinByFailures(branches)) {
      if (size >= this.chunkEvents) {
        chunks.push([]);
        size = 0;
      }
      for (const branch of together) {
        chunks.at(-1)?.push(branch);
        size += branch.rows.length;
      }
    }
    return chunks;
  }

  *#weigh(): Steps<void> {
    const { events, spans } = this.tables;
    const sizes = this.#sizes;
    const grow = (span: number, by: number) => sizes.set(span, (sizes.get(span) ?? 0) + by);
    for (const [at, row] of this.run.byTime.toArray().entries()) {
      if (this.isOld(events.position.get(row))) {
        grow(spans.spanOf.get(row), 1);
        this.kept.add(row);
      } else this.#keepSpan(spans.spanOf.get(row));
      if (at % SLICE_ROWS === 0) yield;
    }
    for (const [at, span] of spans.descendantsOf(this.run.root).reverse().entries()) {
      if (sizes.has(span)) grow(spans.parent.get(span), sizes.get(span) as number);
      if (at % SLICE_ROWS === 0) yield;
    }
    for (const row of this.kept.rows()) this.#keepRow(row);
  }

  /** An anchor stays in memory for good, so a short span is never one: it waits until it can leave whole. */
  #findAnchors(): void {
    const { events, spans } = this.tables;
    const { run, chunkEvents } = this;
    const add = (span: number) => {
      for (let next = span; next && !this.#anchors.has(next); next = spans.parent.get(next)) {
        this.#anchors.add(next);
        this.#keepSpan(next);
        this.#keepRow(this.kept.firstStreamed(next));
      }
    };
    add(run.root);
    for (const start of run.seams?.usage.keys() ?? []) add(spans.spanOf.get(rowInRun(events, run, start)));
    for (const [span, size] of this.#sizes) if (size > chunkEvents * LARGEST_SPAN) add(span);
    for (const span of this.#keptSpans) if ((this.#sizes.get(span) ?? 0) >= chunkEvents) add(span);
  }

  *#branches(): Steps<Branch[]> {
    const { tables } = this;
    const { events, spans } = tables;
    const branches: Branch[] = [];
    const mayLeave = (row: number) =>
      this.isOld(events.position.get(row)) && !this.#keptRows.has(row) && !definesSpan(tables, row);
    for (const anchor of this.#anchors) {
      for (const row of spans.ownEvents(anchor))
        if (mayLeave(row) && branches.push({ anchor, span: 0, rows: [row] }) % SLICE_ROWS === 0) yield;
      for (const span of spans.childrenOf(anchor)) {
        if (this.#keptSpans.has(span) || !this.#sizes.has(span)) continue;
        if (branches.push({ anchor, span, rows: spans.eventsIn(span) }) % SLICE_ROWS === 0) yield;
      }
    }
    return branches;
  }

  /** A failure and those that repeat it count as one, so their branches leave in one chunk or not at all. */
  *#joinByFailures(branches: readonly Branch[]): Steps<Branch[][]> {
    const { spans } = this.tables;
    const branchOf = new Map<number, Branch>();
    for (const [at, branch] of branches.entries()) {
      for (const row of branch.rows) if (spans.failure.get(row)) branchOf.set(row, branch);
      if (at % SLICE_ROWS === 0) yield;
    }
    // Null stands for all that stays.
    const neighbours = new Map<Branch | null, (Branch | null)[]>();
    const link = (a: Branch | null, b: Branch | null) => neighbours.get(a)?.push(b) ?? neighbours.set(a, [b]);
    for (const row of this.run.byTime.toArray()) {
      if (spans.failure.get(row) <= 0) continue;
      const [a, b] = [branchOf.get(row) ?? null, branchOf.get(spans.failure.get(row)) ?? null];
      if (a === b) continue;
      link(a, b);
      link(b, a);
    }
    const taken = new Set<Branch | null>();
    const take = (first: Branch | null) => {
      const all = new Set([first]);
      for (const each of all) for (const other of neighbours.get(each) ?? []) all.add(other);
      for (const each of all) taken.add(each);
      return [...all] as Branch[];
    };
    take(null);
    const groups: Branch[][] = [];
    for (const branch of branches)
      if (!taken.has(branch)) groups.push(neighbours.has(branch) ? take(branch) : [branch]);
    return groups;
  }

  #keepRow(row: number): void {
    this.#keptRows.add(row);
    this.#keepSpan(this.tables.spans.spanOf.get(row));
  }

  #keepSpan(span: number): void {
    const { parent } = this.tables.spans;
    for (let next = span; next && !this.#keptSpans.has(next); next = parent.get(next))
      this.#keptSpans.add(next);
  }
}
