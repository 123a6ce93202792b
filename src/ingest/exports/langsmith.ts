import { amountOf, dig, listOf, nameOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import type { JsonObject } from '../../core/json.js';
import { type Exported, joined, microsOf, objectsIn, type Score, scoreValueOf } from './plain-span.js';

// What LangSmith calls a run is a span. Its SDKs and its API give runs in one form, with their children inside them
// or not. The attributes here are those of its OpenTelemetry exporter.

/** `dotted_order` has a time and an id for each run from the root down to this one. */
function ancestryOf({ dotted_order: order }: JsonObject): string[] {
  return typeof order === 'string' ? order.split('.').map((step) => step.slice(-36)) : [];
}

function modelAttributes(run: JsonObject, extra: JsonObject, outputs: Value): Record<string, Value> {
  const [metadata, settings] = [objectOf(extra.metadata), objectOf(extra.invocation_params)];
  const reported = objectOf(
    dig(outputs, 'llm_output', 'token_usage') ?? dig(outputs, 'llmOutput', 'tokenUsage') ?? run.token_usage,
  );
  // LangSmith has 0 for what it does not know.
  const figure = (...values: Value[]) => values.map(amountOf).find(Boolean);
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
    'gen_ai.usage.input_tokens': figure(run.prompt_tokens, reported.prompt_tokens, reported.promptTokens),
    'gen_ai.usage.output_tokens': figure(
      run.completion_tokens,
      reported.completion_tokens,
      reported.completionTokens,
    ),
    'gen_ai.usage.cost': figure(run.total_cost, dig(run, 'costs', 'total_cost')),
    'gen_ai.response.time_to_first_chunk':
      run.first_token_time &&
      (microsOf(run.first_token_time, 'first_token_time') - microsOf(run.start_time, 'start_time')) / 1e6,
    'langsmith.usage_metadata': metadata.usage_metadata,
  };
}

/** A run has only the mean of each kind of feedback. */
function feedbackOn(run: JsonObject, traceId: Value): Exported {
  const all = Object.entries(objectOf(parsed(run.feedback_stats)));
  const scores = all.flatMap(([name, stats]): Score | [] => {
    const value = scoreValueOf(dig(stats, 'avg'));
    return value === undefined
      ? []
      : { key: `langsmith ${traceId}`, traceId, time: run.end_time ?? run.start_time, name, value };
  });
  return { spans: [], scores, otherScores: all.length - scores.length };
}

function readRun(run: JsonObject, parent?: { id: Value; traceId: Value }): Exported {
  const id = run.id ?? run.run_id;
  const ancestry = ancestryOf(run);
  const parentSpanId = run.parent_run_id ?? parent?.id ?? ancestry.at(-2);
  const traceId =
    run.trace_id ?? parent?.traceId ?? ancestry[0] ?? listOf(run.parent_run_ids)[0] ?? parentSpanId ?? id;
  const [extra, outputs] = [objectOf(parsed(run.extra)), parsed(run.outputs)];
  const metadata = Object.entries(objectOf(extra.metadata ?? run.custom_metadata ?? run.metadata));
  const kind = String(run.run_type).toLowerCase();
  const error = nameOf(run.error);
  const span = {
    traceId,
    spanId: id,
    parentSpanId,
    name: run.name,
    start: run.start_time,
    end: run.end_time,
    scope: { name: 'langsmith' },
    status: run.end_time ? { code: error ? 'ERROR' : 'OK', message: error } : undefined,
    events: error
      ? [{ name: 'exception', time: run.end_time, attributes: { 'exception.message': error } }]
      : [],
    attributes: {
      'langsmith.span.kind': kind,
      'langsmith.span.id': id,
      'langsmith.trace.name': run.name,
      'langsmith.trace.session_name': run.session_name,
      'langsmith.span.tags': listOf(parsed(run.tags)).join(', '),
      ...Object.fromEntries(metadata.map(([key, value]) => [`langsmith.metadata.${key}`, value])),
      'gen_ai.tool.name': kind === 'tool' ? run.name : undefined,
      'gen_ai.prompt': run.inputs,
      'gen_ai.completion': run.outputs,
      // Any other run has the sums of the runs inside it.
      ...((kind === 'llm' || kind === 'embedding') && modelAttributes(run, extra, outputs)),
    },
  };
  return joined([
    { spans: [span], scores: [] },
    ...(parentSpanId ? [] : [feedbackOn(run, traceId)]),
    ...objectsIn(run.child_runs).map((child) => readRun(child, { id, traceId })),
  ]);
}

/** The SDKs upload a run in two halves: `post` when it starts, and `patch` when it ends. */
function readBatch({ post, patch }: JsonObject): Exported | undefined {
  const runs = new Map<Value, JsonObject>();
  for (const half of [...objectsIn(post), ...objectsIn(patch)]) {
    const given = Object.entries(half).filter(([, value]) => value !== null);
    runs.set(half.id, { ...runs.get(half.id), ...Object.fromEntries(given) });
  }
  return [...runs.values()].some(isRun) ? joined([...runs.values()].map((run) => readRun(run))) : undefined;
}

function readFeedback(feedback: JsonObject): Exported {
  const [name, value] = [nameOf(feedback.key), scoreValueOf(feedback.score)];
  const traceId = feedback.trace_id ?? feedback.run_id;
  if (!name || !traceId || value === undefined) return { spans: [], scores: [], otherScores: 1 };
  const { id, created_at: time, comment } = feedback;
  return { spans: [], scores: [{ key: `langsmith ${id}`, traceId, time, name, value, comment }] };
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
