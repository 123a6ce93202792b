import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { bearer, createKey, OWNER, startOwned } from '../server/keys/support.js';
import { SMALL, serverWithStore, stopClock } from '../store/history/support.js';
import { publish, query, subscribeWs } from '../support/clients.js';
import { createDatabase, DURABLE_STORES, NO_POSTGRES, startNetwork } from '../support/postgres.js';
import { startServer } from '../support/servers.js';
import {
  becomes,
  controlOf,
  end,
  LEASE_MS,
  limits,
  postJson,
  runOf,
  start,
  startHolder,
  statusOf,
  typesOf,
} from './support.js';

const EAGER = { ...SMALL, indexSegmentEvents: 1 };
let witnesses = 0;

/** Waits until a run that nobody renews has been abandoned. Any lease that was left earlier has lapsed by then too. */
async function outlastLease(url) {
  const id = `witness-${++witnesses}`;
  await publish(url, [start(id, id)]);
  await becomes(url, id, 'ABANDONED');
}

const tool = (runId) => ({
  type: 'tool_start',
  runId,
  parentEventId: `${runId}-start`,
  details: { tool_name: 'build' },
});

test('the run of a killed process is abandoned, with its spans, and subscribers are told', async () => {
  const server = await startServer({ limits });
  const { url } = server;
  const runs = subscribeWs(url, 'subscription { runUpdated(filter: { id: "r" }) { status } }');
  const spans = subscribeWs(url, 'subscription { spanUpdated(runId: "r") { name status } }');
  await expect.poll(() => server.subscriptionCount).toBe(2);
  const holder = startHolder(url, 'lease', ['r']);
  await publish(url, [start('r', 'lease'), tool('r')]);
  await outlastLease(url);
  expect(await statusOf(url, 'r')).toBe('RUNNING');
  expect(await typesOf(url, 'r')).toEqual(['run_start', 'tool_start']);

  holder.kill();
  await expect.poll(() => runs.items.at(-1)).toEqual({ status: 'ABANDONED' });
  await expect.poll(() => spans.items.at(-1)).toEqual({ name: 'build', status: 'ABANDONED' });
  await outlastLease(url);
  expect(await typesOf(url, 'r')).toEqual(['run_start', 'tool_start', 'run_abandoned']);
  const { runs: listed } = await query(
    url,
    '{ runs(filter: { id: "r", status: [ABANDONED] }) { totalCount } }',
  );
  expect(listed.totalCount).toBe(1);
});

test('a quiet tool of three hours is running under a lease, and is abandoned without one', async () => {
  const passTime = stopClock();
  const { url, store } = await serverWithStore({}, EAGER);
  await publish(url, [start('held', 'lease'), tool('held'), start('plain'), tool('plain'), { type: 'note' }]);
  passTime(3 * 3600_000);
  await store.evictor.evict();
  const fields = 'status spans { nodes { status } }';
  const running = { status: 'RUNNING' };
  expect(await runOf(url, 'held', fields)).toEqual({ ...running, spans: { nodes: [running, running] } });
  expect((await query(url, '{ runs(filter: { status: [RUNNING] }) { nodes { id } } }')).runs.nodes).toEqual([
    { id: 'held' },
  ]);
  expect(await statusOf(url, 'plain')).toBe('ABANDONED');
});

test('an agent that was only cut off ends its run truly, though its end is older than the verdict', async () => {
  const { url } = await startServer({ limits });
  const timestamp = Date.now();
  await publish(url, [start('r', 'lease', { timestamp })]);
  await becomes(url, 'r', 'ABANDONED');
  await publish(url, [{ ...end('r', { result: 'Done.' }), timestamp: timestamp + 5 }]);
  expect(await runOf(url, 'r', 'status answer durationMs')).toEqual({
    status: 'SUCCEEDED',
    answer: 'Done.',
    durationMs: 5,
  });
});

