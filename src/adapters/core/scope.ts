import { AsyncLocalStorage } from 'node:async_hooks';
import { v7 as uuidv7 } from 'uuid';
import { activeTraceId, globalTracer, traceIdOf } from './open-telemetry.js';
import { report } from './safely.js';
import { shared } from './shared.js';
import type { Span } from './span.js';

export type Labels = Record<string, string | number | boolean | null | undefined>;

export interface RunOptions {
  /** The conversation that the run belongs to. */
  threadId?: string | undefined;
  /** What to filter and group the run by, such as `{ user: 'alice' }`. */
  labels?: Labels | undefined;
}

/** What surrounds the code that is running: the options of `withRun`, and the innermost span. */
export interface Scope extends RunOptions {
  runId?: string | undefined;
  span?: Span | undefined;
}

export const scopes = shared('scopes', () => new AsyncLocalStorage<Scope>());

export function currentScope(): Scope {
  return scopes.getStore() ?? {};
}

/**
 * Makes one run of all that `work` starts, also of a stream that outlives it, and returns what `work` returns.
 * `work` is given the run's id. That is the id of the run around it, else of the OpenTelemetry trace, else a new UUID.
 */
export function withRun<Result>(options: RunOptions, work: (runId: string) => Result): Result {
  if ('runId' in options) report('withRun takes no "runId": it gives you the id. Put your own in a label.');
  const outer = currentScope();
  const enter = (runId: string) => {
    const threadId = options.threadId ?? outer.threadId;
    const labels = { ...outer.labels, ...options.labels };
    return scopes.run({ span: outer.span, runId, threadId, labels }, work, runId);
  };
  const known = outer.runId || outer.span?.run.id || activeTraceId();
  const tracer = known ? undefined : globalTracer();
  if (!tracer) return enter(known ?? uuidv7());
  // An exporter's copy of the work will have its trace's id, so the trace has to begin here.
  return tracer.startActiveSpan('run', (span) => {
    let result: Result | undefined;
    try {
      result = enter(traceIdOf(span) ?? uuidv7());
      return result instanceof Promise ? (result.finally(() => span.end()) as Result) : result;
    } finally {
      if (!(result instanceof Promise)) span.end();
    }
  });
}
