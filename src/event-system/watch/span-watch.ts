import { now } from '../../core/time.js';
import type { LoadableChunk, Parts } from '../cold/parts.js';
import type { Run } from '../hot/run.js';
import { delegatingEvent } from '../hot/runs/delegation.js';
import { openSpanStatus, silentAt } from '../hot/runs/run-status.js';
import { listed } from '../hot/runs/table-run.js';
import { RUNNING } from '../hot/spans/span-table.js';
import { isContext, type SpanView, spanOfEvent, viewSpan } from '../hot/spans/span-view.js';
import type { Tables } from '../hot/tables.js';
import type { Counts } from '../part/listed-run.js';
import type { Status } from '../part/status.js';
import type { Task } from '../task.js';
import type { Watch } from './watch.js';
import type { Watches } from './watches.js';

const READ_SPANS = 64;

export class SpanWatch implements Watch<SpanView> {
  /** It may not exist yet, and may be erased and begin again. */
  #run: Run | undefined;
  /** Those that hold the run, which change when it moves between memory and the cold index. */
  #tables: Tables;
  /** When its open spans turn from running to abandoned. */
  #silentAt = 0;
  #unwatch: (() => void) | undefined;
  readonly #stopListening: () => void;
  /** The positions of the starts of the spans that are to be given. One may leave memory before it is. */
  readonly #changed = new Set<number>();
  /** The chunks whose spans have yet to be given, the earliest last. */
  #chunks: LoadableChunk[] = [];
  readonly #closedAnchors = new Set<number>();
  /** The span that each delegate was last seen under, and the runs for which that may have changed. */
  readonly #delegatedBy = new WeakMap<Run, number>();
  readonly #changedDelegates = new Set<Run>();
  /** The positions of the starts whose ids have been given out. A span may yet turn out to be a copy of another. */
  readonly #given = new Set<number>();
  /** What its open spans last read as. */
  #openStatus: Status = 'RUNNING';
  #stale = true;
  #closed = false;

