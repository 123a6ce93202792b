import { runIdOf, runStartIdOf } from '../../conventions/traces/run-mark.js';
import { type Span, startId } from './span.js';

/** The run of a span's events, and the parent of its start. A span that `withRun` has not marked is in its trace's run. */
export function placementOf({ traceId, spanId, parentSpanId, mark }: Span) {
  const ownParent = parentSpanId ? startId(traceId, parentSpanId) : null;
  const run = mark?.run;
  if (!run) return { runId: traceId, parentEventId: ownParent };
  // A link to the span around the run would make the run a delegate of the trace's run.
  const isTop = spanId === mark.topSpanId;
  if (!run.isPublished) return { runId: runIdOf(run), parentEventId: isTop ? null : ownParent };
  const liesUnderStart = isTop || parentSpanId === run.spanId;
  return { runId: runIdOf(run), parentEventId: liesUnderStart ? runStartIdOf(run) : ownParent };
}

/** Whether a span is the one of a `withRun`, and holds nothing that the run's `run_start` lacks. */
export function repeatsRunStart({ spanId, mark, opening, closing }: Span): boolean {
  const isEmpty = !opening.attributes && !opening.links && !closing.events && !closing.status;
  return isEmpty && mark?.run?.isPublished === true && mark.run.spanId === spanId;
}
