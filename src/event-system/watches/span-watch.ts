import { now } from '../../core/time.js';
import { delegatingEvent, lastReceived } from '../queries/runs.js';
import { type SpanView, spanOfEvent, viewSpan } from '../queries/spans.js';
import { type Run, SILENCE } from '../run.js';
import { RUNNING } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';
import type { Watch } from './watch.js';
import type { Watches } from './watches.js';

const READ_SPANS = 64;

export class SpanWatch implements Watch<SpanView> {
  /** It may not exist yet, and may be erased and begin again. */
  #run: Run | undefined;
  #unwatch: (() => void) | undefined;
  readonly #stopListening: () => void;
  readonly #changed = new Set<number>();
  /** The span that each delegate was last seen under, and the runs for which that may have changed. */
  readonly #delegatedBy = new WeakMap<Run, number>();
  readonly #changedDelegates = new Set<Run>();
  #silent = false;
  #stale = true;
  #closed = false;

  constructor(
    private readonly tables: Tables,
    watches: Watches,
    private readonly runId: string,
    wake: () => void,
  ) {
    this.#stopListening = watches.listen(runId, (run, origin) => {
      if (run.id !== runId) return;
      if (origin !== run) this.#changedDelegates.add(origin);
      this.#stale = true;
      wake();
    });
  }

  get pending(): boolean {
    return this.#stale || this.#changed.size > 0;
  }

  close(): void {
    this.#closed = true;
    this.#unwatch?.();
    this.#stopListening();
  }

  *read(): Task<SpanView[]> {
    const { tables } = this;
    const run = tables.runs.get(this.runId);
    if (run) yield* tables.updater.updateInSlices(run);
    this.#stale = run !== tables.runs.get(this.runId);
    if (!run || run.erased || this.#closed) {
      this.#changed.clear();
      return [];
    }
    if (run !== this.#run) this.#watch(run);
    this.#noteSilence(run);
    this.#noteDelegates(run);
    const views: SpanView[] = [];
    for (const span of this.#changed) {
      this.#changed.delete(span);
      // The row may have gone to another run's span since an erasure.
      const view = tables.events.run.get(tables.spans.start.get(span)) === run.root && viewSpan(tables, span);
      if (view && views.push(view) === READ_SPANS) break;
    }
    return views;
  }

  #watch(run: Run): void {
    const { updater, spans } = this.tables;
    this.#unwatch?.();
    this.#run = run;
    this.#unwatch = updater.watch(run, (span) => this.#changed.add(span));
    this.#changed.clear();
    for (const span of spans.descendantsOf(run.root)) this.#changed.add(span);
    for (const delegate of run.delegates ?? []) this.#changedDelegates.add(delegate);
  }

  /** Open spans read as abandoned when the run falls silent, and as running when it goes on. */
  #noteSilence(run: Run): void {
    const { tables } = this;
    const silent = now() - lastReceived(tables, run) >= SILENCE;
    if (silent === this.#silent) return;
    this.#silent = silent;
    for (const span of tables.spans.descendantsOf(run.root)) {
      if (tables.spans.status.get(span) === RUNNING) this.#changed.add(span);
    }
  }

  /** A span's `childRuns` change with its delegates, though none of its own events do. */
  #noteDelegates(run: Run): void {
    const { tables } = this;
    for (const delegate of this.#changedDelegates) {
      const row = delegatingEvent(tables, delegate);
      const span = row && tables.runOf(row) === run ? spanOfEvent(tables, row) : 0;
      this.#changed.add(span).add(this.#delegatedBy.get(delegate) ?? 0);
      this.#delegatedBy.set(delegate, span);
    }
    this.#changedDelegates.clear();
  }
}
