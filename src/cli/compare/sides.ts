import type { EventsEndpoint } from '../events-endpoint.js';
import {
  ComparedDelegatesDocument,
  ComparedRunsDocument,
  type RunFilter,
  type RunStateFragment,
  type Status,
} from '../generated/graphql.js';
import { runPages } from '../runs/run-pages.js';

/** A run with its delegates. */
export interface Trial {
  id: string;
  /** The value of the label by which runs are paired. */
  caseName: string | undefined;
  /** RUNNING as long as any of its delegates is. */
  status: Status;
  durationMs: number | null;
  cost: number | null;
  isEstimated: boolean;
  /** How many model calls its cost leaves out. */
  unpriced: number;
  unreadLibraries: string[];
  scores: Map<string, number>;
}

async function withDelegates(endpoint: EventsEndpoint, top: RunStateFragment): Promise<RunStateFragment[]> {
  const found = new Map([[top.id, top]]);
  // The loop also visits the runs that it adds.
  for (const { id, childRuns } of found.values()) {
    if (childRuns.length === 0) continue;
    const { data } = await endpoint.query(ComparedDelegatesDocument, { id });
    for (const delegate of data.run?.childRuns ?? []) found.set(delegate.id, delegate);
  }
  return [...found.values()];
}

/** The runs of one side of a comparison, the newest first. */
export async function readSide(
  endpoint: EventsEndpoint,
  filter: RunFilter,
  caseKey: string,
): Promise<Trial[]> {
  const trials: Trial[] = [];
  for await (const page of runPages(endpoint, ComparedRunsDocument, {
    filter: { ...filter, isRoot: true },
  })) {
    for (const run of page) {
      const all = await withDelegates(endpoint, run);
      trials.push({
        id: run.id,
        caseName: Object.hasOwn(run.labels, caseKey) ? run.labels[caseKey] : undefined,
        status: all.some(({ status }) => status === 'RUNNING') ? 'RUNNING' : run.status,
        durationMs: run.durationMs,
        cost: run.totalUsage.cost,
        isEstimated: run.totalUsage.estimatedCost !== null,
        unpriced: all.reduce((sum, { unpriced }) => sum + unpriced, 0),
        unreadLibraries: all.flatMap(({ unreadLibraries }) => unreadLibraries),
        scores: new Map(run.scores.map(({ name, value }) => [name, value])),
      });
    }
  }
  return trials;
}
