// What the adapters need of the application's OpenTelemetry, if it has any. `@opentelemetry/api` keeps its
// state under global symbols so that several copies of it can share it, and so nothing has to be imported.

export interface TraceSpan {
  spanContext(): { traceId: string };
  isRecording(): boolean;
  end(): void;
}

interface Context {
  getValue(key: symbol): unknown;
  setValue(key: symbol, value: unknown): Context;
}

interface Tracer {
  startActiveSpan<Result>(name: string, work: (span: TraceSpan) => Result): Result;
}

interface Api {
  trace?: { getTracer(name: string): Tracer };
  context?: { active(): Context; with<Result>(context: Context, work: () => Result): Result };
}

const API = Symbol.for('opentelemetry.js.api.1');
const SPAN = Symbol.for('OpenTelemetry Context Key SPAN');
const SUPPRESSED = Symbol.for('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

function api(): Api | undefined {
  return Reflect.get(globalThis, API);
}

/** A tracer of the registered provider. */
export function globalTracer(): Tracer | undefined {
  return api()?.trace?.getTracer('eventail');
}

/** The id of a span's trace, which is the id of the run that an exporter would make of it. */
export function traceIdOf(span: TraceSpan | undefined): string | undefined {
  const id = span?.spanContext().traceId;
  return id && /[^0]/.test(id) ? id : undefined;
}

export function activeTraceId(): string | undefined {
  return traceIdOf(api()?.context?.active().getValue(SPAN) as TraceSpan | undefined);
}

/** Keeps an instrumented `fetch` from tracing a request. Each span sent would otherwise make another to send. */
export function untraced<Result>(work: () => Result): Result {
  const manager = api()?.context;
  return manager ? manager.with(manager.active().setValue(SUPPRESSED, true), work) : work();
}
