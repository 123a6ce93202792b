import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GraphQLError } from 'graphql';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { flush } from '../../src/adapters/core/index.js';
import { Recorder } from '../../src/adapters/core/recorder.js';
import { MemoryLog } from '../../src/log/memory-log.js';
import { AGENT, runScript, startGateway } from '../adapters/core/support.js';
import { createKey, OWNER, revokeKey, TOKEN } from '../server/keys/support.js';
import { connect, post, query } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';
import { notes, openClient, range, startRelay, watch } from './support.js';

/** A server that notes in `batches` how each came. It awaits `beforeBatch`, if that is set, with each. */
async function startWatched({ plugins = [], ...options } = {}) {
  const watched = { batches: [], beforeBatch: undefined };
  const plugin = {
    async onExecute({ args, context }) {
      const { events } = args.variableValues ?? {};
      if (!events) return;
      const batch = {
        way: context.connectionParams ? 'socket' : 'http',
        events,
        headers: context.req.headers,
      };
      watched.batches.push(batch);
      await watched.beforeBatch?.(batch);
    },
  };
  const server = await startServer({ ...options, plugins: [plugin, ...plugins] });
  return Object.assign(watched, { url: server.url, close: server.close });
}

/** Publishes events of another type than `note` until one has gone over the socket. */
async function reachSocket(server, client) {
  const nextWay = async () => {
    client.publish({ type: 'filler' });
    await client.flush();
    return server.batches.at(-1).way;
  };
  await expect.poll(nextWay).toBe('socket');
  server.batches.length = 0;
}

async function startOnSocket(serverOptions = {}, clientOptions = {}) {
  const server = await startWatched(serverOptions);
  const relay = await startRelay(server.url);
  const client = openClient(relay.url, clientOptions);
  await reachSocket(server, client);
  return { server, relay, client };
}

async function storedNotes(url, fields = 'id', headers = {}) {
  const document = `query ($after: Cursor) {
    events(filter: { types: ["note"] }, first: 1000, after: $after) { nodes { ${fields} } pageInfo { hasNextPage endCursor } }
  }`;
  const all = [];
  for (let page = { hasNextPage: true, endCursor: null }; page.hasNextPage; ) {
    const { events } = await query(url, document, { after: page.endCursor }, headers);
    all.push(...events.nodes);
    page = events.pageInfo;
  }
  return all;
}

const storedIds = async (url, headers) => (await storedNotes(url, 'id', headers)).map(({ id }) => id);

async function publishEach(client, ids) {
  for (const event of notes(...ids)) {
    client.publish(event);
    await client.flush();
  }
}

/** The websockets that this process asks of a server from now on. */
function upgradesTo(url) {
  const upgrades = [];
  const note = ({ request }) =>
    request.getHeader('upgrade') && request.getHeader('host') === new URL(url).host && upgrades.push(request);
  subscribe('http.client.request.start', note);
  onTestFinished(() => void unsubscribe('http.client.request.start', note));
  return upgrades;
}

