import { LRUCache } from 'lru-cache';
import type { Document } from '../../client/documents.js';
import type { EventsEndpoint } from '../events-endpoint.js';
import { type PageInfo, Pager } from '../pager.js';

const REMEMBERED_RUNS = 100_000;

/** All the runs that a query of `runs` lists, a page at a time. */
export async function* runPages<Run extends { id: string }, Variables extends { first: number }>(
  endpoint: EventsEndpoint,
  document: Document<{ runs: { pageInfo: PageInfo; nodes: Run[] } }, Variables>,
  variables: NoInfer<Omit<Variables, 'first' | 'after'>>,
): AsyncGenerator<Run[]> {
  // A late event can move a run's start back, and so onto a later page too.
  const seen = new LRUCache<string, true>({ max: REMEMBERED_RUNS });
  for await (const { runs } of new Pager(endpoint, document, (data) => data.runs.pageInfo).pages(variables)) {
    yield runs.nodes.filter(({ id }) => !seen.has(id));
    for (const { id } of runs.nodes) seen.set(id, true);
  }
}
