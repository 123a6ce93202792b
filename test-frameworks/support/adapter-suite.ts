import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { answer, approvalsOf } from '../../test/adapters/core/user.js';
import { query, subscribeWs } from '../../test/support/clients.js';
import { fixture, startServer } from '../../test/support/servers.js';
import { expectTwoTurns, TURNS } from '../../test/support/two-turns.js';
import { WEATHER } from '../stacks/tools.mjs';
import { controlSuite } from './control-suite.js';
import { SOURCE, WEATHER_ANSWER } from './mock-model.mjs';
import { ofKind, runNode, runsOn, startBoth, startProxy, startRig, startTracing, toolsOf } from './rig.js';

const MODES = [
  { mode: 'whole', stream: false },
  { mode: 'streamed', stream: true },
];

/** The conversation of the recordings in test/fixtures/recordings. */
export async function twoTurns(ask) {
  const call = { threadId: 'conv', user: 'alice' };
  const { history } = await ask(TURNS[0].title, call);
  await ask(TURNS[1].title, { ...call, history, stream: true });
}

async function subscribe({ server, url }, type) {
  const inbox = subscribeWs(url, `subscription { events(filter: { types: ["${type}"] }) { runId details } }`);
  await expect.poll(() => server.subscriptionCount).toBe(1);
  return inbox.items;
}

/** What must be the same however the runs came. */
function totals(runs) {
  return runs.map((run) => ({
    title: run.title,
    answer: run.answer,
    status: run.status,
    errorCount: run.errorCount,
    inputTokens: run.usage.inputTokens,
    cost: run.usage.cost?.toFixed(8),
    models: ofKind(run, 'MODEL').length,
    agents: ofKind(run, 'AGENT')
      .map(({ name }) => name)
      .sort(),
    tools: ofKind(run, 'TOOL')
      .map(({ name, status }) => `${name} ${status}`)
      .sort(),
  }));
}

function quietly() {
  const spies = { warn: vi.spyOn(console, 'warn'), error: vi.spyOn(console, 'error') };
  for (const spy of Object.values(spies))
    onTestFinished(() => spy.mockImplementation(() => {}).mockRestore());
  for (const spy of Object.values(spies)) spy.mockImplementation(() => {});
  return spies;
}

/** For the frameworks that can be told to record no content. */
export function keepsSecrets(stack) {
  test('a call that is to record no content records none', async () => {
    const { url, ask, runs } = await startRig(stack);
    await ask('Plan a day in Porto.', { secret: true, stream: true });
    expect(await runs(1)).toMatchObject([
      { status: 'SUCCEEDED', errorCount: 1, usage: { inputTokens: 2000 } },
    ]);
    const stored = await query(url, '{ events(first: 100) { nodes { details metadata } } }');
    expect(JSON.stringify(stored)).not.toMatch(/Porto|SECRET|celsius|Ribeira|Museum API/);
  });
}

