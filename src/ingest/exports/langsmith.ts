import { amountOf, dig, nameOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import { type JsonObject, objectsIn } from '../../core/json.js';
import { type Exported, joined, listIn, microsOf, scored } from './plain-span.js';

// What LangSmith calls a run is a span. Its SDKs and its API give runs in one form, with their children inside them
// or not. The attributes here are those of its OpenTelemetry exporter.

/** `dotted_order` has a time and an id for each run from the root down to this one. */
function ancestryOf({ dotted_order: order }: JsonObject): string[] {
  return typeof order === 'string' && order ? order.split('.').map((step) => step.slice(-36)) : [];
}

/** LangSmith's command line has names of its own for this, and for a run's tokens and costs. */
function metadataOf(run: JsonObject, extra: JsonObject): JsonObject {
  return objectOf(parsed(extra.metadata ?? run.custom_metadata ?? run.metadata));
}

/** LangSmith has 0 for what it does not know. */
const figure = (...values: Value[]) => values.map(amountOf).find(Boolean);

/** For any run but a model's, these are the sums of the runs inside it. */
function usageOf(run: JsonObject, outputs: Value) {
  const reported = objectOf(
    dig(outputs, 'llm_output', 'token_usage') ?? dig(outputs, 'llmOutput', 'tokenUsage') ?? run.token_usage,
  );
  return {
    input_tokens: figure(run.prompt_tokens, reported.prompt_tokens, reported.promptTokens),
    output_tokens: figure(run.completion_tokens, reported.completion_tokens, reported.completionTokens),
    cost: figure(run.total_cost, dig(run, 'costs', 'total_cost')),
  };
}

function modelAttributes(run: JsonObject, extra: JsonObject, outputs: Value): Record<string, Value> {
  const [metadata, settings] = [metadataOf(run, extra), objectOf(extra.invocation_params)];
  const usage = usageOf(run, outputs);
  const details = {
    input_token_details: parsed(run.prompt_token_details ?? null),
    output_token_details: parsed(run.completion_token_details ?? null),
  };
  const hasDetails = Object.values(details).some((each) => Object.keys(objectOf(each)).length > 0);
  const named = ['temperature', 'max_tokens', 'top_p', 'frequency_penalty', 'presence_penalty'];
  return {
    ...Object.fromEntries(named.map((name) => [`gen_ai.request.${name}`, settings[name]])),
    'gen_ai.system': metadata.ls_provider,
    'gen_ai.request.model':
      metadata.ls_model_name ?? settings.model ?? settings.model_name ?? dig(parsed(run.inputs), 'model'),
    'gen_ai.response.model': dig(outputs, 'model'),
    'gen_ai.response.id': dig(outputs, 'id'),
    'gen_ai.response.service_tier': dig(outputs, 'service_tier'),
    'gen_ai.tool.definitions': settings.tools,
    'gen_ai.usage.input_tokens': usage.input_tokens,
    'gen_ai.usage.output_tokens': usage.output_tokens,
    'gen_ai.usage.cost': usage.cost,
    'gen_ai.response.time_to_first_chunk':
      run.first_token_time &&
      (microsOf(run.first_token_time, 'first_token_time') - microsOf(run.start_time, 'start_time')) / 1e6,
    'langsmith.usage_metadata': metadata.usage_metadata ?? (hasDetails ? details : undefined),
  };
}

/** A run has only the mean of each kind of feedback. */
function feedbackOn(run: JsonObject, id: Value, traceId: Value): Exported[] {
  const time = run.end_time ?? run.start_time;
  return Object.entries(objectOf(parsed(run.feedback_stats))).map(([name, stats]) =>
    scored({ key: `langsmith ${id}`, traceId, time, name, value: dig(parsed(stats), 'avg') }),
  );
}

function readRun(run: JsonObject, parent?: { id: Value; traceId: Value }): Exported {
  const id = run.id ?? run.run_id;
  const ancestry = ancestryOf(run);
  const parentSpanId = run.parent_run_id ?? parent?.id ?? ancestry.at(-2);
  const traceId =
    run.trace_id ?? parent?.traceId ?? ancestry[0] ?? listIn(run.parent_run_ids)[0] ?? parentSpanId ?? id;
  const [extra, outputs] = [objectOf(parsed(run.extra)), parsed(run.outputs)];
  const metadata = Object.entries(metadataOf(run, extra));
  const kind = String(run.run_type).toLowerCase();
  const error = nameOf(run.error);
  const isModel = kind === 'llm' || kind === 'embedding';
  const span = {
    traceId,
    spanId: id,
    parentSpanId,
    name: run.name,
    start: run.start_time,
    end: run.end_time,
    scope: { name: 'langsmith' },
    status: run.end_time
      ? { code: error || run.status === 'error' ? 'ERROR' : 'OK', message: error }
      : undefined,
    events: error
      ? [{ name: 'exception', time: run.end_time, attributes: { 'exception.message': error } }]
      : [],
    attributes: {
      'langsmith.span.kind': kind,
      'langsmith.span.id': id,
      'langsmith.trace.name': run.name,
      'langsmith.trace.session_name': run.session_name,
      'langsmith.span.tags': listIn(run.tags).join(', '),
      ...Object.fromEntries(metadata.map(([key, value]) => [`langsmith.metadata.${key}`, value])),
      'gen_ai.tool.name': kind === 'tool' ? run.name : undefined,
      'gen_ai.prompt': run.inputs,
      'gen_ai.completion': run.outputs,
      ...(isModel && modelAttributes(run, extra, outputs)),
      // Many exports have only the roots of their traces.
      'langsmith.trace.usage': isModel || parentSpanId ? undefined : JSON.stringify(usageOf(run, outputs)),
    },
  };
  return joined([
    { spans: [span], scores: [] },
    ...feedbackOn(run, id, traceId),
    ...objectsIn(listIn(run.child_runs)).map((child) => readRun(child, { id, traceId })),
  ]);
}

/** The SDKs upload a run in two halves: `post` when it starts, and `patch` when it ends. */
function readBatch({ post, patch }: JsonObject): Exported | undefined {
  const runs = new Map<Value, JsonObject>();
  for (const half of [...objectsIn(listIn(post)), ...objectsIn(listIn(patch))]) {
    const given = Object.entries(half).filter(([, value]) => value !== null);
    runs.set(half.id, { ...runs.get(half.id), ...Object.fromEntries(given) });
  }
  return [...runs.values()].some(isRun) ? joined([...runs.values()].map((run) => readRun(run))) : undefined;
}

function readFeedback(feedback: JsonObject): Exported {
  const { id, key: name, score: value, value: label, created_at: time, comment } = feedback;
  const traceId = feedback.trace_id ?? feedback.run_id;
  return scored({ key: `langsmith ${id}`, traceId, time, name, value, label, comment });
}

function isRun(record: JsonObject): boolean {
  return 'run_type' in record && 'start_time' in record && ('id' in record || 'run_id' in record);
}

/** Undefined for a record that is not LangSmith's. */
export function readLangSmith(record: JsonObject): Exported | undefined {
  if ('type' in record) return undefined;
  if (isRun(record)) return readRun(record);
  return 'feedback_source' in record && 'key' in record ? readFeedback(record) : readBatch(record);
}
