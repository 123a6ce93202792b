import { describe, expect, test } from 'vitest';
import { call, event, json, read, result, START_NANOS, says, stored, summarize } from './support.js';

// Spans written from each producer's source, for what the recordings do not show.

const OSLO = { city: 'Oslo' };
const ERROR = { code: 'ERROR' };
const after = (ms) => new Date(Number(START_NANOS / 1_000_000n) + ms).toISOString();

describe('AI SDK', () => {
  const operation = (id, attributes) => read({ 'ai.operationId': id, ...attributes });

  test('versions 5 and 6', () => {
    const outer = operation('ai.streamText', {
      'ai.telemetry.functionId': 'clerk',
      'ai.telemetry.metadata.userId': 'u1',
      'ai.telemetry.metadata.threadId': 't1',
      'ai.prompt': json({ system: 'Be brief.', prompt: 'Hi' }),
      'ai.response.text': 'Hello',
    });
    expect(outer).toMatchObject({
      type: 'agent_start',
      name: 'clerk',
      thread: 't1',
      labels: { user: 'u1' },
      answer: 'Hello',
    });
    expect(outer.input).toEqual([says('system', 'Be brief.'), says('user', 'Hi')]);
    const inner = operation('ai.streamText.doStream', {
      'ai.model.id': 'gpt-4o',
      'ai.model.provider': 'openai.chat',
      'ai.response.toolCalls': json([{ toolCallId: 'c1', toolName: 'weather', input: json(OSLO) }]),
      'ai.response.msToFirstChunk': 120.5,
    });
    expect(inner).toMatchObject({
      name: 'gpt-4o',
      provider: 'openai.chat',
      firstTokenMs: 120.5,
      answer: null,
    });
    expect(inner.output).toEqual([says('assistant', call('c1', 'weather', OSLO))]);
    expect(operation('ai.embedMany', { 'ai.usage.tokens': 8 }).type).toBe('operation_start');
  });

  test("version 7's span around an embedding's requests is no model call", () => {
    const type = (usage) =>
      read({ 'gen_ai.operation.name': 'embeddings', ...usage }, { scope: 'gen_ai' }).type;
    expect([type({}), type({ 'gen_ai.usage.input_tokens': 8 })]).toEqual([
      'operation_start',
      'model_request',
    ]);
  });

  test("Anthropic's input tokens get their cache, also where they are the larger", () => {
    const usage = { input_tokens: 500, cache_read_input_tokens: 100, cache_creation_input_tokens: 20 };
    const attributes = {
      'ai.usage.inputTokens': 500,
      'ai.usage.outputTokens': 5,
      'ai.usage.totalTokens': 505,
    };
    expect(
      operation('ai.streamText.doStream', {
        ...attributes,
        'ai.response.providerMetadata': json({ anthropic: { usage } }),
      }).usage,
    ).toEqual({ input: 620, output: 5, total: 625, cachedInput: 100, cacheWrite: 20 });
  });

  test('version 7 tells an abort, a wait for approval and a failure apart', () => {
    const begun = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.provider.name': 'openai' };
    const ended = (...types) => ({
      ...begun,
      'gen_ai.response.finish_reasons': ['tool-calls'],
      'gen_ai.output.messages': json([{ role: 'assistant', parts: types.map((type) => ({ type })) }]),
    });
    const outcome = (attributes, rest = {}) => read(attributes, { scope: 'gen_ai', ...rest }).outcome;
    expect(outcome(begun)).toBe('cancelled');
    expect(outcome(begun, { status: ERROR })).toBe('failed');
    expect(outcome(begun, { scope: 'app' })).toBe('succeeded');
    expect(outcome(begun, { open: true })).toBe('succeeded');
    expect(outcome(ended('tool_approval_request'))).toBe('paused');
    expect(outcome(ended('tool_approval_request', 'tool_approval_response'))).toBe('succeeded');
  });
});

describe('LangChain', () => {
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
      thread_id: 't',
      user_id: '7',
      plan: 'pro',
    });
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
});

