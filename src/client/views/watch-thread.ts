import type { Client } from '../client.js';
import { RunChangesDocument, type RunHeadFragment, TurnsDocument } from '../generated/graphql.js';
import { requireCount, requireId } from './arguments.js';
import { createStore, type LiveState, type LiveStore, type Model } from './live-store.js';
import { RunReader } from './run-reader.js';
import type { Session } from './session.js';
import { compareText, type Turn } from './shapes.js';
import { TrackedRun } from './tracked-run.js';

export interface ThreadOptions {
  /** How many of the newest turns are loaded at first, and how many more by each `loadOlder`. Default: 20. */
  pageSize?: number | undefined;
}

interface Content {
  /** Oldest first. */
  readonly turns: readonly Turn[];
  readonly hasOlder: boolean;
  readonly loadingOlder: boolean;
}

export type ThreadState = Content & LiveState;

export interface ThreadStore extends LiveStore<ThreadState> {
  /** Adds a page of older turns, if there are any and none is on its way. */
  loadOlder(): void;
}

/** Each takes two subscriptions. Further running turns are kept up to date by reading them. */
const STREAMED_TURNS = 3;

/** What the reader has asked for. It outlasts a model, so that a reload brings back as much. */
interface Extent {
  pageSize: number;
  /** While older turns are on their way, how many turns there are to be. */
  wanted: number;
}

class ThreadModel implements Model<Content> {
  /** In the server's order, which settles turns that began at the same time. */
  #runs = new Map<string, TrackedRun>();
  /** The last push of each turn that is older than those loaded. It may be newer than a page that is on its way. */
  readonly #older = new Map<string, RunHeadFragment>();
  readonly #reader: RunReader;
  #edge: { before: string | null; startedAt: string; hasOlder: boolean } | undefined;
  #paging = false;
  /** Turns to load before the first snapshot. */
  #refill: number;

  constructor(
    private readonly session: Session,
    private readonly id: string,
    private readonly extent: Extent,
    shown: Content,
  ) {
    this.#reader = new RunReader(session, true);
    this.#refill = Math.max(shown.turns.length, extent.pageSize);
    this.#loadPage(extent.pageSize);
  }

  get awaitsRuns(): boolean {
    return this.#paging;
  }

  holds(runId: string): boolean {
    return [...this.#runs.values()].some(
      ({ id, head }) => id === runId || head?.childRuns.some((delegate) => delegate.id === runId),
    );
  }

  update(): ReturnType<Model<Content>['update']> {
    if (!this.#edge) return undefined;
    const { hasOlder } = this.#edge;
    const runs = [...this.#runs.values()];
    const isShown = ({ head }: TrackedRun) => head !== undefined && this.#isTurn(head);
    const streamed = runs
      .filter((run) => isShown(run) && run.head?.status === 'RUNNING')
      .slice(-STREAMED_TURNS);
    for (const run of runs) run.follow(streamed.includes(run) ? 'if there is room' : 'no');
    const turns = runs.filter(isShown).map((run) => run.turn() as Turn);
    this.#reader.readDue(runs);

    if (!hasOlder || turns.length >= this.#refill) this.#refill = 0;
    if (!hasOlder || turns.length >= this.extent.wanted) this.extent.wanted = 0;
    const missing = Math.max(this.#refill, this.extent.wanted) - turns.length;
    if (missing > 0) this.#loadPage(Math.min(missing, this.extent.pageSize));
    if (this.#refill > 0) return undefined;
    turns.sort((a, b) => compareText(a.startedAt, b.startedAt));
    return { status: turns.length > 0 ? 'ready' : 'absent', turns, hasOlder, loadingOlder: missing > 0 };
  }

  #isTurn({ threadId, parentRun }: RunHeadFragment): boolean {
    return threadId === this.id && parentRun?.threadId !== this.id;
  }

  #push(head: RunHeadFragment): void {
    const known = this.#runs.get(head.id);
    if (known) known.push(head);
    else if (!this.#isTurn(head)) return;
    else if (this.#edge?.hasOlder && head.startedAt <= this.#edge.startedAt) this.#older.set(head.id, head);
    else this.#runs.set(head.id, new TrackedRun(this.session, head.id));
  }

  #loadPage(size: number): void {
    if (this.#paging) return;
    this.#paging = true;
    const { session, id } = this;
    session.run(async () => {
      const before = this.#edge?.before;
      const { thread, headCursor } = await session.asManyAsFit(size, (last) =>
        session.query(TurnsDocument, { id, last, before }),
      );
      const page = (thread?.runs.nodes ?? []).map((reading) => {
        const run = new TrackedRun(session, reading.id);
        run.expect(true);
        run.read(reading, headCursor);
        return [run.id, run] as const;
      });
      if (!this.#edge) {
        const variables = { filter: { threadId: id }, after: headCursor };
        session.subscribe(RunChangesDocument, variables, ({ runUpdated }) => this.#push(runUpdated));
      }
      this.#runs = new Map([...page, ...this.#runs]);
      this.#edge = {
        before: thread?.runs.pageInfo.startCursor ?? null,
        startedAt: thread?.runs.nodes[0]?.startedAt ?? '',
        hasOlder: thread?.runs.pageInfo.hasPreviousPage ?? false,
      };
      const pushed = [...this.#older.values()];
      this.#older.clear();
      for (const head of pushed) this.#push(head);
      this.#paging = false;
      session.changed();
    });
  }
}

/** The newest turns of a conversation. The thread need not exist yet. Nothing is sent until someone subscribes. */
export function watchThread(client: Client, id: string, { pageSize = 20 }: ThreadOptions = {}): ThreadStore {
  requireId(id, 'thread');
  requireCount(pageSize, 'pageSize', 1, 100);
  const extent: Extent = { pageSize, wanted: 0 };
  let latest: Session | undefined;
  const store = createStore<Content>(
    client,
    { turns: [], hasOlder: false, loadingOlder: false },
    (session, shown) => {
      latest = session;
      return new ThreadModel(session, id, extent, shown);
    },
  );
  return {
    ...store,
    loadOlder() {
      const { turns, hasOlder } = store.getSnapshot();
      if (hasOlder) extent.wanted ||= turns.length + pageSize;
      latest?.changed();
    },
  };
}
