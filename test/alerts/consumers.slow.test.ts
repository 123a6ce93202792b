import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createClient } from '../../src/client/index.js';
import { post, query } from '../support/clients.js';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { startServer, tempDir } from '../support/servers.js';
import { consumerAt, gate, notes, started } from './support.js';

const NOTES = { types: ['note'] };
const numbered = (count) => Array.from({ length: count }, (_, index) => `n${index}`);
const state = (server, name = 'c') => expect.poll(() => consumerAt(server.url, name));

/** Runs the consumer `c` in a client of its own, and gathers what it gets. */
function consume({ url }, { filter = NOTES, handler = () => {}, token, ...options } = {}) {
  const client = createClient({ url, token });
  const [ids, errors] = [[], []];
  const handle = async (event, context) => {
    await handler(event, context);
    ids.push(event.id);
  };
  const consumer = client.consume('c', filter, handle, {
    onError: (error) => errors.push(error),
    ...options,
  });
  onTestFinished(() => client.close({ graceMs: 0 }));
  return { client, consumer, ids, errors };
}

describe('client.consume', () => {
  it('begins now, and goes on where it stopped, through a restart of either side', async () => {
    const store = join(tempDir(), 'events.db');
    const server = await startServer({ store });
    await server.publish(notes('old'));
    const events = [];
    const first = consume(server, { handler: (event) => events.push(event) });
    await first.consumer.ready;
    await server.publish([...notes('1'), started('other'), ...notes('2')]);
    await expect.poll(() => first.ids).toEqual(['1', '2']);
    expect(events[0]).toMatchObject({
      type: 'note',
      runId: null,
      details: { content: 'text of 1' },
      metadata: {},
    });
    await first.client.close();
    await first.consumer.closed;

    await server.publish(notes('3'));
    await state(server).toMatchObject({ kind: 'CLIENT', waiting: 1, isHeld: false });
    await server.close();
    const second = consume(server);
    await expect.poll(() => second.errors).toMatchObject([{ code: 'UNREACHABLE' }]);
    const restarted = await startServer({ store, port: Number(new URL(server.url).port) });
    await restarted.publish(notes('4'));
    await expect.poll(() => second.ids).toEqual(['3', '4']);
  });

  it('reads a long backlog in order, and counts all of it', async () => {
    const server = await startServer();
    await server.publish(notes(...numbered(1500)));
    const start = gate();
    const { ids } = consume(server, { from: 'BEGINNING', handler: () => start.opened });
    await state(server).toMatchObject({ waiting: 1500, isHeld: true });
    start.open();
    await expect.poll(() => ids).toEqual(numbered(1500));
    await state(server).toMatchObject({ waiting: 0, isHeld: false });
  });

  it("gets a run's early events when the run joins its thread late", async () => {
    const server = await startServer();
    const handler = ({ id }) => {
      if (id === '2') throw new Error('No');
    };
    const { consumer, ids } = consume(server, { filter: { threadId: 't' }, handler, attempts: 1 });
    await consumer.ready;
    await server.publish(notes('1', '2', '3').map((note) => ({ ...note, runId: 'r' })));
    await server.publish([{ ...notes('4')[0], runId: 'r', threadId: 't' }]);
    await expect.poll(() => ids).toEqual(['1', '3', '4']);
    await state(server).toMatchObject({ waiting: 0, setAsideEvents: [{ event: { id: '2' } }] });
  });

  it('repeats an event whose handler throws, and stores nothing of the message', async () => {
    const server = await startServer();
    const seen = [];
    const failure = Object.assign(new RangeError('the key sk-123 is wrong'), { status: 429 });
    const handler = ({ id }) => {
      seen.push(id);
      if (id === 'poison' || seen.length === 1) throw failure;
    };
    const { consumer, errors } = consume(server, { handler, attempts: 3 });
    await consumer.ready;
    await server.publish(notes('1', 'poison', '2'));
    await expect.poll(() => seen).toEqual(['1', '1', 'poison', 'poison', 'poison', '2']);
    expect(errors).toEqual([failure, failure, failure, failure]);
    await state(server).toMatchObject({
      setAside: 1,
      lastError: 'The handler threw RangeError, with the status 429.',
    });
  });

  it('keeps a slow handler as the only holder, and hands over when it closes', async () => {
    const server = await startServer({ limits: { consumerLeaseMs: 2500 } });
    const finish = gate();
    const slow = consume(server, { handler: () => finish.opened });
    await slow.consumer.ready;
    await server.publish(notes('1', '2'));
    await state(server).toMatchObject({ isHeld: true });
    const standby = consume(server);
    await standby.consumer.ready;
    // Longer than a lease that is not renewed would last.
    await sleep(3200);
    const closing = slow.consumer.close();
    finish.open();
    await closing;
    await expect.poll(() => [slow.ids, standby.ids]).toEqual([['1'], ['2']]);
  });

  it('takes over from a holder that has fallen silent, whose late report changes nothing', async () => {
    const server = await startServer({ limits: { consumerLeaseMs: 500 } });
    await server.publish(notes('1', '2'));
    const take =
      'mutation { takeDeliveries(consumer: "c", holder: "gone", from: BEGINNING) { lease deliveries { id } } }';
    const { lease, deliveries } = (await query(server.url, take)).takeDeliveries;
    const [taken, finish] = [gate(), gate()];
    const handler = () => {
      taken.open();
      return finish.opened;
    };
    const { ids } = consume(server, { handler });
    await taken.opened;
    const report =
      'mutation ($lease: ID!, $id: ID) { reportDeliveries(consumer: "c", lease: $lease, handled: $id) }';
    expect(await query(server.url, report, { lease, id: deliveries[1].id })).toEqual({
      reportDeliveries: false,
    });
    expect(await consumerAt(server.url, 'c')).toMatchObject({ waiting: 2 });
    finish.open();
    await expect.poll(() => ids).toEqual(['1', '2']);
  });

  it("aborts the handler's signal when the lease cannot be renewed", async () => {
    const server = await startServer({ limits: { consumerLeaseMs: 1000 } });
    const signals = [];
    const handler = (_, { signal }) => sleep(60_000, signals.push(signal), { signal });
    await consume(server, { handler }).consumer.ready;
    await server.publish(notes('1'));
    await expect.poll(() => signals).not.toEqual([]);
    await server.close();
    await expect.poll(() => signals[0].aborted).toBe(true);
  });

  it('is told when retention has passed it, and only then', async () => {
    const server = await startServer({ retain: '2s' });
    const stored = () =>
      expect.poll(async () => (await query(server.url, '{ events { totalCount } }')).events.totalCount);
    const first = consume(server);
    await first.consumer.ready;
    await first.client.close();
    await server.publish([{ type: 'other' }]);
    await stored().toBe(0);
    expect(await consumerAt(server.url, 'c')).toMatchObject({ missedAt: null, lastError: null });

    await server.publish(notes('lost'));
    await stored().toBe(0);
    expect((await consumerAt(server.url, 'c')).lastError).toMatch(/^Retention erased/);
    const second = consume(server);
    await expect.poll(() => second.errors).toMatchObject([{ code: 'CURSOR_EXPIRED' }]);
    await server.publish(notes('next'));
    await expect.poll(() => second.ids).toEqual(['next']);
    expect(second.errors).toHaveLength(1);
  });

  it('ends, and says why, if it may not consume', async () => {
    const consumers = { own: { handler() {} } };
    const server = await startServer({ token: 'owner', readToken: 'reader', consumers });
    await expect(consume(server, { token: 'reader' }).consumer.closed).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });
    const { client } = consume(server, { token: 'owner' });
    const refusal = (name, filter = {}) =>
      expect(client.consume(name, filter, () => {}, { onError() {} }).ready).rejects;
    await refusal('own').toThrow('The consumer "own" is one that a server runs.');
    await refusal('a/b').toThrow("A consumer's name must be");
    await refusal('d', { typs: ['note'] }).toThrow('typs');
    await refusal('d', { metadata: 3 }).toThrow('must be a JSON object');
    expect(await consumerAt(server.url, 'd', { authorization: 'Bearer reader' })).toBeUndefined();
  });
});

