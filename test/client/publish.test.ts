import { expect, it } from 'vitest';
import { forwardTo } from '../../src/client/index.js';
import { EventBus } from '../../src/index.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { notes, openClient, range, startRelay } from './support.js';

async function stored(url, fields = 'id') {
  return (await query(url, `{ events(first: 1000) { nodes { ${fields} } } }`)).events.nodes;
}

const storedIds = async (url) => (await stored(url)).map((event) => event.id);

it('adds an id and the time of the call, and keeps the event as it was then', async () => {
  const { url } = await startServer();
  const relay = await startRelay(url);
  const client = openClient(relay.url);
  relay.cut();
  const details = { list: [1] };
  const before = Date.now();
  const id = client.publish({ type: 'note', details });
  const after = Date.now();
  details.list.push(2);
  await expect.poll(() => client.delays.map((error) => error.code)).toEqual(['UNREACHABLE']);
  relay.restore();
  await client.flush();
  const [event] = await stored(url, 'id timestamp details');
  expect(event).toMatchObject({ id, details: { list: [1] } });
  expect(Date.parse(event.timestamp)).toBeGreaterThanOrEqual(before);
  expect(Date.parse(event.timestamp)).toBeLessThanOrEqual(after);
});

it('stores what JSON cannot carry as the library does, also from a bus', async () => {
  const { url } = await startServer();
  const client = openClient(url);
  const bus = new EventBus();
  bus.subscribe('*', forwardTo(client));
  const values = [Number.NaN, 2n ** 60n, 5n, new Set([1]), new Map([['a', 1]]), new Error('no'), '\ud83e\0'];
  const event = {
    type: 'tool_call',
    timestamp: '1970-01-02T00:00:00.000123Z',
    runId: 'r',
    parentEventId: 'p',
    details: { values },
  };
  const local = await bus.publish(event);
  const id = client.publish(event);
  await client.flush();
  expect(await stored(url, 'id type timestamp runId parentEventId details')).toEqual([
    { ...event, id: local.id, details: local.details },
    { ...event, id, details: local.details },
  ]);
});

it('neither doubles nor reorders when answers are lost', async () => {
  const { url } = await startServer();
  const relay = await startRelay(url);
  const client = openClient(relay.url);
  relay.losesAnswers = true;
  const ids = [client.publish({ type: 'note' })];
  await expect.poll(() => client.delays).toHaveLength(1);
  expect(await storedIds(url)).toEqual(ids);
  ids.push(client.publish({ type: 'note' }));
  relay.losesAnswers = false;
  await client.flush();
  expect(await storedIds(url)).toEqual(ids);
});

it('tries again when a request gets no answer', async () => {
  const { url } = await startServer();
  const relay = await startRelay(url);
  const client = openClient(relay.url, { timeoutMs: 1000 });
  const first = client.publish({ type: 'note' });
  await client.flush();
  await expect.poll(() => storedIds(url)).toEqual([first]);
  relay.freeze();
  const second = client.publish({ type: 'note' });
  await client.flush();
  expect(await storedIds(url)).toEqual([first, second]);
  expect(client.delays[0].message).toMatch(/no answer in 1000 ms/);
});

it.each([{ batchEvents: 30 }, { requestBytes: 3000, eventBytes: 1000 }])(
  'keeps within %o',
  async (limits) => {
    const { url } = await startServer({ limits });
    const client = openClient(url);
    for (const event of notes(...range(300))) client.publish(event);
    await client.flush();
    expect(await storedIds(url)).toEqual(range(300));
  },
);

it('reports each bad event, and loses no other', async () => {
  const { url } = await startServer({ limits: { requestBytes: 100_000, eventBytes: 50_000 } });
  const client = openClient(url);
  const loop = {};
  loop.self = loop;
  const bad = {
    loop: [{ type: 'note', details: loop }, 'BAD_USER_INPUT'],
    value: [{ type: 'model_response', details: { input_tokens: 'lots' } }, 'BAD_USER_INPUT'],
    field: [{ type: 'note', extra: 1 }, 'BAD_USER_INPUT'],
    untyped: [{}, 'BAD_USER_INPUT'],
    date: [{ type: 'note', timestamp: new Date(Number.NaN) }, 'BAD_USER_INPUT'],
    deep: [{ type: 'note', details: { a: JSON.parse('['.repeat(500) + ']'.repeat(500)) } }, 'LIMIT_EXCEEDED'],
    huge: [{ type: 'note', details: { text: 'x'.repeat(20_000_000) } }, 'LIMIT_EXCEEDED'],
    'after-loop': [{ type: 'other' }, 'ID_CONFLICT'],
  };
  for (const [id, [event]] of Object.entries(bad)) {
    client.publish({ ...event, id });
    client.publish({ type: 'note', id: `after-${id}` });
  }
  await expect(client.flush()).rejects.toThrow(/^8 events were not published/);
  expect(client.lost.map(({ id, code }) => [id, code])).toEqual(
    Object.entries(bad).map(([id, [, code]]) => [id, code]),
  );
  expect(await storedIds(url)).toEqual(Object.keys(bad).map((id) => `after-${id}`));
  await expect(client.flush()).resolves.toBeUndefined();
});

it('reports what a full buffer refuses, and sends the rest later', async () => {
  const { url } = await startServer();
  const relay = await startRelay(url);
  const client = openClient(relay.url, { bufferSize: 1000 });
  relay.cut();
  for (const event of notes(...range(50))) client.publish(event);
  await expect(client.flush({ signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    name: 'TimeoutError',
  });
  relay.restore();
  await expect(client.flush()).rejects.toMatchObject({ code: 'BUFFER_FULL' });
  const ids = await storedIds(url);
  expect(ids.length).toBeGreaterThan(10);
  expect([...ids, ...client.lost.map((each) => each.id)]).toEqual(range(50));
});

it('gives up on a token that may not write', async () => {
  const { url } = await startServer({ token: 'a-token-that-writes', readToken: 'a-token-that-reads' });
  const client = openClient(url, { token: 'a-token-that-reads' });
  for (const event of notes('a', 'b')) client.publish(event);
  await expect(client.flush()).rejects.toMatchObject({ code: 'FORBIDDEN' });
  expect(client.lost.map((each) => each.id)).toEqual(['a', 'b']);
});

it('sends what it can when closed, and reports the rest', async () => {
  const { url } = await startServer();
  const relay = await startRelay(url);
  const [reached, cutOff] = [openClient(url), openClient(relay.url)];
  relay.cut();
  reached.publish({ id: 'a', type: 'note' });
  cutOff.publish({ id: 'b', type: 'note' });
  await Promise.all([reached.close({ graceMs: 30_000 }), cutOff.close({ graceMs: 50 })]);
  cutOff.publish({ id: 'c', type: 'note' });
  expect(await storedIds(url)).toEqual(['a']);
  expect(cutOff.lost.map(({ id, code }) => `${id} ${code}`)).toEqual(['b CLOSED', 'c CLOSED']);
  await expect(reached.query('{ headCursor }')).rejects.toMatchObject({ code: 'CLOSED' });
});
