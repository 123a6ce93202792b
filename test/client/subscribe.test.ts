import { createServer } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'graphql';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { publish, query } from '../support/clients.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';
import { notes, openClient, range, startRelay, watch } from './support.js';

const IDS = 'subscription { events { id } }';

async function throughRelay(options = {}) {
  const { url } = await startServer();
  const relay = await startRelay(url);
  return { url, relay, client: openClient(relay.url, options) };
}

describe('events', () => {
  it.each([
    ['neither $after nor cursor', IDS],
    ['its own $after and cursor', 'subscription ($after: Cursor) { events(after: $after) { id cursor } }'],
    ['aliases', 'subscription Tail { e: events(from: NOW) { id cursor: type } }'],
    ['a null literal', 'subscription { events(after: null) { id } }'],
    ['a skipped cursor', 'subscription { events { id cursor @skip(if: true) } }'],
    [
      'fragments',
      `subscription { ...Root ... { events { type } } }
       fragment Root on Subscription { events { ...Item } } fragment Item on Event { id }`,
    ],
    [
      '$after used twice',
      'subscription ($after: Cursor) { events(after: $after) { id children(after: $after) { totalCount } } }',
    ],
    ['a parsed document', parse(IDS)],
  ])('resumes a document with %s, also before its first event', async (_, document) => {
    const { url, relay, client } = await throughRelay();
    await publish(url, notes('before'));
    const box = watch(client, document);
    await box.stop.ready;
    for (const ids of [['a', 'b'], ['c']]) {
      relay.cut();
      await publish(url, notes(...ids));
      relay.restore();
      await expect.poll(() => box.error ?? box.ids()).toContain(ids.at(-1));
    }
    expect(box.ids()).toEqual(['a', 'b', 'c']);
    expect(JSON.stringify(box.items)).not.toContain('eventail');
  });

  it('begins where the document says, and goes on from the last event', async () => {
    const { url, relay, client } = await throughRelay();
    const { cursor } = (await publish(url, notes('a', 'b'))).results[0].event;
    const boxes = [
      watch(client, `subscription { events(after: "${cursor}") { id } }`),
      watch(client, 'subscription ($c: Cursor!) { events(after: $c) { id } }', { c: cursor }),
      watch(client, `subscription ($c: Cursor = "${cursor}") { events(after: $c) { id } }`),
      watch(client, 'subscription ($from: StartAt! = BEGINNING) { events(from: $from) { id } }'),
    ];
    const seen = () => boxes.map((box) => box.ids().join(''));
    await expect.poll(seen).toEqual(['b', 'b', 'b', 'ab']);
    relay.cut();
    await publish(url, notes('c'));
    relay.restore();
    await expect.poll(seen).toEqual(['bc', 'bc', 'bc', 'abc']);
  });

  it('sees what the same client publishes next, even if it subscribed during an outage', async () => {
    const { relay, client } = await throughRelay();
    relay.cut();
    const box = watch(client, IDS);
    await expect.poll(() => client.states).toContain('reconnecting');
    relay.restore();
    client.publish({ id: 'a', type: 'note' });
    await expect.poll(box.ids).toEqual(['a']);
    const second = watch(client, IDS);
    await client.query('mutation { publish(event: { id: "b", type: "note" }) { status } }');
    await expect.poll(second.ids).toEqual(['b']);
  });

  it('follows a server that is killed and started again', async () => {
    const store = ['--store', join(tempDir(), 'events.db')];
    const first = await spawnServer(store);
    const client = openClient(first.url);
    const box = watch(client, IDS);
    const ids = range(3000);
    for (const event of notes(...ids)) client.publish(event);
    await expect.poll(() => box.items.length).toBeGreaterThan(0);
    await first.kill();
    client.publish({ id: 'last', type: 'note' });
    await spawnServer([...store, '--port', first.port]);
    await expect.poll(box.ids).toContain('last');
    expect(box.ids()).toEqual([...ids, 'last']);
    await client.close();
    expect(client.states).toEqual(['connecting', 'connected', 'reconnecting', 'connected', 'closed']);
  });

  it('delivers each event once and in order, wherever the connection is cut', async () => {
    const { url, relay, client } = await throughRelay();
    const ids = range(600);
    await publish(url, notes(...ids));
    const cuts = new Set(fc.sample(fc.constantFrom(...ids), { seed: 6, numRuns: 8 }));
    const seen = [];
    client.subscribe(
      'subscription { events(from: BEGINNING) { id } }',
      {},
      {
        next({ events: { id } }) {
          seen.push(id);
          if (!cuts.has(id)) return;
          relay.cut();
          relay.restore();
        },
      },
    );
    await expect.poll(() => seen.length).toBeGreaterThanOrEqual(600);
    await publish(url, notes('last'));
    await expect.poll(() => seen).toEqual([...ids, 'last']);
  });

  it('replaces a socket that is open but dead', async () => {
    const { url, relay, client } = await throughRelay({ heartbeatMs: 100 });
    const box = watch(client, IDS);
    client.publish({ id: 'a', type: 'note' });
    await expect.poll(box.ids).toEqual(['a']);
    relay.freeze();
    await publish(url, notes('b'));
    await expect.poll(box.ids).toEqual(['a', 'b']);
    expect(client.states).toContain('reconnecting');
  });

  it('closes the socket after the last subscription, and opens one for the next', async () => {
    const { client } = await throughRelay();
    const first = watch(client, IDS);
    await expect.poll(() => client.states).toEqual(['connecting', 'connected']);
    first.stop();
    await expect.poll(() => client.states.at(-1)).toBe('closed');
    const second = watch(client, IDS);
    client.publish({ id: 'a', type: 'note' });
    await expect.poll(second.ids).toEqual(['a']);
    expect(first.items).toEqual([]);
  });
});

