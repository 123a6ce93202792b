import { asText, isObject } from '../../core/json.js';
import { type Outcome, outcomeOfException } from '../failures/outcome.js';
import { readParts } from '../messages/parts.js';
import { nameOf, objectOf, type Value } from '../values.js';
import type { Reading } from './reading.js';
import type { TraceSpan } from './trace-span.js';

/** The failure that an MCP tool reports in its result. */
export function mcpFailure(result: Value): Outcome | undefined {
  if (!isObject(result) || (result.isError ?? result.is_error) !== true) return undefined;
  const texts = readParts(result.content).flatMap((part) => (part.type === 'text' ? part.text : []));
  return { is: 'failed', message: texts.join('\n') || null };
}

function textOf(value: Value): string | null {
  return value ? asText(value) : null;
}

function exceptionOf(span: TraceSpan) {
  return span.events.findLast(({ name }) => name === 'exception')?.fields;
}

/** The class and the message of what a span threw, as far as it says. */
export function thrownBy(span: TraceSpan): { type: string | undefined; said: string | null } {
  const exception = exceptionOf(span);
  return {
    type: nameOf(exception?.['exception.type']) ?? nameOf(span.get('error.type')),
    said: textOf(exception?.['exception.message']),
  };
}

/** What stands for the message of a failed HTTP request that has none. */
export function httpStatus(span: TraceSpan): string | undefined {
  const code = nameOf(span.get('http.response.status_code') ?? span.get('http.status_code'));
  return code && /^[45]\d\d$/.test(code) ? `HTTP ${code}` : undefined;
}

/** Such a message tells no cause: a server's span may only have passed on a failure inside it. */
export const HTTP_STATUS = /^HTTP \d{3}$/;

/** What the status and the exception events say. Undefined if they say nothing, and null if they say that nothing failed. */
function reported(span: TraceSpan): Outcome | null | undefined {
  const status = objectOf(span.otel.status);
  const exception = exceptionOf(span);
  // An exception escaped unless it says that it did not, or the status OK says that it was handled.
  const escaped =
    exception && status.code !== 'OK' && !/^false$/i.test(asText(exception['exception.escaped'] ?? ''));
  if (status.code !== 'ERROR' && !escaped) return undefined;
  const { type, said } = thrownBy(span);
  const outcome = outcomeOfException(
    type,
    textOf(status.message) ?? said ?? textOf(span.get('error.message')),
  );
  const bySaid = outcome?.is === 'failed' && said ? outcomeOfException(type, said) : outcome;
  return bySaid?.is === 'failed' ? outcome : bySaid;
}

/** What the attributes say, which is all that a span's start holds. */
function attributed(reading: Reading): Outcome | null | undefined {
  const { span, kind } = reading;
  const own = reading.ask((producer) => producer.outcome?.(span, kind));
  const type = nameOf(span.get('error.type'));
  if (own && (own.is !== 'failed' || own.message)) return own;
  const inResult = kind === 'tool' ? mcpFailure(reading.result) : undefined;
  if (!type) return inResult ?? own;
  return outcomeOfException(
    type,
    textOf(span.get('error.message')) ?? (inResult?.is === 'failed' ? inResult.message : null),
  );
}

/** How a span ended, as far as the part of it that was read can tell; null for success. */
export function spanOutcome(reading: Reading): Outcome | null {
  if (reading.span.otel.open) return null;
  const outcome = reported(reading.span);
  if (outcome === undefined) return attributed(reading) ?? null;
  if (outcome?.is !== 'failed' || outcome.message) return outcome;
  const told = attributed(reading);
  return told?.is === 'failed' ? told : outcome;
}
