import type { RunFilter } from '../queries/run-filter.js';
import type { RunView } from '../queries/runs.js';
import type { Task } from '../task.js';
import type { Watch } from '../watches/watch.js';
import type { Lens } from './lens.js';
import { filterOf, type Member } from './members.js';
import { isBlank, matchingIds } from './run-search.js';

const READ_RUNS = 64;

/**
 * Follows the runs of a scope that match a filter. It hears of changes from watches of the whole store: one for the
 * runs that match the scope, and one for each delegate that does not. A run that leaves the filter is given once
 * more, and one that leaves the scope is not.
 */
export class ScopedRunWatch implements Watch<RunView> {
  readonly #sources: Watch<RunView>[] = [];
  readonly #woken = new Set<Watch<RunView>>();
  readonly #followedDelegates = new Set<string>();
  readonly #changed = new Set<string>();
  /** The runs that the subscriber is showing, or may be. */
  readonly #shown = new Set<string>();
  readonly #openedAt: number;
  #begun = false;
  #closed = false;

  /** @param meet Told of every run of the scope, at the start or when it joins. */
  constructor(
    private readonly lens: Lens,
    private readonly filter: RunFilter,
    private readonly after: number | null,
    private readonly wake: () => void,
    private readonly meet?: (id: string) => void,
  ) {
    const { minDurationMs } = filter;
    this.#openedAt = lens.whole.head;
    this.#follow(filterOf(lens.grant.scope));
    if (minDurationMs != null) this.#follow({ ...filterOf(lens.grant.scope), minDurationMs });
  }

  get pending(): boolean {
    return !this.#begun || this.#woken.size + this.#changed.size > 0;
  }

  close(): void {
    this.#closed = true;
    for (const source of this.#sources) source.close();
  }

  *read(): Task<RunView[]> {
    const lens = this.lens.fresh();
    if (!this.#begun) yield* this.#begin(lens);
    this.#begun = true;
    for (const source of this.#woken) {
      if (this.#changed.size >= READ_RUNS) break;
      for (const { id } of yield* source.read()) this.#changed.add(id);
      if (!source.pending) this.#woken.delete(source);
    }
    const read: { id: string; run: RunView | null; matches: boolean }[] = [];
    for (const id of this.#changed) {
      const member = yield* lens.members.of(id);
      if (member?.ties.mayHaveDelegates) yield* this.#findDelegates(lens, id);
      const matches = member !== null && (yield* this.#matches(lens, this.filter, id));
      const isDue = member && (matches || this.#shown.has(id));
      if (member) this.meet?.(id);
      const run = isDue ? yield* lens.run(yield* lens.whole.runs.get(id)) : null;
      if (read.push({ id, run, matches }) === READ_RUNS) break;
    }
    // Only now, so that a read which is given up loses nothing.
    for (const { id, matches } of read) {
      this.#changed.delete(id);
      if (!matches) this.#shown.delete(id);
      else if (!isBlank(this.filter)) this.#shown.add(id);
    }
    return read.flatMap(({ run }) => run ?? []);
  }

  #follow(filter: RunFilter): void {
    if (this.#closed) return;
    const source: Watch<RunView> = this.lens.whole.runs.watch(filter, null, () => {
      this.#woken.add(source);
      this.wake();
    });
    this.#sources.push(source);
    this.#woken.add(source);
  }

  /** Returns whether it is new. */
  #followDelegate({ matches, ties: { id } }: Member): boolean {
    if (matches || this.#followedDelegates.has(id)) return false;
    this.#followedDelegates.add(id);
    this.#follow({ id });
    return true;
  }

  *#findDelegates(lens: Lens, id: string): Task<void> {
    const run = yield* lens.whole.runs.get(id);
    for (const child of run ? yield* lens.whole.runs.children(run) : []) {
      const member = yield* lens.members.of(child.id);
      if (member && this.#followDelegate(member)) this.#changed.add(child.id);
    }
  }

  *#matches(lens: Lens, filter: RunFilter, id: string): Task<boolean> {
    if (filter.id && filter.id !== id) return false;
    return isBlank(filter) || (yield* matchingIds(lens, { ...filter, id })).size > 0;
  }

  /** Finds what has changed since the cursor, and what the subscriber may have been showing then. */
  *#begin(lens: Lens): Task<void> {
    const { filter } = this;
    const since = this.after ?? this.#openedAt;
    const { status, hasErrors, score, ...lasting } = filter;
    const only = filter.id ? yield* lens.members.of(filter.id) : null;
    const members = only ? [only] : yield* lens.members.list();
    for (const member of members) this.#followDelegate(member);
    if (!isBlank(filter)) for (const id of yield* matchingIds(lens, filter)) this.#shown.add(id);
    for (const [index, member] of members.entries()) {
      const { id, parent } = member.ties;
      if (index % READ_RUNS === READ_RUNS - 1) yield;
      this.meet?.(id);
      if (!(yield* this.#hasChanged(lens, id, since))) continue;
      this.#changed.add(id);
      // Its state at the cursor is not kept, so if it was in the scope then, it may have matched.
      const then = member.parent && parent && parent.since > since ? { ...lasting, isRoot: null } : lasting;
      if (member.joinedAt <= since && !isBlank(filter) && (yield* this.#matches(lens, then, id)))
        this.#shown.add(id);
    }
  }

  *#hasChanged(lens: Lens, id: string, since: number): Task<boolean> {
    const member = yield* lens.members.of(id);
    if (!member) return false;
    if (Math.max(member.joinedAt, member.ties.lastPosition) > since) return true;
    if (this.after === null) return false;
    // Its delegates, or time alone, may have changed it. Closed at once, a watch still reports what changed before.
    const changes = lens.whole.runs.watch({ id, minDurationMs: this.filter.minDurationMs }, since, () => {});
    changes.close();
    while (changes.pending) if ((yield* changes.read()).some((run) => run.id === id)) return true;
    return false;
  }
}
