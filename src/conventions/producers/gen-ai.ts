import { CANCELLED, type Outcome, PAUSED } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import type { Usage } from '../usage.js';
import { amountOf, dig, listOf, lookUp, nameOf, parsed, type Value } from '../values.js';
import { eventInput, eventOutput } from './gen-ai-events.js';
import { on, type Producer, type Source, type TraceKind } from './producer.js';
import { guessedParts } from './unknown.js';

// OpenTelemetry's conventions for generative AI, with the names of their earlier versions.
// Content is in attributes, in span events or in log records; the last two are read alike.

const KINDS: Record<string, TraceKind> = {
  invoke_agent: 'agent',
  execute_tool: 'tool',
  chat: 'model',
  text_completion: 'model',
  generate_content: 'model',
  embeddings: 'model',
  // Spring AI's and Semantic Kernel's words.
  embedding: 'model',
  image: 'model',
  text_completions: 'model',
  'chat.completions': 'model',
  'chat.streaming_completions': 'model',
  'text.completions': 'model',
  'text.streaming_completions': 'model',
};

/** Operations that are no call to a model, though some repeat the model and tokens of the calls inside them. */
const STEPS =
  /^(?:create_agent|invoke_workflow|orchestrate_tools|agent_step|retrieval|plan)$|guardrail|memory/;

const FINISH_REASONS: Record<string, Outcome> = {
  interrupt: PAUSED,
  suspended: PAUSED,
  cancelled: CANCELLED,
  aborted: CANCELLED,
};

const FIRST_CHUNK_KEYS = [
  'gen_ai.response.time_to_first_chunk',
  'gen_ai.client.operation.time_to_first_chunk',
];

/** Frameworks that put their own name where the provider's belongs. */
const NO_PROVIDER = /^(?:langchain|strands-agents|gcp\.vertex\.agent)$/i;

function kind(span: TraceSpan): TraceKind | undefined {
  const operation = span.get('gen_ai.operation.name');
  if (operation !== undefined) return lookUp(KINDS, operation);
  // Some producers give no operation. The attributes then tell, unless another convention has named a kind.
  if (span.uses('openinference') || span.get('traceloop.span.kind')) return undefined;
  if (span.get('gen_ai.tool.name') || span.get('mcp.method.name') === 'tools/call') return 'tool';
  return span.get('gen_ai.request.model') && !span.get('gen_ai.agent.name') ? 'model' : undefined;
}

/** An attribute of the span, or else of one of its events. */
function anywhere(span: TraceSpan, key: string): Value {
  if (span.events.length === 0) return span.json(key);
  const inEvent = () =>
    span.parse(key, span.events.findLast(({ fields }) => fields[key] != null)?.fields[key]);
  return span.json(key) ?? span.once(`event ${key}`, inEvent);
}

/** The earliest form, a whole prompt or completion. LangSmith sends it as bytes, which are stored as base64. */
export function wholeText(span: TraceSpan, key: 'gen_ai.prompt' | 'gen_ai.completion'): Value {
  const value = anywhere(span, key);
  const isBytes = typeof value === 'string' && /^(?:eyJ|e30=|W3s)[\w+/=]*$/.test(value);
  return isBytes
    ? span.once(`bytes ${key}`, () => span.parse(key, Buffer.from(value, 'base64').toString()))
    : value;
}

/** A tool's span may hold its call and its result as messages. */
function inFirstPart(key: string, field: string): Source {
  return on('tool', (span) => dig(anywhere(span, key), 0, 'parts', 0, field));
}

/** OpenInference, when it also writes these conventions, gives a tool's schema as its arguments. */
function callArguments(span: TraceSpan): Value {
  const key = 'gen_ai.tool.call.arguments';
  return span.get(key) === span.get('tool.parameters') ? undefined : span.json(key);
}

/** MCP's earlier conventions have an attribute for each argument. */
function mcpArguments(span: TraceSpan): Value {
  const given = Object.entries(span.under('mcp.request.argument.'));
  return given.length > 0 ? Object.fromEntries(given.map(([key, value]) => [key, parsed(value)])) : undefined;
}

/** The figures that a table of keys cannot give: a cost that has a currency, and parts in a producer's own spelling. */
function furtherUsage(span: TraceSpan): Usage {
  const parts = guessedParts(span, 'gen_ai.usage.');
  const cost = amountOf(span.get('gen_ai.usage.cost.amount'));
  const isDollars = (span.get('gen_ai.usage.cost.currency') ?? 'USD') === 'USD';
  return cost !== undefined && isDollars ? { ...parts, cost } : parts;
}