  constructor(
    private readonly parts: Parts,
    private readonly watches: Watches,
    private readonly runId: string,
    private readonly wake: () => void,
    private readonly counts?: Counts,
  ) {
    this.#tables = parts.tables;
    this.#stopListening = watches.listen({ id: runId }, (run, firstPosition) => {
      if (firstPosition !== run) this.#changedDelegates.add(firstPosition);
      this.#stale = true;
      wake();
    });
    watches.onTime.add(this.#noteTime);
  }

  get pending(): boolean {
    return this.#stale || this.#changed.size > 0 || this.#chunks.length > 0;
  }

  close(): void {
    this.#closed = true;
    this.#unwatch?.();
    this.#stopListening();
    this.watches.onTime.delete(this.#noteTime);
  }

  *read(): Task<SpanView[]> {
    const { parts, runId } = this;
    // A run in the cold index does not change, so what was fetched of it serves until it is woken.
    const isKept =
      this.#tables !== parts.tables && !this.#stale && parts.holds(this.#run?.firstPosition ?? 0);
    const { tables } = isKept ? { tables: this.#tables } : yield* parts.ofRun(runId);
    const run = tables.runs.get(runId);
    if (run) yield* tables.updater.updateInSlices(run);
    const hot = parts.hotRun(runId);
    this.#stale = hot !== undefined && hot !== run;
    if (!run || run.isDropped || this.#closed) {
      this.#changed.clear();
      this.#chunks = [];
      return [];
    }
    if (run !== this.#run) this.#watch(tables, run);
    this.#noteSilence(run);
    this.#noteDelegates(run);
    const views: SpanView[] = [];
    for (const position of this.#changed) {
      const row = tables.rowAt(position);
      if (row === 0 && run.chunks) return views.length > 0 ? views : yield* this.#readChunkAt(position);
      this.#changed.delete(position);
      if (row !== 0) views.push(...this.#viewsOf(tables, row));
      if (run.chunks) this.#noteAnchor(run, position, row);
      if (views.length >= READ_SPANS) return views;
    }
    if (views.length === 0) yield* this.#noteNextChunk();
    return views;
  }

  /** The open spans in an anchor's chunks are closed with it. */
  #noteAnchor(run: Run, position: number, row: number): void {
    const { spans } = this.#tables;
    const isClosed = spans.status.get(spans.spanOf.get(row)) !== RUNNING;
    if (!isClosed || !run.seams?.usage.has(position) || this.#closedAnchors.has(position)) return;
    this.#closedAnchors.add(position);
    this.#noteOpenChunks(run, position);
  }

  /** @param anchor Default: any. */
  #noteOpenChunks(run: Run, anchor?: number): void {
    const hasOpen = ({ chunk }: LoadableChunk) => chunk.guards.some(([, each]) => each === (anchor ?? each));
    this.#chunks = this.parts.chunksOf(run).filter(hasOpen).reverse().concat(this.#chunks);
  }

  /** The changed spans of one chunk. */
  *#readChunkAt(first: number): Task<SpanView[]> {
    const { tables } = yield* this.parts.at(first);
    const views: SpanView[] = [];
    for (const position of this.#changed) {
      const row = tables.rowAt(position);
      if (row === 0 && position !== first) break;
      this.#changed.delete(position);
      if (row !== 0) views.push(...this.#viewsOf(tables, row));
      if (views.length >= READ_SPANS) break;
    }
    return views;
  }

  *#noteNextChunk(): Task<void> {
    const chunk = this.#chunks.at(-1);
    if (!chunk) return;
    const { tables } = yield* chunk.load();
    this.#chunks.pop();
    const root = tables.runs.get(this.runId)?.root;
    for (const span of root ? tables.spans.descendantsOf(root) : [])
      if (!isContext(tables, tables.spans.start.get(span))) this.#note(span, tables);
  }

  #note(span: number, { events, spans } = this.#tables): void {
    if (spans.start.get(span)) this.#changed.add(events.position.get(spans.start.get(span)));
  }

  /** A span, after word of any that was given out and has since proved to be a copy of it. */
  #viewsOf(tables: Tables, changed: number): SpanView[] {
    const { position } = tables.events;
    const span = spanOfEvent(tables, changed);
    const [view, shown] = [viewSpan(tables, span) as SpanView, tables.spans.shownStart(span)];
    const gone = tables.spans
      .startsOf(span)
      .filter((start) => start !== shown && this.#given.delete(position.get(start)));
    this.#given.add(position.get(shown));
    return [
      ...gone.map((start) => ({ ...view, start: tables.record(start), mergedInto: view.start.id })),
      view,
    ];
  }

  /** A span can be running in a run that is not, so silence can change it though the run stays as it is. */
  readonly #noteTime = (from: number, until: number): void => {
    if (this.#silentAt <= from || this.#silentAt > until) return;
    this.#stale = true;
    this.wake();
  };

  #watch(tables: Tables, run: Run): void {
    const { updater, spans } = tables;
    this.#unwatch?.();
    if (run.firstPosition !== this.#run?.firstPosition) this.#given.clear();
    this.#tables = tables;
    this.#run = run;
    this.#unwatch = updater.watch(run, (span) => this.#note(span));
    this.#changed.clear();
    this.#changedDelegates.clear();
    for (const span of spans.descendantsOf(run.root)) this.#note(span);
    this.#chunks = this.parts.chunksOf(run).reverse();
    for (const delegate of run.delegates ?? []) this.#changedDelegates.add(delegate);
  }

  /** Open spans read as abandoned when the run falls silent, as cancelled with it, and as running when it goes on. */
  #noteSilence(run: Run): void {
    const tables = this.#tables;
    this.#silentAt = silentAt(tables, run);
    const status = openSpanStatus(tables, run, now());
    if (status === this.#openStatus) return;
    this.#openStatus = status;
    this.#noteOpenChunks(run);
    for (const span of tables.spans.descendantsOf(run.root)) {
      if (tables.spans.status.get(span) === RUNNING) this.#note(span);
    }
  }

  /** A span's `childRuns` change with its delegates, though none of its own events do. */
  #noteDelegates(run: Run): void {
    const tables = this.#tables;
    for (const delegate of tables === this.parts.tables ? this.#changedDelegates : []) {
      const row = delegatingEvent(tables, delegate);
      const isChild =
        row !== 0 && tables.runOf(row) === run && this.counts?.(listed(tables, delegate)) !== false;
      const span = isChild ? spanOfEvent(tables, row) : 0;
      // The row may have gone to another run's span since an erasure.
      for (const each of [span, this.#delegatedBy.get(delegate) ?? 0])
        if (tables.runOfSpan(each) === run) this.#note(each);
      this.#delegatedBy.set(delegate, span);
    }
    this.#changedDelegates.clear();
  }
}
