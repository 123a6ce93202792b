import { CANCELS, FAILURE, PAUSES } from '../facts.js';
import { readable } from './readable.js';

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

/** What runtimes say of an abort when the exception's class is lost. LangGraph says only "Abort". */
const ABORTED =
  /(?:^|: )(?:(?:This|The) operation was aborted|The user aborted a request|Request was aborted|context canceled)\.?$|^(?:Error: )?Abort(?:\s+Error: Abort)?$/;
/** Work that is aborted because it took too long has failed. */
const TIMEOUT = /timeout|timed out/i;

/** An exception's class, at the start of a message or after a wrapper's words: "Run failed: AbortError: …". */
const CLASS = /(?:^|: |\n\n)(?:\w{1,40}\.){0,6}([A-Z]\w{1,40})(?=[:(\n]|$)/g;

/** What an exception means for its span: a failure, a pause, a cancellation, or null for nothing. */
export function outcomeOfException(type: string | undefined, message: string | null): Outcome | null {
  const failure: Outcome = { is: 'failed', message: message || type || null };
  const text = readable(message ?? '');
  // LangChain puts the class after the message, which for an interrupt is its whole payload.
  const trailing = /\n\n(\w{1,40}): /.exec(message ?? '')?.[1];
  const named = [...text.matchAll(CLASS)].map(([, name]) => name);
  const classes = [type?.slice(type.lastIndexOf('.') + 1), trailing, ...named];
  const known = classes.map((name) => BY_CLASS.get(name ?? '')).find((outcome) => outcome !== undefined);
  if (known === null || known === PAUSED) return known;
  const isCancelled = known === CANCELLED || ABORTED.test(text);
  return isCancelled && !TIMEOUT.test(`${type} ${text}`) ? CANCELLED : failure;
}
