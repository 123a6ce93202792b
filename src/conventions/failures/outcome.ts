import { CANCELS, FAILURE, PAUSES } from '../facts.js';

/** How a span ended, if not with success. */
export type Outcome = { is: 'failed'; message: string | null } | { is: 'paused' | 'cancelled' };

export const PAUSED: Outcome = { is: 'paused' };
export const CANCELLED: Outcome = { is: 'cancelled' };
export const OUTCOME_FLAGS = { failed: FAILURE, paused: PAUSES, cancelled: CANCELS };

/** Exceptions that frameworks throw to steer their work. Null means that the work simply goes on elsewhere. */
// biome-ignore format: a table reads best with one entry a line
const CONTROL_FLOW: [classes: string, Outcome | null][] = [
  ['GraphInterrupt NodeInterrupt ApprovalRequired CallDeferred InterruptException InterruptError', PAUSED],
  ['CancelledError CanceledError CancellationError CancellationException AbortError APIUserAbortError ModelAbortError ResponseAborted GeneratorExit KeyboardInterrupt OperationCanceledException RunCancelled', CANCELLED],
  ['ParentCommand', null],
];
const BY_CLASS = new Map(
  CONTROL_FLOW.flatMap(([classes, outcome]) => classes.split(' ').map((name) => [name, outcome] as const)),
);

/** What runtimes say of an abort when the exception's class is lost. */
const ABORTED =
  /^(?:Error: )?(?:(?:This|The) operation was aborted|The user aborted a request|Request was aborted|Abort(?:ed)?|context canceled)\.?(?:\n|$)/;

/** An exception's class, at the start of its message or of the stack that follows the message after a blank line. */
const CLASS_IN_TEXT = /(?:^|\n\n)(?:\w{1,40}\.){0,6}([A-Z]\w{1,40})(?=[:(\n]|$)/g;

/** What an exception means for its span: a failure, a pause, a cancellation, or null for nothing. */
export function outcomeOfException(type: string | undefined, message: string | null): Outcome | null {
  const text = message ?? '';
  const classes = [type?.slice(type.lastIndexOf('.') + 1)];
  // Python chains tracebacks with blank lines, so there a later class may be one that was handled.
  const searched = text.includes('Traceback (') ? text.slice(0, text.indexOf('Traceback (')) : text;
  for (const [, name] of searched.matchAll(CLASS_IN_TEXT)) classes.push(name);
  for (const name of classes) {
    const outcome = BY_CLASS.get(name ?? '');
    if (outcome !== undefined) return outcome;
  }
  return ABORTED.test(text) ? CANCELLED : { is: 'failed', message: message || type || null };
}
