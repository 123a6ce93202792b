import type { Key } from '../columns/order.js';
import { type Rank, type RankedPage, TopPage } from '../queries/ranking.js';
import type { RunFilter } from '../queries/run-filter.js';
import type { RunView } from '../queries/runs.js';
import type { ThreadTotals, ThreadView } from '../queries/threads.js';
import type { Reader } from '../read-model.js';
import type { Task } from '../task.js';
import type { Lens } from './lens.js';
import type { Member } from './members.js';
import { matchingIds, shownLabels } from './run-search.js';
import { showUsage } from './shown-content.js';

type Threads = Reader['threads'];

const keyOf = ({ ties }: Member): Key => ({ time: ties.startedAt, position: ties.origin });
const compare = (a: Key, b: Key) => a.time - b.time || a.position - b.position;

function viewOf(id: string, runs: Member[]): ThreadView {
  const lastActivityAt = runs.reduce((at, { ties }) => Math.max(at, ties.lastActivityAt), -Infinity);
  return { id, startedAt: (runs[0] as Member).ties.startedAt, lastActivityAt };
}

/** The questions about threads, within a scope. Several users' runs may share a thread id, so a thread is only its runs in the scope. */
export class ScopedThreads implements Threads {
  /** Each thread's runs, oldest first. */
  #threads: Map<string, Member[]> | undefined;

  constructor(private readonly lens: Lens) {}

  *get(id: string): Task<ThreadView | null> {
    const runs = (yield* this.#all()).get(id);
    return runs ? viewOf(id, runs) : null;
  }

  *rank(filter: RunFilter, size: number, after: Rank | null): Task<RankedPage<ThreadView>> {
    const matching = yield* matchingIds(this.lens, filter);
    const page = new TopPage<ThreadView>(size, after);
    for (const [id, runs] of yield* this.#all()) {
      if (!runs.some(({ ties }) => matching.has(ties.id))) continue;
      const view = viewOf(id, runs);
      page.offer(view, view.lastActivityAt, (runs[0] as Member).ties.origin);
    }
    return page.result();
  }

  *totals({ id }: ThreadView): Task<ThreadTotals> {
    const { lens } = this;
    const turns = yield* this.#turns(id);
    const family = new Map<string, { isRoot: boolean }>();
    const tops = new Map<string, number>();
    for (const { ties } of turns) {
      if (family.has(ties.id)) continue;
      // A turn may lie below another, also in a circle. Its failures are then among that one's.
      family.set(ties.id, { isRoot: true });
      const below = new Set([ties.id]);
      for (const runId of below) {
        tops.delete(runId);
        const run = yield* lens.run(yield* lens.whole.runs.get(runId));
        if (run && runId === ties.id) tops.set(runId, yield* lens.whole.runs.totalErrorCount(run));
        for (const child of run ? yield* lens.whole.runs.children(run) : []) {
          family.set(child.id, { isRoot: false });
          below.add(child.id);
        }
      }
    }
    const errorCount = [...tops.values()].reduce((sum, count) => sum + count, 0);
    const { usage } = yield* lens.whole.runs.stats({ among: family });
    const labels = new Map<string, string>();
    for (const turn of turns)
      for (const [key, value] of Object.entries(shownLabels(lens, turn)))
        if (!labels.has(key)) labels.set(key, value);
    return {
      runCount: turns.length,
      errorCount,
      usage: showUsage(lens.grant, usage),
      labels: Object.fromEntries(labels),
    };
  }

  *runs({ id }: ThreadView, from: Key | null, oldestFirst: boolean, limit: number): Task<RunView[]> {
    const { lens } = this;
    const sign = oldestFirst ? 1 : -1;
    const turns = (yield* this.#turns(id)).filter((turn) => !from || sign * compare(keyOf(turn), from) > 0);
    const found: RunView[] = [];
    for (const { ties } of (oldestFirst ? turns : turns.reverse()).slice(0, limit)) {
      const run = yield* lens.run(yield* lens.whole.runs.get(ties.id));
      if (run) found.push(run);
    }
    return found;
  }

  /** A thread's own runs are those that none of its runs delegated to. */
  *#turns(id: string): Task<Member[]> {
    const runs = (yield* this.#all()).get(id) ?? [];
    this.lens.meter?.(runs.length);
    return runs.filter(({ parent, headsCycle }) => headsCycle || parent?.ties.thread?.value !== id);
  }

  *#all(): Task<Map<string, Member[]>> {
    if (this.#threads) return this.#threads;
    const threads = new Map<string, Member[]>();
    for (const member of (yield* this.lens.members.list()).toSorted((a, b) => compare(keyOf(a), keyOf(b)))) {
      const id = member.ties.thread?.value;
      if (id !== undefined && !threads.get(id)?.push(member)) threads.set(id, [member]);
    }
    this.#threads = threads;
    return threads;
  }
}
