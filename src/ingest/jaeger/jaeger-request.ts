import { badInput, quote } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { asMessage, child, children, field, type Message, text } from '../otlp/values.js';

// Jaeger's JSON, as its "Download JSON" button and its HTTP API give it, turned back into the OTLP that it was
// made from. The tags below are those of OpenTelemetry's mapping to Jaeger, which stand for fields of a span.

const FIELD_TAGS =
  /^(?:span\.kind|error|w3c\.tracestate|internal\.span\.format|otel\.(?:status_\w+|(?:scope|library)\.\w+|dropped_\w+))$/;
const VALUE_FIELDS = new Map([
  ['bool', 'boolValue'],
  ['int64', 'intValue'],
  ['float64', 'doubleValue'],
  ['binary', 'bytesValue'],
]);

function isTrace(value: unknown): value is Message {
  return isObject(value) && 'traceID' in value && Array.isArray(value.spans) && !('type' in value);
}

function attributeOf(tag: Message): Message {
  const holder = VALUE_FIELDS.get(text(tag, 'type').toLowerCase()) ?? 'stringValue';
  return { key: text(tag, 'key'), value: { [holder]: tag.value } };
}

/** Jaeger leaves out an id's leading zeros, and its older clients make trace ids of 8 bytes. */
function idsOf(message: Message) {
  return {
    traceId: text(message, 'traceID').padStart(32, '0'),
    spanId: text(message, 'spanID').padStart(16, '0'),
  };
}

function microsOf(message: Message, name: string): bigint {
  const value = field(message, name) ?? 0;
  if (/^\d+$/.test(String(value))) return BigInt(value as string);
  throw badInput(`"${name}" must be whole microseconds, not ${quote(value)}.`);
}

function eventOf(log: Message): Message {
  const fields = children(log, 'fields');
  const name = fields.find(({ key }) => key === 'event');
  const attributes = fields.filter((each) => each !== name).map(attributeOf);
  return { timeUnixNano: `${microsOf(log, 'timestamp')}000`, name: name?.value, attributes };
}

function spanOf(span: Message, tags: Message[], tag: (key: string) => unknown): Message {
  const ids = idsOf(span);
  const references = children(span, 'references');
  const inTrace = references.filter((reference) => idsOf(reference).traceId === ids.traceId);
  const parent = inTrace.find(({ refType }) => refType === 'CHILD_OF') ?? inTrace[0];
  const start = microsOf(span, 'startTime');
  return {
    ...ids,
    parentSpanId: parent ? idsOf(parent).spanId : text(span, 'parentSpanID').padStart(16, '0'),
    name: span.operationName,
    kind: tag('span.kind'),
    traceState: tag('w3c.tracestate'),
    startTimeUnixNano: `${start}000`,
    endTimeUnixNano: `${start + microsOf(span, 'duration')}000`,
    // The tag "error" is a field only where it is a flag. Some programs put a message there.
    attributes: tags
      .filter(({ key, value }) => !FIELD_TAGS.test(String(key)) || (key === 'error' && !isFlag(value)))
      .map(attributeOf),
    events: children(span, 'logs').map(eventOf),
    links: references.filter((reference) => reference !== parent).map(idsOf),
    status: {
      code: tag('otel.status_code') ?? (String(tag('error')) === 'true' ? 'ERROR' : undefined),
      message: tag('otel.status_description'),
    },
    droppedAttributesCount: tag('otel.dropped_attributes_count'),
    droppedEventsCount: tag('otel.dropped_events_count'),
    droppedLinksCount: tag('otel.dropped_links_count'),
  };
}

function isFlag(value: unknown): boolean {
  return /^(?:true|false)$/.test(String(value));
}

function resourceSpansOf(span: Message, processes: Message): Message {
  const process = asMessage(span.process ?? field(processes, text(span, 'processID')), 'process');
  const service = { key: 'service.name', value: process.serviceName };
  const resource = {
    attributes: [...(service.value ? [service] : []), ...children(process, 'tags')].map(attributeOf),
  };
  const tags = children(span, 'tags');
  const tag = (name: string) => tags.find(({ key }) => key === name)?.value;
  const scope = {
    name: tag('otel.scope.name') ?? tag('otel.library.name'),
    version: tag('otel.scope.version') ?? tag('otel.library.version'),
  };
  return { resource, scopeSpans: [{ scope, spans: [spanOf(span, tags, tag)] }] };
}

/** The traces in a record, which is one trace or an answer of Jaeger's API; undefined if it is neither. */
export function findJaegerTraces(record: unknown): Message[] | undefined {
  if (isTrace(record)) return [record];
  if (!isObject(record) || 'type' in record || !Array.isArray(record.data)) return undefined;
  return record.data.some(isTrace) ? children(record, 'data') : undefined;
}

/** An OTLP request for each span, made when it is called, so that a bad span costs only itself. */
export function requestsOfJaeger(traces: readonly Message[]): (() => Message)[] {
  return traces.flatMap((trace) =>
    children(trace, 'spans').map((span) => () => ({
      resourceSpans: [resourceSpansOf(span, child(trace, 'processes'))],
    })),
  );
}
