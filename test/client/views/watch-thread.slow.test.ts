import { describe, expect, it } from 'vitest';
import { watchThread } from '../../../src/client/index.js';
import { startServer } from '../../support/servers.js';
import { openClient, range, startRelay } from '../support.js';
import { counting, eventsOf, follow } from './support.js';

const ids = ({ turns }) => turns.map(({ id }) => id);
const wholeTurn = (id) => [eventsOf(id, 't').start(), eventsOf(id, 't').end({ response: `Answer ${id}` })];

it('shows turns as they come, without delegates or other threads, however many stream at once', async () => {
  const server = await startServer();
  const store = follow(watchThread(openClient(server.url), 't'));
  await store.shows().toMatchObject({ status: 'absent', turns: [] });
  const runs = range(6).map((id) => eventsOf(id, 't'));
  await server.publish([
    ...runs.flatMap((run) => [run.start(), run.call('find'), run.model('m'), run.say('m', 'One')]),
    { ...eventsOf('delegate', 't').start(), parentEventId: 'e0-find' },
    eventsOf('other', 'u').start(),
  ]);
  const summary = ({ turns }) => turns.map(({ answer, tools, status }) => [answer, tools[0].status, status]);
  await store.shows(summary).toEqual(runs.map(() => ['One', 'RUNNING', 'RUNNING']));
  await server.publish(runs.flatMap((run) => [run.result('find'), run.say('m', ' two')]));
  await store.shows(summary).toEqual(runs.map(() => ['One two', 'SUCCEEDED', 'RUNNING']));
  await server.publish(runs.flatMap((run) => [run.say('m', ' three'), run.said('m'), run.end()]));
  await store.shows(summary).toEqual(runs.map(() => ['One two three', 'SUCCEEDED', 'SUCCEEDED']));
  expect(store.getSnapshot().turns[0]).toMatchObject({ request: 'Ask e0', childRuns: [{ id: 'delegate' }] });
  await expect.poll(() => server.subscriptionCount).toBe(2);
});

it('loads older turns on demand, and keeps them through an outage and an erasure', async () => {
  const server = await startServer();
  const relay = await startRelay(server.url);
  const all = range(12);
  await server.publish(all.flatMap(wholeTurn));
  const client = counting(openClient(relay.url));
  const store = follow(watchThread(client, 't', { pageSize: 5 }));
  await store.shows(ids).toEqual(all.slice(7));
  expect(client.queries).toBe(1);
  await server.publish([eventsOf('e3', 't').event('run_score', { name: 'thumb', value: 1 })]);
  store.loadOlder();
  store.loadOlder();
  await store.shows(ids).toEqual(all.slice(2));
  expect(store.getSnapshot()).toMatchObject({ hasOlder: true, loadingOlder: false });
  const scored = store.getSnapshot().turns[1];
  expect(scored).toMatchObject({ answer: 'Answer e3', scores: [{ value: 1 }] });

  relay.cut();
  await store.shows(({ connection }) => connection).toBe('reconnecting');
  await server.publish(wholeTurn('new'));
  relay.restore();
  await store.shows((state) => ids(state).slice(-10)).toEqual([...all.slice(3), 'new']);
  expect(store.getSnapshot().turns).toContain(scored);
  await client.query('mutation { deleteRun(id: "e8") }');
  await store.shows(ids).not.toContain('e8');
  store.loadOlder();
  await store.shows(ids).toEqual([...all.filter((id) => id !== 'e8'), 'new']);
  expect(store.getSnapshot().hasOlder).toBe(false);
});

it('reads a flood of turns in batches', async () => {
  const server = await startServer();
  const client = counting(openClient(server.url));
  const store = follow(watchThread(client, 't'));
  await store.shows(({ status }) => status).toBe('absent');
  await server.publish(range(100).flatMap(wholeTurn));
  await store.shows(ids).toEqual(range(100));
  expect(client.queries).toBeLessThan(10);
});

