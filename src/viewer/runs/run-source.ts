import type { Watch } from '../data/watch.js';
import {
  MatchesDocument,
  NewMatchesDocument,
  RunChangesDocument,
  RunRowDocument,
  type RunRowFragment,
  RunsDocument,
  type Status,
} from '../generated/graphql.js';

/** Runs that a list may gain live, beyond the pages that were asked for. */
const LIVE_RUNS = 5000;

export interface RunCriteria {
  text: string;
  agentName: string;
  /** A status, or "ERRORS" for runs with a failure inside. */
  status: string;
}

/** The runs that meet some criteria: read a page at a time, and kept up to date. */
export abstract class RunSource {
  /** False until the first page has come. */
  ready = false;
  hasMore = true;
  protected readonly known = new Map<string, RunRowFragment>();
  #loading = false;
  #sizeWhenLoaded = 0;

  constructor(
    protected readonly watch: Watch,
    protected readonly criteria: RunCriteria,
  ) {}

  /** Whether it is time to begin again, so that a page left open does not grow without end. */
  get overgrown(): boolean {
    return this.known.size > this.#sizeWhenLoaded + LIVE_RUNS;
  }

  /** Newest first. */
  runs(): RunRowFragment[] {
    return [...this.known.values()]
      .filter((run) => this.shows(run))
      .sort((a, b) => Number(a.startedAt < b.startedAt) - Number(a.startedAt > b.startedAt));
  }

  loadMore(): void {
    if (this.#loading || !this.hasMore) return;
    this.#loading = true;
    void this.watch.run(async () => {
      await this.loadPage();
      this.ready = true;
      this.#sizeWhenLoaded = this.known.size;
      this.#loading = false;
    });
  }

  protected abstract loadPage(): Promise<void>;

  /** The server sends a run once more when it leaves a filter, so the filter is applied here too. */
  protected shows(run: RunRowFragment): boolean {
    const { status, agentName } = this.criteria;
    if (agentName && !run.agentNames.includes(agentName)) return false;
    return status === 'ERRORS' ? run.errorCount > 0 : !status || run.status === status;
  }

  /** For an answer to a query, which may be older than what the subscription has delivered. */
  protected addIfNew(run: RunRowFragment): void {
    if (!this.known.has(run.id)) this.known.set(run.id, run);
  }
}

/** Without criteria it leaves out delegates, which show inside the runs that they worked for. */
class FilteredRuns extends RunSource {
  readonly #rootsOnly = !this.criteria.status && !this.criteria.agentName;
  #after: string | null = null;
  #oldest = '';

  protected async loadPage(): Promise<void> {
    const { status, agentName } = this.criteria;
    const filter = {
      agentName,
      isRoot: this.#rootsOnly || null,
      hasErrors: status === 'ERRORS' || null,
      status: status && status !== 'ERRORS' ? [status as Status] : null,
    };
    const { runs } = await this.watch.query(RunsDocument, { filter, after: this.#after });
    for (const run of runs.nodes) this.addIfNew(run);
    this.#after = runs.pageInfo.endCursor;
    this.hasMore = runs.pageInfo.hasNextPage;
    this.#oldest = (this.hasMore && runs.nodes.at(-1)?.startedAt) || '';
    if (this.ready) return;
    this.watch.subscribe(RunChangesDocument, { filter, after: runs.headCursor }, ({ runUpdated }) =>
      this.known.set(runUpdated.id, runUpdated),
    );
  }

  /** An old run that changes waits for its page, or the list would have a gap before it. */
  protected override shows(run: RunRowFragment): boolean {
    return run.startedAt >= this.#oldest && !(this.#rootsOnly && run.parentRun) && super.shows(run);
  }
}

/** The runs with an event that contains the text, and the run whose id it is. */
class FoundRuns extends RunSource {
  readonly #found = new Set<string>();
  #before: string | null = null;

  protected async loadPage(): Promise<void> {
    const { text } = this.criteria;
    const { events } = await this.watch.query(MatchesDocument, { text, before: this.#before });
    this.#before = events.pageInfo.startCursor;
    const ids = events.nodes.map((event) => event.runId).reverse();
    if (!this.ready) {
      const after = events.headCursor;
      ids.push(text);
      this.watch.subscribe(NewMatchesDocument, { text, after }, ({ events: { runId } }) => {
        void this.watch.run(() => this.#add(runId));
      });
      this.watch.subscribe(RunChangesDocument, { after }, ({ runUpdated }) => {
        if (this.#found.has(runUpdated.id)) this.known.set(runUpdated.id, runUpdated);
      });
    }
    await Promise.all(ids.map((id) => this.#add(id)));
    this.hasMore = events.pageInfo.hasPreviousPage;
  }

  async #add(id: string | null): Promise<void> {
    if (id === null || this.#found.has(id)) return;
    this.#found.add(id);
    const { run } = await this.watch.query(RunRowDocument, { id });
    if (run) this.addIfNew(run);
  }
}

export function findRuns(watch: Watch, criteria: RunCriteria): RunSource {
  const source = new (criteria.text ? FoundRuns : FilteredRuns)(watch, criteria);
  source.loadMore();
  return source;
}