/** What holds for every adapter. `name` is that of the stack's file, and `recording` that of its recording. */
export async function adapterSuite(name, { recording, modelCalls = 6 }) {
  const stack = await import(`../stacks/${name}.mjs`);

  describe.each(MODES)('a $mode run', ({ stream }) => {
    test("shows a subscriber the tool's start while the tool is blocked", async () => {
      const rig = await startRig(stack);
      const starts = await subscribe(rig, 'tool_start');
      const { promise, resolve } = Promise.withResolvers();
      const asked = stack.createAgent(rig.model.url, { wait: () => promise })('Wait.', { stream });
      await expect.poll(() => starts).toMatchObject([{ details: { tool_name: 'wait' } }]);
      expect(await runsOn(rig.url)).toMatchObject([{ title: 'Wait.', status: 'RUNNING' }]);
      resolve('at last');
      await asked;
      const [run] = await rig.runs(1);
      expect(ofKind(run, 'TOOL')).toMatchObject([{ arguments: { city: 'Porto' }, result: 'at last' }]);
    });

    test('fails once when the model does, and the caller gets the error', async () => {
      const { ask, runs } = await startRig(stack);
      await expect(ask('Fail.', { stream })).rejects.toThrow('out of order');
      const [run] = await runs(1);
      expect(run).toMatchObject({
        status: 'FAILED',
        errorCount: 1,
        error: expect.stringMatching('out of order'),
      });
      expect(ofKind(run, 'MODEL')).toMatchObject([{ status: 'FAILED' }]);
    });

    test('is cancelled when it is aborted in a tool', async () => {
      const { model, runs } = await startRig(stack);
      const abort = new AbortController();
      const ask = stack.createAgent(model.url, { wait: () => abort.abort() });
      await ask('Wait.', { stream, signal: abort.signal }).catch(() => {});
      expect(await runs(1)).toMatchObject([{ status: 'CANCELLED', errorCount: 0 }]);
    });

    test('fails only the tool, if that throws something other than an Error', async () => {
      const { model, runs } = await startRig(stack);
      await stack.createAgent(model.url, { wait: () => Promise.reject({ code: 7 }) })('Wait.', { stream });
      const [run] = await runs(1);
      expect(run).toMatchObject({ status: 'SUCCEEDED', errorCount: 1 });
      expect(ofKind(run, 'TOOL')).toMatchObject([{ status: 'FAILED' }]);
    });

    test('is paused while a tool waits for approval', async () => {
      const { ask, runs } = await startRig(stack);
      await ask('Pay.', { stream, threadId: 'approval' });
      const [run] = await runs(1);
      expect(run).toMatchObject({ status: 'PAUSED', errorCount: 0 });
      expect(toolsOf(run)).toEqual(['pay PAUSED']);
    });

    test("has a failed tool where the arguments do not fit the tool's schema", async () => {
      const { ask, runs } = await startRig(stack);
      await ask('Call get_weather {"town":"Porto"}', { stream });
      const [run] = await runs(1);
      expect(run).toMatchObject({ status: 'SUCCEEDED', errorCount: 1, answer: 'Called.' });
      expect(ofKind(run, 'TOOL')).toMatchObject([
        { name: 'get_weather', status: 'FAILED', error: expect.any(String) },
      ]);
    });

    test('has a failed tool where the model calls one that does not exist', async () => {
      const { ask, runs } = await startRig(stack);
      // The Agents SDK gives up, and the others tell the model.
      await ask('Call get_rain {"city":"Porto"}', { stream }).catch(() => {});
      const [run] = await runs(1);
      expect(run.errorCount).toBe(1);
      expect(ofKind(run, 'TOOL')).toMatchObject([
        {
          name: 'get_rain',
          status: 'FAILED',
          arguments: { city: 'Porto' },
          error: expect.stringMatching('get_rain'),
        },
      ]);
    });

    test("has its sources, tools, settings and finish reason, and the provider's search as a tool", async () => {
      const { model, runs } = await startRig(stack);
      await stack.search(model.url, { stream });
      const [run] = await runs(1);
      expect(run).toMatchObject({ title: 'Search for Porto.', answer: 'Porto is in Portugal.' });
      expect(toolsOf(run)).toEqual(['web_search SUCCEEDED']);
      const [call] = ofKind(run, 'MODEL');
      expect(call).toMatchObject({
        settings: { temperature: 0.3 },
        finishReason: 'stop',
        toolDefinitions: [{ ...WEATHER, parameters: { required: ['city'] } }, { name: 'web_search' }],
      });
      expect(call.output.flatMap(({ parts }) => parts)).toContainEqual({
        __typename: 'SourcePart',
        ...SOURCE,
      });
    });

    test('says at its start whether it streams', async () => {
      const { url, ask, runs } = await startRig(stack);
      await ask('Say hi', { stream });
      await runs(1);
      const { events } = await query(
        url,
        '{ events(filter: { types: ["agent_start"] }) { nodes { details } } }',
      );
      expect(events.nodes.map(({ details }) => details.stream ?? false)).toEqual([stream]);
    });
  });

  describe('a stream', () => {
    const WORDS = Array.from({ length: 300 }, (_, index) => `word${index}`).join(' ');

    async function holdAfterTwoWords(options) {
      const rig = await startRig(stack);
      const deltas = await subscribe(rig, 'text_delta');
      const gate = Promise.withResolvers();
      rig.model.beforeWord = (index) => index === 2 && gate.promise;
      const asked = rig.ask(`Say ${WORDS}`, { stream: true, ...options });
      const text = () => deltas.map(({ details }) => details.content).join('');
      await expect.poll(text).toBe('word0 word1 ');
      return { ...rig, deltas, gate, asked, text };
    }

    test('shows its first words while the model is blocked, and joins those that come together', async () => {
      const { gate, asked, text, deltas, runs } = await holdAfterTwoWords();
      gate.resolve();
      expect((await asked).answer).toBe(WORDS);
      await expect.poll(text).toBe(WORDS);
      expect(deltas.length).toBeLessThan(150);
      expect(await runs(1)).toMatchObject([{ answer: WORDS }]);
    });

    test('is cancelled when it is aborted, and keeps its words', async () => {
      const abort = new AbortController();
      const { asked, runs } = await holdAfterTwoWords({ signal: abort.signal });
      abort.abort();
      await asked.catch(() => {});
      const [run] = await runs(1);
      expect(run).toMatchObject({ status: 'CANCELLED', errorCount: 0 });
      expect(ofKind(run, 'MODEL')).toMatchObject([{ status: 'CANCELLED', text: 'word0 word1 ' }]);
    });

    test("fails when the model's connection breaks", async () => {
      const { gate, asked, runs } = await holdAfterTwoWords();
      gate.reject();
      await expect(asked).rejects.toThrow();
      expect(await runs(1)).toMatchObject([{ status: 'FAILED', errorCount: 1 }]);
    });

    test('keeps its reasoning apart from its answer', async () => {
      const rig = await startRig(stack);
      const deltas = await subscribe(rig, 'reasoning_delta');
      await rig.ask('Think.', { stream: true });
      await expect.poll(() => deltas.map(({ details }) => details.content).join('')).toBe('Let me see.');
      const [run] = await rig.runs(1);
      expect(run.answer).toBe('I have thought.');
      expect(ofKind(run, 'MODEL')[0].output.flatMap(({ parts }) => parts)).toEqual([
        { __typename: 'ReasoningPart', text: 'Let me see.' },
        { __typename: 'TextPart' },
      ]);
    });
  });

  test('two turns read as their recording does', async () => {
    const { url, ask, runs } = await startRig(stack);
    await twoTurns(ask);
    const named = { threadId: 'conv', labels: { user: 'alice' } };
    expect(await runs(2)).toMatchObject([named, named]);
    await expectTwoTurns(url, { modelCalls });

    const recorded = await startServer();
    const requests = readFileSync(fixture(`recordings/${recording}.traces.jsonl`), 'utf8')
      .trim()
      .split('\n');
    const headers = { 'content-type': 'application/json' };
    for (const body of requests) await fetch(`${recorded.url}/v1/traces`, { method: 'POST', headers, body });
    const usage = '{ runStats { usage { inputTokens outputTokens cachedInputTokens cost } } }';
    const { cost, ...tokens } = (await query(recorded.url, usage)).runStats.usage;
    expect(cost).toBeGreaterThan(0);
    expect((await query(url, usage)).runStats.usage).toEqual({ ...tokens, cost: expect.closeTo(cost, 9) });
    const { runStats } = await query(url, '{ runStats { usage { reasoningTokens } } }');
    expect(runStats.usage.reasoningTokens).toBe(40 * modelCalls);
  });

  test('two agents at once stay apart, each with its own id, thread and labels', async () => {
    const { model, runs } = await startRig(stack, { labels: { service: 'api', user: 'nobody' } });
    const both = Promise.withResolvers();
    let waiting = 0;
    const ask = stack.createAgent(model.url, {
      wait: () => (++waiting === 2 ? both.resolve() : both.promise),
    });
    const told = await Promise.all(
      ['ann', 'bob'].map((user) =>
        stack.withRun({ threadId: `of-${user}`, labels: { user } }, async (id) => {
          await ask(`Wait for ${user}.`, { stream: true });
          return { id, user };
        }),
      ),
    );
    const found = await runs(2);
    for (const { id, user } of told) {
      const run = found.find((each) => each.id === id);
      const answer = `Waited: Wait for ${user}.`;
      expect(run).toMatchObject({ title: `Wait for ${user}.`, answer, threadId: `of-${user}` });
      expect(run.labels).toEqual({ service: 'api', user });
      expect(ofKind(run, 'MODEL').map(({ text }) => text ?? '')).toEqual(['', answer]);
      expect(ofKind(run, 'TOOL')).toHaveLength(1);
    }
  });

  test('two agents at once stay apart without withRun', async () => {
    const { ask, runs } = await startRig(stack);
    await Promise.all([
      ask('Plan a day in Porto.', { stream: true }),
      ask('Say hello there', { stream: true }),
    ]);
    const found = (await runs(2)).map(({ answer, usage }) => [answer, usage.inputTokens]);
    expect(Object.fromEntries(found)).toEqual({ [WEATHER_ANSWER]: 2000, 'hello there': 1000 });
  });

  test('with the server down the agent answers, and its events arrive once when the server is back', async () => {
    const { url, model, runs } = await startRig(stack);
    const proxy = await startProxy(url, 'down');
    const { warn } = quietly();
    stack.instrument({ url: proxy.url });
    expect((await stack.createAgent(model.url)('Plan a day in Porto.')).answer).toBe(WEATHER_ANSWER);
    expect(await stack.flush({ timeoutMs: 10 })).toBe(false);
    proxy.state = 'mute';
    await expect.poll(async () => (await runsOn(url)).length).toBe(1);
    proxy.state = 'up';
    expect(await runs(1)).toMatchObject([
      { answer: WEATHER_ANSWER, errorCount: 1, usage: { inputTokens: 2000 } },
    ]);
    const types = ['agent_start', 'model_response', 'tool_start'];
    const { events } = await query(
      url,
      `{ events(filter: { types: ${JSON.stringify(types)} }) { nodes { id } } }`,
    );
    expect(events.nodes).toHaveLength(5);
    expect(warn).toHaveBeenCalledTimes(1);
  });

  test('a script that simply ends loses nothing, though the server is down at that moment', async () => {
    const { url, model } = await startBoth();
    const proxy = await startProxy(url, 'down');
    const script = `import * as stack from './stacks/${name}.mjs';
      stack.instrument();
      await stack.createAgent('${model.url}')('Plan a day in Porto.', { stream: true });
      process.once('beforeExit', () => console.log('idle'));`;
    const running = runNode(['--input-type=module', '--eval', script], { EVENTAIL_URL: proxy.url });
    running.child.stdout.once('data', () => Object.assign(proxy, { state: 'up' }));
    await running;
    expect(await runsOn(url)).toMatchObject([{ status: 'SUCCEEDED', answer: WEATHER_ANSWER }]);
  });

  test.each(MODES)(
    'on AWS Lambda a $mode run is stored by the time its caller goes on',
    async ({ stream }) => {
      const { url, model } = await startBoth();
      // The proxy's extra hop lets a query overtake events that nobody waited for.
      stack.instrument({ url: (await startProxy(url, 'up')).url });
      vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', 'agent');
      onTestFinished(() => void vi.unstubAllEnvs());
      await stack.createAgent(model.url)('Say hello', { stream });
      expect(await stack.flush({ timeoutMs: 0 })).toBe(true);
      expect(await runsOn(url)).toMatchObject([{ status: 'SUCCEEDED' }]);
    },
  );

  describe('control', () => controlSuite(stack, name));

  // Instrumentation cannot be switched off again, so this comes last.
  test('with an exporter on as well, nothing counts twice', async () => {
    async function converse({ ask, model }) {
      await twoTurns(ask);
      for (const { mode, stream } of MODES) await ask(`Fail, ${mode}.`, { stream }).catch(() => {});
      await ask('Pay.', { threadId: 'approval' });
      // As a route does that returns a stream, this returns before the agent has run.
      const { id, asked } = stack.withRun({}, (id) => ({
        id,
        asked: ask('Fail in withRun.', { stream: true }),
      }));
      await asked.catch(() => {});
      await Promise.all([ask('Say one'), stack.createAgent(model.url)('Wait.')]);
      return id;
    }
    const byTitle = (runs) => totals(runs).sort((a, b) => a.title.localeCompare(b.title));
    const alone = await startRig(stack);
    await converse(alone);
    const expected = byTitle(await alone.runs(8));

    const { url, model } = await startBoth();
    const provider = startTracing(url);
    await stack.trace();
    stack.instrument({ url });
    const id = await converse({ ask: stack.createAgent(model.url), model });
    const flushed = async () => {
      await Promise.all([stack.flush(), provider.forceFlush()]);
      const { events } = await query(
        url,
        '{ events(first: 1000, filter: { types: ["model_request"] }) { nodes { metadata } } }',
      );
      return [true, false].map(
        (traced) => events.nodes.filter(({ metadata }) => 'otel' in metadata === traced).length,
      );
    };
    const calls = expected.reduce((sum, { models }) => sum + models, 0);
    await expect.poll(flushed).toEqual([calls, calls]);
    const runs = await runsOn(url);
    expect(byTitle(runs)).toEqual(expected);
    expect(runs.find((run) => run.id === id).title).toBe('Fail in withRun.');

    // The copies of a resumed part are in its run too.
    const payer = stack.createPayer(model.url, { pay: () => 'paid' });
    const paused = await stack.withRun({}, async (id, run) => ({ id, ...(await payer.begin('Pay.', run)) }));
    await expect.poll(() => approvalsOf(url, paused.id)).toHaveLength(1);
    await answer(url, paused.id, (await approvalsOf(url, paused.id))[0].id, true);
    await stack.withRun({ resume: paused.id }, (_, run) => payer.goOn(paused.saved, run));
    await expect.poll(flushed).toEqual([calls + 2, calls + 2]);
    const all = await runsOn(url);
    expect(all).toHaveLength(runs.length + 1);
    expect(totals(all).at(-1)).toMatchObject({ status: 'SUCCEEDED', models: 2, inputTokens: 2000 });
  });
}
