import { AsyncLocalStorage } from 'node:async_hooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { flush, withRun } from '../../../src/adapters/core/index.js';
import { Recorder } from '../../../src/adapters/core/recorder.js';
import { holdRun } from '../../../src/adapters/core/scope.js';
import { withRunFor } from '../../../src/adapters/core/with-run.js';
import { startServer } from '../../support/servers.js';
import { AGENT, nextTurn, runsOn, startRecording } from './support.js';

const typesOf = ({ events }) => events.map(({ type }) => type);
const endOf = ({ events }) => events.find(({ type }) => type === 'run_complete').details;
const CALL = ['agent_start', 'agent_complete'];

test('before any instrument, a run waits for one', async () => {
  const { url } = await startServer();
  await withRun({ request: 'Hi' }, async (_, run) => {
    run.publish({ type: 'note' });
    new Recorder({ url }).start(AGENT).end();
  });
  await flush();
  expect((await runsOn(url)).map(typesOf)).toEqual([['run_start', 'note', ...CALL, 'run_complete']]);
});

test('a run is running from its entry, with its request, and a returned string is its answer', async () => {
  const { runs, call } = await startRecording();
  const options = { request: 'Where is it?', threadId: 'chat', labels: { user: 'ann' } };
  const returned = await withRun(options, async (id) => {
    expect(await runs()).toMatchObject([
      { id, status: 'RUNNING', threadId: 'chat', labels: { user: 'ann' } },
    ]);
    await call();
    await nextTurn();
    expect(await runs()).toMatchObject([{ status: 'RUNNING' }]);
    return 'On its way';
  });
  expect(returned).toBe('On its way');
  const [run] = await runs();
  expect(run).toMatchObject({ title: 'Where is it?', answer: 'On its way', status: 'SUCCEEDED' });
  expect(run.spans.map(({ kind, depth }) => `${kind} ${depth}`)).toEqual(['RUN 0', 'AGENT 1']);
});

test("the run's id is no answer", async () => {
  const { runs, call } = await startRecording();
  await withRun({}, (id) => call().then(() => id));
  expect(endOf((await runs())[0])).toEqual({});
});

test('a stream that also has a `then` is returned as it is', async () => {
  await startRecording();
  // biome-ignore lint/suspicious/noThenProperty: LangChain's streams can be awaited too
  const stream = { then() {}, async *[Symbol.asyncIterator]() {} };
  expect(withRun({}, () => stream)).toBe(stream);
  await flush();
});

test("an event of a withRun inside another has the inner one's labels", async () => {
  const { runs } = await startRecording();
  await withRun({}, async () =>
    withRun({ labels: { user: 'bob' } }, (_, run) => run.publish({ type: 'note' })),
  );
  expect(await runs()).toMatchObject([{ labels: { user: 'bob' } }]);
});

describe('its status', () => {
  const down = () => new Error('Overloaded');
  const ignore = () => {};
  test.each([
    ['a fallback', ({ call }) => call(down()).catch(() => call()), 'SUCCEEDED', 1],
    ['a failed last call', ({ call }) => call().then(() => call(down()).catch(ignore)), 'FAILED', 1],
    ['a failure that is passed on', ({ call }) => call(down()), 'FAILED', 1],
    ['a throw after a call', ({ call }) => call().then(() => Promise.reject(down())), 'FAILED', 1],
    ['a throw before a call', () => JSON.parse('{'), 'FAILED', 1],
    ['an abort', async () => AbortSignal.abort().throwIfAborted(), 'CANCELLED', 0],
    ['a pause', async ({ recorder }) => recorder.start(AGENT).end({ outcome: 'paused' }), 'PAUSED', 0],
    [
      "an abort with the caller's own reason",
      async ({ recorder }) => {
        const signal = AbortSignal.abort('The user left.');
        recorder.start(AGENT).fail(signal.reason, signal);
        throw signal.reason;
      },
      'CANCELLED',
      0,
    ],
    [
      'a failed internal call',
      ({ call }, run) => call().then(() => run.internal(() => call(down())).catch(ignore)),
      'SUCCEEDED',
      1,
    ],
    [
      'an internal call after a failed one',
      ({ call }, run) => call(down()).catch(() => run.internal(call).then(ignore)),
      'FAILED',
      1,
    ],
    [
      'an error of its own that it publishes',
      ({ call }, run) => run.publish({ type: 'error', details: { error: 'No cache' } }) && call(),
      'SUCCEEDED',
      1,
    ],
    [
      'a nested withRun that throws and is caught',
      ({ call }) => withRun({}, () => Promise.reject(down())).catch(() => call()),
      'SUCCEEDED',
      0,
    ],
  ])('after %s', async (_, work, status, errorCount) => {
    const rig = await startRecording();
    await (async () => withRun({}, (_, run) => work(rig, run)))().catch(ignore);
    expect(await rig.runs()).toMatchObject([{ status, errorCount }]);
  });

  test('is not changed by a call that starts after the end', async () => {
    const { runs, call } = await startRecording();
    const later = await withRun({}, () => call().then(() => AsyncLocalStorage.snapshot()));
    await runs();
    await later(() => call(down())).catch(ignore);
    const [run, ...others] = await runs();
    expect([run.status, others]).toEqual(['SUCCEEDED', []]);
    expect(typesOf(run)).toEqual(['run_start', ...CALL, 'run_complete', ...CALL]);
  });
});

