import { amountOf, listOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import { isObject, type JsonObject, objectsIn } from '../../core/json.js';
import {
  type Exported,
  fieldsOf,
  joined,
  listIn,
  microsOf,
  type PlainSpan,
  plainName,
  scored,
} from './plain-span.js';

// Langfuse has traces, their observations and their scores. A trace that is downloaded, or read from the API, holds the
// other two. The exports of its tables and to blob storage have a record for each, in camel or snake case.

type Fields = Record<string, Value>;

export const OBSERVATION_TYPES =
  /^(?:SPAN|GENERATION|EVENT|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|EMBEDDING|GUARDRAIL)$/;

type KeptPart = 'attributes' | 'resourceAttributes' | 'scope';
const KEPT = /^(attributes|resourceAttributes|scope)(?:\.(.+))?$/;

/** The columns whose lists are not scores, by their {@link plainName}. */
const OTHER_LISTS =
  /^(?:input|output|metadata|(?:trace)?tags|observations|scores|comments|tool(?:call|definition).*)$/;

/** A download has JSON text, which it may have encoded twice. */
function decoded(value: Value): Value {
  return typeof value === 'string' && value.startsWith('"') ? parsed(value) : value;
}

function filled(value: Value): JsonObject | undefined {
  const object = objectOf(parsed(value));
  return Object.keys(object).length > 0 ? object : undefined;
}

/** Langfuse keeps what an OpenTelemetry span came with among the user's own metadata: nested, or with dots in its keys. */
function metadataOf(given: Value, prefix: string) {
  const own: Fields = {};
  const kept: Record<KeptPart, JsonObject> = { attributes: {}, resourceAttributes: {}, scope: {} };
  for (const [key, value] of Object.entries(objectOf(parsed(decoded(given))))) {
    const [, part, inner] = KEPT.exec(key) ?? [];
    const entries = inner ? { [inner]: value } : parsed(value);
    if (part && isObject(entries)) Object.assign(kept[part as KeptPart], entries);
    else own[`${prefix}.${key}`] = value;
  }
  return { own, attributes: kept.attributes, resource: kept.resourceAttributes, scope: kept.scope };
}

/** What a trace says of its run. The newer exports have these fields on every observation. */
function runAttributes(fields: Fields): Fields {
  return {
    'langfuse.user.id': fields.userid,
    'langfuse.session.id': fields.sessionid,
    'langfuse.release': fields.release,
    'langfuse.version': fields.version,
    // It has this environment if its user named none.
    'langfuse.environment': fields.environment === 'default' ? undefined : fields.environment,
    'langfuse.trace.tags': [fields.tags, fields.tracetags].map(listIn).find((tags) => tags.length > 0),
  };
}

function traceAttributes(trace: Fields): Fields {
  return {
    ...runAttributes(trace),
    ...metadataOf(trace.metadata, 'langfuse.trace.metadata').own,
    'langfuse.trace.name': trace.name,
    'langfuse.trace.input': decoded(trace.input),
    'langfuse.trace.output': decoded(trace.output),
  };
}

/** Older records have `usage`, which may count characters or seconds, or its three figures by themselves. */
function usageOf(fields: Fields): Value {
  const { unit, ...usage } = objectOf(parsed(fields.usage));
  const input = amountOf(usage.input ?? fields.inputusage ?? fields.prompttokens);
  const output = amountOf(usage.output ?? fields.outputusage ?? fields.completiontokens);
  const isTokens = (unit ?? fields.unit ?? 'TOKENS') === 'TOKENS' && (input || output);
  return filled(fields.usagedetails) ?? (isTokens ? { input: input ?? 0, output: output ?? 0 } : undefined);
}

function modelAttributes(fields: Fields): Fields {
  const total = amountOf(fields.totalcost ?? fields.calculatedtotalcost);
  return {
    'langfuse.observation.model.name': fields.model ?? fields.providedmodelname,
    'langfuse.observation.model.parameters': filled(fields.modelparameters),
    'langfuse.observation.usage_details': usageOf(fields),
    'langfuse.observation.cost_details': filled(fields.costdetails) ?? (total ? { total } : undefined),
    'langfuse.observation.completion_start_time':
      fields.completionstarttime &&
      new Date(microsOf(fields.completionstarttime, 'completionStartTime') / 1000).toISOString(),
    'langfuse.observation.prompt.name': fields.promptname,
    'langfuse.observation.prompt.version': fields.promptversion,
  };
}

function present(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value !== ''));
}

/** Langfuse gives this id to the span that it makes for a trace of its older SDKs. */
const traceSpanId = (traceId: Value) => `t-${traceId}`;

function observationSpan(fields: Fields): PlainSpan {
  const { own, attributes, resource, scope } = metadataOf(fields.metadata, 'langfuse.observation.metadata');
  const type = String(fields.type).toLowerCase();
  const failed = fields.level === 'ERROR';
  // An event has no end, nor has the span that stands for a trace. The older SDKs left it to their users to end anything else.
  const isOver =
    type === 'event' ||
    fields.id === traceSpanId(fields.traceid) ||
    failed ||
    fields.output ||
    usageOf(fields);
  return {
    traceId: fields.traceid,
    spanId: fields.id,
    // The span that stands for a trace takes no time. As the only root, it would give its run a duration of zero.
    parentSpanId:
      fields.parentobservationid === traceSpanId(fields.traceid) ? undefined : fields.parentobservationid,
    name: fields.name,
    start: fields.starttime,
    end: fields.endtime || (isOver ? fields.starttime : undefined),
    status: failed ? { code: 'ERROR', message: fields.statusmessage } : undefined,
    resource,
    scope,
    attributes: {
      ...attributes,
      ...present({
        ...own,
        ...runAttributes(fields),
        ...((type === 'generation' || type === 'embedding') && modelAttributes(fields)),
        'langfuse.observation.type': type,
        'langfuse.observation.input': decoded(fields.input),
        'langfuse.observation.output': decoded(fields.output),
        'langfuse.observation.level': fields.level === 'DEFAULT' ? undefined : fields.level,
        'langfuse.observation.status_message': fields.statusmessage,
      }),
    },
  };
}

