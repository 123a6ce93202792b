import { v7 as uuidv7 } from 'uuid';
import { encodeEvent } from '../../client/encode-event.js';
import { Http } from '../../client/http.js';
import { publishBatch } from '../../client/publisher.js';
import type { EventInput } from '../../events/event.js';
import { activeTraceId, globalTracer } from './open-telemetry.js';
import { currentScope, type Labels } from './scope.js';
import { type ConnectionOptions, connectionOf, REQUEST_TIMEOUT_MS, Sender } from './sender.js';
import { shrink } from './shrink.js';
import { Span, type SpanStart } from './span.js';

export interface AdapterOptions extends ConnectionOptions {
  /** The thread of every run that names none. */
  threadId?: string | undefined;
  /** Labels for every run, such as `{ service: 'api' }`. A call's own win over these. */
  labels?: Labels | undefined;
}

/** What a framework knows of a call that it starts. */
export interface CallStart extends SpanStart {
  /** The framework's own bag of metadata. */
  bag?: Record<string, unknown> | undefined;
  /** Finds the trace that the framework's OpenTelemetry instrumentation makes of this call. */
  findTraceId?: () => string | undefined;
}

const THREAD_KEYS = ['threadId', 'thread_id', 'sessionId', 'session_id', 'conversationId', 'conversation_id'];
const USER_KEYS = ['user', 'userId', 'user_id'];

function isScalar(value: unknown): value is string | number | boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

function readBag(bag: Record<string, unknown> = {}): { threadId: string | undefined; labels: Labels } {
  const first = (keys: string[]) => keys.map((key) => bag[key]).find(isScalar);
  const isLabel = ([key, value]: [string, unknown]) =>
    isScalar(value) && !THREAD_KEYS.includes(key) && !USER_KEYS.includes(key);
  const labels = Object.fromEntries(Object.entries(bag).filter(isLabel)) as Labels;
  const user = first(USER_KEYS);
  return {
    threadId: first(THREAD_KEYS)?.toString(),
    labels: user === undefined ? labels : { ...labels, user },
  };
}

function encode(event: EventInput): string {
  try {
    return encodeEvent(event);
  } catch {
    return encodeEvent({ ...event, details: shrink(event.details ?? {}) } as EventInput);
  }
}

/**
 * The events of one run. Where OpenTelemetry traces the same work, the run takes the trace's id, so that the
 * server can merge the two copies. That id is known only once the work is under way: the first event waits for it.
 */
export class Run {
  #id: string | undefined;
  #first: EventInput | undefined;
  #findTraceId: (() => string | undefined) | undefined;

  constructor(
    readonly sender: Sender,
    id: string | undefined,
    findTraceId: () => string | undefined,
  ) {
    this.#id = id;
    this.#findTraceId = findTraceId;
  }

  /** Reading it settles it. */
  get id(): string {
    this.#id ??= this.#findTraceId?.() ?? uuidv7();
    this.#findTraceId = undefined;
    return this.#id;
  }

  publish(event: EventInput): void {
    if (this.#id === undefined && !this.#first) {
      this.#first = event;
      return;
    }
    this.release();
    this.sender.add(encode({ ...event, runId: this.id }));
  }

  /** Stops waiting for the trace's id. */
  release(): void {
    const first = this.#first;
    this.#first = undefined;
    if (first) this.sender.add(encode({ ...first, runId: this.id }));
  }
}

/** What every adapter starts its spans with. */
export class Recorder {
  readonly #sender: Sender;

  constructor(private readonly options: AdapterOptions) {
    const { endpoint, headers } = connectionOf(options);
    const http = new Http(endpoint, headers);
    this.#sender = new Sender(
      {
        send: (batch) => publishBatch((body) => http.post(body, REQUEST_TIMEOUT_MS), batch),
        replace(json, { code }) {
          if (code !== 'LIMIT_EXCEEDED' && code !== 'BUFFER_FULL') return undefined;
          const event = JSON.parse(json);
          if (event.details.shortened) return undefined;
          return JSON.stringify({ ...event, details: { ...shrink(event.details), shortened: true } });
        },
        close: () => http.close(),
      },
      options,
    );
  }

  /** Starts a span inside the one that is running here, or else as the top of a run. */
  start({ bag, findTraceId, ...start }: CallStart): Span {
    const { span: parent, ...scope } = currentScope();
    const own = readBag(bag);
    const active = activeTraceId();
    const id = scope.runId ?? (findTraceId && globalTracer() ? undefined : (active ?? uuidv7()));
    const run = parent?.run ?? new Run(this.#sender, id, () => findTraceId?.() ?? active);
    return new Span(run, parent, {
      ...start,
      threadId: scope.threadId ?? own.threadId ?? parent?.threadId ?? this.options.threadId,
      labels: { ...this.options.labels, ...own.labels, ...scope.labels },
    });
  }
}
