import { v7 as uuidv7 } from 'uuid';
import { Http } from '../../client/http.js';
import { batchRequest } from '../../client/publish-batch.js';
import { PublishTransport } from '../../client/publish-transport.js';
import { type MarkedRun, runStartIdOf } from '../../conventions/traces/run-mark.js';
import { Connection } from './connection.js';
import type { DeclaredRun } from './declared-run.js';
import { activeMark, activeTraceId, globalTracer, untraced } from './open-telemetry.js';
import { watchProcessEnd } from './process-end.js';
import { type Labels, type Named, Run } from './run.js';
import { RunControl } from './run-control.js';
import { type ConnectionOptions, REQUEST_TIMEOUT_MS, Sender } from './sender.js';
import { shared } from './shared.js';
import { shorten } from './shorten.js';
import { currentScope, openSpans, Span, type SpanStart } from './span.js';

export interface AdapterOptions extends ConnectionOptions {
  /** The thread of every run that names none. */
  threadId?: string | undefined;
  /** Labels for every run, such as `{ service: 'api' }`. A call's own win over these. */
  labels?: Labels | undefined;
  /** Sends every batch with `fetch`. By default, a Node process that keeps publishing moves to a websocket. */
  publishOverHttp?: boolean | undefined;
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

/** The latest recorder of each adapter, in the order in which they were made. */
const recorders = shared('recorders', () => new Map<string | undefined, Recorder>());

/** The recorder that an adapter's latest `instrument` made, else the latest of any. */
export function latestRecorder(adapter: string | undefined): Recorder | undefined {
  return (adapter && recorders.get(adapter)) || [...recorders.values()].at(-1);
}

/** What every adapter starts its spans with. */
export class Recorder {
  readonly sender: Sender;
  readonly defaults: Named;
  /** Its server's GraphQL endpoint. */
  readonly endpoint: URL;
  /** Sends one GraphQL request to its server, and resolves to the data. */
  readonly post: <Data>(body: string, timeoutMs: number) => Promise<Data>;

  /** `adapter` is the name that the adapter gives to `withRunFor`. */
  constructor(options: AdapterOptions, adapter?: string) {
    this.defaults = { threadId: options.threadId, labels: options.labels };
    const connection = new Connection(options);
    const { endpoint, headers } = connection;
    const http = new Http(endpoint, headers);
    this.endpoint = endpoint;
    this.post = (body, timeoutMs) => untraced(() => connection.authorized(() => http.post(body, timeoutMs)));
    const batches = new PublishTransport(http, REQUEST_TIMEOUT_MS, () => {
      // A socket that has the last token is given up.
      connection.renew();
      return !options.publishOverHttp;
    });
    this.sender = new Sender(
      {
        connection,
        endpoint,
        bodyOf: batchRequest,
        send: (batch) => batches.post(batch),
        pipe: batches,
        replace(json, { code }) {
          if (code !== 'LIMIT_EXCEEDED' && code !== 'BUFFER_FULL') return undefined;
          const event = JSON.parse(json);
          const details = shorten(event.details);
          return details && JSON.stringify({ ...event, details });
        },
        close() {
          batches.close();
          http.close();
        },
      },
      options,
    );
    watchProcessEnd();
    recorders.delete(adapter);
    recorders.set(adapter, this);
  }

  /** Starts a span inside the one that is running here, or else as the top of a run. */
  start({ bag, findTraceId, ...start }: CallStart): Span {
    const { span: parent, declared, ...scope } = currentScope();
    const own = readBag(bag);
    const mark = parent || declared ? undefined : activeMark();
    const run = parent?.run ?? declared?.runTo(this) ?? this.#runOfTrace(findTraceId, mark?.run);
    const named = {
      threadId: scope.threadId ?? own.threadId ?? parent?.threadId,
      labels: { ...own.labels, ...scope.labels },
    };
    // A mark without a `withRun` here is another process's, which may well have called this one from a tool.
    const internal = mark?.internal || mark?.run?.isPublished || start.internal;
    return new Span(run, parent, { ...start, ...run.name(named, this.defaults), internal });
  }

  #runOfTrace(findTraceId: CallStart['findTraceId'], marked: MarkedRun | undefined): Run<DeclaredRun> {
    const active = activeTraceId();
    const endNow = () => {
      for (const span of openSpans) if (span.run === run) void span.end({ outcome: 'cancelled' });
    };
    const run: Run<DeclaredRun> = new Run(this.sender, {
      id: findTraceId && globalTracer() && !marked ? undefined : (active ?? uuidv7()),
      findId: () => findTraceId?.() ?? active,
      startId: marked?.isPublished ? runStartIdOf(marked) : undefined,
      control: new RunControl(endNow),
    });
    return run;
  }
}
