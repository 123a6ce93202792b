import { expect, it } from 'vitest';
import { publish } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { notes, openClient, range, watch } from './support.js';

async function take(iterator, count) {
  const items = [];
  for await (const data of iterator) if (items.push(Object.values(data)[0]) === count) break;
  return items;
}

it('subscribes before it is read, and unsubscribes when the loop ends', async () => {
  const client = openClient((await startServer()).url);
  const events = client.iterate('subscription { events { id } }');
  for (const event of notes('a', 'b')) client.publish(event);
  await client.flush();
  expect(await take(events, 2)).toEqual([{ id: 'a' }, { id: 'b' }]);
  await expect.poll(() => client.states.at(-1)).toBe('closed');
});

it('leaves events on the server while the reader is behind, and misses none', async () => {
  const { url } = await startServer();
  const client = openClient(url);
  const details = { text: 'x'.repeat(100_000) };
  await publish(
    url,
    range(100).map((id) => ({ id, type: 'note', details })),
  );
  const events = client.iterate('subscription { events(from: BEGINNING) { id details } }');
  await expect.poll(() => client.states).toEqual(['connecting', 'connected', 'closed']);
  expect((await take(events, 100)).map((event) => event.id)).toEqual(range(100));
});

it('keeps only the latest unread state of a run', async () => {
  const { url } = await startServer();
  const client = openClient(url);
  const document = 'subscription { runUpdated { id eventCount } }';
  const runs = client.iterate(document);
  const witness = watch(client, document);
  await runs.ready;
  for (const runId of ['a', 'a', 'a', 'b']) {
    const seen = witness.items.length;
    await publish(url, [{ type: 'note', runId }]);
    await expect.poll(() => witness.items.length).toBeGreaterThan(seen);
  }
  expect(await take(runs, 2)).toEqual([
    { id: 'a', eventCount: 3 },
    { id: 'b', eventCount: 1 },
  ]);
});

it('throws a fatal error, and ends when the client is closed', async () => {
  const client = openClient((await startServer()).url);
  await expect(take(client.iterate('subscription { events { nope } }'), 1)).rejects.toThrow(/"nope"/);
  const waiting = take(client.iterate('subscription { events { id } }'), 1);
  await client.close();
  expect(await waiting).toEqual([]);
  await expect(take(client.iterate('subscription { events { id } }'), 1)).rejects.toMatchObject({
    code: 'CLOSED',
  });
});
