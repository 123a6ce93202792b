// What the adapters need of the application's OpenTelemetry, if it has any. `@opentelemetry/api` keeps its
// state under global symbols so that several copies of it can share it, and so nothing has to be imported.
import {
  LOG_RUN_ATTRIBUTE,
  type MarkedRun,
  RUN_MARK,
  type RunMark,
  readRunMark,
  runIdOf,
  writeRunMark,
} from '../../conventions/traces/run-mark.js';
import { patch } from './patch.js';
import { safely } from './safely.js';
import { TraceState } from './trace-state.js';

interface SpanContext {
  traceId: string;
  spanId: string;
  traceFlags?: number;
  isRemote?: boolean | undefined;
  traceState?: { serialize(): string } | undefined;
}

interface Identified {
  spanContext(): SpanContext;
}

export interface TraceSpan extends Identified {
  isRecording(): boolean;
  end(): void;
}

interface Context {
  getValue(key: symbol): unknown;
  setValue(key: symbol, value: unknown): Context;
}

interface Tracer {
  startSpan(name: string): TraceSpan;
}

interface Api {
  trace?: { getTracer(name: string): Tracer };
  context?: { active(): Context; with<Result>(context: Context, work: () => Result): Result };
}

interface LogRecord {
  eventName?: string;
  attributes?: Record<string, unknown>;
  context?: Context;
}

