import { expect, test } from 'vitest';
import { json, read } from '../support.js';

const CREW = { scope: 'openinference.instrumentation.crewai' };
const kickoff = (more) => ({
  'openinference.span.kind': 'CHAIN',
  crew_tasks: json([{ description: 'List ferries' }, { description: 'Pick one' }]),
  'output.value': json({ raw: 'The 08:10.', tasks_output: [] }),
  ...more,
});

test("a crew is titled by its user's question, or else by its first task", () => {
  expect(read(kickoff(), CREW)).toMatchObject({ title: 'List ferries', answer: 'The 08:10.' });
  expect(read(kickoff({ crew_inputs: json({ topic: 'ferries' }) }), CREW).title).toBe('List ferries');
  expect(read(kickoff({ crew_inputs: json({ question: 'Which ferry?' }) }), CREW).title).toBe('Which ferry?');
});

test('a task is the span of its agent, named by its role', () => {
  const output = json({ description: 'Pick one', agent: 'Pilot', raw: 'The 08:10.' });
  const attributes = {
    'openinference.span.kind': 'AGENT',
    'llm.model_name': 'gpt-4o',
    'output.value': output,
  };
  expect(read(attributes, { ...CREW, name: 'Pilot._execute_core' })).toMatchObject({
    type: 'agent_start',
    name: 'Pilot',
    title: 'Pick one',
    answer: 'The 08:10.',
  });
});
