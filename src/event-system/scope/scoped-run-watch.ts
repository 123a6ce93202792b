import type { RunFilter } from '../part/run-filter.js';
import type { RunView } from '../query/runs.js';
import type { Task } from '../task.js';
import type { Watch } from '../watch/watch.js';
import { filterOf, type Member } from './members.js';
import { isBlank, matchingIds } from './run-search.js';
import type { ScopeFilter } from './scope-filter.js';

const READ_RUNS = 64;
/** For how many runs it remembers whether the subscriber is showing them. */
const REMEMBERED_RUNS = 4096;

/**
 * Follows the runs of a scope that match a filter. It hears of changes from watches of the whole store, and passes on
 * those that can be seen from inside the scope. A run that leaves the filter is given once more, and one that leaves
 * the scope is not.
 */
export class ScopedRunWatch implements Watch<RunView> {
  readonly #sources: Watch<RunView>[] = [];
  readonly #woken = new Set<Watch<RunView>>();
  /**
   * The delegates that have a source of their own, since they do not inherit a scope's run id or thread.
   * Null if the first source hears of every run that is wanted.
   */
  readonly #followedDelegates: Set<string> | null;
  readonly #changed = new Set<string>();
  /** Whether the subscriber is showing a run, or may be. One that is not listed is not shown, unless it has been forgotten. */
  readonly #shown = new Map<string, boolean>();
  /** Runs that joined the scope up to this position may be missing from `#shown`. */
  #forgottenThrough = 0;
  /** The subscriber's cursor, or else the head when it subscribed. */
  readonly #openedAt: number;
  /** Every change up to this position has been given. */
  #through: number;
  #begun = false;
  #closed = false;

  constructor(
    private readonly scopeFilter: ScopeFilter,
    private readonly filter: RunFilter,
    private readonly after: number | null,
    private readonly wake: () => void,
  ) {
    const { id, threadId, minDurationMs } = filter;
    const ofScope = filterOf(scopeFilter.grant.scope);
    const isByLabels = !ofScope.id && !ofScope.threadId;
    const heard = id ? { id } : isByLabels ? { ...ofScope, threadId } : ofScope;
    this.#followedDelegates = id || isByLabels ? null : new Set();
    this.#openedAt = this.#through = after ?? scopeFilter.whole.head;
    this.#follow(heard);
    if (minDurationMs != null) this.#follow({ ...heard, minDurationMs });
  }

  get pending(): boolean {
    return !this.#begun || this.#woken.size + this.#changed.size > 0;
  }

