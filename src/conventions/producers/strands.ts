import { CANCELLED } from '../failures/outcome.js';
import type { Producer } from './producer.js';

// Amazon's Strands Agents. Its content is in span events, as the GenAI conventions have it.

export const strands: Producer = {
  recognizes: (span) =>
    span.uses('strands') ||
    span.scope.startsWith('strands') ||
    (span.get('gen_ai.system') ?? span.get('gen_ai.provider.name')) === 'strands-agents',
  sources: {
    system: ['system_prompt'],
    input: ['gen_ai.agent.input'],
    tools: ['gen_ai.tool.definitions', 'gen_ai.agent.tools'],
    // Milliseconds, though the conventions' metric of this name is in seconds.
    firstTokenMs: ['gen_ai.server.time_to_first_token'],
  },
  // An agent reports all that it has used since it was made, over every earlier run.
  correctUsage: (usage, _span, kind) => (kind === 'model' ? usage : {}),
  outcome: (span) => {
    if (span.get('strands.cancellation.type')) return CANCELLED;
    const status = span.get('gen_ai.tool.status') ?? span.get('tool.status');
    return status === 'error' ? { is: 'failed', message: null } : undefined;
  },
};
