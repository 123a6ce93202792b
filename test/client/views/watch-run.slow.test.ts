import { expect, it } from 'vitest';
import { watchRun } from '../../../src/client/index.js';
import { startServer } from '../../support/servers.js';
import { openClient, range, startRelay } from '../support.js';
import { counting, eventsOf, follow } from './support.js';

const r = eventsOf('r');
const names = ({ run }) => run?.spans.map(({ name }) => name);
const erase = (server, id) => openClient(server.url).query(`mutation { deleteRun(id: "${id}") }`);

it('follows a run from before its start to its score, and its end comes with its whole answer', async () => {
  const server = await startServer();
  const store = follow(watchRun(openClient(server.url), 'r'));
  await store.shows().toEqual({ status: 'absent', connection: 'connected', error: null, run: null });
  const request = `Two\nlines ${'and more '.repeat(30)}`.trim();
  await server.publish([
    r.start(request),
    r.model('m1'),
    r.say('m1', 'Let me look.'),
    r.said('m1'),
    r.call('find'),
  ]);
  await store
    .shows()
    .toMatchObject({ run: { request, answer: 'Let me look.', tools: [{ status: 'RUNNING' }] } });
  await server.publish([
    r.say('find', 'not for the user'),
    r.result('find'),
    r.model('m2'),
    r.say('m2', 'It is '),
  ]);
  await store.shows().toMatchObject({ run: { answer: 'It is ', tools: [{ status: 'SUCCEEDED' }] } });
  const { tools } = store.getSnapshot().run;
  await server.publish([
    r.say('m2', 'here.'),
    r.said('m2'),
    r.end(),
    r.event('run_score', { name: 'thumb', value: 1 }),
  ]);
  await store.shows().toMatchObject({ run: { status: 'SUCCEEDED', scores: [{ name: 'thumb', value: 1 }] } });
  expect(store.getSnapshot().run.tools).toBe(tools);
  expect(store.seen.find(({ run }) => run?.status === 'SUCCEEDED').run.answer).toBe('It is here.');
  expect(store.seen.map(({ run }) => run?.answer).join()).not.toContain('not for');
});

it('receives each piece of streamed text once, and never shows less than before', async () => {
  const server = await startServer();
  const relay = await startRelay(server.url);
  let text = 'x'.repeat(100_000);
  await server.publish([r.start(), r.model('m'), r.say('m', text)]);
  const store = follow(watchRun(openClient(relay.url), 'r'));
  for (const word of range(30)) {
    text += word;
    await server.publish([r.say('m', word)]);
    await store.shows(({ run }) => run?.answer === text).toBe(true);
  }
  expect(relay.bytesDown).toBeLessThan(6 * text.length);
  const lengths = store.seen.map(({ run }) => run?.answer.length ?? 0);
  expect(lengths).toEqual(lengths.toSorted((a, b) => a - b));
});

it('puts deltas that arrive out of order where the server does', async () => {
  const server = await startServer();
  const at = (offset, event) => ({ ...event, timestamp: new Date(Date.now() + offset).toISOString() });
  await server.publish([at(-9000, r.start()), at(-8000, r.say('agent', 'a'))]);
  const store = follow(watchRun(openClient(server.url), 'r'));
  const early = at(-7000, r.say('agent', 'b'));
  await server.publish([at(0, r.say('agent', 'c'))]);
  await store.shows(({ run }) => run?.answer).toBe('ac');
  await server.publish([early]);
  await store.shows(({ run }) => run.answer).toBe('abc');
});

