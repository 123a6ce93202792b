import { type JsonObject, type JsonValue, setKey } from '../../core/json.js';
import { listOf, nameOf, objectOf, opensLikeJson, parsed, type Value } from '../values.js';
import { spreadList } from './spread-list.js';

/** A span event or a log record. `fields` are its attributes, and those of a log record's body. */
export interface SpanEvent {
  name: string;
  time: Value;
  fields: JsonObject;
}

/** The bits of a span's flags that say that it knows where its parent is, and that this is another process. */
const REMOTE_PARENT = 0x300;

function spanEvent(given: JsonValue): SpanEvent {
  const { name, time_unix_nano, attributes } = objectOf(given);
  return { name: nameOf(name) ?? '', time: time_unix_nano, fields: objectOf(attributes) };
}

function logEvent(log: JsonObject): SpanEvent {
  const attributes = objectOf(log.attributes);
  const name = nameOf(log.event_name ?? attributes['event.name']) ?? '';
  const body = parsed(log.body);
  const fields = typeof body === 'string' ? { content: body } : objectOf(body);
  return { name, time: log.time_unix_nano, fields: { ...attributes, ...fields } };
}

function namespacesOf(keys: string[]): Set<string> {
  const namespaces = new Set<string>();
  let prefix = '.';
  // Keys of one namespace mostly follow each other.
  for (const key of keys) {
    if (key.startsWith(prefix)) continue;
    const dot = key.indexOf('.');
    if (dot < 0) continue;
    prefix = key.slice(0, dot + 1);
    namespaces.add(key.slice(0, dot));
  }
  return namespaces;
}

/** What is known of one span, from `metadata.otel`. Any field may be missing or of the wrong type. */
export class TraceSpan {
  readonly otel: JsonObject;
  readonly name: string;
  readonly scope: string;
  readonly attributes: JsonObject;
  /** Of its attributes. */
  readonly keys: string[];
  readonly resource: JsonObject;
  readonly events: SpanEvent[];
  /** The attributes that were read and held JSON that does not parse, as when a length limit cut it. */
  readonly broken = new Set<string>();
  /** Most keys that are asked for are absent, which a Map tells several times faster than an object. */
  readonly #values: Map<string, Value>;
  /** What {@link json} has given for each attribute of text. */
  readonly #parsed: Map<string, Value>;
  #known: Map<string, Value> | undefined;
  readonly #logs: JsonObject[];
  #namespaces: Set<string> | undefined;

  /** @param twin Another view of the span with the same attributes. What it has parsed is not parsed again. */
  constructor(otel: JsonObject, logs: JsonObject[] = [], twin?: TraceSpan) {
    this.otel = otel;
    this.#logs = logs;
    this.name = nameOf(otel.name) ?? '';
    this.scope = nameOf(objectOf(otel.scope).name) ?? '';
    this.attributes = objectOf(otel.attributes);
    this.resource = objectOf(objectOf(otel.resource).attributes);
    this.keys = twin ? twin.keys : Object.keys(this.attributes);
    this.#values = twin ? twin.#values : new Map();
    this.#parsed = twin ? twin.#parsed : new Map();
    if (!twin) for (const key of this.keys) this.#values.set(key, this.attributes[key]);
    this.events = listOf(otel.events).map(spanEvent);
    for (const log of logs) this.events.push(logEvent(log));
  }

  /** A copy in which some attributes have other values. */
  with(attributes: JsonObject): TraceSpan {
    return new TraceSpan({ ...this.otel, attributes: { ...this.attributes, ...attributes } }, this.#logs);
  }

  /** Whether it has a parent that the same process can be expected to export. */
  get hasLocalParent(): boolean {
    const flags = typeof this.otel.flags === 'number' ? this.otel.flags : 0;
    return Boolean(this.otel.parent_span_id) && (flags & REMOTE_PARENT) !== REMOTE_PARENT;
  }

  /** Whether any attribute's key begins with this word and a dot. */
  uses(namespace: string): boolean {
    this.#namespaces ??= namespacesOf(this.keys);
    return this.#namespaces.has(namespace);
  }

  get(key: string): Value {
    const value = this.#values.get(key);
    return value === null || value === '' ? undefined : value;
  }

  /** Works a value out on the first call with this key, since several fields may be read from one large text. */
  once(key: string, read: () => Value): Value {
    this.#known ??= new Map();
    if (!this.#known.has(key)) this.#known.set(key, read());
    return this.#known.get(key);
  }

  /** An attribute, parsed if it is JSON text. Most SDKs cannot put objects into attributes in any other way. */
  json(key: string): Value {
    const given = this.get(key);
    if (typeof given !== 'string') return given;
    if (!this.#parsed.has(key)) this.#parsed.set(key, this.parse(key, given));
    return this.#parsed.get(key);
  }

  /** Parses the value of an attribute of the span or of an event, and notes it if it is broken. */
  parse(key: string, given: Value): Value {
    const value = parsed(given);
    if (typeof given === 'string' && value === given && opensLikeJson(given)) this.broken.add(key);
    return value;
  }

  /** The attributes whose keys begin with `prefix`, under the rest of their keys. */
  under(prefix: string): JsonObject {
    const found: JsonObject = {};
    for (const key of this.keys) {
      if (key.startsWith(prefix)) setKey(found, key.slice(prefix.length), this.attributes[key] as JsonValue);
    }
    return found;
  }

  /** A list that is spread over numbered attributes, such as `gen_ai.prompt.0.role`, put together again. */
  spread(prefix: string): JsonValue[] {
    return spreadList(this.attributes, this.keys, `${prefix}.`);
  }

  /**
   * Whether an attribute limit may have cost a spread list its last items. Python's SDK makes room by
   * dropping the oldest attributes; the others refuse the newest.
   */
  get mayLackLatest(): boolean {
    return (
      Boolean(this.otel.dropped_attributes_count) && this.resource['telemetry.sdk.language'] !== 'python'
    );
  }

  /** Milliseconds from its start to a time in nanoseconds since 1970. */
  msUntil(nanos: Value): number {
    return Math.round((Number(nameOf(nanos)) - Number(nameOf(this.otel.time_unix_nano))) / 1000) / 1000;
  }
}
