import { compareKeys, type Key } from '../columns/order.js';
import type { RunFilter } from '../part/run-filter.js';
import { type Rank, type RankedPage, TopPage } from '../query/ranking.js';
import type { RunView } from '../query/runs.js';
import type { ThreadTotals, ThreadView } from '../query/threads.js';
import type { Reader } from '../read-model.js';
import type { Task } from '../task.js';
import { notShown, reveals } from './grant.js';
import type { Member } from './members.js';
import { matchingIds, shownLabels } from './run-search.js';
import type { ScopeFilter } from './scope-filter.js';
import { showSpending } from './shown-content.js';

type Threads = Reader['threads'];

/** A thread, as far as the scope has its runs. */
interface Place {
  /** The start of its earliest run, and where that run's first event is in the log. */
  start: Key;
  lastActivityAt: number;
}

const keyOf = ({ links }: Member): Key => ({ time: links.startedAt, position: links.firstPosition });

function withRun(place: Place | undefined, member: Member): Place {
  const [start, { lastActivityAt }] = [keyOf(member), member.links];
  if (!place) return { start, lastActivityAt };
  return {
    start: compareKeys(start, place.start) < 0 ? start : place.start,
    lastActivityAt: Math.max(lastActivityAt, place.lastActivityAt),
  };
}

const viewOf = (id: string, { start, lastActivityAt }: Place): ThreadView => ({
  id,
  startedAt: start.time,
  lastActivityAt,
});

/** The questions about threads, within a scope. Several users' runs may share a thread id, so a thread is only its runs in the scope. */
export class ScopedThreads implements Threads {
  constructor(private readonly scopeFilter: ScopeFilter) {}

  *get(id: string): Task<ThreadView | null> {
    const place = id ? (yield* this.#places(id)).get(id) : undefined;
    return place ? viewOf(id, place) : null;
  }

  *rank(filter: RunFilter, size: number, after: Rank | null): Task<RankedPage<ThreadView>> {
    const matching = yield* matchingIds(this.scopeFilter, filter);
    const wanted = new Set<string>();
    const places = yield* this.#places(filter.threadId, (runId, id) => matching.has(runId) && wanted.add(id));
    const page = new TopPage<ThreadView>(size, after);
    for (const id of wanted) {
      const place = places.get(id) as Place;
      page.offer(viewOf(id, place), place.lastActivityAt, place.start.position);
    }
    return page.result();
  }

  *totals({ id }: ThreadView): Task<ThreadTotals> {
    const { scopeFilter } = this;
    const ids = (yield* this.#turns(id)).map((turn) => turn.id);
    const totals = yield* scopeFilter.whole.threads.totalsOf(ids, scopeFilter.members.admits);
    const labels = new Map<string, string>();
    for (const runId of reveals(scopeFilter.grant, 'METADATA') ? ids : [])
      for (const [key, value] of Object.entries(
        shownLabels(scopeFilter, yield* scopeFilter.members.of(runId)),
      ))
        if (!labels.has(key)) labels.set(key, value);
    return {
      runCount: totals.runCount,
      errorCount: totals.errorCount,
      ...showSpending(scopeFilter.grant, totals),
      labels: Object.fromEntries(labels),
    };
  }

  totalsOf(): Task<ThreadTotals> {
    throw notShown('the totals of runs beside its scope');
  }

  *runs({ id }: ThreadView, from: Key | null, oldestFirst: boolean, limit: number): Task<RunView[]> {
    const { scopeFilter } = this;
    const sign = oldestFirst ? 1 : -1;
    const turns = (yield* this.#turns(id)).filter((turn) => !from || sign * compareKeys(turn, from) > 0);
    const found: RunView[] = [];
    for (const turn of (oldestFirst ? turns : turns.reverse()).slice(0, limit)) {
      const run = yield* scopeFilter.run(yield* scopeFilter.whole.runs.get(turn.id));
      if (run) found.push(run);
    }
    return found;
  }

  /** A thread's own runs, oldest first: those that none of its runs delegated to. */
  *#turns(threadId: string): Task<(Key & { id: string })[]> {
    const turns: (Key & { id: string })[] = [];
    yield* this.scopeFilter.members.each({ threadId }, (member) => {
      if (member.headsCycle || member.parent?.links.thread?.value !== threadId)
        turns.push({ id: member.links.id, ...keyOf(member) });
    });
    return turns.sort(compareKeys);
  }

  /** The scope's threads, or only one. `meet` is told of each of their runs. */
  *#places(
    threadId: string | null | undefined,
    meet?: (runId: string, threadId: string) => unknown,
  ): Task<Map<string, Place>> {
    const places = new Map<string, Place>();
    yield* this.scopeFilter.members.each({ threadId }, (member) => {
      const id = member.links.thread?.value;
      if (id === undefined) return;
      places.set(id, withRun(places.get(id), member));
      meet?.(member.links.id, id);
    });
    return places;
  }
}
