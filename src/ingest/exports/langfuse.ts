import { amountOf, listOf, nameOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import { isObject, type JsonObject } from '../../core/json.js';
import {
  type Exported,
  fieldsOf,
  joined,
  microsOf,
  objectsIn,
  type PlainSpan,
  scoreValueOf,
} from './plain-span.js';

// Langfuse has traces, their observations and their scores. A trace that is downloaded, or read from the API, holds the
// other two. The exports of its tables and to blob storage have a record for each, in camel or snake case.

type Fields = Record<string, Value>;

const TYPES = /^(?:SPAN|GENERATION|EVENT|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|EMBEDDING|GUARDRAIL)$/;

/** A download has JSON text, which it may have encoded twice. */
function decoded(value: Value): Value {
  return typeof value === 'string' && value.startsWith('"') ? parsed(value) : value;
}

function filled(value: Value): JsonObject | undefined {
  const object = objectOf(parsed(value));
  return Object.keys(object).length > 0 ? object : undefined;
}

/** Langfuse keeps what an OpenTelemetry span came with among the user's own metadata. */
function metadataOf(given: Value, prefix: string) {
  const { attributes, resourceAttributes, scope, ...own } = objectOf(parsed(decoded(given)));
  return {
    own: Object.fromEntries(Object.entries(own).map(([key, value]) => [`${prefix}.${key}`, value])),
    attributes: objectOf(parsed(attributes)),
    resource: parsed(resourceAttributes),
    scope: parsed(scope),
  };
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
    'langfuse.trace.tags': [fields.tags, fields.tracetags].find((tags) => listOf(tags).length > 0),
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
  const { unit, ...usage } = objectOf(fields.usage);
  const input = usage.input ?? fields.inputusage ?? fields.prompttokens;
  const output = usage.output ?? fields.outputusage ?? fields.completiontokens;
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

function observationSpan(fields: Fields): PlainSpan {
  const { own, attributes, resource, scope } = metadataOf(fields.metadata, 'langfuse.observation.metadata');
  const type = String(fields.type).toLowerCase();
  const failed = fields.level === 'ERROR';
  // An event has no end, and the older SDKs left it to their users to end anything else.
  const isOver = type === 'event' || failed || fields.output || usageOf(fields);
  return {
    traceId: fields.traceid,
    spanId: fields.id,
    parentSpanId: fields.parentobservationid,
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

function readScore(record: Value, traceId?: Value): Exported {
  const fields = fieldsOf(record);
  const [name, trace] = [nameOf(fields.name), fields.traceid || traceId];
  // A category has a number only if its user has configured one.
  const isNumber = /^(?:NUMERIC|BOOLEAN)$/.test(String(fields.datatype ?? 'NUMERIC')) || fields.configid;
  const value = isNumber ? scoreValueOf(fields.value) : undefined;
  if (!name || !trace || value === undefined) return { spans: [], scores: [], otherScores: 1 };
  const time = fields.timestamp ?? fields.createdat;
  return {
    spans: [],
    scores: [{ key: `langfuse ${fields.id}`, traceId: trace, time, name, value, comment: fields.comment }],
  };
}

/** The export of the table of traces has a column for each name of a score, with a list of its values. */
function scoreColumns(record: JsonObject): JsonObject[] {
  const { id, timestamp = null } = record;
  return Object.entries(record).flatMap(([name, values]) =>
    listOf(values).flatMap((value, index) =>
      typeof value === 'number' ? { id: `${id} ${name} ${index}`, name, value, timestamp } : [],
    ),
  );
}

/** A trace is its root's span. One with several roots, or with none, gets a span of its own around them. */
function readTrace(record: JsonObject, observations: Value, scores: Value): Exported {
  const trace = fieldsOf(record);
  const spans = objectsIn(observations).map((each) =>
    observationSpan({ traceid: trace.id, ...fieldsOf(each) }),
  );
  const roots = spans.filter(({ parentSpanId }) => !parentSpanId);
  const attributes = present(traceAttributes(trace));
  const [root] = roots;
  if (root && roots.length === 1) {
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
    // Langfuse gives this id to the span that it makes for such a trace.
    const spanId = `t-${trace.id}`;
    for (const each of roots) each.parentSpanId = spanId;
    spans.unshift({
      traceId: trace.id,
      spanId,
      parentSpanId: undefined,
      name: trace.name,
      start,
      end,
      attributes,
    });
  }
  const given = [...objectsIn(scores), ...scoreColumns(record)];
  return joined([{ spans, scores: [] }, ...given.map((score) => readScore(score, trace.id))]);
}

function isObservation(record: JsonObject): boolean {
  const has = (camel: string, snake: string) => camel in record || snake in record;
  return TYPES.test(String(record.type)) && has('traceId', 'trace_id') && has('startTime', 'start_time');
}

function isTrace(fields: Fields): boolean {
  const marks = ['observations', 'htmlpath', 'bookmarked', 'public'];
  const isMarked =
    marks.some((key) => key in fields) || ['sessionid', 'userid', 'input'].every((key) => key in fields);
  return isMarked && fields.id !== undefined && fields.timestamp !== undefined;
}

/** Undefined for a record that is not Langfuse's. */
export function readLangfuse(record: JsonObject): Exported | undefined {
  if (isObservation(record)) return { spans: [observationSpan(fieldsOf(record))], scores: [] };
  if ('type' in record) return undefined;
  const fields = fieldsOf(record);
  if (isObject(record.trace) && isTrace(fieldsOf(record.trace))) {
    // The observations inside the trace lack their content.
    const { trace } = record;
    const observations = listOf(record.observations).length > 0 ? record.observations : trace.observations;
    return readTrace(trace, observations, trace.scores ?? record.scores);
  }
  if (isTrace(fields)) return readTrace(record, record.observations, record.scores);
  if ('datatype' in fields && 'name' in fields && 'source' in fields) return readScore(record);
  const observations = objectsIn(record.observations).filter(isObservation);
  if (observations.length === 0) return undefined;
  const spans = observations.map((each) => observationSpan(fieldsOf(each)));
  return joined([{ spans, scores: [] }, ...objectsIn(record.scores).map((score) => readScore(score))]);
}