function readScore(record: JsonObject, traceId?: Value): Exported {
  const fields = fieldsOf(record);
  const subject = objectOf(fields.subject);
  // A category has a number only if its user has configured one.
  const isNumber = /^(?:NUMERIC|BOOLEAN)$/.test(String(fields.datatype ?? 'NUMERIC')) || fields.configid;
  return scored({
    key: `langfuse ${fields.id}`,
    traceId: fields.traceid || (subject.kind === 'trace' ? subject.id : subject.traceId) || traceId,
    time: fields.timestamp ?? fields.createdat,
    name: fields.name,
    value: isNumber ? fields.value : undefined,
    label: fields.stringvalue ?? fields.value,
    comment: fields.comment,
  });
}

/** The export of a table has a column for each name of a score, with a list of its values. */
function scoreColumns(record: JsonObject, traceId: Value, time: Value): Exported[] {
  const columns = Object.entries(record).filter(([name]) => !OTHER_LISTS.test(plainName(name)));
  return columns.flatMap(([name, values]) =>
    listIn(values).flatMap((value, index) =>
      typeof value === 'object'
        ? []
        : scored({ key: `langfuse ${record.id} ${name} ${index}`, traceId, time, name, value }),
    ),
  );
}

/** A trace is its root's span. One with several roots, or with none, gets a span of its own around them. */
function readTrace(record: JsonObject, observations: Value, scores: Value): Exported {
  const trace = fieldsOf(record);
  const spanId = traceSpanId(trace.id);
  const all = objectsIn(listIn(observations)).map((each) =>
    observationSpan({ traceid: trace.id, ...fieldsOf(each) }),
  );
  const standIn = all.find((span) => span.spanId === spanId);
  const spans = all.filter((span) => span !== standIn);
  const roots = spans.filter(({ parentSpanId }) => !parentSpanId);
  const attributes = present(traceAttributes(trace));
  const [root] = roots;
  if (root && roots.length === 1 && !standIn) {
    const said = ['input', 'output'].filter((side) => root.attributes[`langfuse.observation.${side}`]);
    for (const side of said) delete attributes[`langfuse.trace.${side}`];
    root.attributes = { ...root.attributes, ...attributes };
  } else {
    const start = microsOf(trace.timestamp, 'timestamp');
    const times = spans.map((span) => microsOf(span.end ?? span.start, 'endTime'));
    const end = times.reduce(
      (a, b) => Math.max(a, b),
      start + Math.round((amountOf(trace.latency) ?? 0) * 1e6),
    );
    for (const each of roots) each.parentSpanId = spanId;
    spans.unshift({
      ...standIn,
      traceId: trace.id,
      spanId,
      parentSpanId: undefined,
      name: trace.name,
      start,
      end,
      attributes: { ...standIn?.attributes, ...attributes },
    });
  }
  const given = objectsIn(listIn(scores)).map((score) => readScore(score, trace.id));
  const read = { spans, scores: [], bareTraces: all.length === 0 ? 1 : 0 };
  return joined([read, ...given, ...scoreColumns(record, trace.id, trace.timestamp)]);
}

function readObservation(record: JsonObject): Exported {
  const span = observationSpan(fieldsOf(record));
  return joined([{ spans: [span], scores: [] }, ...scoreColumns(record, span.traceId, span.start)]);
}

function isObservation(record: JsonObject): boolean {
  const has = (camel: string, snake: string) => camel in record || snake in record;
  return (
    OBSERVATION_TYPES.test(String(record.type)) &&
    'id' in record &&
    has('traceId', 'trace_id') &&
    has('startTime', 'start_time')
  );
}

function isTrace(fields: Fields): boolean {
  const marks = ['observations', 'htmlpath', 'bookmarked', 'public'];
  const isMarked =
    marks.some((key) => key in fields) || ['sessionid', 'userid', 'input'].every((key) => key in fields);
  return isMarked && fields.id !== undefined && fields.timestamp !== undefined;
}

/** Undefined for a record that is not Langfuse's. */
export function readLangfuse(record: JsonObject): Exported | undefined {
  if (isObservation(record)) return readObservation(record);
  if ('type' in record) return undefined;
  const fields = fieldsOf(record);
  if (isObject(record.trace) && isTrace(fieldsOf(record.trace))) {
    // The observations inside the trace lack their content.
    const { trace } = record;
    const observations = listOf(record.observations).length > 0 ? record.observations : trace.observations;
    return readTrace(trace, observations, trace.scores ?? record.scores);
  }
  if (isTrace(fields)) return readTrace(record, record.observations, record.scores);
  // The newer download has no record for its trace, but may have the span that stands for it.
  const observations = objectsIn(listIn(record.observations)).map(fieldsOf);
  const standIn = observations.find(({ id, traceid }) => id === traceSpanId(traceid));
  if (standIn && observations.every(({ traceid }) => traceid === standIn.traceid)) {
    const { traceid: id = null, name = null, starttime: timestamp = null } = standIn;
    return readTrace({ id, name, timestamp }, record.observations, record.scores);
  }
  return 'datatype' in fields && 'name' in fields && 'source' in fields ? readScore(record) : undefined;
}
