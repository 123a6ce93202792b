import type { Watch } from '../data/watch.js';
import {
  RunHeadChangesDocument,
  RunHeadDocument,
  type RunHeadFragment,
  SpansDocument,
} from '../generated/graphql.js';
import { SpanTree } from './span-tree.js';

/** Each run in a waterfall takes one of the socket's subscriptions, of which a server allows 200 by default. */
const FOLLOWED_RUNS = 100;

/** One run and the spans of its delegates, kept up to date. */
export class LiveRun {
  /** Undefined while loading; null while there is no such run. */
  head: RunHeadFragment | null | undefined;
  readonly tree = new SpanTree();
  readonly #followed = new Set<string>();

  constructor(
    private readonly watch: Watch,
    id: string,
  ) {
    this.#follow(id);
    void watch.run(async () => {
      const { run, headCursor } = await watch.query(RunHeadDocument, { id });
      this.#setHead(run);
      watch.subscribe(RunHeadChangesDocument, { id, after: headCursor }, ({ runUpdated }) =>
        this.#setHead(runUpdated),
      );
    });
  }

  #setHead(head: RunHeadFragment | null): void {
    this.head = head;
    for (const { id } of head?.childRuns ?? []) this.#follow(id);
  }

  #follow(runId: string): void {
    if (this.#followed.has(runId) || this.#followed.size === FOLLOWED_RUNS) return;
    this.#followed.add(runId);
    this.watch.subscribe(SpansDocument, { runId }, ({ spanUpdated }) => {
      this.tree.set(runId, spanUpdated);
      for (const { id } of spanUpdated.childRuns) this.#follow(id);
    });
  }
}
