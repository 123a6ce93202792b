import type { Middleware } from '../bus/middleware.js';
import { type Facts, factsOf, KNOWN_FACTS, type OwnConventions } from '../conventions/index.js';
import { EventailError } from '../core/errors.js';
import { hashInSlices } from '../core/hash.js';
import { isObject } from '../core/json.js';
import { isLargeValue, isSmallJson, writeJson } from '../core/large-values.js';
import { type Limits, limitExceeded } from '../core/limits.js';
import { type Pacer, paced } from '../core/pacer.js';
import { isAbsoluteTime, monotonicReading, now } from '../core/time.js';
import { toJsonInSlices } from '../core/to-json.js';
import type { Known } from '../event-system/index.js';
import type { AgentEvent, EventInput } from '../events/event.js';
import type { OwnTypes } from '../events/own-types.js';
import { type BodyAsJson, readName, type ValidateOptions, validateEvent } from '../events/validate.js';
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
  /** The inputs were parsed or made for this request, and nothing else will change them. So they need no copy. */
  handedOver?: boolean | undefined;
  /** Default: the server's own code, which may publish anything. */
  author?: Author | undefined;
}

/** An event that has passed validation and middleware, and waits for the commit. */
export interface Admitted {
  event: AgentEvent;
  body: string;
  bodyBytes: number;
  /** Set once the body is encoded, unless the input brought them. */
  facts: Facts | undefined;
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
  hasHandlers: boolean;
  conventions: OwnConventions | undefined;
  timeZone: string | undefined;
  onMiddlewareError(error: unknown): void;
}

type Input = EventInput & { [KNOWN_FACTS]?: Facts };
type Work<T> = Generator<undefined, T>;

const NAMES = ['runId', 'agentName', 'threadId'] as const;

/** Validates the inputs of one request. */
class Validator {
  readonly #rules: ValidateOptions;
  readonly #hasMiddleware: boolean;
  readonly #copiesBodies: boolean;

  constructor(
    private readonly options: PublishOptions,
    { limits, ownTypes, timeZone, middleware, hasHandlers }: AdmissionContext,
  ) {
    this.#rules = { limits, ownTypes, timeZone: options.timeZone ?? timeZone, clockZero: 0 };
    this.#hasMiddleware = middleware.length > 0;
    // A user's code may change a body, and inputs may share a part of theirs, as the spans of one resource do.
    this.#copiesBodies = !options.handedOver || this.#hasMiddleware || hasHandlers;
  }

  validate(given: unknown): Admitted | Work<Admitted> {
    const input = given as Input;
    const body = isObject(given) ? this.#uncopiedBody(input) : undefined;
    if (!body && isObject(given) && (isLargeValue(input.details) || isLargeValue(input.metadata)))
      return this.#validateLarge(input);
    const event = sign(validateEvent(input, this.#rules, body), this.options);
    const needsHash = this.#mayBeRetried(input) && !this.#isStoredAsSent(input, event);
    return this.#admit(event, needsHash ? contentHash(event) : 0, input);
  }

  *#validateLarge(input: Input): Work<Admitted> {
    const { limits } = this.#rules;
    const details = yield* toJsonInSlices(input.details, 'details', limits);
    const metadata = yield* toJsonInSlices(input.metadata, 'metadata', limits);
    const event = sign(validateEvent(input, this.#rules, { details, metadata }), this.options);
    // It is hashed even if it is stored as it was sent, since a commit could not do that in slices.
    const content = this.#mayBeRetried(input) ? yield* hashInSlices(contentOf(event)) : 0;
    const item = this.#admit(event, content, input);
    item.isLarge = true;
    return item;
  }

  /** The input's own body, if that can be used as it is. */
  #uncopiedBody({ details = null, metadata = null }: Input): BodyAsJson | undefined {
    if (this.#copiesBodies) return undefined;
    const { jsonDepth } = this.#rules.limits;
    return isSmallJson(details, jsonDepth) && isSmallJson(metadata, jsonDepth)
      ? { details, metadata }
      : undefined;
  }

  /** Without an id nothing can be a retry, unless middleware gives it one. */
  #mayBeRetried({ id }: Input): boolean {
    return id != null || this.#hasMiddleware;
  }

  /** Whether the stored event will say all that the input does, and no more. */
  #isStoredAsSent({ timestamp }: Input, event: AgentEvent): boolean {
    return (
      !this.#hasMiddleware && isAbsoluteTime(timestamp) && !NAMES.some((name) => this.#fills(event, name))
    );
  }

  #fills(event: AgentEvent, name: (typeof NAMES)[number]): boolean {
    return Boolean(this.options[name]) && event[name] === null;
  }

  #admit(event: AgentEvent, content: number, input: Input): Admitted {
    const { options } = this;
    const { timestamp } = input;
    const clockZero = monotonicReading(timestamp) === undefined ? null : 0;
    let filled: Filled | undefined;
    for (const name of NAMES) {
      if (!this.#fills(event, name)) continue;
      event[name] = readName(options[name], name, this.#rules.limits);
      filled = { ...filled, [name]: event[name] };
    }
    if (options.timeZone && timestamp && clockZero === null)
      filled = { ...filled, timestamp: event.timestamp };
    const mayChange = this.#hasMiddleware || options.author?.labels;
    return {
      event,
      body: '',
      bodyBytes: 0,
      facts: mayChange ? undefined : input[KNOWN_FACTS],
      identity: identify(content, timestamp, event.timestamp, filled),
      clockZero,
      withParent: options.withParent,
      imported: options.imported,
      isLarge: false,
    };
  }
}

/** This comes before the content is hashed, so an event is no retry of one that a key with other labels stored. */
function sign(event: AgentEvent, { author }: PublishOptions): AgentEvent {
  author?.checkEvent?.(event);
  return stamp(event, author?.labels);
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

/** Encodes the body, which nothing may change afterwards, and derives its facts. So a commit has little left to do. */
export function encodeAdmitted(item: Admitted, context: AdmissionContext): Admitted | Work<Admitted> {
  if (item.isLarge) return encodeLarge(item, context);
  item.body = encodeBody(item.event, item.identity.fingerprint);
  item.bodyBytes = Buffer.byteLength(item.body);
  return withFacts(checkSize(item, context.limits), context);
}

function* encodeLarge(item: Admitted, context: AdmissionContext): Work<Admitted> {
  const pieces: string[] = [];
  yield* writeJson(bodyFields(item.event, item.identity.fingerprint), (piece) => {
    item.bodyBytes += Buffer.byteLength(piece);
    pieces.push(piece);
  });
  checkSize(item, context.limits).body = pieces.join('');
  yield;
  return withFacts(item, context);
}

function withFacts(item: Admitted, { conventions }: AdmissionContext): Admitted {
  conventions?.applyTo(item.event);
  item.facts ??= factsOf(item.event);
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
  const validator = new Validator(options, context);
  return paced(
    replaceEach([...inputs], (input) => validator.validate(input)),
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
