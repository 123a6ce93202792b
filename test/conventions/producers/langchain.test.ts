import { expect, test } from 'vitest';
import { call, json, OSLO, read, says, stored, summarize } from '../support.js';

const run = (name, kind, metadata, attributes = {}) =>
  read(
    { 'openinference.span.kind': kind, metadata: json(metadata), ...attributes },
    { name, scope: 'openinference.instrumentation.langchain' },
  );

test.each([
  ['booker', 'CHAIN', { lc_agent_name: 'booker', langgraph_node: 'tools' }, 'agent_start'],
  ['support', 'CHAIN', { ls_integration: 'langgraph' }, 'agent_start'],
  ['LangGraph', 'CHAIN', {}, 'agent_start'],
  ['approve', 'CHAIN', { ls_integration: 'langgraph', langgraph_node: 'approve' }, 'operation_start'],
  ['agent', 'AGENT', { langgraph_node: 'agent' }, 'operation_start'],
  ['RunnableAssign<agent_scratchpad>', 'AGENT', {}, 'operation_start'],
  ['booker', 'TOOL', { lc_agent_name: 'booker' }, 'tool_start'],
])('%s, sent as %s with %j, is %s', (name, kind, metadata, type) => {
  expect(run(name, kind, metadata).type).toBe(type);
});

test("a graph is known by its state where a call's metadata has replaced its own", () => {
  const question = { type: 'human', data: { content: 'Weather?', type: 'human' } };
  const answer = { type: 'ai', data: { content: 'Sunny.', type: 'ai' } };
  const typeOf = (name, messages, metadata = { user_id: 'alice' }) =>
    run(name, 'CHAIN', metadata, {
      'input.value': json({ messages: [{ role: 'user', content: 'Weather?' }] }),
      'output.value': json({ messages }),
    }).type;
  expect(typeOf('planner', [question, answer])).toBe('agent_start');
  expect(typeOf('model', [answer], { langgraph_node: 'model' })).toBe('operation_start');
  expect(typeOf('ChatPromptTemplate', [question])).toBe('operation_start');
});

test('its graphs are agents through other exporters too', () => {
  const smith = { 'langsmith.span.kind': 'chain', 'langsmith.metadata.lc_agent_name': 'clerk' };
  expect(read(smith, { name: 'clerk' })).toMatchObject({ type: 'agent_start', name: 'clerk' });
  const loop = { 'traceloop.span.kind': 'workflow', 'traceloop.entity.name': 'LangGraph' };
  expect(
    read(loop, { name: 'LangGraph.workflow', scope: 'opentelemetry.instrumentation.langchain' }),
  ).toMatchObject({ type: 'agent_start', name: 'LangGraph' });
});

test('labels leave out its plumbing', () => {
  const metadata = {
    langgraph_step: 2,
    checkpoint_ns: 'a',
    ls_provider: 'x',
    thread_id: 't',
    user_id: 7,
    plan: 'pro',
  };
  expect(run('step', 'CHAIN', metadata).labels).toEqual({
    user: '7',
    user_id: '7',
    plan: 'pro',
  });
});

test("a model's settings are no labels, though the application may use their names", () => {
  const metadata = { model: 'gpt-4o', stream: false, num_ctx: 2048, plan: 'pro' };
  const settings = { 'llm.invocation_parameters': json({ num_ctx: 2048 }) };
  expect(run('ChatOpenAI', 'LLM', metadata, settings).labels).toEqual({ plan: 'pro' });
  expect(run('LangGraph', 'CHAIN', { model: 'cheap' }).labels).toEqual({ model: 'cheap' });
});

test('a graph that returns an interrupt is paused', () => {
  const output = json({ messages: [], __interrupt__: [{ value: 'Pay?' }] });
  expect(run('LangGraph', 'CHAIN', {}, { 'output.value': output }).outcome).toBe('paused');
});

test("a tool's message gives its result and its failure", () => {
  const output = json({
    type: 'tool',
    data: { content: 'No such city', tool_call_id: 'c1', status: 'error' },
  });
  const tool = run(
    'weather',
    'TOOL',
    {},
    { 'input.value': "{'city': 'Oslo', 'hourly': True}", 'output.value': output },
  );
  expect(tool).toMatchObject({
    arguments: { ...OSLO, hourly: true },
    result: 'No such city',
    error: 'No such city',
  });
});

test("a tool's arguments come whole from the node around it", () => {
  const rest = { scope: 'langchain', name: 'weather' };
  const state = {
    messages: [says('assistant', call('c0', 'weather', { city: 'Rome' }), call('c1', 'weather', OSLO))],
  };
  const node = stored({ 'input.value': json(state) }, { ...rest, span_id: 'p' });
  const tool = stored(
    { 'openinference.span.kind': 'TOOL', 'input.value': 'Oslo' },
    { ...rest, parent_span_id: 'p' },
  );
  expect(summarize(tool, node).arguments).toEqual(OSLO);
  expect(summarize(tool).arguments).toBe('Oslo');
});

test("a message's id is its response's, unless LangChain made it up", () => {
  const output = (id) => ({ 'output.value': json({ generations: [[{ message: { id } }]] }) });
  expect(run('ChatOpenAI', 'LLM', {}, output('chatcmpl-1')).call).toBeGreaterThan(0);
  expect(run('ChatOpenAI', 'LLM', {}, output('run--43f26039')).call).toBe(0);
});
