import { now } from '../events/time.js';
import type { Store } from '../store/store.js';
import { delegatingEvent, lastReceived } from '../system/queries/runs.js';
import { type SpanView, spanOfEvent, viewSpan } from '../system/queries/spans.js';
import { type Run, SILENCE } from '../system/run.js';
import { RUNNING } from '../system/spans/span-table.js';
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
  /** The delegates whose spans have been sent since they appeared. */
  readonly #delegates = new Set<Run>();
  #silent = false;
  #stale = true;
  readonly #signal = new Signal();

  constructor(
    private readonly store: Store,
    readonly runId: string,
    private readonly onClose: () => void,
  ) {}

  changed(run: Run): void {
    if (run.id !== this.runId) return;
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
    if (run) await this.store.run(model.settler.settleInSlices(run), this);
    if (!run || run.erased || this.aborted) {
      this.#changed.clear();
      return [];
    }
    model.settler.settle(run);
    if (run !== this.#run) this.#watch(run);
    this.#noteSilence(run);
    this.#noteDelegates(run);
    const views: SpanView[] = [];
    for (const span of this.#changed) {
      this.#changed.delete(span);
      const view = viewSpan(model, span);
      if (view && views.push(view) === READ_SPANS) break;
    }
    return views;
  }

  #watch(run: Run): void {
    const { settler, spans } = this.store.model;
    this.#unwatch?.();
    this.#run = run;
    this.#unwatch = settler.watch(run, (span) => this.#changed.add(span));
    this.#changed.clear();
    for (const span of spans.descendantsOf(run.root)) this.#changed.add(span);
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

  /** A span's `childRuns` change when a delegate appears, though none of its own events do. */
  #noteDelegates(run: Run): void {
    const { model } = this.store;
    if ((run.delegates?.size ?? 0) === this.#delegates.size) return;
    for (const delegate of this.#delegates) if (delegate.erased) this.#delegates.delete(delegate);
    for (const delegate of run.delegates ?? []) {
      if (this.#delegates.has(delegate)) continue;
      this.#delegates.add(delegate);
      const row = delegatingEvent(model, delegate);
      if (row && model.runOf(row) === run) this.#changed.add(spanOfEvent(model, row));
    }
  }
}