test('a renewal brings an abandoned run back, also from the cold index, and it can lapse again', async () => {
  const { url, store } = await serverWithStore({ limits }, EAGER);
  await publish(url, [start('r', 'lease'), tool('r')]);
  await becomes(url, 'r', 'ABANDONED');
  await publish(url, [{ type: 'note' }]);
  await store.evictor.evict();
  expect(store.model.size.hotEvents).toBe(1);
  expect(await statusOf(url, 'r')).toBe('ABANDONED');
  const holder = startHolder(url, 'lease', ['r']);
  await becomes(url, 'r', 'RUNNING');
  holder.kill();
  await becomes(url, 'r', 'ABANDONED');
  expect((await typesOf(url, 'r')).slice(2)).toEqual(['run_abandoned', 'run_recovered', 'run_abandoned']);
});

test('a run lives while any of its leases lists it, and one that its live process has lost is abandoned', async () => {
  const { url } = await startServer({ limits });
  startHolder(url, 'caller', ['shared']);
  startHolder(url, 'callee', ['other']);
  const callee = { type: 'agent_start', runId: 'shared', details: { lease_id: 'callee' } };
  await publish(url, [start('shared', 'caller'), callee, start('lost', 'caller')]);
  await becomes(url, 'lost', 'ABANDONED');
  await outlastLease(url);
  expect(await statusOf(url, 'shared')).toBe('RUNNING');
});

test('messages to a dead agent do not keep its run alive', async () => {
  const { url } = await startServer({ limits });
  await publish(url, [start('r', 'lease')]);
  await expect.poll(async () => (await controlOf(url).steer('r', 'Hello?')).code).toBe('CONFLICT');
  expect(await statusOf(url, 'r')).toBe('ABANDONED');
});

test('a middleware that keeps only some types drops no verdict', async () => {
  const { url } = await startServer({ limits, only: ['run_start'] });
  await publish(url, [start('dead', 'lease'), start('stopped')]);
  await becomes(url, 'dead', 'ABANDONED');
  expect(await controlOf(url).cancel('stopped', 'Enough.')).toEqual({ status: 'CANCELLED' });
});

test('nothing is abandoned while renewals cannot be written', async () => {
  const { url, store } = await serverWithStore({ limits });
  const holder = startHolder(url, 'lease', ['r']);
  await publish(url, [start('r', 'lease')]);
  const failing = vi.spyOn(store.meta, 'update').mockRejectedValue(new Error('The disk is full.'));
  await expect.poll(() => holder.answers).toBeGreaterThan(12);
  failing.mockRestore();
  await outlastLease(url);
  expect(await typesOf(url, 'r')).toEqual(['run_start']);
});

describe.each(DURABLE_STORES)('on $name', ({ skip, create }) => {
  test.skipIf(skip)('a restart abandons only the run whose agent died meanwhile', async () => {
    const store = await create();
    const first = await startServer({ store, limits: { leaseMs: 60_000 } });
    await publish(first.url, [start('alive', 'a'), start('dead', 'd')]);
    const holder = startHolder(first.url, 'a', ['alive']);
    await first.close();
    await sleep(2 * LEASE_MS); // the outage
    const { url } = await startServer({ store, limits });
    holder.url = url;
    await becomes(url, 'dead', 'ABANDONED');
    await outlastLease(url);
    expect(await typesOf(url, 'alive')).toEqual(['run_start']);
  });
});

