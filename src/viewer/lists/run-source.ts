import type { Watch } from '../data/watch.js';
import {
  type Ranking,
  RunChangesDocument,
  type RunFilter,
  type RunRowFragment,
  RunsDocument,
} from '../generated/graphql.js';

type Run = RunRowFragment;

/** Runs that a list may gain live, beyond the pages that were asked for. Then it reads those pages again. */
const LIVE_RUNS = 5000;

/** The server's orders. The larger comes first. */
function rankOf(run: Run, ranking: Ranking): number | string {
  if (ranking === 'NEWEST') return run.startedAt;
  if (ranking === 'SLOWEST') return run.durationMs ?? -1;
  return run.totalUsage.cost ?? -1 / (1 + (run.totalUsage.totalTokens ?? 0));
}

/** The runs that match a filter: read a page at a time, and kept up to date. */
export class RunSource {
  /** False until the first page has come. */
  ready = false;
  hasMore = true;
  readonly #known = new Map<string, Run>();
  /** The runs that were pushed or erased while a read was under way. Its answer may be older than that. */
  readonly #touched = new Set<string>();
  #last: Run | undefined;
  #after: string | null = null;
  #pages = 0;
  #sizeWhenRead = 0;
  #reading = false;
  #mustReread = false;

  constructor(
    private readonly watch: Watch,
    private readonly filter: RunFilter,
    private readonly orderBy: Ranking,
  ) {
    watch.onErased((id) => (id === null ? this.#reread() : this.#change(id, undefined)));
    this.loadMore();
  }

  /** A changed run that ranks below the last page waits for its own, or the list would have a gap before it. */
  runs(): Run[] {
    const rank = (run: Run) => rankOf(run, this.orderBy);
    const last = this.hasMore && this.#last;
    return [...this.#known.values()]
      .filter((run) => !last || rank(run) >= rank(last))
      .sort((a, b) => Number(rank(a) < rank(b)) - Number(rank(a) > rank(b)));
  }

  loadMore(): void {
    if (!this.#reading && this.hasMore) this.#read(this.#after, 1);
  }

  #reread(): void {
    this.#mustReread = this.#reading;
    if (!this.#reading) this.#read(null, this.#pages);
  }

  /** A read from the beginning replaces what is known. */
  #read(from: string | null, pages: number): void {
    const { watch, filter, orderBy } = this;
    this.#reading = true;
    this.#touched.clear();
    watch.run(async () => {
      const read: Run[] = [];
      let [after, more, count] = [from, true, 0];
      for (; more && count < pages; count++) {
        const { runs } = await watch.query(RunsDocument, { filter, orderBy, after });
        read.push(...runs.nodes);
        [after, more] = [runs.pageInfo.endCursor, runs.pageInfo.hasNextPage];
        if (!this.ready) this.#follow(runs.headCursor);
      }
      if (from === null)
        for (const id of this.#known.keys()) if (!this.#touched.has(id)) this.#known.delete(id);
      for (const run of read) if (!this.#touched.has(run.id)) this.#known.set(run.id, run);
      this.#pages = from === null ? count : this.#pages + count;
      [this.#after, this.#last, this.hasMore] = [after, read.at(-1), more];
      this.#sizeWhenRead = this.#known.size;
      this.#reading = false;
      if (this.#mustReread) this.#reread();
    });
  }

  #follow(after: string): void {
    const { watch, filter } = this;
    this.ready = true;
    watch.subscribe(RunChangesDocument, { filter, after }, ({ runUpdated: run }) => {
      // The server sends a run once more when it leaves the filter.
      this.#change(run.id, run.matches ? run : undefined);
      if (!this.#reading && this.#known.size > this.#sizeWhenRead + LIVE_RUNS) this.#reread();
    });
  }

  #change(id: string, run: Run | undefined): void {
    if (run) this.#known.set(id, run);
    else this.#known.delete(id);
    if (this.#reading) this.#touched.add(id);
    this.watch.changed();
  }
}
