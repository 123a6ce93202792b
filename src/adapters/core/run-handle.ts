import { AsyncLocalStorage } from 'node:async_hooks';
import { v7 as uuidv7 } from 'uuid';
import type { EventInput } from '../../events/event.js';
import { eitherOf } from './call-signal.js';
import { holding } from './holding.js';
import type { Approval } from './lease.js';
import type { Labels } from './run.js';
import type { Answer, Question, RunControl } from './run-control.js';
import { safely } from './safely.js';
import { internally } from './scope.js';
import { currentScope, type Scope } from './span.js';

/** What the function of `withRun` can do with its run. */
export interface RunHandle {
  /** Aborted when someone stops the run. The adapters pass it to the frameworks' calls; pass it to work of your own. */
  readonly signal: AbortSignal;
  /** In a run that was resumed, the approvals that it had paused for, with their answers. */
  readonly approvals: Approval[];
  /** Traces the calls that `work` makes, and never shows them as speech. Returns what `work` returns. */
  internal<Result>(work: () => Result): Result;
  /** Adds an event of your own to the run, and returns its id. */
  publish<Type extends string>(event: Omit<EventInput<Type>, 'runId'>): string;
  /** Asks a person, and waits in this process for the first answer. It rejects if the run is stopped. */
  askApproval(question: Question): Promise<Answer>;
  /** The texts that users have sent to the run since this was last called, oldest first. */
  takeSteering(): string[];
}

/**
 * To be called inside the run. The handle also works from a callback that has lost the run's context.
 * `labels` are those of a `withRun` inside another, which only its calls and events can tell the server of.
 */
export function handleOf(labels?: Labels): RunHandle {
  const entered = currentScope();
  const { declared } = entered;
  const control = (declared ?? entered.span)?.control as RunControl;
  const inContext = AsyncLocalStorage.snapshot();
  const isInside = (scope: Scope) =>
    declared ? scope.declared === declared : scope.span?.run === entered.span?.run;
  const inRun = <Result>(work: () => Result) => (isInside(currentScope()) ? work() : inContext(work));
  // The user takes part in these events, so they are never internal.
  const publishControl = (event: EventInput) => safely(() => inRun(() => publishHere(event)));
  return {
    signal: control.signal,
    approvals: declared?.approvals ?? [],
    internal: (work) => inRun(() => internally(() => holding(declared, false, work))),
    publish(input) {
      const id = input?.id || uuidv7();
      safely(() =>
        inRun(() => publishOwn({ ...input, id, metadata: { ...labels, ...input.metadata } } as EventInput)),
      );
      return id;
    },
    async askApproval(question) {
      if (typeof question?.toolName !== 'string')
        throw new TypeError('askApproval takes { toolName, arguments }, and "toolName" must be a string.');
      const scope = inRun(currentScope);
      control.signal.throwIfAborted();
      if (declared ? !declared.canAsk() : !isUnderWay(scope))
        throw new Error('askApproval needs a run that has not ended, and a call of instrument() before it.');
      // A tool that has been given up on, as after a timeout, must not go on with a late answer.
      const ended = new AbortController();
      scope.span?.onEnd(() => ended.abort());
      const signal = eitherOf(question.signal, ended.signal);
      const asked = { ...question, signal, callId: scope.span?.callId };
      return holding(declared, false, () => control.ask(asked, publishControl));
    },
    takeSteering: () => control.takeSteering(publishControl),
  };
}

/** The run around this code: that of a `withRun`, or of the framework's call whose tool this is. */
export function currentRun(): RunHandle | undefined {
  return isUnderWay(currentScope()) ? handleOf() : undefined;
}

function publishOwn(event: EventInput): void {
  const { internal } = currentScope();
  publishHere(internal ? { ...event, details: { ...event.details, internal } } : event);
}

function publishHere(event: EventInput): void {
  const { declared, span } = currentScope();
  if (span) span.note(event);
  else declared?.publish(event);
}

/**
 * Whether the run around this code is still at work. A timer or a pool that was made during a run keeps that run's
 * context for good, and the work that it starts later is not that run's.
 */
export function isUnderWay({ declared, span }: Scope): boolean {
  if (declared) return declared.isBusy;
  return span !== undefined && (!span.ended || isUnderWay({ span: span.parent }));
}
