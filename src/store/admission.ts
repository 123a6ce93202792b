import { type Middleware, runMiddleware } from '../bus/middleware.js';
import { EventailError } from '../core/errors.js';
import { hashJson } from '../core/hash.js';
import { type Limits, limitExceeded } from '../core/limits.js';
import { monotonicReading, now } from '../core/time.js';
import type { AgentEvent, EventInput } from '../events/event.js';
import { readName, revalidateEvent, validateEvent } from '../events/validate.js';
import { encodeBody } from './entry-codec.js';
import { accepted, type Outcome, rejected } from './outcome.js';

export interface PublishOptions {
  /** These three fill what events lack. */
  runId?: string | null | undefined;
  agentName?: string | null | undefined;
  threadId?: string | null | undefined;
  /** The zone of times that name none. Default: the server's. */
  timeZone?: string | undefined;
  /**
   * When the producer's monotonic clock read zero, in microseconds since 1970. Default: so that each run's
   * last reading in this request is now. A run whose clock is tied already keeps that.
   */
  clockZero?: number | undefined;
  /** Refuses an event too if it directly follows its parent and the parent's id conflicts, as a span's end does. */
  withParent?: boolean | undefined;
}

/** An event that has passed validation and middleware, and waits for the commit. */
export interface Admitted {
  event: AgentEvent;
  body: string;
  bodyBytes: number;
  /** Identifies the input as it was sent. */
  fingerprint: number;
  /** {@link contentHash} and timestamp of the input, to know a stored event that comes back from an export. */
  content: number;
  inputTime: number;
  /** What was added to a monotonic reading to make the timestamp; null for other timestamps. */
  clockZero: number | null;
  withParent: boolean | undefined;
}

export interface AdmissionContext {
  limits: Limits;
  middleware: readonly Middleware[];
  clockZeroOf(runId: string): number | null | undefined;
  onMiddlewareError(error: unknown): void;
}

/** A hash of all that an event says but its id and time. */
export function contentHash(event: Omit<AgentEvent, 'id' | 'timestamp'>): number {
  const { type, agentName, runId, threadId, parentEventId, details, metadata } = event;
  return hashJson([type, agentName, runId, threadId, parentEventId, details, metadata]);
}

function validate(
  input: unknown,
  options: PublishOptions,
  { limits, middleware }: AdmissionContext,
): Admitted {
  const event = validateEvent(input, { limits, timeZone: options.timeZone, clockZero: 0 });
  const { id, timestamp } = input as EventInput;
  // Without an id nothing can be a retry, unless middleware gives it one.
  const content = id != null || middleware.length > 0 ? contentHash(event) : 0;
  const fingerprint = content && hashJson([content, String(timestamp?.valueOf() ?? '')]);
  event.runId ??= readName(options.runId, 'runId', limits);
  event.agentName ??= readName(options.agentName, 'agentName', limits);
  event.threadId ??= readName(options.threadId, 'threadId', limits);
  const clockZero = monotonicReading(timestamp) === undefined ? null : 0;
  return {
    event,
    body: '',
    bodyBytes: 0,
    fingerprint,
    content,
    inputTime: event.timestamp,
    clockZero,
    withParent: options.withParent,
  };
}

/** Turns monotonic readings into times. The commit corrects them if another request ties the run's clock first. */
function tieClocks(readings: readonly Admitted[], options: PublishOptions, context: AdmissionContext): void {
  const last = new Map<string | null, number>();
  for (const { event } of readings)
    last.set(event.runId, Math.max(event.timestamp, last.get(event.runId) ?? 0));
  const present = now();
  for (const item of readings) {
    const { runId } = item.event;
    const tied = runId === null ? null : context.clockZeroOf(runId);
    item.clockZero = tied ?? options.clockZero ?? present - (last.get(runId) as number);
    item.event.timestamp += item.clockZero;
  }
}

function seal(item: Admitted, limits: Limits): Admitted {
  item.body = encodeBody(item.event, item.fingerprint);
  item.bodyBytes = Buffer.byteLength(item.body);
  if (item.bodyBytes > limits.eventBytes) {
    throw limitExceeded(
      limits,
      'eventBytes',
      `The event's details and metadata take ${item.bodyBytes} bytes`,
    );
  }
  return item;
}

function refusal(error: unknown): Outcome {
  if (error instanceof EventailError) return rejected(error);
  throw error;
}

async function screen(
  item: Admitted,
  layers: readonly Middleware[],
  context: AdmissionContext,
): Promise<Admitted | Outcome> {
  let passed: AgentEvent | undefined;
  try {
    const keep = (event: AgentEvent) => {
      passed = revalidateEvent(event, context.limits);
    };
    await runMiddleware(layers, item.event, keep, context.onMiddlewareError);
    return passed ? { ...item, event: passed } : accepted('DROPPED', null);
  } catch (error) {
    if (error instanceof EventailError) return rejected(error);
    context.onMiddlewareError(error);
    return rejected(new EventailError('INTERNAL_SERVER_ERROR', 'A middleware failed on this event.'));
  }
}

async function screenAll(items: (Admitted | Outcome)[], context: AdmissionContext): Promise<typeof items> {
  const { middleware, limits } = context;
  const [innermost] = middleware;
  const layers = innermost?.processRequest ? middleware.slice(1) : middleware;
  const screened = [];
  for (const item of items) {
    screened.push('status' in item || layers.length === 0 ? item : await screen(item, layers, context));
  }
  const changed = await innermost?.processRequest?.(
    screened.flatMap((item) => ('status' in item ? [] : item.event)),
  );
  let next = 0;
  return screened.map((item) => {
    if ('status' in item) return item;
    try {
      if (changed) item.event = revalidateEvent(changed[next++] as AgentEvent, limits);
      return seal(item, limits);
    } catch (error) {
      return refusal(error);
    }
  });
}

/** Validates a request's events and runs them through the middleware, in order. It is synchronous without any. */
export function admit(
  inputs: readonly unknown[],
  options: PublishOptions,
  context: AdmissionContext,
): (Admitted | Outcome)[] | Promise<(Admitted | Outcome)[]> {
  const readings: Admitted[] = [];
  const items = inputs.map((input) => {
    try {
      const item = validate(input, options, context);
      if (item.clockZero !== null) readings.push(item);
      return context.middleware.length > 0 ? item : seal(item, context.limits);
    } catch (error) {
      return refusal(error);
    }
  });
  tieClocks(readings, options, context);
  return context.middleware.length === 0 ? items : screenAll(items, context);
}
