import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage } from '../usage.js';
import { nameOf, type Value } from '../values.js';
import { on, type Producer, type TraceKind } from './producer.js';

// LiveKit Agents, for Python and JavaScript. A whole session is one trace, with a span for each turn.

/** Newer versions put `pii` into the keys of attributes that hold content. */
function own(name: string): (span: TraceSpan) => Value {
  return (span) => span.get(`lk.pii.${name}`) ?? span.get(`lk.${name}`);
}

function kind(span: TraceSpan): TraceKind | undefined {
  // A realtime model's tokens are on its turn, or on a span of their own.
  if (span.name === 'llm_request' || span.get('gen_ai.usage.input_tokens') !== undefined) return 'model';
  if (span.name === 'function_tool') return 'tool';
  if (span.name === 'agent_turn') return 'agent';
  // The steps around a call name its model too, as do those of speech.
  return span.get('gen_ai.operation.name') === undefined ? 'operation' : undefined;
}

const toolOutput = own('function_tool.output');

export const liveKit: Producer = {
  recognizes: (span) => span.scope === 'livekit-agents' || span.uses('lk'),
  kind,
  // Every call is streamed, whatever it is for. What was said to the user is on the turn.
  isInternal: (span) => span.name === 'llm_request',
  streams: (span) => span.name === 'agent_turn',
  sources: {
    agent: [on('agent', 'lk.agent_label')],
    user: [own('participant_identity')],
    tool: ['lk.function_tool.name'],
    callId: ['lk.function_tool.id'],
    input: [own('user_input'), own('user_transcript')],
    output: [own('response.text')],
    arguments: [own('function_tool.arguments')],
    result: [on('tool', toolOutput)],
  },
  recorded: { input: ['lk.pii.chat_ctx', 'lk.chat_ctx', own('input_text')] },
  responseUsage: (span) =>
    providerUsage(span.json('lk.realtime_model_metrics') ?? span.json('lk.llm_metrics')),
  outcome: (span) =>
    span.get('lk.function_tool.is_error') === true
      ? { is: 'failed', message: nameOf(toolOutput(span)) ?? null }
      : undefined,
};
