import { AsyncLocalStorage } from 'node:async_hooks';
import type { DeclaredRun } from './declared-run.js';
import { markSpan, type TraceSpan, tracedAsInternal } from './open-telemetry.js';
import { shared } from './shared.js';
import type { Span } from './span.js';

export type Labels = Record<string, string | number | boolean | null | undefined>;

/** What surrounds the code that is running. */
export interface Scope {
  /** The run of the outermost `withRun`. */
  declared?: DeclaredRun | undefined;
  /** The innermost span. */
  span?: Span | undefined;
  /** These two are the options of the `withRun`s around it. */
  threadId?: string | undefined;
  labels?: Labels | undefined;
  /** What starts here is never shown as speech. */
  internal?: boolean | undefined;
}

export const scopes = shared('scopes', () => new AsyncLocalStorage<Scope>());

export function currentScope(): Scope {
  return scopes.getStore() ?? {};
}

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
