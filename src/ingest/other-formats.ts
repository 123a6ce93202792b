import { isObject } from '../core/json.js';

// Files that people try to import and Eventail does not read. Each gets one message that says what it looks like.

type Fields = Record<string, unknown>;

const CONSOLE = "the output of OpenTelemetry's console exporter";
const LANGFUSE_TYPES = /^(?:SPAN|GENERATION|EVENT|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|EMBEDDING|GUARDRAIL)$/;

const hasAll = (record: Fields, ...keys: string[]) => keys.every((key) => key in record);
const hasAny = (record: Fields, ...keys: string[]) => keys.some((key) => key in record);

/** The first that fits a record without a type names it. */
const SHAPES: [name: string, fits: (record: Fields) => boolean][] = [
  [CONSOLE, ({ context }) => isObject(context) && hasAll(context, 'trace_id', 'span_id')],
  [CONSOLE, (record) => hasAll(record, 'SpanContext', 'Name')],
  [
    'a Langfuse export',
    (record) =>
      hasAny(record, 'observations', 'htmlPath', 'bookmarked') ||
      hasAll(record, 'sessionId', 'input', 'output'),
  ],
  ['a LangSmith export', (record) => hasAll(record, 'run_type', 'inputs')],
  ['spans from Zipkin', (record) => hasAll(record, 'traceId', 'localEndpoint')],
  [
    'a dump of spans',
    (record) => hasAny(record, 'span_id', 'spanId', 'spanID', 'SpanId', 'context.span_id', 'spans'),
  ],
  [
    'a dump of spans',
    (record) => hasAny(record, 'trace_id', 'traceId') && hasAny(record, 'name', 'span_data'),
  ],
];

function messageFor(name: string): string {
  return (
    `This looks like ${name}, which Eventail does not read. It reads events as JSON or JSON Lines, OTLP JSON, ` +
    "Jaeger's JSON, AG-UI streams and Chimera's saved files. To get traces in, point an OTLP exporter at /v1/traces."
  );
}

function nameOf(record: unknown, depth: number): string | undefined {
  if (Array.isArray(record)) return depth < 3 ? nameOf(record[0], depth + 1) : undefined;
  if (!isObject(record)) return undefined;
  const type = record.type ?? record.Type ?? record.TYPE;
  if (type !== undefined) {
    const isObservation = LANGFUSE_TYPES.test(String(type)) && hasAll(record, 'traceId', 'startTime');
    return isObservation ? 'a Langfuse export' : undefined;
  }
  // An API wraps its list.
  return (
    SHAPES.find(([, fits]) => fits(record))?.[0] ??
    nameOf([record.data ?? record.runs ?? record.trace], depth)
  );
}

/** The message for a record that is of another program's format; undefined if it may be an event. */
export function otherFormatOf(record: unknown): string | undefined {
  const name = nameOf(record, 0);
  return name && messageFor(name);
}

/** The same for a text that is not JSON, by its beginning. */
export function otherFormatOfText(head: string): string | undefined {
  if (/^\s+traceId: '[\da-f]{32}',$|^Span #\d+$|^Activity\.TraceId: /m.test(head)) return messageFor(CONSOLE);
  return /^\uFEFF?(?:"?[\w .-]+"?[,;\t]){2}/.test(head) && /^[^\n]*\b(?:id|name|type)\b/i.test(head)
    ? messageFor('a table in CSV')
    : undefined;
}
