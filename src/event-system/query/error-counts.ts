import type { Parts } from '../cold/parts.js';
import { passedOnBy } from '../hot/runs/passed-on.js';
import { listed } from '../hot/runs/table-run.js';
import type { Counts, ListedRun } from '../part/listed-run.js';
import type { Task } from '../task.js';

/** The failures of some runs, each counted once. The runs must include all their delegates that count. */
export function* errorCountOf(parts: Parts, runs: Iterable<ListedRun>, counts: Counts): Task<number> {
  let total = 0;
  for (const run of runs) {
    if (!counts || run.children.every(counts)) {
      total += run.ownErrorCount;
      continue;
    }
    // A failure that it passes on from a delegate which does not count is its own.
    const loaded = yield* parts.inTables(run);
    if (!loaded) continue;
    const { tables, errorCount } = loaded;
    total += errorCount - passedOnBy(tables, loaded.run, (delegate) => counts(listed(tables, delegate))).size;
  }
  return total;
}
