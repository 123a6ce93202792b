import { expect } from 'vitest';
import { query } from './clients.js';

// One conversation, which every recording and adapter plays against a mock model, and one set of questions about it.
// In the first turn the agent "planner" calls get_weather beside list_museums, which fails. In the second it
// hands over to "booker", which calls timetable. Each model call takes 1,000 tokens and gives 100.

export const SYSTEM_PROMPT = 'SECRET SYSTEM PROMPT v2';
export const TURNS = [
  {
    title: 'Plan a day in Porto.',
    answer: 'It is 21 C in Porto. The museum list is down, so walk the Ribeira.',
  },
  { title: 'Book me a train there.', answer: 'Your train to Porto leaves at 09:39 on Saturday.' },
];

const MESSAGES = `role text parts {
  ... on ToolCallPart { toolName arguments }
  ... on ToolResultPart { result }
}`;
const RUNS = `{ runs(first: 10) { nodes {
  title answer status errorCount threadId usage { inputTokens outputTokens }
  spans(first: 100) { nodes {
    kind name agentName status error arguments result usage { inputTokens outputTokens }
    input { ${MESSAGES} } output { ${MESSAGES} }
  } }
} } errorPatterns { count } }`;

const PORTO = { city: 'Porto' };
const WEATHER = { city: 'Porto', celsius: 21 };

const ofKind = (run, kind) => run.spans.nodes.filter((span) => span.kind === kind);
const partsOf = (messages, key) => messages.flatMap(({ parts }) => parts).filter((part) => key in part);
const said = (messages, role) =>
  messages.filter((message) => message.role === role.toUpperCase() && message.text).map(({ text }) => text);

function expectTools([first, second], lacks) {
  const tool = (run, name) => ofKind(run, 'TOOL').filter((span) => span.name === name);
  const data = (result) =>
    lacks.includes('tool data') ? {} : { arguments: PORTO, ...(!lacks.includes('tool results') && result) };
  const by = (agentName) => !lacks.includes('agents') && { agentName };
  expect(tool(first, 'get_weather')).toMatchObject([
    { status: 'SUCCEEDED', ...by('planner'), ...data({ result: WEATHER }) },
  ]);
  const result = lacks.includes('bare results') ? { result: '09:39' } : '09:39';
  expect(tool(second, 'timetable')).toMatchObject([
    { status: 'SUCCEEDED', ...by('booker'), ...data({ result }) },
  ]);
  const details = { error: expect.stringMatching(/timed out|Tool execution failed/), ...data({}) };
  const failed = { status: 'FAILED', ...(!lacks.includes('failure details') && details) };
  expect(tool(first, 'list_museums')).toMatchObject(lacks.includes('failed tool') ? [] : [failed]);
}

function expectModelCalls([first, second], lacks) {
  const [asks, answers] = ofKind(first, 'MODEL');
  for (const call of [asks, answers]) {
    expect(said(call.input, 'system')).toEqual([expect.stringContaining(SYSTEM_PROMPT)]);
    expect(said(call.input, 'user')).toEqual([TURNS[0].title]);
  }
  const calls = ['get_weather', 'list_museums'].map((toolName) => ({ toolName, arguments: PORTO }));
  expect(partsOf(asks.output, 'arguments')).toEqual(calls);
  expect(said(answers.output, 'assistant')).toEqual([TURNS[0].answer]);
  if (!lacks.includes('tool history')) {
    expect(partsOf(answers.input, 'arguments')).toEqual(calls);
    expect(partsOf(answers.input, 'result')).toEqual([{ result: WEATHER }, { result: expect.anything() }]);
  }
  const later = ofKind(second, 'MODEL');
  expect(said(later[0].input, 'user')).toEqual(TURNS.map(({ title }) => title));
  expect(said(later[0].input, 'assistant')).toContain(TURNS[0].answer);
  expect(later.flatMap(({ output }) => partsOf(output, 'arguments'))).toContainEqual({
    toolName: 'timetable',
    arguments: PORTO,
  });
  expect(said(later.at(-1).output, 'assistant')).toEqual([TURNS[1].answer]);
  for (const call of later) expect([call.input.length, call.output.length]).not.toContain(0);
}

/**
 * Checks a server that holds the two turns and nothing else. `modelCalls` is 5 where the planner hands off for good.
 * `lacks` names what the producer does not send: "thread", "tool data", "failed tool", "failure details" (that
 * tool's arguments and message), "bare results" (it wraps them in an object), "tool history" (the calls and results
 * within a model's input), "streamed tokens" (the second turn's), "agents" (a span for each, by name), "tool results"
 * or "prompts" (a model call's messages).
 */
export async function expectTwoTurns(url, { modelCalls = 6, lacks = [] } = {}) {
  const data = await query(url, RUNS);
  const runs = data.runs.nodes.toReversed();
  const failures = lacks.includes('failed tool') ? 0 : 1;
  expect(runs).toMatchObject([
    { ...TURNS[0], status: 'SUCCEEDED', errorCount: failures },
    { ...TURNS[1], status: 'SUCCEEDED', errorCount: 0 },
  ]);
  expect(data.errorPatterns).toEqual(Array(failures).fill({ count: 1 }));
  if (!lacks.includes('thread'))
    expect(runs.map(({ threadId }) => threadId)).toEqual([expect.any(String), runs[0].threadId]);
  const agents = runs.map((run) => ofKind(run, 'AGENT').map(({ name }) => name));
  if (!lacks.includes('agents')) expect(agents).toEqual([['planner'], ['planner', 'booker']]);

  const counts = [2, modelCalls - 2];
  expect(runs.map((run) => ofKind(run, 'MODEL').length)).toEqual(counts);
  for (const turn of lacks.includes('streamed tokens') ? [0] : [0, 1]) {
    expect(runs[turn].usage).toEqual({ inputTokens: 1000 * counts[turn], outputTokens: 100 * counts[turn] });
    for (const { usage } of ofKind(runs[turn], 'MODEL'))
      expect(usage).toEqual({ inputTokens: 1000, outputTokens: 100 });
  }
  expectTools(runs, lacks);
  if (!lacks.includes('prompts')) expectModelCalls(runs, lacks);
}