describe('a consumer in the options', () => {
  it('gets typed events, and after a restart the one that it had not finished', async () => {
    const store = join(tempDir(), 'events.db');
    const seen = [];
    const hangs = ({ payload }, { signal }) =>
      sleep(seen.push(payload.toolName) === 2 ? 60_000 : 0, null, { signal });
    const options = { store, consumers: { c: { filter: { types: ['tool_call'] }, handler: hangs } } };
    const first = await startServer(options);
    await first.publish(['a', 'b', 'c'].map((name) => ({ type: 'tool_call', details: { tool_name: name } })));
    await expect.poll(() => seen).toEqual(['a', 'b']);
    await first.close();
    const second = await startServer(options);
    await expect.poll(() => seen).toEqual(['a', 'b', 'b', 'c']);
    await state(second).toMatchObject({ kind: 'SERVER', waiting: 0, failures: 0 });
  });

  it('is told when retention has passed it', async () => {
    const missed = gate();
    const handler = () => Promise.reject(new Error('Down'));
    const server = await startServer({ retain: '1s', consumers: { c: { handler, onMissed: missed.open } } });
    await server.publish(notes('lost'));
    await missed.opened;
    await state(server).toMatchObject({ waiting: 0, missedAt: expect.any(String) });
  });

  it.skipIf(NO_POSTGRES)('has one holder at a time among servers, which keep the order', async () => {
    const store = await createDatabase();
    const steps = [];
    const handler = async ({ id }) => {
      steps.push(`begin ${id}`);
      await sleep(2);
      steps.push(`end ${id}`);
    };
    const options = { store, consumers: { c: { handler } } };
    const servers = [await startServer(options), await startServer(options)];
    for (const [index, id] of numbered(60).entries()) {
      if (index === 40) await servers.shift().close();
      await servers[index % servers.length].publish(notes(id));
    }
    await expect.poll(() => steps).toEqual(numbered(60).flatMap((id) => [`begin ${id}`, `end ${id}`]));
  });
});

