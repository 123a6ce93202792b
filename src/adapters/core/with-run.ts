import { ClientError } from '../../client/errors.js';
import { DeclaredRun, type Resumption } from './declared-run.js';
import { holding } from './holding.js';
import { withActiveSpan } from './open-telemetry.js';
import { latestRecorder } from './recorder.js';
import { resume } from './resume.js';
import type { Labels } from './run.js';
import { handleOf, isUnderWay, type RunHandle } from './run-handle.js';
import { report } from './safely.js';
import { currentScope, scopes } from './span.js';

export interface RunOptions {
  /** What the user asked. It is the run's title, and a scoped token reads it. */
  request?: string | undefined;
  /** The conversation that the run belongs to. */
  threadId?: string | undefined;
  /** What to filter and group the run by, such as `{ user: 'alice' }`. */
  labels?: Labels | undefined;
}

export interface ResumeOptions extends RunOptions {
  /** The id of a paused run to go on with. If `threadId` is given too, the run must be in that thread. */
  resume: string | undefined;
  /** Goes on although an approval has no answer, for an application that brings the answers itself. */
  evenIfWaiting?: boolean | undefined;
}

type Work<Result, Handle = RunHandle> = (runId: string, run: Handle) => Result;

export interface WithRun<Handle = RunHandle> {
  /**
   * Goes on with a paused run, from any process. Of several callers, only one gets to run `work`. The others reject with
   * the code `RUN_NOT_PAUSED`. With `resume: undefined` it begins a new run.
   */
  <Result>(options: ResumeOptions, work: Work<Result, Handle>): Promise<Awaited<Result>>;
  /**
   * Makes one run of all that `work` starts, also of a stream that outlives it, and returns what `work` returns.
   * A string that it returns is the run's answer. Inside another `withRun`, or inside a tool, it joins that run.
   */
  <Result>(options: RunOptions, work: Work<Result, Handle>): Result;
}

/** `withRun` for an adapter. Its runs go to the server of that adapter's `instrument`, else of any other's. */
export function withRunFor(adapter?: string): WithRun {
  function begin<Result>(options: RunOptions, work: Work<Result>, resumed?: Resumption): Result {
    const { request } = options;
    if (request != null && typeof request !== 'string')
      report('the "request" of withRun must be a string, and was left out.');
    const named = { threadId: resumed?.threadId ?? options.threadId, labels: { ...options.labels } };
    const declared = new DeclaredRun(
      { ...named, request: typeof request === 'string' ? request : undefined },
      () => latestRecorder(adapter),
      resumed,
    );
    const enter = () =>
      scopes.run({ ...named, declared }, () => holding(declared, true, () => work(declared.id, handleOf())));
    return declared.traceSpan ? withActiveSpan(declared.traceSpan, enter) : enter();
  }

  function beginOrJoin<Result>(options: RunOptions, work: Work<Result>): Result {
    const { threadId, labels } = options;
    const outer = currentScope();
    if (!isUnderWay(outer)) return begin(options, work);
    const id = (outer.declared ?? outer.span?.run)?.id as string;
    const scope = { ...outer, threadId: threadId ?? outer.threadId, labels: { ...outer.labels, ...labels } };
    return scopes.run(scope, () => holding(outer.declared, false, () => work(id, handleOf(labels))));
  }

  async function goOn<Result>(options: ResumeOptions, work: Work<Result>): Promise<Result> {
    const { resume: runId, threadId, evenIfWaiting } = options;
    if (runId == null) return beginOrJoin(options, work);
    if (typeof runId !== 'string')
      throw new ClientError('BAD_USER_INPUT', '"resume" must be the id of a run.');
    const recorder = latestRecorder(adapter);
    if (!recorder) throw new Error('withRun cannot resume a run before instrument() has been called.');
    return begin(options, work, await resume(recorder, { runId, threadId, evenIfWaiting }));
  }

  return (<Result>(options: RunOptions | ResumeOptions, work: Work<Result>) => {
    if ('runId' in options) report('withRun takes no "runId": it gives you the id. Put your own in a label.');
    return 'resume' in options ? goOn(options, work) : beginOrJoin(options, work);
  }) as WithRun;
}

export const withRun = withRunFor();
