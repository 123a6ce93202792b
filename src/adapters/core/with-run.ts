import { AsyncLocalStorage } from 'node:async_hooks';
import { v7 as uuidv7 } from 'uuid';
import type { EventInput } from '../../events/event.js';
import { DeclaredRun } from './declared-run.js';
import { withActiveSpan } from './open-telemetry.js';
import { latestRecorder } from './recorder.js';
import { followStream } from './returned-stream.js';
import type { Labels } from './run.js';
import { report, safely } from './safely.js';
import { internally } from './scope.js';
import { currentScope, type Scope, scopes } from './span.js';

export interface RunOptions {
  /** What the user asked. It is the run's title, and a scoped token reads it. */
  request?: string | undefined;
  /** The conversation that the run belongs to. */
  threadId?: string | undefined;
  /** What to filter and group the run by, such as `{ user: 'alice' }`. */
  labels?: Labels | undefined;
}

/** What the function of `withRun` can do with its run. */
export interface RunHandle {
  /** Traces the calls that `work` makes, and never shows them as speech. Returns what `work` returns. */
  internal<Result>(work: () => Result): Result;
  /** Adds an event of your own to the run, and returns its id. */
  publish<Type extends string>(event: Omit<EventInput<Type>, 'runId'>): string;
}

/**
 * Makes one run of all that `work` starts, also of a stream that outlives it, and returns what `work` returns.
 * A string that it returns is the run's answer. Inside another `withRun`, or inside a tool, it joins that run.
 */
export type WithRun = <Result>(
  options: RunOptions,
  work: (runId: string, run: RunHandle) => Result,
) => Result;

/** Runs `work`, and holds the run until its result, and a stream in that, have settled. Only the outermost `decides`. */
function holding<Result>(run: DeclaredRun | undefined, decides: boolean, work: () => Result): Result {
  if (!run) return work();
  const release = run.holdForCaller();
  const fail = (error: unknown) => decides && safely(() => run.threw(error));
  const succeed = <Value>(value: Value): Value => {
    if (decides) run.returned(value);
    const followed = safely(() =>
      followStream(value, () => {
        const releaseStream = run.holdForCaller();
        return ({ gaveUp, failure }) => {
          if (failure) fail(failure.error);
          return releaseStream(gaveUp);
        };
      }),
    );
    return followed ?? value;
  };
  const settle = async (promise: Promise<unknown>) => {
    try {
      return succeed(await promise);
    } catch (error) {
      fail(error);
      throw error;
    } finally {
      await release();
    }
  };
  let isAsync = false;
  try {
    const result = work();
    // Not any object with `then`: some of LangChain's streams have one, and must be returned as they are.
    isAsync = result instanceof Promise || Object(result)[Symbol.toStringTag] === 'Promise';
    return isAsync ? (settle(result as Promise<unknown>) as Result) : succeed(result);
  } catch (error) {
    fail(error);
    throw error;
  } finally {
    if (!isAsync) void release();
  }
}

/**
 * To be called inside the run. The handle also works from a callback that has lost the run's context.
 * `labels` are those of a `withRun` inside another, which only its calls and events can tell the server of.
 */
function handleOf(labels?: Labels): RunHandle {
  const entered = currentScope();
  const inContext = AsyncLocalStorage.snapshot();
  const isInside = ({ declared, span }: Scope) =>
    entered.declared ? declared === entered.declared : span?.run === entered.span?.run;
  const inRun = <Result>(work: () => Result) => (isInside(currentScope()) ? work() : inContext(work));
  return {
    internal: (work) => inRun(() => internally(() => holding(entered.declared, false, work))),
    publish(input) {
      const id = input?.id || uuidv7();
      safely(() =>
        inRun(() => publishHere({ ...input, id, metadata: { ...labels, ...input.metadata } } as EventInput)),
      );
      return id;
    },
  };
}

function publishHere(given: EventInput): void {
  const { declared, span, internal } = currentScope();
  const event = internal ? { ...given, details: { ...given.details, internal } } : given;
  if (span) span.note(event);
  else declared?.publish(event);
}

/**
 * Whether the run around this code is still at work. A timer or a pool that was made during a run keeps that run's
 * context for good, and the work that it starts later is not that run's.
 */
function isUnderWay({ declared, span }: Scope): boolean {
  if (declared) return declared.isBusy;
  return span !== undefined && (!span.ended || isUnderWay({ span: span.parent }));
}

/** `withRun` for an adapter. Its runs go to the server of that adapter's `instrument`, else of any other's. */
export function withRunFor(adapter?: string): WithRun {
  return (options, work) => {
    if ('runId' in options) report('withRun takes no "runId": it gives you the id. Put your own in a label.');
    const { threadId, labels, request } = options;
    const outer = currentScope();
    if (isUnderWay(outer)) {
      const id = (outer.declared ?? outer.span?.run)?.id as string;
      const scope = {
        ...outer,
        threadId: threadId ?? outer.threadId,
        labels: { ...outer.labels, ...labels },
      };
      return scopes.run(scope, () => holding(outer.declared, false, () => work(id, handleOf(labels))));
    }
    if (request != null && typeof request !== 'string')
      report('the "request" of withRun must be a string, and was left out.');
    const named = { threadId, labels: { ...labels } };
    const declared = new DeclaredRun(
      { ...named, request: typeof request === 'string' ? request : undefined },
      () => latestRecorder(adapter),
    );
    const enter = () =>
      scopes.run({ ...named, declared }, () => holding(declared, true, () => work(declared.id, handleOf())));
    return declared.traceSpan ? withActiveSpan(declared.traceSpan, enter) : enter();
  };
}

export const withRun = withRunFor();