const API = Symbol.for('opentelemetry.js.api.1');
/** It holds a function that gives the logger provider to those who name its version of the API, which is 1. */
const LOGS_API = Symbol.for('io.opentelemetry.js.api.logs');
const SPAN = Symbol.for('OpenTelemetry Context Key SPAN');
const SUPPRESSED = Symbol.for('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

const SAMPLED = 1;
/** The methods of the API's `Span` that change it. */
const SPAN_WRITERS = [
  'setAttribute',
  'setAttributes',
  'addEvent',
  'addLink',
  'addLinks',
  'setStatus',
  'updateName',
  'recordException',
  'end',
];

function api(): Api | undefined {
  return Reflect.get(globalThis, API);
}

function withValue<Result>(key: symbol, value: unknown, work: () => Result): Result {
  const manager = api()?.context;
  return manager ? manager.with(manager.active().setValue(key, value), work) : work();
}

/** Undefined also for the span that stands for "no trace", whose ids are zeros. */
function contextOf(span: Identified | undefined): SpanContext | undefined {
  const context = span?.spanContext();
  return context && /[^0]/.test(context.traceId) ? context : undefined;
}

function markOf(span: Identified | undefined): RunMark | undefined {
  return readRunMark(contextOf(span)?.traceState?.serialize());
}

function stateWith({ traceState }: SpanContext, mark: RunMark): TraceState {
  return new TraceState(traceState?.serialize()).set(RUN_MARK, writeRunMark(mark));
}

function activeSpan(): TraceSpan | undefined {
  return api()?.context?.active().getValue(SPAN) as TraceSpan | undefined;
}

/** A tracer of the registered provider. */
export function globalTracer(): Tracer | undefined {
  return api()?.trace?.getTracer('eventail');
}

/** The id of the run that an exporter's copy of a span will be in: the one that it is marked with, else its trace. */
export function traceIdOf(span: Identified | undefined): string | undefined {
  const run = markOf(span)?.run;
  return run ? runIdOf(run) : contextOf(span)?.traceId;
}

export function activeTraceId(): string | undefined {
  return traceIdOf(activeSpan());
}

export function activeMark(): RunMark | undefined {
  return markOf(activeSpan());
}

/** Starts the span of a `withRun`, and marks it as the top of a run. Without a tracer there is none. */
export function startRunSpan(isPublished: boolean): { span: TraceSpan; run: MarkedRun } | undefined {
  const parent = contextOf(activeSpan());
  const span = globalTracer()?.startSpan('run');
  const context = contextOf(span);
  // A tracer that does nothing hands back the parent's context.
  if (!span || !context || context.spanId === parent?.spanId) return undefined;
  const { traceId, spanId } = context;
  const run = { traceId, spanId, isRoot: traceId !== parent?.traceId, isPublished };
  markSpan(span, run, false);
  safely(markLogs);
  return { span, run };
}

/** What a run stores of its span, so that another process can go on with it. */
export function savedMarkOf(run: MarkedRun): string {
  return writeRunMark({ run, internal: false });
}

/** A stand-in for the span of a run that is resumed. What starts below it goes on in that run, and in its trace. */
export function continueRunSpan(savedMark: string): { span: TraceSpan; run: MarkedRun } | undefined {
  const mark = readRunMark(`${RUN_MARK}=${savedMark}`);
  if (!mark?.run || !globalTracer()) return undefined;
  const { traceId, spanId } = mark.run;
  const traceState = stateWith({ traceId, spanId }, mark);
  const context: SpanContext = { traceId, spanId, traceFlags: SAMPLED, isRemote: true, traceState };
  const ignored = SPAN_WRITERS.map((name) => [name, () => span]);
  const span: TraceSpan = {
    ...Object.fromEntries(ignored),
    spanContext: () => context,
    isRecording: () => false,
  };
  safely(markLogs);
  return { span, run: mark.run };
}

/** Marks a span that has just started, unless it has inherited that mark. Its children must start later. */
export function markSpan(span: TraceSpan, run: MarkedRun | undefined, internal: boolean): void {
  const context = contextOf(span);
  const inherited = markOf(span);
  const entersRun = run !== undefined && run.spanId !== inherited?.run?.spanId;
  if (!context || !(entersRun || (internal && !inherited?.internal))) return;
  const mark = entersRun ? { run, topSpanId: context.spanId, internal } : { ...inherited, internal };
  // The API lets only a sampler set a new span's state. The SDK reads this object for children and for exporting.
  Reflect.set(context, 'traceState', stateWith(context, mark));
}

function withRunId(record: LogRecord): LogRecord {
  const { eventName = '', attributes = {}, context } = record;
  const names = [eventName, String(attributes['event.name']), ...Object.keys(attributes)];
  if (!names.some((name) => name.startsWith('gen_ai.'))) return record;
  const run = markOf(context ? (context.getValue(SPAN) as TraceSpan | undefined) : activeSpan())?.run;
  return run ? { ...record, attributes: { ...attributes, [LOG_RUN_ATTRIBUTE]: runIdOf(run) } } : record;
}

/** Some instrumentations put a call's messages in log records, which often reach the server before their span. */
function markLogs(): void {
  const logger = Reflect.get(globalThis, LOGS_API)?.(1)?.getLogger('eventail');
  if (!logger) return;
  patch("OpenTelemetry's logger", Object.getPrototypeOf(logger), 'emit', (original) => {
    return function (record: LogRecord) {
      return original.call(this, safely(() => withRunId(record)) ?? record);
    };
  });
}

export function withActiveSpan<Result>(span: TraceSpan, work: () => Result): Result {
  return withValue(SPAN, span, work);
}

/** Marks the spans that `work` starts as internal, and not the active span itself. */
export function tracedAsInternal<Result>(work: () => Result): Result {
  const span = activeSpan();
  const context = contextOf(span);
  if (!span || !context) return work();
  const marked = { ...context, traceState: stateWith(context, { ...markOf(span), internal: true }) };
  const standIn = new Proxy(span, {
    get(_, key) {
      const value = key === 'spanContext' ? () => marked : Reflect.get(span, key);
      return typeof value === 'function' && key !== 'constructor' ? value.bind(span) : value;
    },
  });
  return withActiveSpan(standIn, work);
}

/** Keeps an instrumented `fetch` from tracing a request. Each span sent would otherwise make another to send. */
export function untraced<Result>(work: () => Result): Result {
  return withValue(SUPPRESSED, true, work);
}
