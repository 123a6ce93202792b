import type { TraceSpan } from '../traces/trace-span.js';
import { dig, nameOf, type Value } from '../values.js';
import { inside, on, type Producer } from './producer.js';

// CrewAI, as OpenInference and OpenLLMetry send it. A crew's kickoff is an operation, and each task is the span of its agent.

/** A task is written by the crew's author, as a prompt is. */
function asPrompt(description: Value): Value {
  return nameOf(description) && { role: 'user', content: description ?? null };
}

/** OpenInference records a crew's tasks before their placeholders, such as `{topic}`, are filled from its inputs. */
function firstTask(span: TraceSpan): Value {
  const tasks = span.json('crew_tasks') ?? span.json('crewai.crew.tasks');
  const filled = (placeholder: string, key: string) =>
    nameOf(dig(span.json('crew_inputs'), key)) ?? placeholder;
  return asPrompt(nameOf(dig(tasks, 0, 'description'))?.replace(/\{([\w-]+)\}/g, filled));
}

function ownTask(span: TraceSpan): Value {
  return asPrompt(dig(span.json('output.value'), 'description') ?? span.get('formatted_description'));
}

function said(span: TraceSpan): Value {
  const raw = dig(span.json('output.value'), 'raw') ?? span.get('crewai.crew.result');
  return typeof raw === 'string' ? { role: 'assistant', content: raw } : undefined;
}

export const crewAi: Producer = {
  recognizes: (span) => span.scope.includes('crewai'),
  // The agents work for the crew, on its author's tasks. None of them talks to the user.
  isInternal: (_span, kind) => kind === 'agent',
  // Its model calls are traced by the instrumentation of the model's SDK, which users must add.
  needsModel: (_span, kind) => kind === 'agent',
  sources: {
    agent: [
      on('agent', 'graph.node.id'),
      on('agent', 'crewai.agent.role'),
      on('agent', inside('output.value', 'agent')),
    ],
    input: [on('agent', ownTask), 'crew_inputs', firstTask],
    output: [(span, kind) => (kind === 'model' ? undefined : said(span))],
  },
};
