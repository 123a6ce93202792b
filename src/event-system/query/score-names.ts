import type { Parts } from '../cold/parts.js';
import type { Task } from '../task.js';
import { RunMatcher } from './run-matcher.js';
import { scanRuns } from './run-search.js';

/** The names of the scores of all runs, delegates included, in order. */
export function* scoreNames(parts: Parts): Task<string[]> {
  const names = new Set<string>();
  yield* scanRuns(parts, new RunMatcher(parts, {}), (run) => {
    for (const { name } of run.scores) names.add(name);
  });
  return [...names].sort();
}
