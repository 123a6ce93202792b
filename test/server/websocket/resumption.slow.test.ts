import { randomUUID } from 'node:crypto';
import { ApolloClient, gql, InMemoryCache } from '@apollo/client';
import { GraphQLWsLink } from '@apollo/client/link/subscriptions';
import { Client, subscriptionExchange } from '@urql/core';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { hold, serverOn, sharedLog } from '../../store/shared-log.js';
import { connect, publish, query, subscribeWith } from '../../support/clients.js';
import { createDatabase, DURABLE_STORES, NO_POSTGRES } from '../../support/postgres.js';
import { spawnServer, startServer } from '../../support/servers.js';
import { bearer, CREATE, idsOf, WRITER } from '../tokens/support.js';

const EVENTS = 'subscription ($after: Cursor) { events(after: $after) { id } }';
const notes = (from, to, rest = {}) =>
  Array.from({ length: to - from }, (_, index) => ({ id: `e${from + index}`, type: 'note', ...rest }));
const until = (get) => expect.poll(get, { timeout: 20_000 });

/** A stock client that reconnects only when `moveTo` names a server. `receipts` counts its answers to pings. */
function roaming(url, options = {}) {
  let go: () => void;
  const nextMove = () =>
    new Promise((resolve) => {
      go = resolve;
    });
  let moved = nextMove();
  const state = {
    receipts: 0,
    socket: null,
    moveTo(next) {
      url = next;
      go();
    },
  };
  const client = connect('', {
    url: () => `${url.replace('http', 'ws')}/graphql`,
    retryAttempts: 100,
    retryWait: () => moved,
    on: {
      connected(socket) {
        state.socket = socket;
        moved = nextMove();
      },
      pong: () => state.receipts++,
    },
    ...options,
  });
  // Disposing of a client waits for its retry.
  onTestFinished(() => go());
  return Object.assign(state, { client });
}

/** Apollo Client and urql, each set up as its own manual says. Returns the ids that each has had. */
function followWithBoth(client, variables) {
  const [byApollo, byUrql] = [[], []];
  new ApolloClient({ link: new GraphQLWsLink(client), cache: new InMemoryCache() })
    .subscribe({ query: gql(EVENTS), variables, fetchPolicy: 'no-cache' })
    .subscribe(({ data, error }) => byApollo.push(error ?? data.events.id));
  const forwardSubscription = (request) => ({
    subscribe: (sink) => ({ unsubscribe: client.subscribe(request, sink) }),
  });
  new Client({ url: '/', exchanges: [subscriptionExchange({ forwardSubscription })] })
    .subscription(EVENTS, variables)
    .subscribe(({ data, error }) => byUrql.push(error ?? data.events.id));
  return [byApollo, byUrql];
}

async function followFromNowAndHead(url) {
  const roamer = roaming(url);
  const { headCursor } = await query(url, '{ headCursor }');
  const lists = [{}, { after: headCursor }].flatMap((variables) => followWithBoth(roamer.client, variables));
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  await until(metrics).toMatch(/^eventail_subscriptions 4$/m);
  return { roamer, lists };
}

const allHave = (lists, count) => until(() => lists).toEqual(lists.map(() => idsOf(notes(0, count))));

for (const { name, skip, create } of DURABLE_STORES) {
  describe.skipIf(skip)(`Apollo Client and urql on ${name}`, () => {
    it('get each event once across restarts, also one before their first event', async () => {
      const store = await create();
      let server = await startServer({ store });
      const { roamer, lists } = await followFromNowAndHead(server.url);
      for (const from of [0, 20]) {
        await server.close();
        server = await startServer({ store });
        await server.publish(notes(from, from + 10));
        roamer.moveTo(server.url);
        await allHave(lists, from + 10);
        await server.publish(notes(from + 10, from + 20));
      }
      await allHave(lists, 40);
    });

    it('miss nothing across kill -9', async () => {
      const args = ['--store', await create()];
      const first = await spawnServer(args);
      const { roamer, lists } = await followFromNowAndHead(first.url);
      await publish(first.url, notes(0, 10));
      await allHave(lists, 10);
      await first.kill();
      const second = await spawnServer(args);
      await publish(second.url, notes(10, 20));
      roamer.moveTo(second.url);
      await until(() => lists.map((ids) => [...new Set(ids)])).toEqual(lists.map(() => idsOf(notes(0, 20))));
    });
  });
}