it('asks for fewer turns at a time when they do not fit in one answer', async () => {
  const server = await startServer({ limits: { responseBytes: 50_000 } });
  const all = range(12);
  const long = (id) => [eventsOf(id, 't').start(), eventsOf(id, 't').end({ response: 'x'.repeat(20_000) })];
  await server.publish(all.slice(0, 6).flatMap(long));
  const store = follow(watchThread(openClient(server.url), 't'));
  await store.shows(ids).toEqual(all.slice(0, 6));
  await server.publish(all.slice(6).flatMap(long));
  await store
    .shows(({ turns }) => turns.map(({ id, answer }) => [id, answer.length]))
    .toEqual(all.map((id) => [id, 20_000]));
});

describe.each(['the write token', 'a scoped token'])('with %s, a declared run', (holder) => {
  const REQUEST = `Plan a day. ${'Be thorough. '.repeat(40)}`.trim();
  const { event } = eventsOf('r', 't');
  const call = (id, details) => [
    event('agent_start', { message: `Prompt of ${id}`, ...details }, id, 'run'),
    event('model_request', details.internal ? { internal: true } : {}, `${id}-model`, id),
  ];
  const say = (id, content) => event('text_delta', { content }, undefined, `${id}-model`);
  const end = (id, response) => [
    event('model_response', { response }, undefined, `${id}-model`),
    event('agent_complete', { response }, undefined, id),
  ];
  const complete = (result) => event('run_complete', { result }, undefined, 'run');

  async function start() {
    const server = await startServer({ token: 'a-token-of-some-length' });
    const owner = openClient(server.url, { token: 'a-token-of-some-length' });
    const { createToken } = await owner.query('mutation { createToken(scope: { threadId: "t" }) { token } }');
    const client = holder === 'a scoped token' ? openClient(server.url, createToken) : owner;
    const store = follow(watchThread(client, 't'));
    let count = 0;
    /** Publishes events, and waits until the turn has counted them. */
    async function publish(...events) {
      await server.publish(events.flat());
      count += events.flat().length;
      await store.shows(({ turns }) => turns[0]?.eventCount).toBe(count);
    }
    await publish(event('run_start', { message: REQUEST }, 'run'));
    const answers = () => [...new Set(store.seen.flatMap(({ turns }) => turns[0]?.answer ?? []))];
    return { publish, answers, shows: () => store.shows(({ turns }) => turns[0]) };
  }

  it('shows its whole request and its reply, and not the guard or the note that stream around it', async () => {
    const { publish, answers, shows } = await start();
    await shows().toMatchObject({ request: REQUEST, answer: null, status: 'RUNNING' });
    await publish(call('guard', { internal: true, stream: true }), say('guard', 'ALLOW'));
    await publish(end('guard', 'ALLOW'), call('agent', { stream: true }), say('agent', 'Walk'));
    await shows().toMatchObject({ answer: 'Walk' });
    await publish(say('agent', ' the river.'));
    await shows().toMatchObject({ answer: 'Walk the river.' });
    await publish(end('agent', 'Walk the river.'), call('note', { internal: true, stream: true }));
    await publish(say('note', 'Likes rivers.'));
    await publish(end('note', 'Likes rivers.'), complete('Walk the river. Enjoy!'));
    await shows().toMatchObject({ request: REQUEST, answer: 'Walk the river. Enjoy!', status: 'SUCCEEDED' });
    expect(answers()).toEqual(['Walk', 'Walk the river.', 'Walk the river. Enjoy!']);
  });

  it('shows the text of its only call, which did not stream, by its end', async () => {
    const { publish, answers, shows } = await start();
    await publish(call('agent', {}), end('agent', 'Walk.'));
    if (holder === 'a scoped token') expect(answers()).toEqual([]);
    await publish(complete());
    await shows().toMatchObject({ request: REQUEST, answer: 'Walk.', status: 'SUCCEEDED' });
  });
});