describe('on the socket', () => {
  it('events are confirmed after their commit, a bad one is reported, and headers go along', async () => {
    const { server, client } = await startOnSocket({}, { headers: { 'x-tenant': 'a' } });
    const { append } = MemoryLog.prototype;
    let commit: (() => void) | undefined;
    const held = vi.spyOn(MemoryLog.prototype, 'append').mockImplementationOnce(async function (...args) {
      await new Promise((resolve) => {
        commit = resolve;
      });
      return append.apply(this, args);
    });
    onTestFinished(() => held.mockRestore());
    client.publish({ id: 'a', type: 'note' });
    client.publish({ id: 'bad', type: 'model_response', details: { input_tokens: 'lots' } });
    const settled = vi.fn();
    const flushing = client.flush().catch(settled);
    await expect.poll(() => commit).toBeDefined();
    expect(await storedIds(server.url)).toEqual([]);
    expect(settled).not.toHaveBeenCalled();
    commit();
    await flushing;
    expect(client.lost).toMatchObject([{ id: 'bad', code: 'BAD_USER_INPUT' }]);
    expect(await storedIds(server.url)).toEqual(['a']);
    expect(server.batches).toMatchObject([{ way: 'socket', headers: { 'x-tenant': 'a' } }]);
  });

  it('full batches go ahead of the answer, and none is stored behind one that fails', async () => {
    const { server, relay, client } = await startOnSocket();
    const sent = relay.bytesUp;
    server.beforeBatch = async () => {
      server.beforeBatch = undefined;
      // Each batch has 1,000 events of over 50 bytes.
      await expect.poll(() => relay.bytesUp - sent).toBeGreaterThan(3 * 50_000);
      throw new GraphQLError('Not now.', { extensions: { code: 'STORE_UNAVAILABLE' } });
    };
    for (const event of notes(...range(4500))) client.publish(event);
    await client.flush();
    expect(await storedIds(server.url)).toEqual(range(4500));
    expect(server.batches.slice(0, 2).map(({ way, events }) => `${way} ${events[0].id}`)).toEqual([
      'socket e0',
      'http e0',
    ]);
    expect(client.delays).toEqual([]);
  });

  it('the server runs nothing after a failed commit, whatever its client does', async () => {
    const { url } = await startServer();
    const failing = vi.spyOn(MemoryLog.prototype, 'append').mockRejectedValueOnce(new Error('disk full'));
    onTestFinished(() => failing.mockRestore());
    const socket = connect(url, { connectionParams: { publishing: true }, lazy: false, onNonLazyError() {} });
    const send = (id) =>
      socket
        .iterate({ query: `mutation { publish(event: { id: "${id}", type: "note" }) { status } }` })
        .next()
        .then(({ value }) => value.errors)
        .catch((errors) => errors);
    const answers = await Promise.all(['a', 'b', 'c'].map(send));
    expect(answers.map(([{ extensions }]) => extensions.code)).toEqual(Array(3).fill('STORE_UNAVAILABLE'));
    expect(await storedIds(url)).toEqual([]);
  });

  it('lost answers neither double nor reorder', async () => {
    const { server, relay, client } = await startOnSocket();
    relay.losesAnswers = true;
    for (const event of notes(...range(2500))) client.publish(event);
    await expect.poll(() => client.delays).toHaveLength(1);
    relay.losesAnswers = false;
    await client.flush();
    expect(server.batches[0].way).toBe('socket');
    expect(await storedIds(server.url)).toEqual(range(2500));
    await reachSocket(server, client);
  });

  it('a batch without an answer is sent again', async () => {
    const { server, relay, client } = await startOnSocket({}, { timeoutMs: 1000 });
    client.delays.length = 0;
    relay.freeze();
    await publishEach(client, ['a']);
    expect(await storedIds(server.url)).toEqual(['a']);
    expect(client.delays[0].message).toMatch(/no answer in 1000 ms/);
  });

  it('a process that was frozen does not trust its old socket', async () => {
    const { server, client } = await startOnSocket();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await publishEach(client, ['a']);
    expect(server.batches).toMatchObject([{ way: 'http' }]);
  });

  it.each([
    [{ batchEvents: 30 }, {}],
    [{ requestBytes: 5000, eventBytes: 1000 }, {}],
    [{}, { details: { a: JSON.parse('['.repeat(500) + ']'.repeat(500)) } }],
  ])('the limits %o hold, and cost no good event', async (limits, bad) => {
    const { server, client } = await startOnSocket({ limits });
    if (bad.details) client.publish({ id: 'bad', type: 'note', ...bad });
    const ids = range(bad.details ? 2100 : 200);
    for (const event of notes(...ids)) client.publish(event);
    await client.flush().catch(() => {});
    expect(await storedIds(server.url)).toEqual(ids);
    expect(client.lost.map(({ code }) => code)).toEqual(bad.details ? ['LIMIT_EXCEEDED'] : []);
  });

  it('a subscription that has just begun sees what its client publishes', async () => {
    const { client } = await startOnSocket();
    const events = watch(client, 'subscription { events { id } }');
    client.publish({ id: 'a', type: 'note' });
    await expect.poll(events.ids).toEqual(['a']);
  });

  it("a key's project, labels and permissions hold, until it is revoked", async () => {
    const server = await startWatched({ token: TOKEN, projects: { staging: {} } });
    const staging = `${server.url}/p/staging`;
    const token = await createKey(staging, 'agent', ['PUBLISH'], { labels: { service: 'api' } });
    const client = openClient(server.url, { token });
    await reachSocket(server, client);
    client.publish({ id: 'a', type: 'note', runId: 'r' });
    client.publish({ id: 'stop', type: 'cancel_request', runId: 'r' });
    await expect(client.flush()).rejects.toMatchObject({ code: 'FORBIDDEN' });
    expect(server.batches).toMatchObject([{ way: 'socket' }]);
    await revokeKey(staging, 'agent');
    await expect(publishEach(client, ['b'])).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
    expect(await storedNotes(staging, 'id run { labels }', OWNER)).toEqual([
      { id: 'a', run: { labels: { service: 'api' } } },
    ]);
    expect(await storedIds(server.url, OWNER)).toEqual([]);
  });

  it('an adapter leaves the socket of its last key', async () => {
    const server = await startWatched({ token: TOKEN });
    let key = await createKey(server.url, 'old', ['PUBLISH']);
    const agent = new Recorder({ url: server.url, token: () => key }).start(AGENT);
    const adapter = { publish: () => agent.child({ kind: 'tool', name: 'search' }).end(), flush };
    await reachSocket(server, adapter);
    key = await createKey(server.url, 'new', ['PUBLISH']);
    await agent.end();
    expect(await flush({ timeoutMs: 30_000 })).toBe(true);
    expect(server.batches.at(-1)).toMatchObject({ way: 'http', headers: { authorization: `Bearer ${key}` } });
  });

  it('a script waits for its last answer, and then ends by itself', async () => {
    const server = await startWatched();
    // The event that ends the loop is refused on the socket, so the script knows of it.
    server.beforeBatch = ({ way, events }) => {
      if (way === 'socket' && events[0].type === 'filler') events[0].timestamp = 'never';
    };
    const script = `import { createClient } from '${new URL('../../dist/client/index.js', import.meta.url)}';
      const client = createClient({ url: '${server.url}', onPublishError() {} });
      do client.publish({ type: 'filler' });
      while (await client.flush().then(() => true, () => false));
      client.publish({ id: 'last', type: 'note' });
      client.flush().then(() => console.log(process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind))));`;
    expect(await runScript(script)).toMatchObject({ code: 0, stdout: '[]\n', stderr: '' });
    expect(server.batches.at(-1)).toMatchObject({ way: 'socket', events: [{ id: 'last' }] });
  });

  it("publishes and subscribes where a bundler has put an empty module for ws's bufferutil", async () => {
    const server = await startWatched();
    server.beforeBatch = ({ way, events }) => {
      if (way === 'socket') events[0].type = 'by_socket';
    };
    const modules = tempDir();
    writeFileSync(join(modules, 'bufferutil.js'), '');
    const script = `import { createClient } from '${new URL('../../dist/client/index.js', import.meta.url)}';
      const client = createClient({ url: '${server.url}' });
      const timer = setInterval(() => client.publish({ type: 'filler' }), 10);
      for await (const { events } of client.iterate('subscription { events(filter: { types: ["by_socket"] }) { type } }')) {
        console.log(events.type);
        break;
      }
      clearInterval(timer);
      await client.close();`;
    const ended = await runScript(script, { NODE_PATH: modules });
    expect(ended).toMatchObject({ code: 0, stdout: 'by_socket\n', stderr: '' });
  });
});