describe('LangSmith', () => {
  const bytes = (value) => Buffer.from(json(value)).toString('base64');

  test('content comes as bytes, and its session is no thread', () => {
    const attributes = { 'langsmith.span.kind': 'chain', 'langsmith.trace.session_id': 'project' };
    expect(read({ ...attributes, 'gen_ai.prompt': bytes({ input: 'Hi' }) })).toMatchObject({
      title: 'Hi',
      thread: null,
    });
    expect(read({ ...attributes, 'gen_ai.prompt': bytes({ step: 1 }) }).title).toBe(null);
    expect(
      read({
        'langsmith.span.kind': 'tool',
        'gen_ai.prompt': bytes(OSLO),
        'gen_ai.completion': json({ outputs: 3 }),
      }),
    ).toMatchObject({ arguments: OSLO, result: 3 });
  });

  test('only a model call has tokens', () => {
    const usage = {
      'gen_ai.system': 'langchain',
      'gen_ai.usage.input_tokens': 100,
      'langsmith.usage_metadata': json({ input_tokens: 100, input_token_details: { cache_read: 60 } }),
    };
    const model = read({ 'langsmith.span.kind': 'llm', ...usage });
    expect([model.usage, model.provider]).toEqual([{ input: 100, cachedInput: 60 }, null]);
    expect(read({ 'langsmith.span.kind': 'chain', ...usage }).usage).toEqual({});
  });
});

describe('Langfuse', () => {
  const observation = (type, fields, attributes = {}) => {
    const own = Object.entries({ type, ...fields }).map(([key, value]) => [
      `langfuse.observation.${key}`,
      value,
    ]);
    return read({ ...Object.fromEntries(own), ...attributes });
  };
  const WHOLE = { input: 1000, output: 100, cachedInput: 200, reasoning: 40 };

  test.each([
    ['buckets', { input: 800, input_cached_tokens: 200, output: 60, output_reasoning_tokens: 40 }],
    [
      'buckets that overlap',
      { input: 1000, input_cache_read: 200, output: 100, output_reasoning: 40, total: 1100 },
    ],
    [
      "OpenAI's usage",
      {
        prompt_tokens: 1000,
        completion_tokens: 100,
        prompt_tokens_details: { cached_tokens: 200 },
        completion_tokens_details: { reasoning_tokens: 40 },
      },
    ],
  ])('usage as %s', (_, usage) => {
    const fields = { usage_details: json(usage), cost_details: json({ input: 0.25, output: 0.5 }) };
    expect(observation('generation', fields).usage).toMatchObject({ ...WHOLE, cost: 0.75 });
  });

  test('labels, first token, a decorated tool and a level of ERROR', () => {
    const attributes = {
      'user.id': 'u1',
      'langfuse.release': 'v2',
      'langfuse.environment': 'prod',
      'langfuse.trace.metadata.plan': 'pro',
    };
    const model = observation('generation', { completion_start_time: json(after(250)) }, attributes);
    expect([model.labels, model.firstTokenMs]).toEqual([
      { user: 'u1', release: 'v2', environment: 'prod', plan: 'pro' },
      250,
    ]);
    const tool = observation('tool', {
      input: json({ args: [], kwargs: OSLO }),
      level: 'ERROR',
      status_message: 'No city',
    });
    expect(tool).toMatchObject({ arguments: OSLO, outcome: 'failed', error: 'No city' });
  });
});

describe('Pydantic AI', () => {
  const scope = 'pydantic-ai';

  test("an agent's input ends at the user's prompt, and its running total is not counted", () => {
    const text = (content) => [{ type: 'text', content }];
    const messages = [
      { role: 'user', parts: text('Weather?') },
      { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'weather' }] },
      { role: 'user', parts: [{ type: 'tool_call_response', id: 'c1', result: 3 }] },
      { role: 'assistant', parts: text('Cold.') },
    ];
    const attributes = {
      agent_name: 'clerk',
      'pydantic_ai.all_messages': json(messages),
      final_result: 'Cold.',
      'gen_ai.usage.input_tokens': 900,
    };
    const agent = read(attributes, { scope, name: 'agent run' });
    expect(agent).toMatchObject({
      type: 'agent_start',
      name: 'clerk',
      input: [says('user', 'Weather?')],
      answer: 'Cold.',
    });
    expect(agent.usage).toEqual({});
  });

  test("its first version's events", () => {
    const events = [
      { 'event.name': 'gen_ai.user.message', role: 'user', content: 'Hi' },
      { 'event.name': 'gen_ai.choice', index: 0, message: { role: 'assistant', content: 'Hello' } },
    ];
    expect(read({ 'gen_ai.operation.name': 'chat', events: json(events) }, { scope })).toMatchObject({
      title: 'Hi',
      answer: 'Hello',
    });
  });

  test('a deferred tool is paused, in old versions and new', () => {
    const tool = { 'gen_ai.tool.name': 'pay' };
    const events = [
      event('exception', {
        'exception.type': 'pydantic_ai.exceptions.ApprovalRequired',
        'exception.escaped': 'True',
      }),
    ];
    expect(read(tool, { scope, status: ERROR, events }).outcome).toBe('paused');
    expect(read({ ...tool, 'pydantic_ai.tool.deferral.name': 'CallDeferred' }, { scope }).outcome).toBe(
      'paused',
    );
  });
});