it.skipIf(NO_POSTGRES)(
  'gives each event once across a move to another server, while events flow',
  async () => {
    const store = await createDatabase();
    const [first, second] = [await startServer({ store }), await startServer({ store })];
    const { roamer, lists } = await followFromNowAndHead(first.url);
    roamer.moveTo(second.url);
    for (let next = 0; next < 100; next++) {
      await second.publish(notes(next, next + 1));
      if (next === 20) void first.close();
    }
    await allHave(lists, 100);
    await until(() => second.subscriptionCount).toBe(4);
    await second.publish(notes(100, 101));
    await allHave(lists, 101);
  },
);

/** Closes a server, lets `meanwhile` write to the next one on the same log, and then moves the client there. */
async function restart(server, log, roamer, meanwhile, options = {}) {
  await server.close();
  const next = await serverOn(log, options);
  await meanwhile(next);
  roamer.moveTo(next.url);
  return next;
}

const bookmarksIn = (log) => log.meta.list('bookmark/');

it('resumes after what was confirmed when a connection drops', async () => {
  const log = sharedLog();
  const server = await serverOn(log);
  const roamer = roaming(server.url);
  const box = subscribeWith(roamer.client, EVENTS);
  await until(() => server.subscriptionCount).toBe(1);
  await server.publish(notes(0, 5));
  await until(async () => (await bookmarksIn(log))[0]?.value).toContain('"position":5');
  // These are sent, and never read.
  roamer.socket.pause();
  await server.publish(notes(5, 10));
  const { socket } = roamer;
  socket.onmessage = null;
  socket.terminate();
  roamer.moveTo(server.url);
  await until(() => idsOf(box.items)).toEqual(idsOf(notes(0, 10)));
});

it('resumes the subscriptions to runs, spans and erasures', async () => {
  const log = sharedLog();
  const server = await serverOn(log);
  const start = (runId) => ({ id: `${runId}-start`, type: 'tool_call', runId, details: { toolName: 'a' } });
  const roamer = roaming(server.url);
  const runs = subscribeWith(roamer.client, 'subscription { runUpdated { id } }');
  const spans = subscribeWith(roamer.client, 'subscription { spanUpdated(runId: "later") { id } }');
  const erased = subscribeWith(roamer.client, 'subscription { runErased }');
  await until(() => server.subscriptionCount).toBe(3);
  await server.publish([start('before'), start('doomed')]);
  await until(() => runs.items).toHaveLength(2);
  const other = await serverOn(log);
  await server.close();
  await other.publish([start('later')]);
  await other.store.deleteRun('doomed');
  roamer.moveTo(other.url);
  await until(() => [idsOf(runs.items).slice(2), idsOf(spans.items), erased.items]).toEqual([
    ['later'],
    ['later-start'],
    ['doomed'],
  ]);
});

it('tells a subscriber to erasures when the ids that it missed are gone', async () => {
  const log = sharedLog();
  const server = await serverOn(log);
  await server.publish(notes(0, 1, { runId: 'doomed' }));
  const roamer = roaming(server.url);
  const erased = subscribeWith(roamer.client, 'subscription { runErased }');
  await until(() => server.subscriptionCount).toBe(1);
  await server.close();
  const between = await serverOn(log);
  await between.store.deleteRun('doomed');
  await restart(between, log, roamer, () => {});
  await until(() => erased.errors?.[0].extensions.code).toBe('CURSOR_EXPIRED');
});

it('goes on although retention has passed the cursor that it first gave', async () => {
  const log = sharedLog();
  const server = await serverOn(log);
  const roamer = roaming(server.url);
  const { headCursor } = await query(server.url, '{ headCursor }');
  const box = subscribeWith(roamer.client, EVENTS, { after: headCursor });
  await server.publish(notes(0, 5));
  await until(() => box.items).toHaveLength(5);
  await restart(server, log, roamer, async (next) => {
    await next.publish(notes(5, 10));
    expect(await next.store.expire(5)).toBe(5);
  });
  await until(() => idsOf(box.items)).toEqual(idsOf(notes(0, 10)));
});

