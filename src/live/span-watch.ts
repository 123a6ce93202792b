import type { Reader, SpanView, Task, Watch } from '../event-system/index.js';

const READ_SPANS = 64;

/** Whether anything may have happened to a run's spans after a position. A span shows its delegates too. */
function* mayHaveChanged({ runs }: Reader, id: string, after: number): Task<boolean> {
  const run = yield* runs.get(id);
  if (run && (yield* runs.children(run)).length > 0) return true;
  const changes = runs.watch({ id }, after, () => {});
  // Closed at once, it hears of nothing new, but still reports what changed before.
  changes.close();
  while (changes.pending) if ((yield* changes.read()).length > 0) return true;
  return false;
}

/**
 * Watches a run's spans. The read model keeps no history of single spans, so a subscriber that resumes
 * after a position gets all of them again if the run has changed since, and otherwise none.
 */
export function watchSpans(
  model: Reader,
  runId: string,
  after: number | null,
  wake: () => void,
): Watch<SpanView> {
  const spans = model.spans.watch(runId, wake);
  if (after === null) return spans;
  let held: SpanView[] = [];
  let decided = false;
  return {
    get pending() {
      return !decided || held.length > 0 || spans.pending;
    },
    *read() {
      if (decided) return held.length > 0 ? held.splice(0, READ_SPANS) : yield* spans.read();
      if (spans.pending) {
        held.push(...(yield* spans.read()));
        if (spans.pending) return [];
      }
      // Time alone can abandon a span.
      if (!(yield* mayHaveChanged(model, runId, after)))
        held = held.filter(({ status }) => status === 'ABANDONED');
      decided = true;
      return [];
    },
    close: () => spans.close(),
  };
}