describe('publishing stays on HTTP', () => {
  const onRequest = { onRequest() {} };

  it.each([
    ['for a few batches', {}, {}, 3],
    ['if the client asks for that', {}, { publishOverHttp: true }, 8],
    ['for a plugin that looks at requests', { plugins: [onRequest] }, {}, 8],
    ['for one that another adds', { plugins: [{ onPluginInit: (on) => on.addPlugin(onRequest) }] }, {}, 8],
    ['for a sign-in', { authenticate: () => ({ can: ['READ', 'PUBLISH'] }) }, {}, 8],
  ])('%s', async (_, serverOptions, clientOptions, count) => {
    const { url } = await startServer(serverOptions);
    const upgrades = upgradesTo(url);
    await publishEach(openClient(url, clientOptions), range(count));
    expect(await storedIds(url)).toEqual(range(count));
    expect(upgrades).toEqual([]);
  });

  it('behind a proxy that passes no websocket', async () => {
    const { url } = await startServer();
    const gateway = await startGateway(url, () => undefined);
    const upgrades = upgradesTo(gateway);
    const client = openClient(gateway);
    await publishEach(client, range(4));
    await expect.poll(() => upgrades[0]?.destroyed).toBe(true);
    await publishEach(client, ['a', 'b']);
    expect(await storedIds(url)).toEqual([...range(4), 'a', 'b']);
    expect(client.delays).toEqual([]);
  });

  it("if the program's own fetch leads to another server", async () => {
    const [named, real] = [await startWatched(), await startWatched()];
    const plain = fetch;
    vi.stubGlobal('fetch', (to, init) => plain(String(to).replace(named.url, real.url), init));
    onTestFinished(() => void vi.unstubAllGlobals());
    const upgrades = upgradesTo(named.url);
    const client = openClient(named.url);
    // A second attempt shows that the first has been given up.
    await expect
      .poll(() => publishEach(client, [`e${real.batches.length}`]).then(() => upgrades.length))
      .toBe(2);
    expect(named.batches).toEqual([]);
  });

  it('for a scoped token, which gets no offer', async () => {
    const { url } = await startServer({ token: TOKEN });
    const minting = 'mutation { createToken(scope: { runId: "r" }) { token } }';
    const { token } = (await post(url, minting, {}, OWNER)).data.createToken;
    const offerTo = (authorization) =>
      new Promise((connected) =>
        connect(url, {
          connectionParams: { authorization, publishing: true },
          lazy: false,
          onNonLazyError() {},
          on: { connected: (_, payload) => connected(payload.offer) },
        }),
      );
    expect(await offerTo(`Bearer ${token}`)).toBeUndefined();
    expect(await offerTo(OWNER.authorization)).toEqual(expect.any(String));
  });
});
