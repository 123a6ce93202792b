import type { SpanView } from '../hot/spans/span-view.js';
import type { RunView } from '../query/runs.js';
import type { Task } from '../task.js';
import type { Watch } from '../watch/watch.js';
import type { ScopeFilter } from './scope-filter.js';
import { ScopedRunWatch } from './scoped-run-watch.js';

/** Follows a run's spans while the run is in the scope. Until then it waits for the run to join, and then gives them all. */
export class ScopedSpanWatch implements Watch<SpanView> {
  #spans: Watch<SpanView> | undefined;
  #joining: Watch<RunView> | undefined;
  /** The ids of the spans that were given while their text could not be judged. They are given again once it can. */
  readonly #held = new Set<string>();
  #releasedAt = 0;
  #closed = false;

  constructor(
    private readonly scopeFilter: ScopeFilter,
    private readonly runId: string,
    private readonly wake: () => void,
  ) {}

  get pending(): boolean {
    return (this.#spans ?? this.#joining)?.pending ?? !this.#closed;
  }

  close(): void {
    this.#closed = true;
    this.#stop();
  }

  *read(): Task<SpanView[]> {
    const scopeFilter = this.scopeFilter.fresh();
    if (this.#joining) yield* this.#joining.read();
    const isInside = (yield* scopeFilter.members.of(this.runId)) !== null;
    if (this.#closed) return [];
    if (!(isInside ? this.#spans : this.#joining)) {
      this.#stop();
      if (isInside)
        this.#spans = scopeFilter.whole.spans.watch(this.runId, this.wake, this.scopeFilter.members.admits);
      else this.#joining = new ScopedRunWatch(this.scopeFilter, { id: this.runId }, null, this.wake);
    }
    if (!this.#spans) return [];

    const changed = yield* this.#spans.read();
    const releasedAt =
      this.#held.size > 0 ? yield* scopeFilter.whole.visibility.releasedAt(this.runId) : this.#releasedAt;
    const ids = new Set(changed.map(({ start }) => start.id));
    for (const id of releasedAt > this.#releasedAt ? this.#held : []) {
      const span = ids.has(id) ? null : yield* scopeFilter.whole.spans.get(id);
      if (span) changed.push(span);
    }
    const shown = yield* scopeFilter.spans(changed);
    this.#releasedAt = releasedAt;
    for (const { start, end } of shown) {
      if (start.isHeld || end?.isHeld) this.#held.add(start.id);
      else this.#held.delete(start.id);
    }
    return shown.filter(({ start }) => ids.has(start.id) || !this.#held.has(start.id));
  }

  #stop(): void {
    this.#spans?.close();
    this.#joining?.close();
    this.#spans = this.#joining = undefined;
  }
}
