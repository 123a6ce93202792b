import { CANCELLED, type Outcome } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { type Usage, withCacheAdded } from '../usage.js';
import { amountOf, dig, lookUp, nameOf, type Value } from '../values.js';
import { on, type Producer, type TraceKind } from './producer.js';

// Claude Code, and the Claude Agent SDK, which runs it. Its log records are made into spans of the same form
// (ingest/otlp/claude-code-logs.ts), and a call that comes both ways is known as one by its id.

/** By the end of a span's name. A tool's failure is only on the span of its execution, so that is read as a copy of the tool's. */
const KINDS: Record<string, TraceKind> = {
  interaction: 'agent',
  llm_request: 'model',
  tool: 'tool',
  'tool.execution': 'tool',
};

/** Whether a call's `query_source` is the conversation with the user, and no sub-agent, title or summary. */
export function isMainSource(source: Value): boolean {
  return /^(?:sdk|repl_main_thread|main)/.test(nameOf(source) ?? 'main');
}

/** `get_weather` for `mcp__city__get_weather`. A log record calls every tool of an MCP server `mcp_tool`. */
function toolName(span: TraceSpan): Value {
  const name = dig(span.json('tool_parameters'), 'mcp_tool_name') ?? span.get('tool_name');
  return nameOf(name)?.replace(/^mcp__.+?__/, '');
}

function command(span: TraceSpan): Value {
  const line = span.get('full_command') ?? dig(span.json('tool_parameters'), 'full_command');
  return line === undefined ? undefined : { command: line };
}

function toolOutput(span: TraceSpan): Value {
  const fields = span.events.findLast(({ name }) => name === 'tool.output')?.fields;
  return fields?.output ?? fields?.content ?? fields?.diff;
}

/** Anthropic's input tokens leave out the cache. */
function usageOf(span: TraceSpan): Usage {
  const amount = (key: string) => amountOf(span.get(key));
  const cacheWrite = amount('cache_creation_tokens');
  return withCacheAdded({
    input: amount('input_tokens'),
    output: amount('output_tokens'),
    cachedInput: amount('cache_read_tokens'),
    cacheWrite,
    hourCacheWrite: amount('cache_creation_1h_tokens') ?? (span.get('cache_ttl') === '1h' ? cacheWrite : 0),
    cost: amount('cost_usd'),
  });
}

function outcome(span: TraceSpan, kind: TraceKind): Outcome | undefined {
  if (kind === 'tool' && span.get('decision') === 'reject') return CANCELLED;
  if (String(span.get('success')) !== 'false') return undefined;
  return { is: 'failed', message: nameOf(span.get('error')) ?? null };
}

export const claudeCode: Producer = {
  recognizes: (span) => span.name.startsWith('claude_code.'),
  kind: (span) => lookUp(KINDS, span.name.slice('claude_code.'.length)) ?? 'operation',
  isInternal: (span, kind) =>
    kind === 'model' && !isMainSource(span.get('query_source') ?? span.get('query_source_safe')),
  sources: {
    agent: [on('agent', () => 'claude-code')],
    // A sub-agent gives its own id as the conversation.
    thread: ['session.id'],
    // Its `user.id` stands for an installation, so one that the application has set goes first.
    user: ['enduser.id', (span) => span.resource['enduser.id'] ?? span.resource['user.id']],
    tool: [toolName],
    callId: ['tool_use_id'],
    model: ['model'],
    responseId: ['request_id'],
    provider: ['gen_ai.provider.name', 'gen_ai.system', () => 'anthropic'],
    tier: ['speed'],
    input: [(span) => (span.get('user_prompt') === '<REDACTED>' ? undefined : span.get('user_prompt'))],
    output: ['response.model_output'],
    arguments: ['tool_input', command],
    result: [on('tool', toolOutput)],
    finishReason: ['stop_reason'],
    firstTokenMs: ['ttft_ms'],
  },
  responseUsage: usageOf,
  outcome,
};