test('Logfire sends a streamed call twice, and it is one model call', () => {
  const request_data = json({ model: 'gpt-4o', stream: true, messages: [{ role: 'user', content: 'Hi' }] });
  expect(read({ 'logfire.span_type': 'span', request_data }).type).toBe('operation_start');
  expect(
    read({
      'logfire.span_type': 'log',
      request_data,
      response_data: json({ combined_chunk_content: 'Hello' }),
    }),
  ).toMatchObject({ type: 'model_request', name: 'gpt-4o', title: 'Hi', answer: 'Hello' });
});

describe('Google ADK', () => {
  const vertex = (fields) =>
    Object.fromEntries(
      Object.entries(fields).map(([key, value]) => [`gcp.vertex.agent.${key}`, json(value)]),
    );

  test("a model call's thoughts are added to its output", () => {
    const usage_metadata = {
      prompt_token_count: 100,
      candidates_token_count: 50,
      thoughts_token_count: 30,
      total_token_count: 180,
    };
    const attributes = vertex({
      llm_request: {
        config: { system_instruction: 'Be brief.' },
        contents: [{ role: 'user', parts: [{ text: 'Hi' }] }],
      },
      llm_response: { content: { role: 'model', parts: [{ text: 'Hello' }] }, usage_metadata },
    });
    const model = read(
      { ...attributes, 'gen_ai.system': 'gcp.vertex.agent', 'gen_ai.usage.output_tokens': 50 },
      { name: 'call_llm' },
    );
    expect(model).toMatchObject({
      input: [says('system', 'Be brief.'), says('user', 'Hi')],
      answer: 'Hello',
      provider: null,
    });
    expect(model.usage).toEqual({ input: 100, output: 80, total: 180, reasoning: 30 });
  });

  test('a refused response fails', () => {
    expect(read(vertex({ llm_response: { error_code: 'SAFETY' } }), { name: 'call_llm' }).error).toBe(
      'SAFETY',
    );
  });

  test('placeholders are neither ids nor arguments', () => {
    const attributes = { 'gen_ai.tool.name': 'weather', 'gen_ai.tool.call.id': '<not specified>' };
    expect(read({ ...attributes, ...vertex({ tool_call_args: {}, tool_response: {} }) })).toMatchObject({
      call: 0,
      arguments: null,
    });
  });

  test('an early version names its agent in the span', () => {
    expect(read({}, { name: 'agent_run [clerk]', scope: 'gcp.vertex.agent' })).toMatchObject({
      type: 'agent_start',
      name: 'clerk',
    });
  });
});

