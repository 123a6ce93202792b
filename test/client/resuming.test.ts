import { join } from 'node:path';
import { expect, test } from 'vitest';
import { query, subscribeWs } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';
import { notes, openClient, range, startRelay, watch } from './support.js';

const count = async (url) => (await query(url, '{ events { totalCount } }')).events.totalCount;

test('a quiet subscriber outlives retention, whatever its filter, and is not sent runs again', async () => {
  const store = join(tempDir(), 'events.db');
  const first = await startServer({ store, retain: '0.2s' });
  const relay = await startRelay(first.url);
  const client = openClient(relay.url);
  const quiet = watch(client, 'subscription { events(filter: { text: "boom" }) { id } }');
  const runs = watch(client, 'subscription { runUpdated { id } }');
  await expect.poll(() => first.subscriptionCount).toBe(2);
  await first.publish(notes('unrelated'));
  await expect.poll(() => count(first.url)).toBe(0);
  await first.publish([{ type: 'note', runId: 'seen' }]);
  await expect.poll(runs.ids).toEqual(['seen']);
  await first.close();

  const second = await startServer({ store });
  await second.publish([{ id: 'hit', type: 'note', runId: 'new', details: { text: 'boom' } }]);
  relay.target = second.url;
  await expect.poll(() => [quiet.ids(), runs.ids()]).toEqual([['hit'], ['seen', 'new']]);
});

test('a subscription waits for room on a full server, and misses nothing', async () => {
  const server = await startServer({ limits: { subscriptions: 1 } });
  const other = subscribeWs(server.url, 'subscription { events { id } }');
  await expect.poll(() => server.subscriptionCount).toBe(1);
  const client = openClient(server.url);
  const box = watch(client, 'subscription { events { id } }');
  await expect.poll(() => client.states).toContain('reconnecting');
  await server.publish(notes('meanwhile'));
  other.stop();
  await expect.poll(box.ids).toEqual(['meanwhile']);
});

test('publishing waits for room in a full index, and drops nothing', async () => {
  const server = await startServer({ limits: { indexBytes: 200_000 } });
  const fill = () => server.publish(Array(10).fill({ type: 'note', runId: 'old' }));
  while (await fill().catch(() => null));
  const client = openClient(server.url);
  for (const event of notes(...range(50))) client.publish(event);
  await expect.poll(() => client.delays[0]).toMatchObject({ code: 'STORE_UNAVAILABLE', limit: 'indexBytes' });
  await query(server.url, 'mutation { deleteRun(id: "old") }');
  await client.flush();
  expect([client.lost, await count(server.url)]).toEqual([[], 50]);
});