function finishReason(span: TraceSpan): Value {
  const reasons = span.json('gen_ai.response.finish_reasons');
  return (
    // LangSmith joins the list into one text.
    (typeof reasons === 'string' ? reasons.split(', ') : listOf(reasons)).at(-1) ??
    [span.json('gen_ai.response.finish_reason')].flat().at(-1) ??
    span.events.findLast(({ name }) => name === 'gen_ai.choice')?.fields.finish_reason ??
    dig(anywhere(span, 'gen_ai.output.messages'), 0, 'finish_reason')
  );
}

function provider(key: string): Source {
  return (span) => nameOf(span.get(key))?.replace(NO_PROVIDER, '');
}

function seconds(key: string): Source {
  return (span) => Math.round((amountOf(span.get(key)) ?? Number.NaN) * 1e6) / 1000;
}

const usage = (names: string) => names.split(' ').map((name) => `gen_ai.usage.${name}`);

const tiers = (side: string) =>
  ['openai', 'gen_ai.openai', 'anthropic', 'gen_ai'].map((prefix) => `${prefix}.${side}.service_tier`);

export const genAi: Producer = {
  recognizes: (span) => span.uses('gen_ai') || span.uses('mcp') || span.events.length > 0,
  knows: (span) => STEPS.test(nameOf(span.get('gen_ai.operation.name')) ?? ''),
  kind,
  isInternal: (span) => /guardrail/.test(nameOf(span.get('gen_ai.operation.name')) ?? ''),
  streams: (span) =>
    span.get('gen_ai.request.stream') === true || FIRST_CHUNK_KEYS.some((key) => span.get(key) !== undefined),
  sources: {
    agent: ['gen_ai.agent.name'],
    tool: ['gen_ai.tool.name', 'mcp.tool.name'],
    callId: ['gen_ai.tool.call.id'],
    model: ['gen_ai.request.model'],
    responseModel: ['gen_ai.response.model'],
    responseId: ['gen_ai.response.id'],
    provider: [provider('gen_ai.provider.name'), provider('gen_ai.system')],
    tier: tiers('response'),
    askedTier: tiers('request'),
    system: [(span) => anywhere(span, 'gen_ai.system_instructions')],
    input: [
      (span) => anywhere(span, 'gen_ai.input.messages'),
      (span) => eventInput(span.events),
      (span) => wholeText(span, 'gen_ai.prompt'),
    ],
    output: [
      (span) => anywhere(span, 'gen_ai.output.messages'),
      (span) => eventOutput(span.events),
      (span) => wholeText(span, 'gen_ai.completion'),
    ],
    arguments: [
      callArguments,
      mcpArguments,
      (span) => eventInput(span.events)[0]?.content,
      inFirstPart('gen_ai.input.messages', 'arguments'),
      (span) => wholeText(span, 'gen_ai.prompt'),
    ],
    result: [
      'gen_ai.tool.call.result',
      on('tool', (span) => eventOutput(span.events)[0]?.content),
      inFirstPart('gen_ai.output.messages', 'response'),
      on('tool', (span) => wholeText(span, 'gen_ai.completion')),
    ],
    settings: [(span) => span.under('gen_ai.request.')],
    tools: [(span) => anywhere(span, 'gen_ai.tool.definitions')],
    finishReason: [finishReason],
    firstTokenMs: FIRST_CHUNK_KEYS.map(seconds),
  },
  usage: {
    input: [...usage('input_tokens prompt_tokens'), 'gen_ai.response.prompt_tokens'],
    output: [...usage('output_tokens completion_tokens'), 'gen_ai.response.completion_tokens'],
    total: usage('total_tokens'),
    cost: [...usage('cost total_cost'), 'gen_ai.cost.total_cost'],
    cachedInput: usage(
      'cache_read.input_tokens cache_read_input_tokens input_tokens.cached input_cached_tokens cached_tokens',
    ),
    cacheWrite: usage(
      'cache_creation.input_tokens cache_write.input_tokens cache_creation_input_tokens cache_write_input_tokens input_tokens.cache_write',
    ),
    reasoning: usage('reasoning.output_tokens reasoning_tokens output_tokens.reasoning'),
    hourCacheWrite: ['anthropic.usage.cache_creation.ephemeral_1h_input_tokens'],
    audioInput: usage('audio.input_tokens input_audio_tokens input_tokens.audio'),
    cachedAudioInput: usage('audio.cache_read.input_tokens'),
    audioOutput: usage('audio.output_tokens output_audio_tokens output_tokens.audio'),
    imageInput: usage('image.input_tokens'),
    imageOutput: usage('image.output_tokens output_tokens.image'),
  },
  responseUsage: furtherUsage,
  outcome: (span) => lookUp(FINISH_REASONS, finishReason(span)),
};
