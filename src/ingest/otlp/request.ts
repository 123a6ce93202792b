import { badInput } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import {
  asMessage,
  attributes,
  child,
  children,
  compact,
  count,
  enumName,
  field,
  hexId,
  list,
  type Message,
  nanos,
  text,
} from './values.js';

/** The spans of one scope, not yet read. */
export interface SpanGroup {
  resource: JsonObject;
  scope: JsonObject;
  spans: unknown[];
}

/** A span with plain values. Times are nanoseconds since 1970, as digits. */
export interface OtlpSpan {
  traceId: string;
  spanId: string;
  parentSpanId: string;
  name: string;
  start: string;
  end: string;
  attributes: JsonObject;
  events: JsonObject[];
  status: { code: string; message: string };
  /** Its other fields, named as they are stored. */
  rest: JsonObject;
}

const KINDS = ['UNSPECIFIED', 'INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER'];
const CODES = ['UNSET', 'OK', 'ERROR'];

/** The first of a field's present and former names that the message has. */
function nameIn(message: Message, ...names: string[]): string | undefined {
  return names.find((name) => field(message, name) !== undefined);
}

/** The request in a record, also where a trace store's API has wrapped it; undefined if it holds none. */
export function findRequest(record: unknown): Message | undefined {
  if (!isObject(record) || 'type' in record) return undefined;
  return [record, record.trace, record.result]
    .filter(isObject)
    .find((message) => nameIn(message, 'resourceSpans', 'batches'));
}

function attributesOf(message: Message) {
  return {
    attributes: attributes(message),
    dropped_attributes_count: count(message, 'droppedAttributesCount'),
  };
}

function sizeOf(value: JsonObject): number {
  return JSON.stringify(value).length;
}

/** Throws if the request's outline is wrong. A fault within one span is left for {@link readSpan}. */
export function readGroups(requests: readonly unknown[], limits: Limits): SpanGroup[] {
  const groups: SpanGroup[] = [];
  let repeated = 0;
  for (const record of requests) {
    const request = findRequest(record) ?? asMessage(record, 'request');
    for (const outer of children(request, nameIn(request, 'resourceSpans') ?? 'batches')) {
      const resource = compact({
        ...attributesOf(child(outer, 'resource')),
        schema_url: text(outer, 'schemaUrl'),
      });
      const resourceSize = sizeOf(resource);
      for (const inner of children(outer, nameIn(outer, 'scopeSpans') ?? 'instrumentationLibrarySpans')) {
        const spans = list(inner, 'spans');
        if (spans.length === 0) continue;
        const library = child(inner, nameIn(inner, 'scope') ?? 'instrumentationLibrary');
        const scope = compact({
          name: text(library, 'name'),
          version: text(library, 'version'),
          ...attributesOf(library),
          schema_url: text(inner, 'schemaUrl'),
        });
        groups.push({ resource, scope, spans });
        repeated += (resourceSize + sizeOf(scope)) * spans.length;
      }
    }
  }
  // Each span stores its resource, or a retry in another batch would differ. A small request could so fill a disk.
  if (repeated <= limits.requestBytes * 2) return groups;
  const problem = `The resource and scope attributes, stored with each span, would take ${repeated} bytes`;
  throw limitExceeded(limits, 'requestBytes', `${problem}, more than twice what a request may`);
}

function required(value: string, name: string): string {
  if (value) return value;
  throw badInput(`"${name}" is missing or zero.`);
}

function contextOf(message: Message) {
  return { trace_state: text(message, 'traceState'), flags: count(message, 'flags') };
}

export function readSpan(span: Message): OtlpSpan {
  const status = child(span, 'status');
  const links = children(span, 'links').map((link) =>
    compact({
      trace_id: hexId(link, 'traceId', 16),
      span_id: hexId(link, 'spanId', 8),
      ...contextOf(link),
      ...attributesOf(link),
    }),
  );
  return {
    traceId: required(hexId(span, 'traceId', 16), 'traceId'),
    spanId: required(hexId(span, 'spanId', 8), 'spanId'),
    parentSpanId: hexId(span, 'parentSpanId', 8),
    name: text(span, 'name'),
    start: required(nanos(span, 'startTimeUnixNano'), 'startTimeUnixNano'),
    end: required(nanos(span, 'endTimeUnixNano'), 'endTimeUnixNano'),
    attributes: attributes(span),
    events: children(span, 'events').map((event) =>
      compact({
        name: text(event, 'name'),
        time_unix_nano: nanos(event, 'timeUnixNano'),
        ...attributesOf(event),
      }),
    ),
    status: { code: enumName(status, 'code', CODES), message: text(status, 'message') },
    rest: compact({
      kind: enumName(span, 'kind', KINDS),
      ...contextOf(span),
      links,
      dropped_attributes_count: count(span, 'droppedAttributesCount'),
      dropped_events_count: count(span, 'droppedEventsCount'),
      dropped_links_count: count(span, 'droppedLinksCount'),
    }),
  };
}
