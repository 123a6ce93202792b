import { LRUCache } from 'lru-cache';
import type { ListedRunFragment as Run, Status } from '../generated/graphql.js';

const REMEMBERED_RUNS = 100_000;

/**
 * Tells which states of runs deserve a line: the first that matches, and from then on each new status.
 * A subscription sends many more, and sends some again after an outage.
 */
export function runNews(): (run: Run, matches: boolean) => boolean {
  const shown = new LRUCache<string, Status>({ max: REMEMBERED_RUNS });
  return (run, matches) => {
    const before = shown.get(run.id);
    if (before ? before === run.status : !matches) return false;
    shown.set(run.id, run.status);
    return true;
  };
}
