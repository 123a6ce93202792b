import { LiveAnswer } from '../data/live-answer.js';
import { useWatch } from '../data/watch.js';
import { RunGrowthDocument, SpanOutcomeDocument } from '../generated/graphql.js';
import type { Span } from '../runs/span-tree.js';

/** A span's text and error. Text grows without the span changing, so it is read again whenever its run does. */
export function useOutcome({ id, runId }: Span) {
  const [{ data }, { error }] = useWatch(
    (watch) =>
      new LiveAnswer(watch, {
        restMs: 100,
        ask: () => watch.query(SpanOutcomeDocument, { id }),
        follow: (after, refresh) => watch.subscribe(RunGrowthDocument, { id: runId, after }, refresh),
      }),
    [id],
  );
  return { outcome: data?.span, error };
}
