import * as agents from '@openai/agents';
import { describe, expect, onTestFinished, test } from 'vitest';
import { query } from '../test/support/clients.js';
import * as stack from './stacks/openai-agents.mjs';
import { CITY } from './stacks/tools.mjs';
import { adapterSuite, keepsSecrets } from './support/adapter-suite.js';
import { TRAIN_ANSWER } from './support/mock-model.mjs';
import { ofKind, runNode, runsOn, startRig, startScopedRig, toolsOf } from './support/rig.js';

async function start(useResponses = true) {
  const rig = await startRig(stack);
  const provider = new agents.OpenAIProvider({ baseURL: rig.model.url, apiKey: 'none', useResponses });
  const model = await provider.getModel('gpt-4o-mini');
  const agentWith = (name, settings) =>
    new agents.Agent({
      name: 'planner',
      model,
      tools: [agents.tool({ name, description: name, parameters: CITY, ...settings })],
    });
  return { ...rig, agentWith };
}

test('an agent that is used as a tool lies inside that tool', async () => {
  const { model, runs } = await startRig(stack);
  await stack.createAgent(model.url, { delegates: true })('Book me a train there.');
  const [run] = await runs(1);
  expect(run.spans.map(({ depth, kind, name }) => `${depth} ${kind} ${name}`)).toEqual([
    '0 AGENT planner',
    '1 MODEL gpt-4o-mini',
    '1 TOOL ask_booker',
    '2 AGENT booker',
    '3 MODEL gpt-5',
    '3 TOOL timetable',
    '3 MODEL gpt-5',
    '1 MODEL gpt-4o-mini',
  ]);
  expect(run.answer).toBe(TRAIN_ANSWER);
});

test.each([false, true])(
  'the default runner and a Chat Completions model are recorded (stream: %s)',
  async (stream) => {
    const { agentWith, runs } = await start(false);
    // Only a real trace has a group.
    agents.setTracingDisabled(false);
    onTestFinished(() => agents.setTracingDisabled(true));
    const agent = agentWith('get_weather', { execute: () => 'warm' });
    const result = await agents.withTrace('trip', () => agents.run(agent, 'Plan a day.', { stream }), {
      groupId: 'chat',
    });
    await result.completed;
    const [run] = await runs(1);
    expect(run).toMatchObject({ status: 'SUCCEEDED', threadId: 'chat', usage: { inputTokens: 2000 } });
    expect(run.usage.cost).toBeCloseTo(2 * (400 * 0.15 + 600 * 0.075 + 100 * 0.6) * 1e-6, 8);
  },
);

test("a model of the user's that passes its calls on to another counts each once", async () => {
  const { agentWith, runs } = await start();
  const { model: inner } = agentWith('wait', { execute() {} });
  const model = {
    getResponse: (request) => inner.getResponse({ ...request }),
    getStreamedResponse: (request) => inner.getStreamedResponse(request),
  };
  for (const each of [inner, model])
    await agents.run(new agents.Agent({ name: 'planner', model: each }), 'Say hi');
  expect(await runs(2)).toMatchObject([1, 2].map(() => ({ answer: 'hi', usage: { inputTokens: 1000 } })));
});

test('structured output is the answer', async () => {
  const { agentWith, runs } = await start();
  const agent = agentWith('wait', { execute() {} }).clone({ outputType: CITY });
  await agents.run(agent, 'Say {"city":"Porto"}');
  expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED', answer: '{"city":"Porto"}' }]);
});

test('a tool with an errorFunction fails with its own message', async () => {
  const { agentWith, runs } = await start();
  const execute = () => Promise.reject(new Error('The museum is shut.'));
  await agents.run(agentWith('list_museums', { execute, errorFunction: () => 'Sorry.' }), 'Plan a day.');
  expect(ofKind((await runs(1))[0], 'TOOL')).toMatchObject([
    { status: 'FAILED', error: 'Error: The museum is shut.' },
  ]);
});

