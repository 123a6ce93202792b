import type { Client } from '../client.js';
import { RunChangesDocument } from '../generated/graphql.js';
import { requireCount, requireId } from './arguments.js';
import { createStore, type LiveState, type LiveStore, type Model } from './live-store.js';
import { RunReader } from './run-reader.js';
import type { Session } from './session.js';
import { byStart, type LiveRun, type LiveSpan, type Turn } from './shapes.js';
import { SpanSet } from './span-set.js';
import { TrackedRun } from './tracked-run.js';

export interface RunOptions {
  /** How many delegates, at any depth, add their spans. Each takes a subscription. Default: 10. */
  delegates?: number | undefined;
}

interface Content {
  /** Null unless the status is, or was before an error, `ready`. */
  readonly run: LiveRun | null;
}

export type RunState = Content & LiveState;

/** How long a reload waits to have as many spans as are on screen. Nothing tells when a delegate's are all there. */
const REFILL_MS = 1000;

class RunModel implements Model<Content> {
  readonly #run: TrackedRun;
  readonly #reader: RunReader;
  readonly #delegates = new Map<string, SpanSet>();
  #loaded = false;
  #refill: { spans: number; timed: boolean };
  #joined: { lists: LiveSpan[][]; spans: LiveSpan[] } = { lists: [], spans: [] };

  constructor(
    private readonly session: Session,
    id: string,
    private readonly mostDelegates: number,
    shown: Content,
  ) {
    this.#run = new TrackedRun(session, id);
    this.#reader = new RunReader(session, false);
    this.#refill = { spans: shown.run?.spans.length ?? 0, timed: false };
    this.#run.follow('always');
    session.run(async () => {
      const after = await this.#reader.read([this.#run]);
      this.#loaded = true;
      session.subscribe(RunChangesDocument, { filter: { id }, after }, ({ runUpdated }) =>
        this.#run.push(runUpdated),
      );
    });
  }

  holds(runId: string): boolean {
    const isDelegate = this.#run.head?.childRuns.some(({ id }) => id === runId) ?? false;
    return runId === this.#run.id || isDelegate || this.#delegates.has(runId);
  }

  update(): ReturnType<Model<Content>['update']> {
    if (!this.#loaded) return undefined;
    this.#run.follow('always');
    const turn = this.#run.turn();
    this.#reader.readDue([this.#run]);
    if (!turn) return { status: 'absent', run: null };
    if (!this.#run.hasSpans) return undefined;
    const spans = this.#spans(turn);
    return this.#isRefilling(spans) ? undefined : { status: 'ready', run: { ...turn, spans } };
  }

  /** Follows the delegates that have come to light, nearest first, and lets go of those that are none any more. */
  #spans(turn: Turn): LiveSpan[] {
    const lists = [(this.#run.spans as SpanSet).lists.all];
    const wanted = new Set([turn.id, ...turn.childRuns.map(({ id }) => id)]);
    const followed = new Set<string>();
    for (const id of wanted) {
      if (followed.size >= this.mostDelegates) break;
      if (id === turn.id) continue;
      const delegate = this.#delegates.get(id) ?? new SpanSet(this.session, id, () => {});
      this.#delegates.set(id, delegate);
      followed.add(id);
      lists.push(delegate.lists.all);
      for (const span of delegate.lists.all) for (const child of span.childRuns) wanted.add(child.id);
    }
    for (const [id, delegate] of this.#delegates)
      if (!followed.has(id) && this.#delegates.delete(id)) delegate.stop();
    const known = this.#joined.lists;
    if (lists.length !== known.length || lists.some((list, index) => list !== known[index]))
      this.#joined = { lists, spans: lists.flat().sort(byStart) };
    return this.#joined.spans;
  }

  #isRefilling(spans: LiveSpan[]): boolean {
    const refill = this.#refill;
    if (this.#delegates.size === 0 || spans.length >= refill.spans) refill.spans = 0;
    if (refill.spans > 0 && !refill.timed) {
      refill.timed = true;
      this.session.run(async () => {
        await this.session.rest(REFILL_MS);
        refill.spans = 0;
        this.session.changed();
      });
    }
    return refill.spans > 0;
  }
}

/** The current state of one run, with its spans. The run need not exist yet. Nothing is sent until someone subscribes. */
export function watchRun(
  client: Client,
  id: string,
  { delegates = 10 }: RunOptions = {},
): LiveStore<RunState> {
  requireId(id, 'run');
  requireCount(delegates, 'delegates', 0, 1000);
  return createStore<Content>(
    client,
    { run: null },
    (session, shown) => new RunModel(session, id, delegates, shown),
  );
}