it('moves a span whose parent comes late, and drops one that proves to be a copy', async () => {
  const server = await startServer();
  const store = follow(watchRun(openClient(server.url), 'r'));
  const tree = ({ run }) => run?.spans.map(({ id, parent }) => [id, parent?.id]);
  const time = Date.now();
  const at = (ago, event) => ({ ...event, timestamp: new Date(time - ago).toISOString() });
  const tool = { tool_name: 'find', call_id: 'c' };
  await server.publish([at(10, r.event('tool_start', tool, 'started', 'agent'))]);
  await store.shows(tree).toEqual([['r-started', undefined]]);
  await server.publish([at(30, r.start())]);
  await store.shows(tree).toEqual([
    ['r-agent', undefined],
    ['r-started', 'r-agent'],
  ]);
  await server.publish([at(20, r.event('tool_call', tool, 'announced', 'agent'))]);
  await store.shows(tree).toEqual([
    ['r-agent', undefined],
    ['r-announced', 'r-agent'],
  ]);
});

it('forgets what is erased, also when it is sent again or the client was away', async () => {
  const server = await startServer();
  const relay = await startRelay(server.url);
  const delegate = { ...eventsOf('d').start(), agentName: 'helper', parentEventId: 'r-old' };
  await server.publish([r.start(), r.call('old'), delegate, r.end()]);
  const store = follow(watchRun(openClient(relay.url), 'r'));
  await store.shows(names).toEqual(['agent', 'old', 'helper']);
  await erase(server, 'd');
  await store.shows(names).toEqual(['agent', 'old']);
  await erase(server, 'r');
  await store.shows().toMatchObject({ status: 'absent', run: null });
  await server.publish([r.start(), r.call('second'), r.end()]);
  await store.shows(names).toEqual(['agent', 'second']);

  relay.cut();
  await store
    .shows()
    .toMatchObject({ status: 'ready', connection: 'reconnecting', error: { code: 'UNREACHABLE' } });
  await erase(server, 'r');
  await server.publish([r.start(), r.call('third')]);
  relay.restore();
  await store.shows(names).toEqual(['agent', 'third']);
  expect(store.getSnapshot()).toMatchObject({ connection: 'connected', error: null });
});

it('starts with its first listener, survives StrictMode, and stops with its last', async () => {
  const server = await startServer();
  await server.publish([r.start(), r.end()]);
  const client = counting(openClient(server.url));
  const { subscribe, getSnapshot, getServerSnapshot } = watchRun(client, 'r');
  expect(getSnapshot()).toBe(getServerSnapshot());
  expect(client.states).toEqual([]);
  subscribe(() => {})();
  const leave = subscribe(() => {});
  await expect.poll(() => getSnapshot().status).toBe('ready');
  expect(client.queries).toBe(1);
  expect(getServerSnapshot().status).toBe('loading');
  leave();
  await expect.poll(() => [server.subscriptionCount, client.states.at(-1)]).toEqual([0, 'closed']);
});

it('reports a wrong token, works with the read token, and refuses an empty id', async () => {
  const server = await startServer({ token: 'write-token-0123456789', readToken: 'read-token-0123456789' });
  await server.publish([r.start()]);
  let token = 'wrong';
  const client = openClient(server.url, { token: () => token });
  const store = follow(watchRun(client, 'r'));
  await store.shows().toMatchObject({ status: 'error', error: { code: 'UNAUTHENTICATED' } });
  token = 'read-token-0123456789';
  store.retry();
  await store.shows().toMatchObject({ status: 'ready', error: null });
  expect(() => watchRun(client, '')).toThrow('not empty');
});

it('loads 20,000 spans with one query, and keeps the objects of those that do not change', async () => {
  const server = await startServer();
  await server.publish([r.start()]);
  for (const batch of range(20))
    await server.publish(range(1000).flatMap((id) => [r.call(batch + id), r.result(batch + id)]));
  const client = counting(openClient(server.url));
  const store = follow(watchRun(client, 'r'));
  await store.shows(({ run }) => run?.spans.length).toBe(20_001);
  expect(client.queries).toBe(1);
  const before = store.getSnapshot().run.spans;
  await server.publish([r.call('last')]);
  await store.shows(({ run }) => run.spans.length).toBe(20_002);
  expect(store.getSnapshot().run.spans[10_000]).toBe(before[10_000]);
});
