import { TRACED } from '../../../conventions/index.js';
import type { Run } from '../run.js';
import { ERROR_COUNT, FAILED } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { childRunsOf, delegatingEvent } from './delegation.js';

/**
 * The failures that a run only passes on from its delegates, each with the failure that it repeats. They count for
 * the run alone, and not where it is counted together with its delegates.
 */
export function passedOnBy(
  tables: Tables,
  run: Run,
  counts?: (delegate: Run) => boolean,
): Map<number, number> {
  const { events, spans } = tables;
  const repeats = new Map<number, number>();
  tables.updater.update(run);
  if (spans.total(run.root, ERROR_COUNT) === 0) return repeats;
  for (const delegate of childRunsOf(tables, run)) {
    if (counts?.(delegate) === false) continue;
    const top = spans.childrenOf(delegate.root).findLast((span) => spans.status.get(span) === FAILED);
    const inner = top && spans.originalOf(spans.error.get(top));
    if (!inner) continue;
    const caller = spans.spanOf.get(delegatingEvent(tables, delegate));
    for (let span = caller; spans.start.get(span); span = spans.parent.get(span)) {
      const outer = spans.originalOf(spans.error.get(span));
      const cause = events.cause.get(outer);
      if (cause ? cause === events.cause.get(inner) : events.is(outer, TRACED)) repeats.set(outer, inner);
    }
  }
  return repeats;
}
