import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { MODEL, sendSpans, spansFrom, TOOL } from '../../support/traces.js';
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

test("a task's placeholders are filled from the crew's inputs", () => {
  const crew = {
    crew_tasks: json([{ description: 'List {what} to {where}' }]),
    crew_inputs: json({ what: 'ferries' }),
  };
  expect(read(kickoff(crew), CREW).title).toBe('List ferries to {where}');
});

test("a tool's schema is not taken for its arguments", () => {
  const schema = json({ type: 'object' });
  const attributes = TOOL('timetable', {
    'openinference.span.kind': 'TOOL',
    'gen_ai.tool.call.arguments': schema,
    'tool.parameters': schema,
    'input.value': json({ pier: 3 }),
  });
  expect(read(attributes, CREW).arguments).toEqual({ pier: 3 });
});

test("OpenLLMetry's crew has its task, its result and its agents' roles", () => {
  const scope = 'opentelemetry.instrumentation.crewai';
  const crew = {
    'crewai.crew.tasks': json([{ description: 'Pick one' }]),
    'crewai.crew.result': 'The 08:10.',
  };
  expect(read(crew, { scope })).toMatchObject({ title: 'Pick one', answer: 'The 08:10.' });
  const agent = { 'traceloop.span.kind': 'agent', 'crewai.agent.role': 'Pilot' };
  expect(read(agent, { scope, name: 'Pilot.agent' }).name).toBe('Pilot');
});

test.each([
  [CREW.scope, { 'openinference.span.kind': 'AGENT' }],
  ['agent_framework', { 'gen_ai.operation.name': 'invoke_agent' }],
])('%s is named as unread until the model calls of its agent are traced', async (scope, agent) => {
  const span = spansFrom();
  const { url } = await startServer();
  const unread = async () =>
    (await query(url, '{ runs { nodes { unreadLibraries } } }')).runs.nodes[0].unreadLibraries;
  await sendSpans(url, [span(1, 0, [0, 9], agent), span(2, 1, [1, 2], TOOL('timetable'))], scope);
  expect(await unread()).toEqual([scope]);
  await sendSpans(url, [span(3, 1, [3, 8], MODEL(10))], 'openai');
  expect(await unread()).toEqual([]);
});
