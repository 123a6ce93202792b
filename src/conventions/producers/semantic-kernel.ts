import type { TraceSpan } from '../traces/trace-span.js';
import { nameOf, type Value } from '../values.js';
import type { Producer } from './producer.js';

// Microsoft's Semantic Kernel, and the Agent Framework that follows it, for .NET and Python. Both use the GenAI
// conventions. Their other spans, such as the steps of a workflow, are operations.

/** The kernel runs a bare prompt as a function with a random name, and traces it as it does a tool. */
function promptFunction(span: TraceSpan): string | undefined {
  const name = nameOf(span.get('gen_ai.tool.name')) ?? span.name;
  return /^(Function|InvokePrompt[A-Za-z]*)_[\da-f]{32}$/.exec(name)?.[1];
}

/** Python writes the name of an enum's member, such as `FinishReason.STOP`. */
function finishReason(span: TraceSpan): Value {
  const given = nameOf(span.get('gen_ai.response.finish_reason')) ?? '';
  return /^FinishReason\.(\w+)$/.exec(given)?.[1]?.toLowerCase();
}

export const semanticKernel: Producer = {
  recognizes: ({ scope }) =>
    /^(?:Microsoft\.SemanticKernel|semantic_kernel|agent_framework|(?:Experimental\.)?Microsoft\.Agents\.AI)/.test(
      scope,
    ),
  knows: (span) => span.get('gen_ai.request.model') === undefined,
  kind: (span) => (promptFunction(span) ? 'operation' : undefined),
  // An application turns on the tracing of agents and of model calls apart.
  needsModel: (span, kind) => kind === 'agent' && span.get('gen_ai.usage.input_tokens') === undefined,
  streams: (span) => span.get('gen_ai.operation.name') === 'chat.streaming_completions',
  sources: {
    operation: [promptFunction],
    finishReason: [finishReason],
    input: ['gen_ai.agent.invocation_input'],
    output: ['gen_ai.agent.invocation_output'],
  },
};