test('an approved run resumes as a run of its own, in which the tool is called', async () => {
  const { agentWith, runs } = await start();
  const agent = agentWith('pay', { execute: () => 'paid', needsApproval: true });
  const { state, interruptions } = await agents.run(agent, 'Pay.');
  state.approve(interruptions[0]);
  await agents.run(agent, state);
  const [paused, resumed] = await runs(2);
  expect([paused.status, toolsOf(paused)]).toEqual(['PAUSED', ['pay PAUSED']]);
  expect(resumed).toMatchObject({
    title: 'Pay.',
    status: 'SUCCEEDED',
    answer: 'Paid.',
    usage: { inputTokens: 1000 },
  });
  expect(ofKind(resumed, 'TOOL')).toMatchObject([{ name: 'pay', result: 'paid' }]);
});

test("a guardrail's agent lies inside the guarded one, which fails when the guardrail trips", async () => {
  const { agentWith, runs } = await start();
  const agent = agentWith('pay', { execute: () => 'paid' });
  const execute = async () => {
    const { finalOutput } = await agents.run(agent.clone({ name: 'checker' }), 'Say no');
    return { tripwireTriggered: finalOutput === 'no', outputInfo: null };
  };
  const guarded = agent.clone({ inputGuardrails: [{ name: 'check', runInParallel: false, execute }] });
  await expect(agents.run(guarded, 'Pay.')).rejects.toThrow(/guardrail/i);
  const [run] = await runs(1);
  expect(ofKind(run, 'AGENT')).toMatchObject([
    { name: 'planner', depth: 0, status: 'FAILED' },
    { name: 'checker', depth: 1, status: 'SUCCEEDED' },
  ]);
});

test('a tool that is denied is cancelled in the run that goes on', async () => {
  const { agentWith, runs } = await start();
  const agent = agentWith('pay', { execute: () => 'paid', needsApproval: true });
  const { state, interruptions } = await agents.run(agent, 'Pay.');
  state.reject(interruptions[0]);
  await agents.run(agent, state);
  const [, resumed] = await runs(2);
  expect([resumed.status, resumed.errorCount, ...toolsOf(resumed)]).toEqual([
    'SUCCEEDED',
    0,
    'pay CANCELLED',
  ]);
});

test('a tool that its guardrail rejects is cancelled', async () => {
  const { agentWith, runs } = await start();
  const run = async () => agents.ToolGuardrailFunctionOutputFactory.rejectContent('Too dear.');
  await agents.run(
    agentWith('pay', { execute: () => 'paid', inputGuardrails: [{ name: 'cap', run }] }),
    'Pay.',
  );
  expect(toolsOf((await runs(1))[0])).toEqual(['pay CANCELLED']);
});

test('a tool whose arguments are no JSON fails', async () => {
  const { agentWith, runs } = await start();
  await agents.run(agentWith('pay', { execute: () => 'paid' }), 'Call pay {"city');
  expect(toolsOf((await runs(1))[0])).toEqual(['pay FAILED']);
});

test.each([
  ['tells the model', {}, 'SUCCEEDED'],
  ['has a message of its own', { timeoutErrorFunction: () => 'Later.' }, 'SUCCEEDED'],
  ['throws', { timeoutBehavior: 'raise_exception' }, 'FAILED'],
])('a tool that runs out of time and %s has failed', async (_, settings, status) => {
  const { agentWith, runs } = await start();
  const agent = agentWith('wait', { execute: () => new Promise(() => {}), timeoutMs: 20, ...settings });
  await agents.run(agent, 'Wait.').catch(() => {});
  const [run] = await runs(1);
  expect(run).toMatchObject({ status, errorCount: 1 });
  expect(ofKind(run, 'TOOL')).toMatchObject([
    { status: 'FAILED', error: expect.stringMatching('timed out') },
  ]);
});

test.each([
  ['approve', 'refund SUCCEEDED'],
  ['reject', 'refund CANCELLED'],
])(
  "a hosted MCP server's tool waits for approval, and its credentials are not stored (%s)",
  async (decide, tool) => {
    const { url, runs } = await start();
    const call = { server_label: 'shop', name: 'refund', arguments: '{"order":7}' };
    const hosted = (type, id, more) => ({
      type: 'hosted_tool_call',
      id,
      name: type,
      status: 'completed',
      providerData: { type, id, ...call },
      ...more,
    });
    const said = {
      type: 'message',
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text: 'Done.' }],
    };
    const outputs = [
      [hosted('mcp_approval_request', 'request')],
      decide === 'approve' ? [hosted('mcp_call', 'call', { output: 'refunded' }), said] : [said],
    ];
    const model = {
      getResponse: async () => ({ output: outputs.shift(), usage: new agents.Usage() }),
      getStreamedResponse() {},
    };
    const shop = agents.hostedMcpTool({
      serverLabel: 'shop',
      serverUrl: 'https://example.com/mcp',
      authorization: 'HUSH',
      requireApproval: 'always',
    });
    const agent = new agents.Agent({ name: 'clerk', model, tools: [shop] });
    const { state, interruptions } = await agents.run(agent, 'Refund it.');
    state[decide](interruptions[0]);
    await agents.run(agent, state);
    expect((await runs(2)).map(toolsOf)).toEqual([['refund PAUSED'], [tool]]);
    expect(JSON.stringify(await query(url, '{ events { nodes { details } } }'))).not.toMatch('HUSH');
  },
);

