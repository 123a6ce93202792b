// One trace can hold several runs, such as a job that calls `withRun` for each of its users. So `withRun` marks its
// OpenTelemetry span with an entry in the W3C trace state. Every span below inherits the entry, in other processes
// too, and OTLP carries it to the server. Adapters import this file, so it must load in Edge runtimes.
import { v5 as uuidv5 } from 'uuid';

/** The key of the entry. */
export const RUN_MARK = 'eventail';

/** A log record has no trace state, so it names the run of its span in this attribute. */
export const LOG_RUN_ATTRIBUTE = 'eventail.run_id';

/** A run of `withRun`, named by the span that `withRun` started. */
export interface MarkedRun {
  traceId: string;
  spanId: string;
  /** The span is the root of its trace, so the run has the trace's id. */
  isRoot: boolean;
  /** An adapter publishes the run's `run_start`. */
  isPublished: boolean;
}

export interface RunMark {
  /** Absent for internal work that lies in no `withRun`. */
  run?: MarkedRun | undefined;
  /** The span that was given the mark. Those below it only inherit it, and its own parent is not in the run. */
  topSpanId?: string | undefined;
  internal: boolean;
}

const NAMESPACE = '6f0c1d52-7b0e-4c58-9a43-2f1b8e5d7a90';
/** An entry such as `eventail=rp:<trace id>:<span id>:<top span id>`. The letters are root, published and internal. */
const ENTRY = /(?:^|,)\s*eventail=(r?)(p?)(i?)(?::([\da-f]{32}):([\da-f]{16}):([\da-f]{16}))?\s*(?:,|$)/;

/** The entry's value. */
export function writeRunMark({ run, topSpanId, internal }: RunMark): string {
  const flags = `${run?.isRoot ? 'r' : ''}${run?.isPublished ? 'p' : ''}${internal ? 'i' : ''}`;
  return run ? [flags, run.traceId, run.spanId, topSpanId ?? run.spanId].join(':') : flags;
}

/** Reads a whole trace state. A malformed entry counts as none. */
export function readRunMark(traceState: string | undefined): RunMark | undefined {
  const match = traceState ? ENTRY.exec(traceState) : null;
  if (!match) return undefined;
  const [, root, published, internal, traceId, spanId, topSpanId] = match;
  const run = traceId && spanId ? { traceId, spanId, isRoot: !!root, isPublished: !!published } : undefined;
  return { run, topSpanId, internal: !!internal };
}

/**
 * A trace state may come from a stranger's request, so the id is a hash of the mark: knowing a run's id is not
 * enough to write a mark for it. A root's id is no more open than before, since `traceparent` can name any trace.
 */
export function runIdOf({ traceId, spanId, isRoot }: MarkedRun): string {
  return isRoot ? traceId : uuidv5(`run ${traceId} ${spanId}`, NAMESPACE);
}

/** The id of the run's `run_start`. */
export function runStartIdOf({ traceId, spanId }: MarkedRun): string {
  return uuidv5(`run_start ${traceId} ${spanId}`, NAMESPACE);
}
