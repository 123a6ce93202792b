import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { notes, openClient, range, watch } from '../../client/support.js';
import { post, query, subscribeSse, subscribeWs } from '../../support/clients.js';
import { createDatabase, NO_POSTGRES, startNetwork } from '../../support/postgres.js';
import { bearer, codeOf, createKey, mint, OWNER, revokeKey, startOwned, statusOf } from './support.js';

const EVENTS = 'subscription { events { id } }';

/** Subscribes on both transports with a key, and with a scoped token that it makes. */
async function subscribeAll(url, key) {
  const { token } = await mint(url, key);
  const boxes = [key, token].flatMap((each) =>
    [subscribeWs, subscribeSse].map((subscribe) => subscribe(url, EVENTS, {}, bearer(each))),
  );
  return { token, boxes };
}

test('when a key expires, its subscriptions and tokens end, and it says so', async () => {
  const server = await startOwned();
  const key = await createKey(server.url, 'brief', ['READ', 'MINT'], { seconds: 100 });
  const { token, boxes } = await subscribeAll(server.url, key);
  await expect.poll(() => server.subscriptionCount).toBe(4);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 101_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  await expect.poll(() => boxes.every(({ errors }) => errors)).toBe(true);
  await expect.poll(() => server.subscriptionCount).toBe(0);
  expect(codeOf(await post(server.url, '{ headCursor }', {}, bearer(token)))).toBe('TOKEN_EXPIRED');
  expect(await post(server.url, '{ headCursor }', {}, bearer(key))).toMatchObject({
    status: 401,
    errors: [{ message: 'The key "brief" has expired.' }],
  });
});

test("a user's page goes on without a gap when the backend's key is replaced", async () => {
  const server = await startOwned();
  let key = await createKey(server.url, 'old', ['READ', 'MINT']);
  const box = watch(
    openClient(server.url, { token: async () => (await mint(server.url, key)).token }),
    EVENTS,
  );
  const send = (id) => server.publish([{ id, type: 'note', runId: 'r' }]);
  await expect.poll(() => server.subscriptionCount).toBe(1);
  await send('before');
  key = await createKey(server.url, 'new', ['READ', 'MINT']);
  await revokeKey(server.url, 'old');
  await send('after');
  await expect.poll(box.ids).toEqual(['before', 'after']);
});

test('a client with a token function publishes on when its key is replaced', async () => {
  const { url } = await startOwned();
  let key = await createKey(url, 'old', ['PUBLISH']);
  const client = openClient(url, { token: () => key });
  client.publish({ type: 'note' });
  await client.flush();
  key = await createKey(url, 'new', ['PUBLISH']);
  await revokeKey(url, 'old');
  client.publish({ type: 'note' });
  await client.flush();
  expect((await query(url, '{ events { totalCount } }', {}, OWNER)).events.totalCount).toBe(2);
});

describe.skipIf(NO_POSTGRES)('on PostgreSQL', () => {
  test('a key works on every server at once, and revoking it ends all that it has open there', async () => {
    const store = await createDatabase();
    const [first, second] = [await startOwned({ store }), await startOwned({ store })];
    const keys = [
      await createKey(first.url, 'ends', ['READ', 'MINT']),
      await createKey(first.url, 'stays', ['READ', 'MINT']),
    ];
    const [ends, stays] = [await subscribeAll(second.url, keys[0]), await subscribeAll(second.url, keys[1])];
    await expect.poll(() => second.subscriptionCount).toBe(8);

    await revokeKey(first.url, 'ends');
    await expect.poll(() => second.subscriptionCount).toBe(4);
    await first.publish([{ id: 'later', type: 'note', runId: 'r' }]);
    await expect.poll(() => stays.boxes.map(({ items }) => items.length)).toEqual([1, 1, 1, 1]);
    expect(ends.boxes.map(({ items, errors }) => [items.length, Boolean(errors)])).toEqual(
      Array(4).fill([0, true]),
    );
    expect([await statusOf(second.url, keys[0]), await statusOf(second.url, ends.token)]).toEqual([401, 401]);
  });

  test('while the database is down a key gets 503, never 401, and its events arrive afterwards', async () => {
    const network = await startNetwork(await createDatabase());
    const server = await startOwned({ store: network.url });
    const { url } = server;
    const [used, unused] = [
      await createKey(url, 'used', ['PUBLISH', 'READ']),
      await createKey(url, 'unused', ['PUBLISH']),
    ];
    const { token } = await mint(url, await createKey(url, 'backend', ['READ', 'MINT']));
    const box = subscribeWs(url, EVENTS, {}, bearer(used));
    await expect.poll(() => server.subscriptionCount).toBe(1);

    network.onSend = (link) => link.cut();
    for (const link of network.links) link.cut();
    const clients = [used, unused].map((key) => openClient(url, { token: key }));
    const ids = range(4);
    for (const [index, note] of notes(...ids).entries()) clients[index % 2].publish(note);
    const seen = new Set();
    const ask = async (each) => {
      const status = await statusOf(url, each);
      seen.add(status);
      return status;
    };
    await expect.poll(() => Promise.all([used, unused, token].map(ask))).toEqual([503, 503, 503]);
    const otlp = await fetch(`${url}/v1/traces`, { method: 'POST', headers: bearer(unused) });
    expect([otlp.status, seen.has(401)]).toEqual([503, false]);
    // An `EventSource` gives up for good on any status but 200.
    const stream = await fetch(`${url}/graphql?query=${EVENTS}&access_token=${token}`, {
      headers: { accept: 'text/event-stream' },
    });
    expect([stream.status, await stream.text()]).toEqual([200, expect.stringContaining('STORE_UNAVAILABLE')]);

    network.onSend = () => {};
    await Promise.all(clients.map((client) => client.flush()));
    const { events } = await query(url, '{ events { nodes { id } } }', {}, OWNER);
    expect(events.nodes.map(({ id }) => id).sort()).toEqual(ids);
    await expect.poll(() => box.items.length).toBe(4);
  });
});