test.each([
  ['await import', 'require'],
  ['require', 'await import'],
])('the copy from %s is instrumented, and the one from %s is recorded', async (given, used) => {
  const { url, model } = await start();
  const script = `(async () => {
    require('eventail/openai-agents').instrument(${given}('@openai/agents'));
    const agents = ${used}('@openai/agents');
    agents.setTraceProcessors([]);
    await agents.run(new agents.Agent({ name: 'planner', model: 'gpt-4o-mini' }), 'Say hi');
  })();`;
  const env = { EVENTAIL_URL: url, OPENAI_BASE_URL: model.url, OPENAI_AGENTS_DISABLE_TRACING: '1' };
  expect(await runNode(['--input-type=commonjs', '--eval', script], env)).toMatchObject({ stderr: '' });
  expect(await runsOn(url)).toMatchObject([{ answer: 'hi', usage: { inputTokens: 1000 } }]);
});

describe('a scoped token', () => {
  async function start(settings) {
    const rig = await startScopedRig(stack);
    const model = await new agents.OpenAIProvider({ baseURL: rig.model.url, apiKey: 'none' }).getModel(
      'gpt-4o-mini',
    );
    return { ...rig, agent: new agents.Agent({ name: 'planner', model, ...settings }) };
  }

  test('reads the words of a stream from the moment that its input guardrail passes', async () => {
    const [verdict, rest] = [Promise.withResolvers(), Promise.withResolvers()];
    const { agent, model, read, seen } = await start({
      inputGuardrails: [{ name: 'check', execute: () => verdict.promise }],
    });
    model.beforeWord = (index) => index === 2 && rest.promise;
    const result = await agents.run(agent, 'Say one two three', { stream: true });
    const words = result.toTextStream()[Symbol.asyncIterator]();
    expect([(await words.next()).value, (await words.next()).value]).toEqual(['one ', 'two ']);
    expect(await read()).toMatchObject({ streamed: '', answer: null });
    verdict.resolve({ tripwireTriggered: false });
    await seen().toMatchObject({ status: 'RUNNING', streamed: 'one two ' });
    rest.resolve();
    await seen().toMatchObject({ status: 'SUCCEEDED', streamed: 'one two three' });
  });

  test('reads nothing of a model that a guardrail calls itself', async () => {
    const { agent, model, seen } = await start();
    model.script = ({ text }) => ({ text: text === 'Hi' ? 'Hello.' : 'HUSH' });
    const request = { input: 'Check.', modelSettings: {}, tools: [], handoffs: [], outputType: 'text' };
    const execute = () => agent.model.getResponse(request).then(() => ({ tripwireTriggered: false }));
    await agents.run(
      agent.clone({ inputGuardrails: [{ name: 'check', runInParallel: false, execute }] }),
      'Hi',
    );
    await seen().toMatchObject({ answer: 'Hello.', everything: expect.not.stringMatching('HUSH') });
  });

  test.each([false, true])(
    'reads the answer of the agent that was handed the turn (stream: %s)',
    async (stream) => {
      const { model, seen } = await start();
      await stack.withRun({ threadId: 'chat' }, () =>
        stack.createAgent(model.url)('Book a train.', { stream }),
      );
      await seen().toMatchObject({
        status: 'SUCCEEDED',
        request: 'Book a train.',
        answer: TRAIN_ANSWER,
        streamed: stream ? TRAIN_ANSWER : '',
      });
    },
  );
});

keepsSecrets(stack);
await adapterSuite('openai-agents', { recording: 'openai-agents', modelCalls: 5 });
