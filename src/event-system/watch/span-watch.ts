import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import type { Run } from '../hot/run.js';
import { delegatingEvent } from '../hot/runs/delegation.js';
import { openSpanStatus, silentAt } from '../hot/runs/run-status.js';
import { listed } from '../hot/runs/table-run.js';
import { RUNNING } from '../hot/spans/span-table.js';
import { type SpanView, spanOfEvent, viewSpan } from '../hot/spans/span-view.js';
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
  readonly #changed = new Set<number>();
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
    return this.#stale || this.#changed.size > 0;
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
      return [];
    }
    if (run !== this.#run) this.#watch(tables, run);
    this.#noteSilence(run);
    this.#noteDelegates(run);
    const views: SpanView[] = [];
    for (const span of this.#changed) {
      this.#changed.delete(span);
      // The row may have gone to another run's span since an erasure.
      if (tables.runOfSpan(span) === run && span !== run.root) views.push(...this.#viewsOf(span));
      if (views.length >= READ_SPANS) break;
    }
    return views;
  }

  /** A span, after word of any that was given out and has since proved to be a copy of it. */
  #viewsOf(changed: number): SpanView[] {
    const tables = this.#tables;
    const { position } = tables.events;
    const span = tables.spans.spanOf.get(tables.spans.start.get(changed));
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
    this.#unwatch = updater.watch(run, (span) => this.#changed.add(span));
    this.#changed.clear();
    this.#changedDelegates.clear();
    for (const span of spans.descendantsOf(run.root)) this.#changed.add(span);
    for (const delegate of run.delegates ?? []) this.#changedDelegates.add(delegate);
  }

  /** Open spans read as abandoned when the run falls silent, as cancelled with it, and as running when it goes on. */
  #noteSilence(run: Run): void {
    const tables = this.#tables;
    this.#silentAt = silentAt(tables, run);
    const status = openSpanStatus(tables, run, now());
    if (status === this.#openStatus) return;
    this.#openStatus = status;
    for (const span of tables.spans.descendantsOf(run.root)) {
      if (tables.spans.status.get(span) === RUNNING) this.#changed.add(span);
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
      this.#changed.add(span).add(this.#delegatedBy.get(delegate) ?? 0);
      this.#delegatedBy.set(delegate, span);
    }
    this.#changedDelegates.clear();
  }
}
