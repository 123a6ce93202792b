import { LRUCache } from 'lru-cache';
import type { ListedRunFragment as Run, RunFilter, Status } from '../generated/graphql.js';

const REMEMBERED_RUNS = 100_000;

/** A long value is shown as its beginning, an ellipsis and a digest. */
function showsLabel(shown: string | undefined, wanted: string): boolean {
  const beginning = /^(.+)…[\da-f]{64}$/s.exec(shown ?? '')?.[1];
  return shown === wanted || (beginning !== undefined && wanted.startsWith(beginning));
}

/** Tests the parts of a filter that a run can leave. `runUpdated` also sends a run that may have left them. */
function stillMatches(run: Run, filter: RunFilter): boolean {
  const { status, hasErrors, isRoot, score, labels, minDurationMs } = filter;
  const value = run.scores.find(({ name }) => name === score?.name)?.value;
  return (
    (!status || status.includes(run.status)) &&
    (minDurationMs == null || run.status === 'RUNNING' || (run.durationMs ?? -1) >= minDurationMs) &&
    Object.entries(labels ?? {}).every(([key, wanted]) => showsLabel(run.labels[key], wanted)) &&
    (hasErrors == null || hasErrors === run.errorCount > 0) &&
    (isRoot == null || isRoot === !run.parentRun) &&
    (!score || (value !== undefined && value >= (score.min ?? value) && value <= (score.max ?? value)))
  );
}

/**
 * Tells which states of runs deserve a line: the first that matches, and from then on each new status.
 * A subscription sends many more, and sends some again after an outage.
 */
export function runNews(filter: RunFilter): (run: Run) => boolean {
  const shown = new LRUCache<string, Status>({ max: REMEMBERED_RUNS });
  return (run) => {
    const before = shown.get(run.id);
    if (before ? before === run.status : !stillMatches(run, filter)) return false;
    shown.set(run.id, run.status);
    return true;
  };
}
