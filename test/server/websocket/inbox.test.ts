import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { startServer } from '../../support/servers.js';

test('a burst of subscriptions opens over many turns, and a later message does not overtake it', async () => {
  const count = 300;
  const server = await startServer({ limits: { socketSubscriptions: 1000 } });
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  socket.send('{"type":"connection_init"}');
  await once(socket, 'message');
  const answered = [];
  socket.on(
    'message',
    (data) => JSON.parse(data).payload?.data?.events && answered.push(JSON.parse(data).id),
  );

  const send = (id, query) => socket.send(JSON.stringify({ id, type: 'subscribe', payload: { query } }));
  for (let index = 0; index < count; index++) send(`${index}`, `subscription { events { id${index}: id } }`);
  send('write', 'mutation { publish(event: { type: "note" }) { status } }');
  const seen = new Set();
  for (; server.subscriptionCount < count; await nextTurn()) seen.add(server.subscriptionCount);
  expect(seen.size).toBeGreaterThan(3);
  await expect.poll(() => answered.length).toBe(count);
});
