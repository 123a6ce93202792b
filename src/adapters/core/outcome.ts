import { outcomeOfException } from '../../conventions/failures/outcome.js';
import { shared } from './shared.js';
import { shrink } from './shrink.js';

export type Details = Record<string, unknown>;

/** For each error that a call or a `withRun` failed with, its run. The error may go on to end the process. */
export const errorOwners = shared('error-owners', () => new WeakMap<object, object>());

/** The fields of `details` that are left out where a framework is told to record no inputs, or no outputs. */
const CONTENT = ['message', 'messages', 'arguments', 'tool_definitions', 'response', 'result'];

/** An error's message may quote what went in or came out. */
export function withoutContent(details: Details): Details {
  const kept = Object.fromEntries(Object.entries(details).filter(([key]) => !CONTENT.includes(key)));
  return kept.error ? { ...kept, error: 'It failed, and its error is not recorded.' } : kept;
}

/** The class of an error. Some SDKs' errors keep the name "Error", and a bundler may have renamed others' classes. */
function classOf(error: Error): string {
  return error.name && error.name !== 'Error' ? error.name : error.constructor.name;
}

function messageOf(error: unknown): string {
  const { name, message } = Object(error);
  if (typeof message === 'string') return name && name !== 'Error' ? `${name}: ${message}` : message;
  if (typeof error !== 'object') return String(error);
  return JSON.stringify(shrink({ error }).error, (_, value) =>
    typeof value === 'bigint' ? `${value}` : value,
  );
}

export function failureOf(error: unknown): Details {
  return { success: false, error: messageOf(error) };
}

/** What an end event says of work that threw. Running out of time is a failure, and any other abort is not. */
export function outcomeOf(thrown: unknown, signal?: AbortSignal): Details {
  if (signal?.aborted && signal.reason?.name !== 'TimeoutError') return { outcome: 'cancelled' };
  const error = signal?.aborted ? signal.reason : thrown;
  const message = messageOf(error);
  const outcome = outcomeOfException(error instanceof Error ? classOf(error) : undefined, message);
  return outcome?.is === 'failed' ? { success: false, error: message } : { outcome: outcome?.is };
}

/** What an end event says of a tool that returned. An MCP tool fails by returning `isError`. */
export function toolOutcomeOf(result: unknown): Details {
  const { isError, content } = Object(result);
  if (isError !== true) return { result };
  const texts = Array.isArray(content) ? content.map((part) => part?.text).filter(Boolean) : [];
  return { result, success: false, error: texts.join('\n') || 'The tool reported an error.' };
}

/** A tool's arguments or result, which frameworks often hold as JSON text. */
export function parsed(value: unknown): unknown {
  try {
    return typeof value === 'string' && /^\s*[[{]/.test(value) ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}
