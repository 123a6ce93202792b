import { labelValue } from '../../conventions/index.js';
import { hasConflict, THREAD_KEY } from '../part/conflicts.js';
import type { RunFilter } from '../part/run-filter.js';
import type { Link, RunLinks } from '../part/run-links.js';
import type { Reader } from '../read-model.js';
import type { VisibilityReader } from '../readers/visibility-reader.js';
import { type Meter, MUCH_MEMORY, type Task } from '../task.js';
import type { Scope } from './grant.js';

const SLICE_RUNS = 256;
/** A walk over more runs than this waits until few others are under way. */
const FEW_RUNS = 512;
const REMEMBERED_RUNS = 128;
const NEVER = Number.POSITIVE_INFINITY;

/** All that is stored, and the last position of it. */
export interface Whole extends Reader {
  readonly head: number;
  readonly visibility: VisibilityReader;
}

/** How a run stands to a scope. */
export interface Member {
  links: RunLinks;
  /** The position from which it has been in the scope; infinite for a run outside. */
  joinedAt: number;
  /** For a run outside, the last position at which it may have left the scope; else 0. */
  leftAt: number;
  /** The last position at which a run above it changed while in the scope, or left it. */
  changedAbove: number;
  /** Whether it matches the scope itself, and is not in it only as a delegate. */
  matches: boolean;
  /** The run that delegated to it, if that is in the scope. */
  parent: Member | null;
  isRoot: boolean;
  /** Whether it is the earliest of runs that delegate to each other in a circle. Threads and labels take it for their top. */
  headsCycle: boolean;
  /** Its own or inherited value for each of the scope's labels. A label with two values has none. */
  labels: (Link | undefined)[];
}

/** Which of a scope's runs to go through. */
export interface Walk {
  runId?: string | null | undefined;
  /** Only this run and those below it. */
  rootRunId?: string | null | undefined;
  /** Only the runs whose thread this is. The work then grows with the thread, and not with the scope. */
  threadId?: string | null | undefined;
  /** Whether to begin with the newest. */
  backward?: boolean | undefined;
}

/** A filter that finds every run which matches a scope itself, and perhaps others. */
export function filterOf({ runId, threadId, labels = {} }: Scope): RunFilter {
  // Watches are routed by their first label, and `user` tells runs apart best.
  const { user, ...others } = labels;
  return { id: runId, threadId, labels: user === undefined ? others : { user, ...others } };
}

/** A run's labels, without those that it inherits from outside the scope. */
export function labelsOf(member: Member): Record<string, string> {
  const labels = new Map<string, string>();
  for (let each: Member | null = member; each; each = each.headsCycle ? null : each.parent)
    for (const { key, value } of each.links.labels) if (!labels.has(key)) labels.set(key, value);
  return Object.fromEntries(labels);
}

/** Decides which runs are in a scope. One serves one execution, and checks each run anew at every commit. */
export class Members {
  readonly #labels: [key: string, value: string][];
  readonly #known = new Map<string, Member>();
  #knownAt = -1;

  constructor(
    private readonly whole: Whole,
    private readonly scope: Scope,
    private readonly meter?: Meter,
  ) {
    this.#labels = scope.labels
      ? Object.entries(scope.labels).map(([key, value]) => [labelValue(key), value])
      : [];
  }

