import { expect, onTestFinished, test, vi } from 'vitest';
import { flush, withRun } from '../../../src/adapters/core/index.js';
import { toolOutcomeOf } from '../../../src/adapters/core/outcome.js';
import { Recorder } from '../../../src/adapters/core/recorder.js';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';

const AGENT = { kind: 'agent', name: 'planner' };

async function start(serverOptions = {}, options = {}) {
  const { url } = await startServer(serverOptions);
  const read = async (document, headers) => {
    expect(await flush()).toBe(true);
    return query(url, document, undefined, headers);
  };
  const events = async (headers) =>
    (await read('{ events(first: 100) { nodes { type details } } }', headers)).events.nodes;
  return { url, read, events, recorder: new Recorder({ url, ...options }) };
}

function printedErrors() {
  const spy = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

test('the first piece of text goes at once, and later ones are joined for 30 ms but never across kinds', async () => {
  const { recorder, events } = await start();
  const model = recorder.start({ kind: 'model', name: 'm' });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  for (const piece of ['a', 'b', 'c']) model.stream('reasoning', piece);
  model.stream('text', 'd');
  vi.advanceTimersByTime(29);
  model.stream('text', 'e');
  vi.advanceTimersByTime(1);
  model.stream('text', 'f');
  model.end();
  vi.useRealTimers();
  expect((await events()).map(({ type, details }) => details.content ?? type)).toEqual([
    'model_request',
    'a',
    'bc',
    'de',
    'f',
    'model_response',
  ]);
});

test('a prompt that is too large costs its oldest messages, and not the event', async () => {
  const { recorder, read } = await start({ limits: { eventBytes: 200_000 } });
  const old = Array.from({ length: 100 }, () => ({ role: 'assistant', content: 'x'.repeat(10_000) }));
  recorder.start({ ...AGENT, details: { messages: [...old, { role: 'user', content: 'And now?' }] } }).end();
  const { runs } = await read('{ runs { nodes { title status } } }');
  expect(runs.nodes).toEqual([{ title: 'And now?', status: 'SUCCEEDED' }]);
});

test('a prompt that is too large to be queued is cut, and its span is kept', async () => {
  const { recorder, read } = await start();
  const messages = ['x'.repeat(2 ** 26), 'And now?'].map((content) => ({ role: 'user', content }));
  recorder.start({ ...AGENT, details: { messages } }).end();
  const { runs } = await read('{ runs { nodes { spans { nodes { name status } } } } }');
  expect(runs.nodes).toEqual([{ spans: { nodes: [{ name: 'planner', status: 'SUCCEEDED' }] } }]);
});

test('a result that is circular or too deep is cut, and an MCP error fails its tool', async () => {
  const { recorder, events } = await start();
  const circular = { name: 'loop' };
  circular.self = circular;
  const deep = JSON.parse(`${'['.repeat(500)}${']'.repeat(500)}`);
  const refusal = { isError: true, content: [{ type: 'text', text: 'No such file.' }] };
  for (const result of [circular, refusal, deep])
    recorder.start({ kind: 'tool', name: 't' }).end(toolOutcomeOf(result));
  expect((await events()).filter(({ type }) => type !== 'tool_start')).toMatchObject([
    { type: 'tool_complete', details: { result: { name: 'loop', self: '[left out]' } } },
    { type: 'tool_error', details: { error: 'No such file.' } },
    { type: 'tool_complete', details: { shortened: true } },
  ]);
});

test('the URL and token default to the environment, and a wrong token is reported once', async () => {
  const token = 'a-token-that-is-long-enough';
  const { url, events, recorder } = await start({ token }, { token: 'wrong' });
  const errors = printedErrors();
  vi.stubEnv('EVENTAIL_URL', url);
  vi.stubEnv('EVENTAIL_TOKEN', token);
  onTestFinished(() => void vi.unstubAllEnvs());
  recorder.start(AGENT).end();
  new Recorder({}).start(AGENT).end();
  expect(await flush()).toBe(false);
  expect(await events({ authorization: `Bearer ${token}` })).toHaveLength(2);
  expect(errors).toEqual([[expect.stringMatching(/not published.*token/)]]);
});

test("the end of a run hands its sending to the platform's waitUntil", async () => {
  const { url, recorder } = await start();
  const promises = [];
  vi.stubGlobal(Symbol.for('@vercel/request-context'), {
    get: () => ({ waitUntil: (each) => promises.push(each) }),
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  const agent = recorder.start(AGENT);
  agent.child({ kind: 'tool', name: 't' }).end();
  expect(agent.end()).toBeUndefined();
  expect(await Promise.all(promises)).toEqual([true]);
  expect((await query(url, '{ runs { nodes { status } } }')).runs.nodes).toEqual([{ status: 'SUCCEEDED' }]);
});

test('withRun gives the id, also inside a tool, and says so if it is handed one', async () => {
  const { recorder, read } = await start();
  const errors = printedErrors();
  const [id, tool] = withRun({ runId: 'mine', threadId: 'chat' }, (id) => [
    id,
    recorder.start({ kind: 'tool', name: 'ask' }),
  ]);
  const inner = tool.around(() => withRun({}, (id) => recorder.start(AGENT).end() ?? id));
  tool.end();
  expect(inner).toBe(id);
  expect(id).not.toBe('mine');
  const { runs } = await read('{ runs { nodes { id threadId eventCount } } }');
  expect(runs.nodes).toEqual([{ id, threadId: 'chat', eventCount: 6 }]);
  expect(errors).toEqual([[expect.stringMatching(/takes no "runId"/)]]);
});

test('whatever is thrown fails its span with a message', async () => {
  const { recorder, events } = await start();
  const circular = Object.assign(Object.create(null), { code: 7n });
  circular.self = circular;
  for (const thrown of [circular, Symbol('no'), null, 'text'])
    recorder.start({ kind: 'tool', name: 't' }).fail(thrown);
  const failures = (await events()).filter(({ type }) => type === 'tool_error');
  expect(failures.map(({ details }) => details.error)).toEqual([
    '{"code":"7","self":"[left out]"}',
    'Symbol(no)',
    'null',
    'text',
  ]);
});