describe.skipIf(NO_POSTGRES)('with PostgreSQL', () => {
  test('an outage of the database abandons nothing', async () => {
    const network = await startNetwork(await createDatabase());
    const { url } = await startServer({ store: network.url, limits });
    const holder = startHolder(url, 'lease', ['r']);
    await publish(url, [start('r', 'lease')]);
    network.onSend = (link) => link.cut();
    const { answers } = holder;
    await expect.poll(() => holder.answers).toBeGreaterThan(answers + 12);
    network.onSend = () => {};
    await expect.poll(() => publish(url, [{ type: 'note' }]).then(Boolean, () => false)).toBe(true);
    await outlastLease(url);
    expect(await typesOf(url, 'r')).toEqual(['run_start']);
  });

  test("two servers give one verdict, and one does not abandon the other's agents when that goes down", async () => {
    const store = await createDatabase();
    const [a, b] = [await serverWithStore({ store, limits }), await startServer({ store, limits })];
    startHolder(a.url, 'lease', ['r']);
    await publish(a.url, [start('dead', 'gone'), start('r', 'lease')]);
    await becomes(b.url, 'dead', 'ABANDONED');
    await expect.poll(() => a.store.meta.list('lease/')).toHaveLength(1);
    await a.close();
    await outlastLease(b.url);
    await outlastLease(b.url);
    expect(await typesOf(b.url, 'dead')).toEqual(['run_start', 'run_abandoned']);
    expect(await statusOf(b.url, 'r')).toBe('RUNNING');
    await expect.poll(() => statusOf(b.url, 'r'), { interval: 200, timeout: 45_000 }).toBe('ABANDONED');
  });

  test('an agent hears each request once and in order, whichever server it asks', async () => {
    const store = await createDatabase();
    const servers = [
      await startServer({ store, limits: { leaseMs: 60_000 } }),
      await startServer({ store, limits: { leaseMs: 60_000 } }),
    ];
    const holder = startHolder(servers[0].url, 'lease', ['r0']);
    const sent = [];
    for (let index = 0; index < 12; index++) {
      const { url } = servers[index % 2];
      // The holder lists none of the later runs.
      await publish(url, [start(`r${index}`, 'lease')]);
      await controlOf(servers[index % 3 ? 0 : 1].url).steer(`r${index}`, `text ${index}`);
      sent.push(`text ${index}`);
      holder.url = url;
      if (index % 2) await expect.poll(() => holder.heard.map(({ content }) => content)).toEqual(sent);
    }
  });
});

test('a key that may only publish hears of its own runs alone, and learns no position', async () => {
  const { url } = await startOwned({ limits: { leaseMs: 60_000 } });
  const [agent, reader] = [
    bearer(await createKey(url, 'agent', ['PUBLISH'])),
    bearer(await createKey(url, 'reader', ['READ'])),
  ];
  const { steer } = controlOf(url, OWNER);
  await publish(url, [start('mine', 'a'), start('theirs', 'b'), start('joined', 'b')], OWNER);
  await steer('theirs', 'secret');
  await steer('joined', 'secret');
  await publish(url, [{ type: 'agent_start', runId: 'joined', details: { lease_id: 'a' } }], OWNER);
  await steer('mine', 'hello');
  const poll = { leaseId: 'a', runs: ['mine', 'theirs', 'joined'] };
  const { events, cursor } = await postJson(url, '/leases', poll, agent);
  expect(events.map(({ details }) => details.content)).toEqual(['hello']);
  expect(cursor).toMatch(/^[\da-f]{8}-s/);
  expect((await postJson(url, '/leases', poll, reader)).status).toBe(403);
  expect((await postJson(url, '/leases', poll)).status).toBe(401);
});

test("another store's cursor begins anew, and a bad request names its fault", async () => {
  const [{ url }, other] = [await startServer(), await startServer()];
  await publish(url, [start('r', 'lease')]);
  await controlOf(url).steer('r', 'hello');
  const after = (await query(other.url, '{ headCursor }')).headCursor;
  expect((await postJson(url, '/leases', { leaseId: 'lease', runs: [], after })).events).toHaveLength(1);
  for (const [body, named] of [
    [{ runs: [] }, '"leaseId"'],
    [{ leaseId: 'x'.repeat(65), runs: [] }, '"leaseId"'],
    [{ leaseId: 'lease', runs: [7] }, '"runs.0"'],
    [[], 'The body'],
  ]) {
    const { status, errors } = await postJson(url, '/leases', body);
    expect([status, errors[0].message]).toEqual([400, expect.stringContaining(named)]);
  }
});