  close(): void {
    this.#closed = true;
    for (const source of this.#sources) source.close();
  }

  *read(): Task<RunView[]> {
    const scopeFilter = this.scopeFilter.fresh();
    if (!this.#begun) yield* this.#begin(scopeFilter);
    this.#begun = true;
    for (const source of this.#woken) {
      if (this.#changed.size >= READ_RUNS) break;
      for (const { id } of yield* source.read()) this.#changed.add(id);
      if (!source.pending) this.#woken.delete(source);
    }
    const read: { id: string; run?: RunView | null; matches?: boolean }[] = [];
    for (const id of this.#changed) {
      const member = yield* scopeFilter.members.of(id);
      if (member?.links.mayHaveDelegates && this.#followedDelegates)
        yield* this.#findDelegates(scopeFilter, id);
      const change =
        member &&
        (yield* this.#hasChanged(scopeFilter, member)) &&
        (yield* this.#changeOf(scopeFilter, member));
      if (read.push({ id, ...change }) === READ_RUNS) break;
    }
    // Only now, so that a read which is given up loses nothing.
    for (const { id, run, matches } of read) {
      this.#changed.delete(id);
      if (run && !isBlank(this.filter)) this.#remember(id, matches === true);
    }
    if (!this.pending) this.#through = scopeFilter.whole.head;
    return read.flatMap(({ run }) => run ?? []);
  }

  /** Finds what has changed since the cursor, and what the subscriber may have been showing then. */
  *#begin(scopeFilter: ScopeFilter): Task<void> {
    const { filter } = this;
    if (!isBlank(filter)) {
      const matching = yield* matchingIds(scopeFilter, filter);
      if (matching.size > REMEMBERED_RUNS) this.#forgottenThrough = scopeFilter.whole.head;
      else for (const id of matching) this.#shown.set(id, true);
    }
    // Without a cursor, the first source has heard of all that happened to its runs since.
    if (
      this.after === null &&
      !this.#followedDelegates &&
      (isBlank(filter) || scopeFilter.whole.head === this.#openedAt)
    )
      return;
    const walk = this.#followedDelegates ? {} : { runId: filter.id, threadId: filter.threadId };
    yield* scopeFilter.members.each(walk, (member) => this.#catchUp(scopeFilter, member));
  }

  *#catchUp(scopeFilter: ScopeFilter, member: Member): Task<void> {
    const { id } = member.links;
    this.#followDelegate(member);
    if (!(yield* this.#hasChanged(scopeFilter, member))) return;
    this.#changed.add(id);
    if (!isBlank(this.filter) && (yield* this.#mayHaveMatched(scopeFilter, member, this.#openedAt)))
      this.#remember(id, true);
  }

  /** The run if it is to be given, and whether it matches. */
  *#changeOf(scopeFilter: ScopeFilter, member: Member): Task<{ run: RunView | null; matches: boolean }> {
    const { id } = member.links;
    const matches = yield* this.#matches(scopeFilter, this.filter, id);
    const isDue =
      matches ||
      (this.#shown.get(id) ?? (yield* this.#mayHaveMatched(scopeFilter, member, this.#forgottenThrough)));
    return { run: isDue ? yield* scopeFilter.run(yield* scopeFilter.whole.runs.get(id)) : null, matches };
  }

  #remember(id: string, isShown: boolean): void {
    if (this.#shown.size === REMEMBERED_RUNS && !this.#shown.has(id)) {
      this.#shown.clear();
      this.#forgottenThrough = this.scopeFilter.whole.head;
    }
    this.#shown.set(id, isShown);
  }

  #follow(filter: RunFilter): void {
    if (this.#closed) return;
    const source: Watch<RunView> = this.scopeFilter.whole.runs.watch(filter, null, () => {
      this.#woken.add(source);
      this.wake();
    });
    this.#sources.push(source);
    this.#woken.add(source);
  }

  /** Returns whether it is new. */
  #followDelegate({ matches, links: { id } }: Member): boolean {
    if (matches || this.#followedDelegates?.has(id) !== false) return false;
    this.#followedDelegates.add(id);
    this.#follow({ id });
    return true;
  }

  *#findDelegates(scopeFilter: ScopeFilter, id: string): Task<void> {
    const run = yield* scopeFilter.whole.runs.get(id);
    for (const child of run ? yield* scopeFilter.whole.runs.children(run) : []) {
      const member = yield* scopeFilter.members.of(child.id);
      if (member && this.#followDelegate(member)) this.#changed.add(child.id);
    }
  }

  *#matches(scopeFilter: ScopeFilter, filter: RunFilter, id: string): Task<boolean> {
    if (filter.id && filter.id !== id) return false;
    return isBlank(filter) || (yield* matchingIds(scopeFilter, { ...filter, id })).size > 0;
  }

  /** A run's earlier states are not kept. So if it was in the scope at a position, it may have had any status, errors and score. */
  *#mayHaveMatched(
    scopeFilter: ScopeFilter,
    { joinedAt, parent, links }: Member,
    position: number,
  ): Task<boolean> {
    const { status, hasErrors, score, ...lasting } = this.filter;
    const wasRoot = parent && (links.parent?.since ?? 0) > position;
    return (
      joinedAt <= position &&
      (yield* this.#matches(scopeFilter, wasRoot ? { ...lasting, isRoot: null } : lasting, links.id))
    );
  }

  /** The sources also report what runs outside the scope have done to one inside, which must not show. */
  *#hasChanged({ whole, members }: ScopeFilter, { joinedAt, changedAbove, links }: Member): Task<boolean> {
    if (Math.max(joinedAt, changedAbove, links.changedAt) > this.#through) return true;
    return yield* whole.runs.hasChanged(links.id, {
      after: this.#through,
      timeFrom: this.#openedAt,
      durationMs: this.filter.minDurationMs,
      counts: members.admits,
    });
  }
}
