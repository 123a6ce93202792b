import { now } from '../core/time.js';
import { delegatingEvent, lastReceived } from '../event-system/queries/runs.js';
import { type SpanView, spanOfEvent, viewSpan } from '../event-system/queries/spans.js';
import { type Run, SILENCE } from '../event-system/run.js';
import { RUNNING } from '../event-system/spans/span-table.js';
import type { Store } from '../store/store.js';
import { despiteOutages, type Feed } from './feed.js';
import { Signal } from './signal.js';

const READ_SPANS = 64;

/** All the spans of one run, and then those that change, in their state at the time of reading. */
export class SpanFeed implements Feed<SpanView> {
  aborted = false;
  /** It may not exist yet, and may be erased and begin again. */
  #run: Run | undefined;
  #unwatch: (() => void) | undefined;
  readonly #changed = new Set<number>();
  /** The span that each delegate was last seen under, and the runs for which that may have changed. */
  readonly #delegatedBy = new WeakMap<Run, number>();
  readonly #changedDelegates = new Set<Run>();
  #silent = false;
  #stale = true;
  readonly #signal = new Signal();

  constructor(
    private readonly store: Store,
    readonly runId: string,
    private readonly onClose: () => void,
  ) {}

  /** @param origin The run itself, or a delegate whose change concerns it. */
  changed(run: Run, origin: Run): void {
    if (run.id !== this.runId) return;
    if (origin !== run) this.#changedDelegates.add(origin);
    this.#stale = true;
    this.#signal.raise();
  }

  async next(): Promise<SpanView[] | null> {
    while (!this.#stale && this.#changed.size === 0 && !this.aborted) await this.#signal.wait();
    return despiteOutages(() => this.#read(), this);
  }

  close(): void {
    this.aborted = true;
    this.#unwatch?.();
    this.#signal.raise();
    this.onClose();
  }

  async #read(): Promise<SpanView[]> {
    const { model } = this.store;
    this.#stale = false;
    const run = model.runs.get(this.runId);
    if (run) await this.store.run(model.updater.updateInSlices(run), this);
    if (!run || run.erased || this.aborted) {
      this.#changed.clear();
      return [];
    }
    model.updater.update(run);
    if (run !== this.#run) this.#watch(run);
    this.#noteSilence(run);
    this.#noteDelegates(run);
    const views: SpanView[] = [];
    for (const span of this.#changed) {
      this.#changed.delete(span);
      // The row may have gone to another run's span since an erasure.
      const view = model.events.run.get(model.spans.start.get(span)) === run.root && viewSpan(model, span);
      if (view && views.push(view) === READ_SPANS) break;
    }
    return views;
  }

  #watch(run: Run): void {
    const { updater, spans } = this.store.model;
    this.#unwatch?.();
    this.#run = run;
    this.#unwatch = updater.watch(run, (span) => this.#changed.add(span));
    this.#changed.clear();
    for (const span of spans.descendantsOf(run.root)) this.#changed.add(span);
    for (const delegate of run.delegates ?? []) this.#changedDelegates.add(delegate);
  }

  /** Open spans read as abandoned when the run falls silent, and as running when it goes on. */
  #noteSilence(run: Run): void {
    const { model } = this.store;
    const silent = now() - lastReceived(model, run) >= SILENCE;
    if (silent === this.#silent) return;
    this.#silent = silent;
    for (const span of model.spans.descendantsOf(run.root)) {
      if (model.spans.status.get(span) === RUNNING) this.#changed.add(span);
    }
  }

  /** A span's `childRuns` change with its delegates, though none of its own events do. */
  #noteDelegates(run: Run): void {
    const { model } = this.store;
    for (const delegate of this.#changedDelegates) {
      const row = delegatingEvent(model, delegate);
      const span = row && model.runOf(row) === run ? spanOfEvent(model, row) : 0;
      this.#changed.add(span).add(this.#delegatedBy.get(delegate) ?? 0);
      this.#delegatedBy.set(delegate, span);
    }
    this.#changedDelegates.clear();
  }
}
