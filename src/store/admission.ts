import type { Middleware } from '../bus/middleware.js';
import { EventailError } from '../core/errors.js';
import { hashInSlices } from '../core/hash.js';
import { isObject } from '../core/json.js';
import { isLargeValue, writeJson } from '../core/large-values.js';
import { type Limits, limitExceeded } from '../core/limits.js';
import { type Pacer, paced } from '../core/pacer.js';
import { monotonicReading, now } from '../core/time.js';
import { toJsonInSlices } from '../core/to-json.js';
import type { Known } from '../event-system/index.js';
import type { AgentEvent, EventInput } from '../events/event.js';
import type { OwnTypes } from '../events/own-types.js';
import { readName, type ValidateOptions, validateEvent } from '../events/validate.js';
import { type Author, stamp } from './author.js';
import { bodyFields, encodeBody } from './entry-codec.js';
import { type Outcome, rejected } from './outcome.js';
import { contentHash, contentOf, type Filled, type Identity, identify } from './retries.js';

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
  /** The events are history from a file. */
  imported?: boolean | undefined;
  /** Default: the server's own code, which may publish anything. */
  author?: Author | undefined;
}

/** An event that has passed validation and middleware, and waits for the commit. */
export interface Admitted {
  event: AgentEvent;
  body: string;
  bodyBytes: number;
  identity: Identity;
  /** What was added to a monotonic reading to make the timestamp; null for other timestamps. */
  clockZero: number | null;
  withParent: boolean | undefined;
  imported: boolean | undefined;
  /** Whether its body is too much to encode in one step. */
  isLarge: boolean;
}

/** One event of a request: on its way, or settled. */
export type Item = Admitted | Outcome;

export interface AdmissionContext {
  limits: Limits;
  ownTypes?: OwnTypes | undefined;
  middleware: readonly Middleware[];
  timeZone: string | undefined;
  onMiddlewareError(error: unknown): void;
}

type Work<T> = Generator<undefined, T>;

function validate(
  input: unknown,
  options: PublishOptions,
  context: AdmissionContext,
): Admitted | Work<Admitted> {
  const { limits, ownTypes } = context;
  const rules = { limits, ownTypes, timeZone: options.timeZone ?? context.timeZone, clockZero: 0 };
  const given = input as EventInput;
  // Without an id nothing can be a retry, unless middleware gives it one.
  const needsHash = isObject(input) && (input.id != null || context.middleware.length > 0);
  if (isObject(input) && (isLargeValue(input.details) || isLargeValue(input.metadata)))
    return validateLarge(given, rules, needsHash, options);
  const event = sign(validateEvent(input, rules), options);
  return admit(event, needsHash ? contentHash(event) : 0, given, options, limits);
}

function* validateLarge(
  input: EventInput,
  rules: ValidateOptions,
  needsHash: boolean,
  options: PublishOptions,
): Work<Admitted> {
  const details = yield* toJsonInSlices(input.details, 'details', rules.limits);
  const metadata = yield* toJsonInSlices(input.metadata, 'metadata', rules.limits);
  const event = sign(validateEvent(input, { ...rules, copies: { details, metadata } }), options);
  const content = needsHash ? yield* hashInSlices(contentOf(event)) : 0;
  return { ...admit(event, content, input, options, rules.limits), isLarge: true };
}

/** This comes before the content is hashed, so an event is no retry of one that a key with other labels stored. */
function sign(event: AgentEvent, { author }: PublishOptions): AgentEvent {
  author?.checkEvent?.(event);
  return stamp(event, author?.labels);
}

function admit(
  event: AgentEvent,
  content: number,
  { timestamp }: EventInput,
  options: PublishOptions,
  limits: Limits,
): Admitted {
  const clockZero = monotonicReading(timestamp) === undefined ? null : 0;
  let filled: Filled | undefined;
  for (const name of ['runId', 'agentName', 'threadId'] as const) {
    if (event[name] !== null || !options[name]) continue;
    event[name] = readName(options[name], name, limits);
    filled = { ...filled, [name]: event[name] };
  }
  if (options.timeZone && timestamp && clockZero === null) filled = { ...filled, timestamp: event.timestamp };
  const identity = identify(content, timestamp, event.timestamp, filled);
  return {
    event,
    body: '',
    bodyBytes: 0,
    identity,
    clockZero,
    withParent: options.withParent,
    imported: options.imported,
    isLarge: false,
  };
}

/** Turns monotonic readings into times. The commit corrects them if another request ties the run's clock first. */
export function tieClocks(
  readings: readonly Admitted[],
  options: PublishOptions,
  known: readonly (Known | Error)[],
): void {
  const last = new Map<string | null, number>();
  for (const { event } of readings)
    last.set(event.runId, Math.max(event.timestamp, last.get(event.runId) ?? 0));
  const present = now();
  for (const [index, item] of readings.entries()) {
    const { runId } = item.event;
    const stored = known[index];
    const tied = stored instanceof Error ? null : stored?.run?.clockZero;
    item.clockZero = tied ?? options.clockZero ?? present - (last.get(runId) as number);
    item.event.timestamp += item.clockZero;
  }
}

/** Encodes the body, which nothing may change afterwards. */
export function encodeAdmitted(item: Admitted, limits: Limits): Admitted | Work<Admitted> {
  if (item.isLarge) return sealLarge(item, limits);
  item.body = encodeBody(item.event, item.identity.fingerprint);
  item.bodyBytes = Buffer.byteLength(item.body);
  return checkSize(item, limits);
}

function* sealLarge(item: Admitted, limits: Limits): Work<Admitted> {
  const pieces: string[] = [];
  yield* writeJson(bodyFields(item.event, item.identity.fingerprint), (piece) => {
    item.bodyBytes += Buffer.byteLength(piece);
    pieces.push(piece);
  });
  checkSize(item, limits).body = pieces.join('');
  return item;
}

function checkSize(item: Admitted, limits: Limits): Admitted {
  if (item.bodyBytes > limits.eventBytes) {
    throw limitExceeded(
      limits,
      'eventBytes',
      `The event's details and metadata take ${item.bodyBytes} bytes`,
    );
  }
  return item;
}

/** Replaces each of a list's members by an item. An `EventailError` rejects that one alone. */
function* replaceEach<T>(
  list: (T | Item)[],
  step: (member: T) => Item | Work<Item>,
): Generator<undefined, Item[]> {
  for (let index = 0; index < list.length; index++) {
    if (index > 0) yield;
    try {
      const result = step(list[index] as T);
      list[index] = 'next' in result ? yield* result : result;
    } catch (error) {
      if (!(error instanceof EventailError)) throw error;
      list[index] = rejected(error);
    }
  }
  return list as Item[];
}

export function validateAll(
  inputs: readonly unknown[],
  options: PublishOptions,
  context: AdmissionContext,
  pacer: Pacer,
): Item[] | Promise<Item[]> {
  return paced(
    replaceEach([...inputs], (input) => validate(input, options, context)),
    pacer,
  );
}

/** Takes the events that are not settled through one step, in place. */
export async function mapAdmitted(
  items: Item[],
  pacer: Pacer,
  step: (item: Admitted) => Item | Work<Item>,
): Promise<void> {
  await pacer.pause();
  await paced(
    replaceEach<Item>(items, (item) => ('status' in item ? item : step(item))),
    pacer,
  );
}
