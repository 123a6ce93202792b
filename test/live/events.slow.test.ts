import { describe, expect, test } from 'vitest';
import { connect, publish, query, subscribeWith, TRANSPORTS } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const TAIL =
  'subscription ($after: Cursor, $filter: EventFilter) { events(after: $after, filter: $filter) { id cursor } }';
const numbered = (from, count, more = {}) =>
  Array.from({ length: count }, (_, n) => ({ id: `${from + n}`, type: 'step', ...more }));
const ids = (list) => list.map(({ id }) => id);

describe.each(TRANSPORTS)('over $name', ({ subscribe }) => {
  test('an event between an empty query and the subscription is delivered', async () => {
    const { url } = await startServer();
    const { events } = await query(url, '{ events { headCursor } }');
    await publish(url, numbered(0, 1));
    const inbox = subscribe(url, TAIL, { after: events.headCursor });
    await publish(url, numbered(1, 1));
    await expect.poll(() => ids(inbox.items)).toEqual(['0', '1']);
  });

  test('a burst of 5,000 arrives once and in order, and history does not', async () => {
    const server = await startServer();
    await publish(server.url, numbered(-5, 5));
    const inbox = subscribe(server.url, TAIL);
    await expect.poll(() => server.subscriptionCount).toBe(1);
    await publish(server.url, numbered(0, 5000));
    await expect.poll(() => inbox.items.length).toBe(5000);
    expect(ids(inbox.items)).toEqual(ids(numbered(0, 5000)));
  });

  test('a cursor of another log, or past the end, ends the subscription with its code', async () => {
    const [{ url }, other] = [await startServer(), await startServer()];
    const { headCursor } = await query(url, '{ headCursor }');
    for (const after of [
      (await query(other.url, '{ headCursor }')).headCursor,
      `${headCursor.slice(0, -1)}9`,
    ]) {
      const inbox = subscribe(url, TAIL, { after });
      await expect.poll(() => inbox.errors?.[0].extensions).toEqual({ code: 'UNKNOWN_CURSOR' });
    }
  });

  test('200 clients that drop while subscribing to a silent run leave no subscription', async () => {
    const server = await startServer();
    const documents = [
      TAIL,
      'subscription { spanUpdated(runId: "silent") { id } }',
      'subscription { runUpdated { id } }',
    ];
    const open = (n) => subscribe(server.url, documents[n % 3], { filter: { runId: 'silent' } });
    const settled = Array.from({ length: 100 }, (_, n) => open(n));
    await expect.poll(() => server.subscriptionCount).toBe(100);
    const hasty = Array.from({ length: 100 }, (_, n) => open(n));
    await expect.poll(() => server.subscriptionCount).toBeGreaterThan(100);
    for (const inbox of [...hasty, ...settled]) inbox.stop();
    await expect.poll(() => server.subscriptionCount).toBe(0);
  });

  test('relations show the state at each delivery', async () => {
    const server = await startServer();
    const inbox = subscribe(
      server.url,
      'subscription { events(from: BEGINNING) { run { status eventCount } } }',
    );
    for (const [index, type] of ['agent_start', 'agent_complete'].entries()) {
      await server.publish([{ type, runId: 'r' }]);
      await expect.poll(() => inbox.items.length).toBe(index + 1);
    }
    expect(inbox.items.map(({ run }) => run)).toEqual([
      { status: 'RUNNING', eventCount: 1 },
      { status: 'SUCCEEDED', eventCount: 2 },
    ]);
  });
});

test('a client whose socket is cut again and again under load resumes without a gap or a repeat', async () => {
  const server = await startServer();
  const received = [];
  let after = (await query(server.url, '{ headCursor }')).headCursor;
  const publishing = (async () => {
    for (let from = 0; from < 3000; from += 10) await publish(server.url, numbered(from, 10));
  })();
  let cuts = 0;
  for (; received.length < 3000; cuts++) {
    let socket: { terminate(): void };
    const inbox = subscribeWith(
      connect(server.url, { on: { opened: (opened) => (socket = opened) } }),
      TAIL,
      { after },
    );
    await expect.poll(() => inbox.items.length).toBeGreaterThan(0);
    socket.terminate();
    await expect.poll(() => inbox.errors).toBeDefined();
    received.push(...inbox.items);
    after = received.at(-1).cursor;
  }
  await publishing;
  expect(cuts).toBeGreaterThan(1);
  expect(ids(received)).toEqual(ids(numbered(0, 3000)));
  await expect.poll(() => server.subscriptionCount).toBe(0);
});

test('a bad operation fails alone, and its socket goes on', async () => {
  const server = await startServer();
  const client = connect(server.url);
  const good = subscribeWith(client, 'subscription { events(from: BEGINNING) { id } }');
  const bad = [
    'subscription {',
    'subscription { nothing }',
    'subscription ($a: Cursor!) { events(after: $a) { id } }',
  ].map((document) => subscribeWith(client, document));
  await expect
    .poll(() => bad.map(({ errors }) => errors?.[0].extensions.code))
    .toEqual(bad.map(() => 'BAD_USER_INPUT'));
  await server.publish(numbered(0, 1));
  await expect.poll(() => good.items).toEqual([{ id: '0' }]);
  expect(server.subscriptionCount).toBe(1);
});
