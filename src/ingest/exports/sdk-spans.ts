import { amountOf, dig, listOf, nameOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import { isObject, type JsonObject, type JsonValue, objectsIn, setKey } from '../../core/json.js';
import { anyValue } from '../otlp/values.js';
import { type Exported, fieldsOf, joined, listIn, microsOf, type PlainSpan, scored } from './plain-span.js';

// Spans as JSON outside OTLP: as the SDKs for Python, JavaScript and Go print them, as programs copy them field by
// field, and as Phoenix gives them, in its API's form or as the rows of a data frame. They differ mostly in names.

type Fields = Record<string, Value>;

/** The SDK for JavaScript numbers its kinds from INTERNAL. */
const JS_KINDS = ['INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER'];

/** OpenInference spreads these lists over numbered attributes, which Phoenix puts together again. */
const SPREAD = /^(?:llm|retrieval|embedding|reranker)\./;
/** These are one attribute each, whose JSON text Phoenix may have parsed. */
const WHOLE = /(?:^metadata|parameters|\.value|\.arguments|\.result|\.json_schema|\.metadata|\.variables)$/;

function flatten(value: Value, key: string, into: Fields): Fields {
  const isSpread = Array.isArray(value) && SPREAD.test(key) && value.some(isObject);
  if (WHOLE.test(key) || !(isObject(value) || isSpread)) setKey(into, key, value);
  else for (const [name, inner] of Object.entries(value)) flatten(inner, key ? `${key}.${name}` : name, into);
  return into;
}

/** Attributes are an object, flat or nested, or JSON text of one. OTLP and Go have a list of keys and typed values. */
function attributesOf(given: Value): JsonObject {
  const value = parsed(given);
  if (!Array.isArray(value)) return flatten(objectOf(value), '', {}) as JsonObject;
  const pairs = value.map(fieldsOf).map(({ key, value: held }) => {
    return [String(key), isObject(held) ? (held.Value ?? anyValue(held)) : held];
  });
  return Object.fromEntries(pairs);
}

/** In CSV, a data frame's lists and dicts are text. */
function cellOf(column: string, value: JsonValue): JsonValue {
  if (typeof value !== 'string' || WHOLE.test(column) || /\.\d+\./.test(column)) return value;
  const list = listIn(value);
  return list.length > 0 ? list : parsed(value);
}

/** A data frame has a column for each attribute, such as `attributes.llm.model_name`. */
function columnsOf(record: JsonObject): JsonObject {
  const columns = Object.entries(record).filter(
    ([key, value]) => key.startsWith('attributes.') && value !== 'NaN',
  );
  return Object.fromEntries(
    columns.map(([key, value]) => [key.slice('attributes.'.length), cellOf(key, value)]),
  );
}

function idsOf(fields: Fields) {
  const context = fieldsOf(fields.context ?? fields.spancontext);
  return {
    traceId: context.traceid ?? fields['context.traceid'] ?? fields.traceid,
    spanId: context.spanid ?? fields['context.spanid'] ?? fields.spanid ?? fields.id,
  };
}

function startOf(fields: Fields): Value {
  return fields.starttimeunixnano ?? fields.starttimens ?? fields.starttime ?? fields.timestamp;
}

/** The console exporter for JavaScript gives a duration in microseconds, and others one such as `PT1M2.5S`. */
function endOf(fields: Fields): Value {
  const end = fields.endtimeunixnano ?? fields.endtimens ?? fields.endtime;
  if (end !== undefined) return /^(?:0|0,0|NaT)$/.test(String(end)) ? undefined : end;
  const [spelled, hours = 0, minutes = 0, seconds = 0] =
    /^PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(String(fields.duration)) ?? [];
  const micros = spelled ? (+hours * 3600 + +minutes * 60 + +seconds) * 1e6 : amountOf(fields.duration);
  return micros === undefined ? undefined : microsOf(startOf(fields), 'start time') + Math.round(micros);
}

/** Python prints a member of an enum with its class, as `SpanKind.CLIENT`. */
function wordOf(value: Value): string {
  return String(value ?? '')
    .replace(/^(?:\w+\.|SPAN_KIND_|STATUS_CODE_)/, '')
    .toUpperCase();
}

function statusOf(fields: Fields): PlainSpan['status'] {
  const status = fieldsOf(fields.status);
  const code = wordOf(status.code ?? status.statuscode ?? fields.statuscode ?? nameOf(fields.status));
  if (!/^(?:OK|ERROR|1|2)$/.test(code)) return undefined;
  return { code, message: status.message ?? status.description ?? fields.statusmessage };
}

function kindOf(fields: Fields): Value {
  const kind = fields.kind ?? fields.spankind;
  if (typeof kind === 'number') return fields.starttimeunixnano || fields.spankind ? kind : JS_KINDS[kind];
  return JS_KINDS.find((each) => each === wordOf(kind));
}

function spanOf(record: JsonObject, fields: Fields): PlainSpan {
  const attributes = {
    ...attributesOf(fields.attributes ?? fields.spanattributes),
    ...attributesOf(columnsOf(record)),
  };
  // Phoenix takes OpenInference's kind out of the attributes.
  const kind = nameOf(fields.spankind);
  if (kind && !kindOf(fields) && !/^unknown$/i.test(kind))
    attributes['openinference.span.kind'] ??= kind.toUpperCase();
  const { resource } = fields;
  const scope = fieldsOf(fields.instrumentationscope ?? fields.instrumentationlibrary ?? fields.scope);
  const rawResource = Object.fromEntries(listOf(dig(resource, '_rawAttributes')).map(listOf));
  return {
    ...idsOf(fields),
    parentSpanId:
      fields.parentspanid ?? fields.parentid ?? fieldsOf(fields.parentspancontext ?? fields.parent).spanid,
    name: fields.name ?? fields.spanname,
    kind: kindOf(fields),
    start: startOf(fields),
    end: endOf(fields),
    status: statusOf(fields),
    attributes,
    events: objectsIn(listIn(fields.events ?? fields.spanevents)).map((each) => {
      const event = fieldsOf(each);
      const time = event.timeunixnano ?? event.timestamp ?? event.time;
      return { name: event.name ?? event.eventname, time, attributes: attributesOf(event.attributes) };
    }),
    links: objectsIn(listIn(fields.links)).map((link) => idsOf(fieldsOf(link))),
    resource: dig(resource, '_rawAttributes')
      ? rawResource
      : attributesOf(fieldsOf(resource).attributes ?? resource ?? fields.resourceattributes),
    scope: {
      name: scope.name ?? fields.scopename ?? null,
      version: scope.version ?? fields.scopeversion ?? null,
    },
  };
}

/** An annotation of Phoenix. Its command line puts them in their span. Its API names their trace only if they are a trace's. */
function readAnnotation(record: JsonObject, span?: PlainSpan): Exported {
  const fields = fieldsOf(record);
  const result = (name: string) =>
    dig(parsed(fields.result), name) ?? fields[`result.${name}`] ?? fields[name];
  return scored({
    key: `phoenix ${span?.spanId ?? fields.spanid ?? fields.traceid} ${fields.id}`,
    traceId: span?.traceId ?? fields.traceid ?? fields['context.traceid'],
    time: fields.createdat ?? span?.start,
    name: fields.annotationname ?? fields.name,
    value: result('score'),
    label: result('label'),
    comment: result('explanation'),
  });
}

/** Undefined for a record that is no span. An event may have a span's id among its details, but it has a type. */
export function readSdkSpan(record: JsonObject): Exported | undefined {
  if ('type' in record) return undefined;
  const fields = fieldsOf(record);
  const { traceId, spanId } = idsOf(fields);
  const hasAttributes = 'attributes' in fields || 'spanattributes' in fields || 'context.traceid' in fields;
  const isSpan = traceId && spanId && startOf(fields) !== undefined && hasAttributes && !('body' in fields);
  if (!isSpan) return 'annotatorkind' in fields && fields.createdat ? readAnnotation(record) : undefined;
  const span = spanOf(record, fields);
  const annotations = objectsIn(listIn(fields.annotations)).map((each) => readAnnotation(each, span));
  const children = objectsIn(listIn(fields.childspans ?? fields.children)).flatMap(
    (child) => readSdkSpan(child) ?? [],
  );
  return joined([{ spans: [span], scores: [] }, ...annotations, ...children]);
}