  /**
   * False for a run that has another owner too: its events give another value for one of the scope's labels, or the
   * scope names a thread and they name two. Such a run is outside, also as the delegate of one inside.
   */
  readonly admits = ({ links: { labels, conflicts } }: { readonly links: RunLinks }): boolean =>
    (this.scope.threadId === undefined || !hasConflict(conflicts, THREAD_KEY)) &&
    this.#labels.every(
      ([key, value]) =>
        !hasConflict(conflicts, key) && !labels.some((label) => label.key === key && label.value !== value),
    );

  /** Null alike for a run that is outside and for one that does not exist. */
  *of(id: string | null): Task<Member | null> {
    if (id === null) return null;
    if (this.#knownAt !== this.whole.head && this.#known.size > 0) this.#known.clear();
    this.#knownAt = this.whole.head;
    const member = this.#known.get(id) ?? (yield* this.#lookUp(id));
    return member && member.joinedAt !== NEVER ? member : null;
  }

  /** Calls `visit` with each run, in the order of their first events in the log. It holds only their ids meanwhile. */
  *each(
    { runId, rootRunId, threadId, backward }: Walk,
    visit: (member: Member) => Task<unknown> | undefined,
  ): Task<void> {
    const ids = runId
      ? [runId]
      : yield* this.#candidates(rootRunId ? { id: rootRunId } : this.#within(threadId));
    for (const [index, id] of (backward ? ids.reverse() : ids).entries()) {
      const member = yield* this.of(id);
      const visiting = member && (!threadId || member.links.thread?.value === threadId) && visit(member);
      if (visiting) yield* visiting;
      if (index % SLICE_RUNS === SLICE_RUNS - 1) yield;
    }
  }

  /**
   * Whether a run is in the scope, or was until it was erased. Every watcher asks this of every erased run, so most are ruled out first.
   * @param line Its links, and then those of each run above it.
   */
  holds(line: readonly RunLinks[]): boolean {
    const { runId, threadId } = this.scope;
    const mayMatch = ({ id, thread }: RunLinks) =>
      (runId ?? id) === id && (!threadId || thread?.value === threadId);
    const isGiven = ([key, value]: [string, string]) =>
      line.some(({ labels }) => labels.some((label) => label.key === key && label.value === value));
    return (
      line.some(mayMatch) && this.#labels.every(isGiven) && this.#judgeLine(line, null)?.joinedAt !== NEVER
    );
  }

  /** A filter whose matches, with their delegates, include all the scope's runs of a thread. */
  #within(threadId: string | null | undefined): RunFilter {
    const ofScope = filterOf(this.scope);
    // A scope that names a run or a thread is small already, and its delegates may lie in any thread.
    return ofScope.id || ofScope.threadId ? ofScope : { ...ofScope, threadId };
  }

  /** The ids of all runs that a walk must look at. */
  *#candidates(filter: RunFilter): Task<string[]> {
    const { runs } = this.whole;
    const few = yield* runs.idsWithDelegates(filter, FEW_RUNS);
    this.meter?.(few?.length ?? 0);
    if (few) return few;
    yield MUCH_MEMORY;
    return (yield* runs.idsWithDelegates(filter, Infinity, this.meter)) as string[];
  }

  *#lookUp(id: string): Task<Member | null> {
    let links = yield* this.whole.runs.links(id);
    if (!links?.parent) return links && this.#remember(this.#judge(links, null));
    const line = new Map<string, RunLinks>();
    let above: Member | null = null;
    while (links && !above && !line.has(links.id)) {
      line.set(links.id, links);
      above = (links.parent && this.#known.get(links.parent.value)) ?? null;
      links = above ? null : yield* this.whole.runs.links(links.parent?.value ?? null);
    }
    return this.#judgeLine([...line.values()], above, (member) => this.#remember(member));
  }

  /**
   * Judges a run and those above it, from the top down.
   * @param top What lies above the last of them, if that has been judged already.
   */
  #judgeLine(
    upward: readonly RunLinks[],
    top: Member | null,
    each?: (member: Member) => unknown,
  ): Member | null {
    // In a cycle each run is above every other, which going round twice accounts for.
    const repeated = upward.findIndex(({ id }) => id === upward.at(-1)?.parent?.value);
    const cycle = repeated < 0 ? [] : upward.slice(repeated);
    const [head] = cycle.toSorted((a, b) => a.startedAt - b.startedAt || a.firstPosition - b.firstPosition);
    let above = top;
    for (const links of [...upward, ...cycle].reverse()) {
      above = this.#judge(links, above, links === head);
      each?.(above);
    }
    return above;
  }

  #remember(member: Member): Member {
    this.#known.set(member.links.id, member);
    if (this.#known.size > REMEMBERED_RUNS) this.#known.delete(this.#known.keys().next().value as string);
    return member;
  }

  /** A run that has been in a scope leaves it by a second value, by a label in place of one it inherited, or with its parent. */
  #leftAt({ labels, conflicts }: RunLinks, above: Member | null): number {
    const isOurs = (key: string) =>
      key === THREAD_KEY ? this.scope.threadId !== undefined : this.#labels.some(([each]) => each === key);
    const replaced = above && above.joinedAt !== NEVER ? labels.filter(({ key }) => isOurs(key)) : [];
    const doubled = conflicts.filter(([key]) => isOurs(key));
    return Math.max(
      above?.leftAt ?? 0,
      ...replaced.map(({ since }) => since),
      ...doubled.map(([, at]) => at),
    );
  }

  #judge(links: RunLinks, above: Member | null, headsCycle = false): Member {
    const { runId, threadId } = this.scope;
    const linkedAt = links.parent?.since ?? 0;
    const labels = this.#labels.map(([key], at) => {
      if (hasConflict(links.conflicts, key)) return undefined;
      const inherited = above?.labels[at];
      const own = links.labels.find((label) => label.key === key);
      if (!inherited || (own && own.value !== inherited.value)) return own;
      return {
        value: inherited.value,
        since: Math.min(own?.since ?? NEVER, Math.max(inherited.since, linkedAt)),
      };
    });
    const sinceOf = (link: Link | null | undefined, wanted: string) =>
      link?.value === wanted ? link.since : NEVER;
    const isAdmitted = this.admits({ links });
    let matchedAt = isAdmitted && (runId ?? links.id) === links.id ? links.arrivedAt : NEVER;
    if (threadId !== undefined) matchedAt = Math.max(matchedAt, sinceOf(links.thread, threadId));
    for (const [at, [, value]] of this.#labels.entries())
      matchedAt = Math.max(matchedAt, sinceOf(labels[at], value));
    const parent = isAdmitted && above && above.joinedAt !== NEVER ? above : null;
    const joinedAt = Math.min(matchedAt, parent ? Math.max(parent.joinedAt, linkedAt) : NEVER);
    return {
      links,
      joinedAt,
      leftAt: joinedAt === NEVER ? this.#leftAt(links, above) : 0,
      changedAbove: parent
        ? Math.max(parent.changedAbove, parent.joinedAt, parent.links.changedAt)
        : (above?.leftAt ?? 0),
      matches: matchedAt !== NEVER,
      parent,
      isRoot: !parent,
      headsCycle,
      labels,
    };
  }
}
