import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import {
  CalledRunDocument,
  type CalledRunFragment,
  RunsOfThreadDocument,
  TurnErrorsDocument,
} from '../generated/graphql.js';

// Which turns of a thread have a failure, or a match of the search. They need not be among the turns that are loaded.

async function readErrors(watch: Watch, id: string, total: number): Promise<Map<string, number>> {
  const errors = new Map<string, number>();
  let before: string | null | undefined;
  for (let left = total; left > 0 && before !== null; ) {
    const page = (await watch.query(TurnErrorsDocument, { id, before })).thread?.runs;
    for (const { id, totalErrorCount } of page?.nodes.toReversed() ?? []) {
      if (totalErrorCount > 0) errors.set(id, totalErrorCount);
      left -= totalErrorCount;
    }
    before = page?.pageInfo.hasPreviousPage ? page.pageInfo.startCursor : null;
  }
  return errors;
}

/** The failures of each turn that has any, with its delegates', the newest turn first. `total` is the thread's count. */
export function useErrorsByTurn(threadId: string, total: number): ReadonlyMap<string, number> {
  return useAnswer((watch) => readErrors(watch, threadId, total), [threadId, total]).data ?? new Map();
}

/** The turn that a run is, or that it is a delegate of at any depth. */
async function turnOf(watch: Watch, threadId: string, run: CalledRunFragment): Promise<string> {
  if (run.parentRun?.threadId !== threadId) return run.id;
  const { run: caller } = await watch.query(CalledRunDocument, { id: run.parentRun.id });
  return caller ? turnOf(watch, threadId, caller) : run.id;
}

async function readMatches(watch: Watch, threadId: string, search: string): Promise<Map<string, string>> {
  const matches = new Map<string, string>();
  let after: string | null | undefined;
  do {
    const { runs } = await watch.query(RunsOfThreadDocument, { filter: { threadId, search }, after });
    // A turn is older than its delegates, so its own match replaces theirs.
    for (const run of runs.nodes) matches.set(await turnOf(watch, threadId, run), run.id);
    after = runs.pageInfo.hasNextPage ? runs.pageInfo.endCursor : null;
  } while (after);
  return matches;
}

/** For each turn that a search finds, the run with the match, which may be a delegate. The newest turn comes first. */
export function useMatchesByTurn(
  threadId: string,
  search: string,
  revision: unknown,
): ReadonlyMap<string, string> {
  const { data } = useAnswer(
    async (watch) => (search ? { search, matches: await readMatches(watch, threadId, search) } : null),
    [threadId, search],
    { revision: search && revision, restMs: 1000 },
  );
  return data?.search === search ? data.matches : new Map();
}
