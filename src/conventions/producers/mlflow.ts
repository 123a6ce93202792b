import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage } from '../usage.js';
import { amountOf, dig, lookUp, objectOf, type Value } from '../values.js';
import { checksUnder, inside, on, type Producer, type TraceKind } from './producer.js';

// MLflow Tracing. It writes every attribute as JSON text, so even a name comes in quotes.

const KINDS: Record<string, TraceKind> = {
  agent: 'agent',
  tool: 'tool',
  llm: 'model',
  chat_model: 'model',
  embedding: 'model',
};

function decoded(key: string): (span: TraceSpan) => Value {
  return (span) => {
    const text = span.get(key);
    return typeof text === 'string' && /^(?:null|true|false|-?(?:0|[1-9]\d{0,14})(?:\.\d+)?)$/.test(text)
      ? JSON.parse(text)
      : span.json(key);
  };
}

const inputs = decoded('mlflow.spanInputs');
const outputs = decoded('mlflow.spanOutputs');

export const mlflow: Producer = {
  recognizes: (span) => span.uses('mlflow'),
  kind: (span) => lookUp(KINDS, span.json('mlflow.spanType')),
  isInternal: checksUnder('mlflow.spanType'),
  sources: {
    thread: [decoded('session.id'), decoded('mlflow.trace.session')],
    user: [decoded('user.id'), decoded('mlflow.trace.user')],
    model: [decoded('mlflow.llm.model'), decoded('model'), inside('mlflow.spanInputs', 'model')],
    responseModel: [inside('mlflow.spanOutputs', 'model')],
    responseId: [inside('mlflow.spanOutputs', 'id')],
    provider: [decoded('mlflow.llm.provider')],
    tier: [inside('mlflow.spanOutputs', 'service_tier')],
    askedTier: [inside('mlflow.spanInputs', 'service_tier')],
    input: [inputs],
    output: [outputs],
    arguments: [inputs],
    result: [on('tool', outputs)],
    tools: ['mlflow.chat.tools'],
    firstTokenMs: [
      (span) => span.msUntil(span.events.find(({ name }) => name === 'mlflow.chunk.item.0')?.time),
    ],
  },
  responseUsage: (span) => ({
    ...providerUsage(span.json('mlflow.chat.tokenUsage') ?? dig(outputs(span), 'usage')),
    cost: amountOf(dig(span.json('mlflow.llm.cost'), 'total_cost')),
  }),
  metadata: (span) => objectOf(span.json('metadata')),
};
