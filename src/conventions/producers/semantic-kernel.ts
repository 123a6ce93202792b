import type { Producer } from './producer.js';

// Microsoft's Semantic Kernel, and the Agent Framework that follows it, for .NET and Python. Both use the GenAI
// conventions. Their other spans, such as the steps of a workflow, are operations.

export const semanticKernel: Producer = {
  recognizes: ({ scope }) =>
    /^(?:Microsoft\.SemanticKernel|semantic_kernel|agent_framework|(?:Experimental\.)?Microsoft\.Agents\.AI)/.test(
      scope,
    ),
  knows: (span) => span.get('gen_ai.request.model') === undefined,
  streams: (span) => span.get('gen_ai.operation.name') === 'chat.streaming_completions',
  sources: {
    input: ['gen_ai.agent.invocation_input'],
    output: ['gen_ai.agent.invocation_output'],
  },
};
