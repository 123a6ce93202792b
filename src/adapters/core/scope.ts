// What an adapter can do to the scope that its code runs in.
import { markSpan, type TraceSpan, tracedAsInternal } from './open-telemetry.js';
import { currentScope, scopes } from './span.js';

/** Makes every span that `work` starts internal, and OpenTelemetry's copies of them too. */
export function internally<Result>(work: () => Result): Result {
  return scopes.run({ ...currentScope(), internal: true }, () => tracedAsInternal(work));
}

/**
 * Keeps the `withRun` around this code, if any, from ending until the returned function is called. That may return
 * something to wait for, as the end of a span does. It is for a framework's work that lies in no span, such as `onFinish`.
 */
export function holdRun(): () => Promise<unknown> | undefined {
  return currentScope().declared?.hold() ?? (() => undefined);
}

/** Puts an OpenTelemetry span that has just started into the current run, though its parent is not the active span. */
export function adoptTraceSpan(span: TraceSpan): void {
  const { declared, internal = false } = currentScope();
  markSpan(span, declared?.marked, internal);
}