describe('Strands', () => {
  const span = (operation, attributes, events) =>
    read(
      { 'gen_ai.system': 'strands-agents', 'gen_ai.operation.name': operation, ...attributes },
      { events, status: { code: 'OK' } },
    );

  test("a model call's messages are in span events, and its total shows that the input leaves out the cache", () => {
    const usage = { input_tokens: 500, output_tokens: 5, total_tokens: 605, cache_read_input_tokens: 100 };
    const attributes = Object.fromEntries(
      Object.entries(usage).map(([key, value]) => [`gen_ai.usage.${key}`, value]),
    );
    const model = span('chat', { ...attributes, 'gen_ai.server.time_to_first_token': 340 }, [
      event('gen_ai.user.message', { content: json([{ text: 'Weather?' }]) }),
      event('gen_ai.assistant.message', {
        content: json([{ toolUse: { toolUseId: 'c1', name: 'weather', input: OSLO } }]),
      }),
      event('gen_ai.tool.message', {
        content: json([{ toolResult: { toolUseId: 'c1', content: [{ text: 'cold' }] } }]),
      }),
      event('gen_ai.choice', { message: json([{ text: 'Cold.' }]) }),
    ]);
    expect(model).toMatchObject({
      title: 'Weather?',
      answer: 'Cold.',
      usage: { input: 600, total: 605 },
      firstTokenMs: 340,
    });
    expect(model.input.slice(1)).toEqual([
      says('assistant', call('c1', 'weather', OSLO)),
      says('tool', result('c1', 'weather', 'cold')),
    ]);
  });

  test("a tool's data is in span events, in either version of the conventions", () => {
    const details = (key, part) =>
      event('gen_ai.client.inference.operation.details', { [key]: json([{ role: 'tool', parts: [part] }]) });
    const data = { arguments: OSLO, result: 'cold', title: null, answer: null };
    expect(
      span('execute_tool', {}, [
        event('gen_ai.tool.message', { content: json(OSLO) }),
        event('gen_ai.choice', { message: json([{ text: 'cold' }]) }),
      ]),
    ).toMatchObject(data);
    expect(
      span('execute_tool', {}, [
        details('gen_ai.input.messages', { type: 'tool_call', arguments: OSLO }),
        details('gen_ai.output.messages', { type: 'tool_call_response', response: [{ text: 'cold' }] }),
      ]),
    ).toMatchObject(data);
  });

  test('its own words for a pause and a failure', () => {
    expect(
      span('invoke_agent', {}, [event('gen_ai.choice', { message: '', finish_reason: 'interrupt' })]).outcome,
    ).toBe('paused');
    expect(span('execute_tool', { 'gen_ai.tool.status': 'error' }, []).outcome).toBe('failed');
  });
});

test("Mastra's suspended workflow is paused, and its resource is the user", () => {
  const attributes = {
    'mastra.span.type': 'workflow_run',
    'mastra.workflow_run.status': 'suspended',
    'mastra.metadata.resourceId': 'u1',
    'mastra.metadata.runId': 'r',
  };
  const { outcome, labels } = read(attributes);
  expect([outcome, labels]).toEqual(['paused', { user: 'u1', resourceId: 'u1' }]);
});

test("MLflow's values are all JSON text", () => {
  const span = (fields) =>
    read(Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, json(value)])));
  const model = span({
    'mlflow.spanType': 'LLM',
    'mlflow.llm.model': 'gpt-4o',
    'session.id': 't1',
    'mlflow.spanOutputs': null,
    'mlflow.llm.cost': { total_cost: 0.5 },
  });
  expect(model).toMatchObject({ name: 'gpt-4o', thread: 't1', answer: null, usage: { cost: 0.5 } });
  expect(span({ 'mlflow.spanType': 'TOOL', 'mlflow.spanOutputs': 42 }).result).toBe(42);
});

test("OpenLLMetry's spread messages have parts, calls and results", () => {
  const model = read({
    'llm.request.type': 'chat',
    'gen_ai.prompt.0.role': 'user',
    'gen_ai.prompt.0.content': json([{ type: 'text', text: 'Weather?' }]),
    'gen_ai.prompt.1.role': 'tool',
    'gen_ai.prompt.1.tool_call_id': 'c0',
    'gen_ai.prompt.1.content': 'cold',
    'gen_ai.completion.0.role': 'unknown',
    'gen_ai.completion.0.tool_calls.0.id': 'c1',
    'gen_ai.completion.0.tool_calls.0.name': 'weather',
    'gen_ai.completion.0.tool_calls.0.arguments': json(OSLO),
  });
  expect(model.input).toEqual([says('user', 'Weather?'), says('tool', result('c0', null, 'cold'))]);
  expect(model.output).toEqual([says('assistant', call('c1', 'weather', OSLO))]);
});

test("OpenAI Agents' workflow is no agent, and its listing of MCP tools no tool", () => {
  const scope = 'openinference.instrumentation.openai_agents';
  const type = (kind, rest) => read({ 'openinference.span.kind': kind }, { scope, ...rest }).type;
  expect(type('AGENT', { name: 'trip' })).toBe('operation_start');
  expect(type('AGENT', { name: 'planner', parent_span_id: 'p' })).toBe('agent_start');
  expect(type('TOOL', { name: 'mcp_tools', parent_span_id: 'p' })).toBe('operation_start');
});
