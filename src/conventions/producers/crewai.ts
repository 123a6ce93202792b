import type { TraceSpan } from '../traces/trace-span.js';
import { dig, nameOf, type Value } from '../values.js';
import { inside, on, type Producer } from './producer.js';

// CrewAI, as OpenInference sends it. A crew's kickoff is an operation, and each task is the span of its agent.

/** A task is written by the crew's author, as a prompt is. */
function asPrompt(description: Value): Value {
  return nameOf(description) && { role: 'user', content: description ?? null };
}

const firstTask = (span: TraceSpan) => asPrompt(dig(span.json('crew_tasks'), 0, 'description'));

function ownTask(span: TraceSpan): Value {
  return asPrompt(dig(span.json('output.value'), 'description') ?? span.get('formatted_description'));
}

function said(span: TraceSpan): Value {
  const raw = dig(span.json('output.value'), 'raw');
  return typeof raw === 'string' ? { role: 'assistant', content: raw } : undefined;
}

export const crewAi: Producer = {
  recognizes: (span) => span.scope.includes('crewai'),
  // The agents work for the crew, on its author's tasks. None of them talks to the user.
  isInternal: (_span, kind) => kind === 'agent',
  sources: {
    agent: [on('agent', 'graph.node.id'), on('agent', inside('output.value', 'agent'))],
    input: [on('agent', ownTask), 'crew_inputs', firstTask],
    output: [(span, kind) => (kind === 'model' ? undefined : said(span))],
  },
};