describe('with a scoped token', () => {
  const options = { token: 'write-token' };
  const mint = async (url, user, seconds = 900) =>
    bearer((await query(url, CREATE, { scope: { labels: { user } }, seconds }, WRITER)).createToken.token);
  const owned = (user) => ({ runId: user, metadata: { user } });

  it('goes on in the middle of the earlier events of a run that joins late', async () => {
    const log = sharedLog();
    const server = await serverOn(log, options);
    const roamer = roaming(server.url, { connectionParams: await mint(server.url, 'ann') });
    const box = subscribeWith(roamer.client, 'subscription { events { id details } }');
    await until(() => server.subscriptionCount).toBe(1);
    await server.publish(notes(0, 600, { runId: 'ann' }));
    let reads = 0;
    const gate = hold(server.store.bodies, 'read', () => ++reads > 1 && box.items.length > 0);
    await server.publish(notes(600, 601, owned('ann')));
    await until(() => gate.held).toBeGreaterThan(0);
    expect(box.items.length).toBeLessThan(600);
    await restart(server, log, roamer, gate.release, options);
    await until(() => idsOf(box.items)).toEqual(idsOf(notes(0, 601)));
  });

  it('goes on with a renewed token', async () => {
    const server = await startServer(options);
    let seconds = 4;
    const roamer = roaming(server.url, { connectionParams: () => mint(server.url, 'ann', seconds) });
    const box = subscribeWith(roamer.client, EVENTS);
    await until(() => server.subscriptionCount).toBe(1);
    seconds = 900;
    let count = 0;
    while (server.subscriptionCount > 0) {
      await server.publish(notes(count, ++count, owned('ann')));
      await until(() => server.subscriptionCount === 0 || box.items.length === count).toBe(true);
    }
    await server.publish(notes(count, count + 5, owned('ann')));
    roamer.moveTo(server.url);
    await until(() => idsOf(box.items)).toEqual(idsOf(notes(0, count + 5)));
  });

  it("lets nobody take or push out another scope's bookmark", async () => {
    const log = sharedLog();
    const server = await serverOn(log, { ...options, limits: { subscriptions: 3 } });
    const id = randomUUID();
    const ann = roaming(server.url, {
      connectionParams: await mint(server.url, 'ann'),
      generateID: () => id,
    });
    const box = subscribeWith(ann.client, EVENTS);
    await until(() => bookmarksIn(log)).toHaveLength(1);
    ann.socket.terminate();
    await server.publish([...notes(0, 3, owned('ann')), ...notes(3, 6, owned('bob'))]);
    const connectionParams = await mint(server.url, 'bob');
    for (let round = 0; round < 12; round++) {
      await until(() => server.subscriptionCount).toBe(0);
      const bob = roaming(server.url, { connectionParams, generateID: () => (round ? randomUUID() : id) });
      const bobs = subscribeWith(bob.client, EVENTS);
      await until(() => server.subscriptionCount).toBe(1);
      await server.publish([{ id: `bob${round}`, type: 'note', ...owned('bob') }]);
      await until(() => idsOf(bobs.items)).toEqual([`bob${round}`]);
      bob.socket.terminate();
    }
    await until(async () => (await bookmarksIn(log)).length).toBeLessThanOrEqual(6);
    ann.moveTo(server.url);
    await until(() => idsOf(box.items)).toEqual(idsOf(notes(0, 3)));
  });
});

it('remembers no id that is not random, and forgets what the client has completed', async () => {
  const log = sharedLog();
  const server = await serverOn(log);
  subscribeWith(connect(server.url, { generateID: () => '1' }), EVENTS);
  const box = subscribeWith(connect(server.url, { lazy: false }), EVENTS);
  await until(() => server.subscriptionCount).toBe(2);
  await until(() => bookmarksIn(log)).toHaveLength(1);
  box.stop();
  await until(() => bookmarksIn(log)).toEqual([]);
});

it('sends nothing before the start is saved, but does not wait for a store that can only be read', async () => {
  const log = sharedLog();
  const server = await serverOn(log);
  const update = vi.spyOn(log.meta, 'update').mockRejectedValue(new Error('The disk is full.'));
  const reading = hold(log.meta, 'read');
  const box = subscribeWith(connect(server.url), EVENTS);
  const unremembered = subscribeWith(connect(server.url, { generateID: () => '1' }), EVENTS);
  await until(() => server.subscriptionCount).toBe(2);
  await server.publish(notes(0, 3));
  await until(() => unremembered.items).toHaveLength(3);
  expect(box.items).toEqual([]);
  reading.release();
  await until(() => box.items).toHaveLength(3);
  update.mockRestore();
  await until(() => bookmarksIn(log)).toHaveLength(1);
});
