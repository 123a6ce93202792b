import { on, type Producer } from './producer.js';

// Spring AI. Its model calls use the GenAI conventions. A chat client is an operation and no agent: it does not
// record the user's request, and the prompt of its first call has been through the application's advisors.

export const springAi: Producer = {
  recognizes: (span) => span.uses('spring'),
  knows: (span) => span.get('spring.ai.kind') !== undefined,
  kind: (span) => (span.get('spring.ai.kind') === 'tool_call' ? 'tool' : undefined),
  sources: {
    thread: ['spring.ai.chat.client.conversation.id'],
    tool: ['spring.ai.tool.definition.name'],
    callId: ['spring.ai.tool.call.id'],
    arguments: ['spring.ai.tool.call.arguments'],
    result: [on('tool', 'spring.ai.tool.call.result')],
  },
  recorded: { input: ['db.vector.query.content'], output: ['db.vector.query.response.documents'] },
};