describe('a run lasts', () => {
  const TWO_CALLS = [['run_start', ...CALL, ...CALL, 'run_complete']];

  test("through a call that outlives the function, and a framework's callback after it", async () => {
    const { runs, recorder, call } = await startRecording();
    const { agent, release, inRun } = withRun({}, () => ({
      agent: recorder.start(AGENT),
      release: holdRun(),
      inRun: AsyncLocalStorage.snapshot(),
    }));
    agent.stream('text', 'Hello');
    agent.end();
    await nextTurn();
    expect(await runs()).toMatchObject([{ status: 'RUNNING' }]);
    await inRun(call);
    release();
    expect(typesOf((await runs())[0]).slice(-3)).toEqual([...CALL, 'run_complete']);
  });

  test('through work that is left to the background', async () => {
    const { runs, call } = await startRecording();
    const { done } = withRun({}, () => ({ done: nextTurn().then(call).then(nextTurn).then(call) }));
    await done;
    expect((await runs()).map(typesOf)).toEqual(TWO_CALLS);
  });

  test.each([
    ['an async generator', (chunks) => chunks, (result) => result],
    ['a stream', (chunks) => ReadableStream.from(chunks), (result) => result],
    [
      'a response',
      (chunks) => new Response(ReadableStream.from(chunks), { status: 201, headers: { 'x-id': '7' } }),
      (result) => result.status === 201 && result.headers.get('x-id') === '7' && result.body,
    ],
  ])('while %s that it returned is read, and has the calls that the reads start', async (_, wrap, open) => {
    const { runs, call } = await startRecording();
    async function* chunks() {
      yield Buffer.from(await call('a'));
      for (const text of 'bc') yield Buffer.from(text);
      yield Buffer.from(await call('d'));
    }
    const result = await withRun({}, async () => wrap(chunks()));
    let text = '';
    for await (const chunk of open(result)) text += await nextTurn().then(() => chunk);
    expect(text).toBe('abcd');
    expect((await runs()).map(typesOf)).toEqual(TWO_CALLS);
  });

  test('no longer than a stream that breaks, whose reader gets the error', async () => {
    const { runs } = await startRecording();
    const stream = withRun({}, () => new ReadableStream({ pull: () => Promise.reject(new Error('Broke')) }));
    await expect(stream.getReader().read()).rejects.toThrow('Broke');
    expect(await runs()).toMatchObject([{ status: 'FAILED', error: 'Broke' }]);
  });

  test('no longer than its function, if the response is whole', async () => {
    const { runs, call } = await startRecording();
    const response = await withRun({}, async () => Response.json(await call()));
    expect(await runs()).toMatchObject([{ status: 'SUCCEEDED' }]);
    expect(await response.json()).toBe('Hello');
  });

  test('no longer than the patience for a stream that nobody reads', async () => {
    const { runs, recorder } = await startRecording();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    withRun({}, () => {
      const agent = recorder.start(AGENT);
      agent.child({ kind: 'model', name: 'm' });
      setTimeout(() => agent.cancelForNow('Nobody reads it.'), 5000);
      return new ReadableStream({}, { highWaterMark: 0 });
    });
    await vi.advanceTimersByTimeAsync(7000);
    vi.useRealTimers();
    expect((await runs()).map(endOf)).toEqual([{ outcome: 'cancelled' }]);
  });
});

