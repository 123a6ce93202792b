import type { JsonObject } from '../../core/json.js';
import { type Outcome, PAUSED } from '../failures/outcome.js';
import { findMessages, INPUT } from '../messages/find-messages.js';
import { unwrapLangChain } from '../messages/read-message.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage, type Usage } from '../usage.js';
import { dig, nameOf, objectOf, parsed, type Value } from '../values.js';
import { wholeText } from './gen-ai.js';
import { on, type Producer, type TraceKind } from './producer.js';

// LangChain and LangGraph have no exporter of their own. OpenInference, LangSmith, OpenLLMetry, Langfuse
// and MLflow each pass on a run's name, metadata, inputs and outputs, under keys of their own.

const METADATA_PREFIXES = Object.entries({
  langsmith: 'langsmith.metadata.',
  traceloop: 'traceloop.association.properties.',
  langfuse: 'langfuse.observation.metadata.',
});
const KIND_KEYS = [
  'openinference.span.kind',
  'langsmith.span.kind',
  'traceloop.span.kind',
  'langfuse.observation.type',
  'mlflow.spanType',
];
const MODEL_SETTING =
  /^(?:model(?:_name|_id)?|stream(?:ing)?|stop|n|seed|temperature|top_[pk]|max_\w+|\w+_penalty|reasoning_effort|tool_choice|parallel_tool_calls)$/;

function metadata(span: TraceSpan, key: string): Value {
  const all = span.once('LangChain metadata', () => {
    const prefix = METADATA_PREFIXES.find(([namespace]) => span.uses(namespace))?.[1];
    return span.json('metadata') ?? (prefix && span.under(prefix));
  });
  return dig(all, key);
}

function inputs(span: TraceSpan): Value {
  return (
    span.json('input.value') ??
    dig(span.json('traceloop.entity.input'), 'inputs') ??
    wholeText(span, 'gen_ai.prompt')
  );
}

function outputs(span: TraceSpan): Value {
  const traceloop = span.json('traceloop.entity.output');
  return (
    span.json('output.value') ??
    dig(traceloop, 'outputs') ??
    traceloop ??
    span.json('langfuse.observation.output') ??
    span.json('mlflow.spanOutputs') ??
    wholeText(span, 'gen_ai.completion')
  );
}

function runName(span: TraceSpan): string {
  return nameOf(span.get('traceloop.entity.name')) ?? span.name;
}

/** Whether a run took a state with messages, and gave it back with the assistant's added. */
function continuesConversation(span: TraceSpan): boolean {
  const state = outputs(span);
  if (!dig(inputs(span), 'messages') || !Array.isArray(dig(state, 'messages'))) return false;
  return findMessages(state, INPUT).at(-1)?.role === 'assistant';
}

/** A graph is an agent, and its nodes are steps. Exporters call every run a chain, or an agent if its name has that word. */
function kind(span: TraceSpan): TraceKind | undefined {
  const given = KIND_KEYS.map((key) => nameOf(span.json(key))).find(Boolean) ?? 'chain';
  if (!/^(?:chain|agent|workflow|task|span)$/i.test(given)) return undefined;
  const name = runName(span);
  if (name === 'LangGraph' || name === 'AgentExecutor' || name === metadata(span, 'lc_agent_name'))
    return 'agent';
  const isInGraph = /^(?:langgraph|langchain_create_agent|deepagents)$/.test(
    nameOf(metadata(span, 'ls_integration')) ?? '',
  );
  const isNode = Boolean(metadata(span, 'langgraph_node'));
  if (isInGraph && !isNode) return 'agent';
  if (/^Runnable|Parser$|^agent$|\.(?:before|after)_agent$/.test(name)) return 'operation';
  // In Python, the metadata of a call can replace the graph's own. The graph is then known by its state.
  return !isNode && continuesConversation(span) ? 'agent' : undefined;
}

/** A node that the application wrote may as well route, check or take notes. What the graph says is in its output. */
function isInOwnNode(span: TraceSpan): boolean {
  return !/^(?:agent|model|model_request)$/.test(nameOf(metadata(span, 'langgraph_node')) ?? 'agent');
}

/** The message that a model generated. */
function generated(span: TraceSpan): JsonObject {
  return unwrapLangChain(objectOf(dig(outputs(span), 'generations', 0, 0, 'message')));
}

