import { PAUSED } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage } from '../usage.js';
import { dig, nameOf, type Value } from '../values.js';
import { on, type Producer, type TraceKind } from './producer.js';

// Google's Agent Development Kit, for Python and for TypeScript.

const REQUEST = 'gcp.vertex.agent.llm_request';
const RESPONSE = 'gcp.vertex.agent.llm_response';
const TOOL_RESPONSE = 'gcp.vertex.agent.tool_response';

/** Early versions name an agent only in its span's name. */
const AGENT_RUN = /^agent_run \[(.+)\]$/;

/** This span only gathers the results of parallel calls, for the kit's own debugger. */
function isMerged(span: TraceSpan): boolean {
  return span.name === 'execute_tool (merged)' || span.get('gen_ai.tool.name') === '(merged tools)';
}

function kind(span: TraceSpan): TraceKind | undefined {
  if (isMerged(span)) return 'operation';
  if (span.name.startsWith('execute_tool ')) return 'tool';
  return span.name === 'call_llm' ? 'model' : AGENT_RUN.test(span.name) ? 'agent' : undefined;
}

/** With the capture of content switched off, arguments and response are both written as `{}`. */
function captured(key: string): (span: TraceSpan) => Value {
  return (span) => (span.get(TOOL_RESPONSE) === '{}' ? undefined : span.json(key));
}

/** A field of the response, which Python spells in snake case. */
function response(span: TraceSpan, snake: string, camel: string): Value {
  return dig(span.json(RESPONSE), snake) ?? dig(span.json(RESPONSE), camel);
}

export const googleAdk: Producer = {
  recognizes: (span) =>
    span.scope === 'gcp.vertex.agent' ||
    span.uses('gcp') ||
    span.get('gen_ai.tool.name') === '(merged tools)',
  knows: (span) => span.scope === 'gcp.vertex.agent',
  kind,
  sources: {
    agent: [(span) => AGENT_RUN.exec(span.name)?.[1]],
    thread: ['gcp.vertex.agent.session_id'],
    responseModel: [(span) => response(span, 'model_version', 'modelVersion')],
    input: [REQUEST],
    output: [RESPONSE],
    arguments: [captured('gcp.vertex.agent.tool_call_args')],
    result: [on('tool', captured(TOOL_RESPONSE))],
  },
  responseUsage: (span) => providerUsage(response(span, 'usage_metadata', 'usageMetadata')),
  outcome: (span, spanKind) => {
    if (span.get('adk.node.interrupt_count')) return PAUSED;
    // In TypeScript, a tool's span gets its attributes when the tool returns. If it throws, the span ends bare.
    if (spanKind === 'tool' && !span.uses('gen_ai')) return { is: 'failed', message: null };
    const code = nameOf(response(span, 'error_code', 'errorCode'));
    const message = nameOf(response(span, 'error_message', 'errorMessage'));
    // An answer that reached its length limit carries a code too, beside its content.
    const failed = code && !dig(span.json(RESPONSE), 'content', 'parts', 0) && code !== 'STOP';
    return failed ? { is: 'failed', message: message ? `${code}: ${message}` : code } : undefined;
  },
};
