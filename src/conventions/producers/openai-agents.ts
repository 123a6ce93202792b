import type { Producer } from './producer.js';

// The OpenAI Agents SDK, as OpenInference sends it. Two of its spans are not what their kind says.

export const openAiAgents: Producer = {
  recognizes: (span) => /openinference.*openai.agents/.test(span.scope),
  kind: (span) => {
    const kind = span.get('openinference.span.kind');
    // The span of the whole trace is named for the workflow. The agents are within it, and are nodes of a graph.
    const isTrace = !span.hasLocalParent || span.name === 'Agent workflow' || span.scope.startsWith('@');
    if (kind === 'AGENT' && isTrace && !span.get('graph.node.id')) return 'operation';
    return kind === 'TOOL' && span.name === 'mcp_tools' ? 'operation' : undefined;
  },
  // The spread messages lose the assistant's earlier texts.
  sources: { input: ['input.value'] },
};