/** Its own form of the usage may lack the parts that have rates of their own, which Anthropic's has beside it. */
function usageOf(span: TraceSpan): Usage {
  const message = generated(span);
  const { hourCacheWrite, tier } = providerUsage(dig(message, 'response_metadata', 'usage'));
  return { hourCacheWrite, tier, ...providerUsage(message.usage_metadata) };
}

/** LangChain puts a few settings of any model into the metadata of its run, under names of its own. */
function standardSettings(span: TraceSpan): Value {
  const names = ['temperature', 'max_tokens', 'stop'];
  return Object.fromEntries(names.map((name) => [name, metadata(span, `ls_${name}`) ?? null]));
}

/** Where the provider gave none, LangChain makes up an id from its run's, which no other copy of the call has. */
function responseId(span: TraceSpan): Value {
  const message = generated(span);
  const id = nameOf(dig(message, 'response_metadata', 'id') ?? message.id);
  return id && !/^(?:lc_)?run-/.test(id) ? id : undefined;
}

/** A tool that a model called returns a message, which has the call's id. */
function toolMessage(span: TraceSpan): JsonObject {
  const given = outputs(span);
  const message = unwrapLangChain(objectOf(dig(given, 'output') ?? given));
  return message.tool_call_id ? message : {};
}

function outcome(span: TraceSpan, spanKind: TraceKind): Outcome | undefined {
  if (spanKind !== 'tool') return dig(outputs(span), '__interrupt__', 0) ? PAUSED : undefined;
  const { status, content } = toolMessage(span);
  return status === 'error' ? { is: 'failed', message: nameOf(content) ?? null } : undefined;
}

/** OpenInference reduces arguments with one text in them to that text. The graph's node around the tool has them whole. */
function wholeArguments(span: TraceSpan, node: TraceSpan): Value {
  const text = span.json('input.value');
  if (typeof text !== 'string') return undefined;
  const state = inputs(node);
  const sent = dig(state, 'lg_tool_call') ?? dig(state, 'tool_call');
  const parts = sent ? [] : (findMessages(state, INPUT).at(-1)?.parts ?? []);
  const candidates = [
    dig(sent, 'args'),
    ...parts.map((part) =>
      part.type === 'tool_call' && part.toolName === span.name ? parsed(part.arguments) : null,
    ),
  ];
  return candidates.find((each) => Object.values(objectOf(each)).includes(text));
}

export const langChain: Producer = {
  recognizes: (span) =>
    /lang(?:chain|smith)/i.test(span.scope) ||
    span.name === 'LangGraph' ||
    ['ls_integration', 'ls_provider', 'langgraph_node', 'lc_agent_name'].some((key) => metadata(span, key)),
  kind,
  isInternal: (span, spanKind) => spanKind === 'model' && isInOwnNode(span),
  sources: {
    callId: [(span) => toolMessage(span).tool_call_id],
    responseModel: [(span) => dig(generated(span), 'response_metadata', 'model_name')],
    responseId: [responseId],
    tier: [(span) => dig(generated(span), 'response_metadata', 'service_tier')],
    provider: [(span) => metadata(span, 'ls_provider')],
    // The run's own messages have the ids of their tool calls, which OpenInference's spread ones lack.
    input: ['input.value'],
    output: [on('model', 'output.value')],
    arguments: [(span) => dig(span.json('traceloop.entity.input'), 'inputs')],
    result: [on('tool', (span) => toolMessage(span).content ?? dig(outputs(span), 'output'))],
    settings: [on('model', 'invocation_params'), on('model', standardSettings)],
  },
  responseUsage: usageOf,
  outcome,
  plumbing: /^(?:langgraph_|ls_|lc_|checkpoint_|__|_type$|timeoutMs$|revision_id$|LANG(?:SMITH|CHAIN)_)/,
  // In Python, a model's settings are copied into its metadata.
  modelPlumbing: (span, key) =>
    MODEL_SETTING.test(key) || Object.hasOwn(objectOf(span.json('llm.invocation_parameters')), key),
  fromParent: (span, parent, spanKind) =>
    spanKind === 'tool' ? { arguments: wholeArguments(span, parent) } : {},
};
