import { hash } from 'node:crypto';
import { dig, listOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import { isObject, type JsonObject, type JsonValue } from '../../core/json.js';
import { formatTime, parseTime } from '../../core/time.js';
import { derivedId } from '../derived-id.js';
import { scoreValueOf } from '../otlp/evaluations.js';
import type { Message } from '../otlp/values.js';
import type { RawEvent } from '../raw-event.js';

// Other tools' exports are turned back into the spans that their SDKs would have sent, so that the same conventions read both.

/** A span with plain values. Its ids and times are as its file has them. */
export interface PlainSpan {
  traceId: Value;
  spanId: Value;
  parentSpanId: Value;
  name: Value;
  start: Value;
  /** Missing while it is open. */
  end: Value;
  attributes: Record<string, Value>;
  kind?: Value;
  status?: { code: Value; message?: Value } | undefined;
  events?: { name: Value; time: Value; attributes: Value }[];
  links?: { traceId: Value; spanId: Value }[];
  resource?: Value;
  scope?: Value;
}

export interface Score {
  /** Unique among all scores of all tools. */
  key: string;
  traceId: Value;
  time: Value;
  name: string;
  value: number;
  comment?: Value;
}

/** What a record of an export holds. */
export interface Exported {
  spans: PlainSpan[];
  scores: Score[];
  /** How many of its scores have no number, or belong to no trace. */
  otherScores?: number;
  /** How many items of its lists are neither spans nor scores. */
  otherItems?: number;
  /** How many of its spans stand for a trace that came without its steps. */
  bareTraces?: number;
}

/** A field's name in lower case with no underscores, since each tool has several spellings. */
export const plainName = (key: string) => key.replaceAll('_', '').toLowerCase();

/** A record's fields by their plain names. */
export function fieldsOf(record: Value): Record<string, Value> {
  const fields: Record<string, Value> = Object.create(null);
  for (const [key, value] of Object.entries(objectOf(record))) fields[plainName(key)] ??= value ?? undefined;
  return fields;
}

/** An id as OpenTelemetry has it. One of another form, such as a name that its user chose, gives way to its hash. */
function hexOf(id: Value, bytes: number): string {
  const text = String(id ?? '');
  const hex = text.replace(/^0x|-/g, '').toLowerCase();
  if (/^0*$/.test(hex)) return '';
  if (hex.length === bytes * 2 && /^[\da-f]+$/.test(hex)) return hex;
  const decoded = /^[\w+/-]+=+$/.test(text) ? Buffer.from(text, 'base64') : undefined;
  return decoded?.length === bytes ? decoded.toString('hex') : hash('sha256', text).slice(0, bytes * 2);
}

/** In microseconds since 1970. All these tools keep their times in UTC, also where they do not say so. */
export function microsOf(time: Value, field: string): number {
  // JavaScript's SDK has pairs of seconds and nanoseconds.
  if (Array.isArray(time)) return Number(time[0]) * 1e6 + Math.floor(Number(time[1]) / 1000);
  return parseTime(time, 'UTC', field);
}

function nanosOf(time: Value, field: string): string {
  return /^\d{19}$/.test(String(time)) ? String(time) : `${microsOf(time, field)}000`;
}

function anyValueOf(value: JsonValue): Message {
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number')
    return Number.isSafeInteger(value) ? { intValue: value } : { doubleValue: value };
  const isPlainList = Array.isArray(value) && value.every((item) => typeof item !== 'object');
  if (isPlainList) return { arrayValue: { values: value.map(anyValueOf) } };
  return { stringValue: typeof value === 'string' ? value : JSON.stringify(value) };
}

function attributesOf(attributes: Value | Record<string, Value>): Message[] {
  return Object.entries(isObject(attributes) ? attributes : {}).flatMap(([key, value]) =>
    value == null || value === '' ? [] : { key, value: anyValueOf(value) },
  );
}

export function requestOf(span: PlainSpan): Message {
  const { name, version, attributes }: JsonObject = objectOf(span.scope);
  const written = {
    traceId: hexOf(span.traceId, 16),
    spanId: hexOf(span.spanId, 8),
    parentSpanId: hexOf(span.parentSpanId, 8),
    name: span.name,
    kind: span.kind,
    startTimeUnixNano: nanosOf(span.start, 'start time'),
    endTimeUnixNano: span.end ? nanosOf(span.end, 'end time') : undefined,
    attributes: attributesOf(span.attributes),
    status: span.status,
    events: span.events?.map((event) => ({
      name: event.name,
      timeUnixNano: nanosOf(event.time ?? span.start, 'time'),
      attributes: attributesOf(event.attributes),
    })),
    links: span.links?.map((link) => ({ traceId: hexOf(link.traceId, 16), spanId: hexOf(link.spanId, 8) })),
  };
  const scope = { name, version, attributes: attributesOf(attributes) };
  const resource = { attributes: attributesOf(span.resource) };
  return { resourceSpans: [{ resource, scopeSpans: [{ scope, spans: [written] }] }] };
}

/** A score that has been changed since an earlier export is a new event. */
export function scoreEventOf({ key, traceId, time, name, value, comment }: Score): RawEvent {
  const details = { name, value, comment: comment || undefined };
  return {
    id: derivedId(`score ${JSON.stringify([key, details])}`),
    type: 'run_score',
    timestamp: formatTime(microsOf(time, 'timestamp')),
    runId: hexOf(traceId, 16),
    details,
  };
}

/** What several records hold, as one. */
export function joined(all: readonly Exported[]): Exported {
  const total = (count: 'otherScores' | 'otherItems' | 'bareTraces') =>
    all.reduce((sum, each) => sum + (each[count] ?? 0), 0);
  return {
    spans: all.flatMap(({ spans }) => spans),
    scores: all.flatMap(({ scores }) => scores),
    otherScores: total('otherScores'),
    otherItems: total('otherItems'),
    bareTraces: total('bareTraces'),
  };
}

/** A score as its file has it. Its `label` is a category, which may stand for a number, as "pass" does. */
type GivenScore = Omit<Score, 'name' | 'value'> & { name: Value; value: Value; label?: Value };

/** The score, or a count of one if it has no number or no trace. */
export function scored({ name, value: given, label, ...rest }: GivenScore): Exported {
  const value = scoreValueOf(given, label ?? given);
  if (typeof name !== 'string' || !name || !rest.traceId || value === undefined)
    return { spans: [], scores: [], otherScores: 1 };
  return { spans: [], scores: [{ ...rest, name, value }] };
}

/** A list, which a table's cell has as text: JSON, or as Python prints it. */
export function listIn(value: Value): JsonValue[] {
  if (typeof value !== 'string' || !value.startsWith('[')) return listOf(value);
  // Python's lists are parsed only inside a dict.
  return listOf(value.startsWith("['") ? dig(parsed(`{'list': ${value}}`), 'list') : parsed(value));
}
