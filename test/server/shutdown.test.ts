import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import {
  expectAllAcknowledged,
  note,
  PUBLISH,
  progress,
  startWriters,
  TAIL,
  tryPublish,
  wholeLog,
} from '../faults/load.js';
import { connect, publish, subscribeSse, subscribeWith } from '../support/clients.js';
import { createDatabase, DURABLE_STORES, NO_POSTGRES, sql } from '../support/postgres.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';

for (const { name, skip, create } of DURABLE_STORES) {
  test.skipIf(skip)(`SIGTERM under load on ${name} answers every commit that it makes`, async () => {
    const store = await create();
    let url: string | undefined;
    const load = startWriters(8, () => url);
    for (let round = 0; round < 3; round++) {
      const server = await spawnServer(['--store', store]);
      url = server.url;
      await progress(load, 500);
      url = undefined;
      expect(await server.kill('SIGTERM')).toBe(0);
    }
    ({ url } = await startServer({ store }));
    await load.stop();
    expectAllAcknowledged(await wholeLog(url), load);
    // A commit without an answer would have come back as a duplicate.
    expect(load.duplicates).toBe(0);
  });
}

test.skipIf(NO_POSTGRES)(
  'commits that are waiting at SIGTERM are made and answered, over HTTP and websocket',
  async () => {
    const store = await createDatabase();
    const server = await spawnServer(['--store', `${store}?timeout=120`]);
    const client = connect(server.url);
    const watcher = subscribeWith(client, TAIL);
    await publish(server.url, [note('first')]);
    await expect.poll(() => watcher.items.length).toBe(1);
    const holder = new pg.Client(store);
    await holder.connect();
    await holder.query('BEGIN; SELECT 1 FROM eventail_log FOR UPDATE');

    const overHttp = tryPublish(server.url, [note('http')]);
    const waiting =
      "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    await expect.poll(() => sql(store, waiting)).toHaveLength(1);
    const overWs = subscribeWith(client, PUBLISH, { events: [note('ws')] });
    const behindIt = subscribeWith(client, '{ events { totalCount } }');
    await expect.poll(() => behindIt.completed).toBe(true);
    const exited = server.kill('SIGTERM');
    const isListening = () =>
      fetch(`${server.url}/healthz`).then(
        () => true,
        () => false,
      );
    await expect.poll(isListening).toBe(false);
    await holder.end();

    expect([await overHttp, await exited]).toEqual(['STORED', 0]);
    await expect.poll(() => overWs.items[0]?.results[0].status).toBe('STORED');
  },
);

test('graphql-ws reconnects by itself, and an SSE stream breaks off instead of completing', async () => {
  const store = join(tempDir(), 'events.db');
  const first = await spawnServer(['--store', store]);
  let serving = Promise.resolve(first);
  const closes = [];
  const client = connect(first.url, {
    url: async () => `${(await serving).url.replace('http', 'ws')}/graphql`,
    retryAttempts: 5,
    retryWait: async () => {},
    on: { closed: ({ code }) => closes.push(code) },
  });
  const [ws, sse] = [subscribeWith(client, TAIL), subscribeSse(first.url, TAIL)];
  await publish(first.url, [note('before')]);
  for (const { items } of [ws, sse]) await expect.poll(() => items.length).toBe(1);

  serving = first.kill('SIGINT').then(() => spawnServer(['--store', store]));
  await publish((await serving).url, [note('after')]);
  await expect.poll(() => ws.items.at(-1).id).toBe('after');
  expect(await first.exited).toBe(0);
  expect([closes, ws.completed, ws.errors]).toEqual([[1001], false, undefined]);
  expect([sse.completed, sse.errors]).toEqual([false, expect.any(Error)]);
});

test('a connection that is busy when the server begins to stop takes one more request at most', async () => {
  const server = await startServer();
  const socket = connectTcp(new URL(server.url).port, '127.0.0.1').setEncoding('utf8');
  onTestFinished(() => socket.destroy());
  const event = '{"type":"x"}';
  socket.write(
    `POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${event.length}\r\nExpect: 100-continue\r\n\r\n`,
  );
  await once(socket, 'data');
  const closing = server.close();
  socket.write(`${event}GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n`);
  const [, write, health] = (await socket.toArray()).join('').split('HTTP/1.1 ');
  expect([write, health]).toEqual([
    expect.stringMatching(/^503/),
    expect.stringMatching(/connection: close/i),
  ]);
  await closing;
});

test('a client that never finishes its request does not keep the server from stopping', async () => {
  const server = await startServer();
  const socket = connectTcp(new URL(server.url).port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => socket.destroy());
  socket.write(
    'POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n',
  );
  await once(socket, 'data');
  await server.close();
  await expect.poll(() => socket.closed).toBe(true);
  await expect(server.publish([note('late')])).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
});