describe('runUpdated and spanUpdated', () => {
  it('deliver what changed during an outage', async () => {
    const { url, relay, client } = await throughRelay();
    await publish(url, [
      { type: 'agent_start', runId: 'untouched' },
      { type: 'agent_start', runId: 'r', id: 's' },
    ]);
    const runs = watch(client, 'subscription { runUpdated { id status } }');
    const spans = watch(client, 'subscription { spanUpdated(runId: "r") { status } }');
    await expect.poll(() => spans.items).toEqual([{ status: 'RUNNING' }]);
    relay.cut();
    await publish(url, [{ type: 'agent_complete', runId: 'r' }]);
    relay.restore();
    await expect.poll(() => runs.items).toEqual([{ id: 'r', status: 'SUCCEEDED' }]);
    await expect.poll(() => spans.items.at(-1)).toEqual({ status: 'SUCCEEDED' });
  });
});

describe('errors that no retry can mend', () => {
  it.each([
    ['subscription { events { nope } }', /"nope"/],
    ['subscription { events', /Syntax Error/],
    ['{ headCursor }', /one subscription/],
    ['subscription { ...Missing }', /fragment/],
    ['subscription { events(after: "x") { id } }', /not a cursor/],
    ['subscription ($after: Cursor!) { events(after: $after) { id } }', /"\$after" is required/],
  ])('%s ends alone, with BAD_USER_INPUT', async (document, message) => {
    const { client } = await throughRelay();
    const good = watch(client, IDS);
    const bad = watch(client, document);
    await expect.poll(() => bad.error?.code).toBe('BAD_USER_INPUT');
    expect(bad.error.message).toMatch(message);
    client.publish({ id: 'a', type: 'note' });
    await expect.poll(good.ids).toEqual(['a']);
    expect(client.states).not.toContain('reconnecting');
  });

  it('reports a replaced store', async () => {
    const { relay, client } = await throughRelay();
    const boxes = [watch(client, IDS), watch(client, 'subscription { runUpdated { id } }')];
    await boxes[1].stop.ready;
    relay.target = (await startServer()).url;
    relay.cut();
    relay.restore();
    await expect
      .poll(() => boxes.map((box) => box.error?.code))
      .toEqual(['UNKNOWN_CURSOR', 'UNKNOWN_CURSOR']);
  });

  it('reports a cursor that retention has passed', async () => {
    const { url } = await startServer({ retain: '1s' });
    const { headCursor } = await query(url, '{ headCursor }');
    await publish(url, notes('a'));
    await expect.poll(() => query(url, '{ event(id: "a") { id } }')).toEqual({ event: null });
    const box = watch(openClient(url), `subscription { events(after: "${headCursor}") { id } }`);
    await expect.poll(() => box.error?.code).toBe('CURSOR_EXPIRED');
  });

  it('reports a wrong token, and takes the right one', async () => {
    const token = 'a-token-of-some-length';
    const { url } = await startServer({ token });
    const bad = watch(openClient(url, { token: 'wrong' }), IDS);
    await expect(bad.stop.ready).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
    expect(bad.error.code).toBe('UNAUTHENTICATED');
    const client = openClient(`${url}/graphql`, { token });
    const good = watch(client, IDS);
    client.publish({ id: 'a', type: 'note' });
    await expect.poll(good.ids).toEqual(['a']);
  });

  it("reports a URL that is not Eventail's", async () => {
    const other = createServer((_, response) => response.end('<html>'));
    await new Promise((resolve) => other.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => other.close().closeAllConnections());
    const box = watch(openClient(`http://127.0.0.1:${other.address().port}`), IDS);
    await expect.poll(() => box.error?.code).toBe('BAD_RESPONSE');
  });

  it.each([
    ['closes with an internal error', (socket) => socket.close(4500)],
    ['sends what is no message', (socket) => socket.send('<html>')],
  ])('tries again, and throws nothing, after a socket that %s', async (_, spoil) => {
    const other = createServer((_, response) => response.end('{"data":{"headCursor":"1"}}'));
    let spoiled = 0;
    new WebSocketServer({ server: other }).on('connection', (socket) =>
      socket.on('message', (message) => {
        if (JSON.parse(message).type === 'connection_init') socket.send('{"type":"connection_ack"}');
        else if (String(message).includes('subscription')) {
          spoiled++;
          spoil(socket);
        }
      }),
    );
    await new Promise((resolve) => other.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => other.close().closeAllConnections());
    const box = watch(openClient(`http://127.0.0.1:${other.address().port}`), IDS);
    await expect.poll(() => spoiled).toBeGreaterThan(1);
    expect(box.error).toBeUndefined();
  });

  it('does not pass over an event that cannot be delivered', async () => {
    const { url } = await startServer({ limits: { responseBytes: 1000 } });
    const large = { id: 'large', type: 'note', details: { text: 'x'.repeat(2000) } };
    await publish(url, [...notes('a'), large, ...notes('b')]);
    const box = watch(
      openClient(url),
      'subscription { events(from: BEGINNING) { id details again: details } }',
    );
    await expect.poll(() => box.error?.code).toBe('LIMIT_EXCEEDED');
    expect(box.ids()).toEqual(['a']);
  });

  it('ends only the subscription whose observer threw', async () => {
    const { client } = await throughRelay();
    const errors = [];
    const next = () => JSON.parse('{');
    client.subscribe(IDS, {}, { next, error: (error) => errors.push(error.name) });
    const good = watch(client, IDS);
    for (const event of notes('a', 'b')) client.publish(event);
    await expect.poll(good.ids).toEqual(['a', 'b']);
    await expect.poll(() => errors).toEqual(['SyntaxError']);
  });
});