describe('the mutations of consumers', () => {
  const take =
    'mutation ($name: String!) { takeDeliveries(consumer: $name, holder: "h", from: BEGINNING) { lease deliveries { id } } }';

  it('refuse a report of what was never delivered', async () => {
    const server = await startServer();
    await server.publish(notes('1'));
    const { lease } = (await query(server.url, take, { name: 'c' })).takeDeliveries;
    const report =
      'mutation ($lease: ID!, $id: ID) { reportDeliveries(consumer: "c", lease: $lease, handled: $id) }';
    for (const id of ['1', 'next-99-0'])
      expect((await post(server.url, report, { lease, id })).errors).toHaveLength(1);
    expect(await consumerAt(server.url, 'c')).toMatchObject({ waiting: 1 });
    const { errors } = await post(server.url, 'mutation { resendSetAside(consumer: "d") }');
    expect(errors[0].message).toBe('There is no consumer "d".');
  });

  it('allow only so many consumers, until one is deleted', async () => {
    const server = await startServer();
    for (const name of numbered(100)) await query(server.url, take, { name });
    expect((await post(server.url, take, { name: 'more' })).errors[0].extensions.code).toBe('LIMIT_EXCEEDED');
    const remove = 'mutation { once: deleteConsumer(name: "n0") twice: deleteConsumer(name: "n0") }';
    expect(await query(server.url, remove)).toEqual({ once: true, twice: false });
    await query(server.url, take, { name: 'more' });
  });
});