test('all that starts in run.internal is internal, also when the handle is used outside the run', async () => {
  const { runs, recorder } = await startRecording();
  const [run, agent] = withRun({}, (_, run) => [run, recorder.start(AGENT)]);
  run.internal(() => {
    recorder.start({ kind: 'agent', name: 'guard' }).end();
    agent.child({ kind: 'tool', name: 'check' }).end();
    run.publish({ type: 'verdict' });
  });
  const id = run.publish({ type: 'refund', details: { cents: 5 } });
  agent.stream('text', 'Hi');
  agent.end();
  const [{ events }] = await runs();
  const internal = events.filter(({ details }) => details.internal);
  expect(internal.map(({ type }) => type)).toEqual(['agent_start', 'tool_start', 'verdict']);
  expect(events).toContainEqual({
    id,
    type: 'refund',
    parentEventId: events[0].id,
    details: { cents: 5 },
    metadata: {},
  });
});

test("a call's labels and thread win over the defaults, which no other call brings back", async () => {
  const { runs, call } = await startRecording({
    threadId: 'any',
    labels: { user: 'nobody', service: 'api' },
  });
  await withRun({}, () => call('a', { bag: { userId: 'ann', threadId: 'chat' } }).then(() => call()));
  await withRun({ labels: { user: 'bob' } }, async () => 'No call');
  const found = await runs();
  expect(found).toMatchObject([
    { threadId: 'chat', labels: { user: 'ann', service: 'api' } },
    { threadId: 'any', labels: { user: 'bob', service: 'api' } },
  ]);
  expect(JSON.stringify(found)).not.toContain('nobody');
});

test('a withRun joins the run around it only while that is under way', async () => {
  const { runs, call, recorder } = await startRecording();
  const later = await withRun({ request: 'Outer' }, async (outer) => {
    expect(await withRun({ request: 'Inner' }, (id) => call().then(() => `${id}!`))).toBe(`${outer}!`);
    return AsyncLocalStorage.snapshot();
  });
  await later(() => withRun({ request: 'Next' }, () => call()));
  const tool = recorder.start({ kind: 'tool', name: 'ask' });
  await tool.around(() => withRun({}, () => call()));
  tool.end();
  await tool.around(() => withRun({ request: 'After' }, () => call()));
  const found = await runs();
  expect(found.map((run) => run.events[0].details.message ?? typesOf(run))).toEqual([
    'Outer',
    'Next',
    ['tool_start', ...CALL, 'tool_complete'],
    'After',
  ]);
  expect(endOf(found[0])).toEqual({});
});

test('a call that is to record nothing keeps the answer and the error out too', async () => {
  const { runs, call } = await startRecording();
  const secretly = { records: { inputs: false, outputs: false }, details: { tool_definitions: ['SECRET'] } };
  await withRun({}, () => call('SECRET', secretly));
  await withRun({}, () => call('SECRET', secretly).then((text) => Promise.reject(text))).catch(() => {});
  const found = await runs();
  expect(found).toMatchObject([{ status: 'SUCCEEDED' }, { status: 'FAILED' }]);
  expect(JSON.stringify(found)).not.toContain('SECRET');
});

test('with two adapters, each server gets its own calls in a whole run', async () => {
  const [one, two] = [await startRecording({}, 'one'), await startRecording({}, 'two')];
  await withRunFor('one')({}, () => one.call());
  await withRunFor('one')({}, () => one.call().then(() => two.call()));
  const whole = ['run_start', ...CALL, 'run_complete'];
  expect((await one.runs()).map(typesOf)).toEqual([whole, whole]);
  expect((await two.runs()).map(typesOf)).toEqual([whole]);
});

test('waitUntil is told at the entry, and waits until the run is stored', async () => {
  const promises = [];
  const { url, call } = await startRecording({ waitUntil: (promise) => promises.push(promise) });
  withRun({}, () => nextTurn().then(call));
  expect(await Promise.all(promises)).toEqual([true]);
  expect(await runsOn(url)).toMatchObject([{ status: 'SUCCEEDED' }]);
});

test('on AWS Lambda a run is stored by the time its caller goes on', async () => {
  const { url, call } = await startRecording();
  vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', 'agent');
  onTestFinished(() => void vi.unstubAllEnvs());
  await withRun({}, () => call());
  expect(await flush({ timeoutMs: 0 })).toBe(true);
  await withRun(
    {},
    () => new Response(new ReadableStream({ start: (stream) => call().then(() => stream.close()) })),
  ).text();
  expect(await flush({ timeoutMs: 0 })).toBe(true);
  expect(await runsOn(url)).toMatchObject([{ status: 'SUCCEEDED' }, { status: 'SUCCEEDED' }]);
});
