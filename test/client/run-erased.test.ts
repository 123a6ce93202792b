import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { watchThread } from '../../src/client/index.js';
import { startApp } from '../server/tokens/support.js';
import { drain, openStore } from '../store/history/support.js';
import { query, TRANSPORTS } from '../support/clients.js';
import { createDatabase, NO_POSTGRES, startNetwork } from '../support/postgres.js';
import { startServer, tempDir } from '../support/servers.js';
import { openClient, startRelay, watch } from './support.js';

const ERASED = 'subscription { runErased }';
const runs = (threadId, ...ids) => ids.map((runId) => ({ type: 'note', runId, threadId }));
const DELETE = 'mutation ($id: ID!) { deleteRun(id: $id) }';

test('after an outage a client gets the ids that it missed, and a scoped one only its own', async () => {
  const app = await startApp();
  await app.publish([...runs('mine', 'before', 'a', 'b'), ...runs('other', 'foreign')]);
  await app.query(DELETE, { id: 'before' });
  const relay = await startRelay(app.url);
  const tokens = ['write-token', (await app.holder({ threadId: 'mine' })).token];
  const [all, own] = tokens.map((token) => watch(openClient(relay.url, { token }), ERASED));
  await expect.poll(() => app.server.subscriptionCount).toBe(2);
  relay.cut();
  for (const id of ['foreign', 'a']) await app.query(DELETE, { id });
  relay.restore();
  await expect.poll(() => [all.items, own.items]).toEqual([['foreign', 'a'], ['a']]);
  await app.query(DELETE, { id: 'b' });
  await expect.poll(() => own.items).toEqual(['a', 'b']);
});

test('after a restart a client goes on if nothing was erased, and else is told to reload; its views do', async () => {
  const store = join(tempDir(), 'events.db');
  let server = await startServer({ store });
  await server.publish(runs('t', 'a', 'b', 'c', 'd'));
  await query(server.url, DELETE, { id: 'a' });
  const relay = await startRelay(server.url);
  const client = openClient(relay.url);
  const erased = watch(client, ERASED);
  const view = watchThread(client, 't');
  view.subscribe(() => {});
  const turns = () => view.getSnapshot().turns.map(({ id }) => id);
  await expect.poll(turns).toEqual(['b', 'c', 'd']);
  async function restart() {
    await server.close();
    server = await startServer({ store });
    relay.target = server.url;
    relay.restore();
  }

  await restart();
  await query(server.url, DELETE, { id: 'b' });
  await expect.poll(() => [erased.items, turns()]).toEqual([['b'], ['c', 'd']]);
  relay.cut();
  await query(server.url, DELETE, { id: 'c' });
  await restart();
  await expect
    .poll(() => erased.error)
    .toMatchObject({ code: 'CURSOR_EXPIRED', message: expect.stringContaining('Reload') });
  await expect.poll(turns).toEqual(['d']);
  await query(server.url, DELETE, { id: 'd' });
  await expect.poll(() => view.getSnapshot().status).toBe('absent');
});

test.skipIf(NO_POSTGRES)(
  'a server that was cut off gives the ids that it knows, and says that it missed one',
  async () => {
    const database = await createDatabase();
    const network = await startNetwork(database);
    const [near, far] = [await startServer({ store: database }), await startServer({ store: network.url })];
    await far.publish(runs('t', 'seen'));
    const inboxes = TRANSPORTS.map(({ subscribe }) => subscribe(far.url, ERASED));
    await expect.poll(() => far.subscriptionCount).toBe(2);
    network.silence();
    await near.publish(runs('t', 'unseen'));
    for (const id of ['seen', 'unseen']) await query(near.url, DELETE, { id });
    network.silent = false;
    for (const link of network.links) link.cut();
    for (const inbox of inboxes) {
      await expect.poll(() => inbox.errors?.[0].extensions.code).toBe('CURSOR_EXPIRED');
      expect(inbox.items).toEqual(['seen']);
    }
  },
);

test('the ids of erased runs leave memory after ten minutes', async () => {
  const store = await openStore('memory');
  await store.publish(runs('t', 'a'));
  await store.deleteRun('a');
  const resume = () =>
    drain(
      store,
      store.model.runs.watchErasures(() => {}, 1),
    );
  expect(await resume()).toEqual(['a']);
  const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 601_000);
  store.model.passTime().next();
  later.mockRestore();
  await expect(resume()).rejects.toMatchObject({ code: 'CURSOR_EXPIRED' });
});
