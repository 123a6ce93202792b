import { expect, it } from 'vitest';
import { watchThread } from '../../src/client/index.js';
import { startServer } from '../support/servers.js';
import { openClient, watch } from './support.js';
import { eventsOf, follow } from './views/support.js';

const TOKEN = 'a-token-of-some-length';
const EVENTS = 'subscription { events { id } }';
const step = (id) => ({ id, type: 'step', runId: 'r', threadId: 't' });

/** A server, and a token function for its thread "t" that counts its calls and can be made to fail. */
async function startBackend(seconds) {
  const server = await startServer({ token: TOKEN });
  const writer = openClient(server.url, { token: TOKEN });
  const mint = `mutation { createToken(scope: { threadId: "t" }, expiresInSeconds: ${seconds}) { token } }`;
  const backend = {
    server,
    writer,
    calls: 0,
    down: false,
    async token() {
      backend.calls++;
      if (backend.down) throw new Error('The backend is down');
      return (await writer.query(mint)).createToken.token;
    },
  };
  return backend;
}

it('renews before the expiry, with no outage and no event missed', async () => {
  const { server, token, ...backend } = await startBackend(6);
  const tokens = [];
  const client = openClient(server.url, { token: async () => tokens[tokens.push(await token()) - 1] });
  const inbox = watch(client, EVENTS);
  await inbox.stop.ready;
  const sent = [];
  while (tokens.length < 3) {
    sent.push(backend.writer.publish(step(`e${sent.length}`)));
    await expect.poll(() => inbox.error ?? inbox.ids()).toEqual(sent);
  }
  expect(client.states).toEqual(['connecting', 'connected']);
});

it('waits while the token function fails past the expiry, and then delivers what came meanwhile', async () => {
  const backend = await startBackend(3);
  const client = openClient(backend.server.url, { token: backend.token });
  const inbox = watch(client, EVENTS);
  await inbox.stop.ready;
  backend.down = true;
  await expect.poll(() => client.states.at(-1)).toBe('reconnecting');
  await backend.server.publish([step('meanwhile')]);
  await expect(client.query('{ headCursor }')).rejects.toMatchObject({
    code: 'TOKEN_UNAVAILABLE',
    message: expect.stringContaining('The backend is down'),
  });
  backend.down = false;
  await expect.poll(inbox.ids).toEqual(['meanwhile']);
  expect(inbox.error).toBeUndefined();
});

it('replaces a token that has expired unnoticed, as after a sleep, once for all requests', async () => {
  const [brief, fresh] = [1, 900].map(
    (seconds) => `mutation { createToken(scope: { runId: "r" }, expiresInSeconds: ${seconds}) { token } }`,
  );
  const { server, writer } = await startBackend(1);
  const old = (await writer.query(brief)).createToken.token;
  const probe = openClient(server.url, { token: old });
  await expect
    .poll(() => probe.query('{ headCursor }').catch(({ code }) => code), { interval: 200 })
    .toBe('TOKEN_EXPIRED');
  const cached = openClient(server.url, { token: () => old });
  await expect(cached.query('{ headCursor }')).rejects.toMatchObject({ code: 'TOKEN_UNAVAILABLE' });
  const tokens = [old, (await writer.query(fresh)).createToken.token];
  const client = openClient(server.url, { token: () => tokens.shift() });
  const answers = await Promise.all([1, 2, 3].map(() => client.query('{ run(id: "r") { id } }')));
  expect(answers).toEqual([{ run: null }, { run: null }, { run: null }]);
});

it('says so when the function gives no string', async () => {
  const { url } = await startServer({ token: TOKEN });
  const client = openClient(url, { token: async () => ({ token: TOKEN }) });
  await expect(client.query('{ headCursor }')).rejects.toThrow('as a string');
});

it('follows a thread with a token that reveals nothing more, also a run that joins it late', async () => {
  const { server, writer, token } = await startBackend(900);
  const store = follow(watchThread(openClient(server.url, { token }), 't'));
  await store.shows(({ status }) => status).toBe('absent');
  const r = eventsOf('r');
  await server.publish([r.start('Hello'), r.call('find'), r.model('m'), r.say('m', 'One')]);
  await server.publish([{ ...r.say('m', ' two'), threadId: 't' }]);
  const turns = ({ turns }) => turns;
  await store
    .shows(turns)
    .toMatchObject([{ request: 'Hello', answer: 'One two', tools: [{ name: 'find' }] }]);
  await server.publish([r.say('m', ' three')]);
  await store.shows(turns).toMatchObject([{ answer: 'One two three' }]);
  await server.publish([r.end({ success: false, error: 'Secret' })]);
  await store.shows(turns).toMatchObject([{ status: 'FAILED', error: null, answer: 'One two three' }]);
  await writer.query('mutation { deleteRun(id: "r") }');
  await store.shows().toMatchObject({ status: 'absent', turns: [] });
});
