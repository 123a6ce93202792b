import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { connect, post, publish, query, subscribeWith } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const MiB = 1024 * 1024;
const limits = { inFlightBytes: 4 * MiB };
const BATCH = 'mutation ($e: [EventInput!]!) { publishBatch(events: $e) { stored } }';
const PAGE = '{ events(filter: { runId: "large" }) { nodes { details } } }';
const details = { text: 'é'.repeat(100_000) };
const large = (count) => Array(count).fill({ type: 'note', runId: 'large', details });

async function gauge({ url }, name) {
  const text = await (await fetch(`${url}/metrics`)).text();
  return Number(new RegExp(`^eventail_in_flight_${name} (\\S+)`, 'm').exec(text)[1]);
}

/** Sends the start of an HTTP request, and reads nothing. */
function stall({ url }, head, body) {
  const socket = connectTcp(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(`${head}\r\nHost: localhost\r\nContent-Type: application/json\r\n\r\n${body}`);
  return socket;
}

const overSocket = async (client, query, variables) =>
  (await client.iterate({ query, variables }).next()).value;
const lines = (events) => events.map((event) => JSON.stringify(event)).join('\n');

const WRITES = {
  '/events': ({ url }, events) => fetch(`${url}/events`, { method: 'POST', body: lines(events) }),
  gzip: ({ url }, events) =>
    fetch(`${url}/events`, {
      method: 'POST',
      body: gzipSync(lines(events)),
      headers: { 'content-encoding': 'gzip' },
    }),
  '/graphql': ({ url }, e) => post(url, BATCH, { e }),
  websocket: ({ url }, e) => overSocket(connect(url), BATCH, { e }),
  'server.publish': (server, events) => server.publish(events),
};

test.each(Object.entries(WRITES))(
  'a write by %s holds its room in middleware, while large ones wait and small ones pass',
  async (_, write) => {
    let open = () => {};
    const gate = new Promise((resolve) => {
      open = resolve;
    });
    let held = 0;
    const process = async (event, next) => {
      if (event.runId === 'large') await Promise.all([held++, gate]);
      return next(event);
    };
    const server = await startServer({ limits, middleware: [{ process }] });
    const first = write(server, large(10));
    await expect.poll(() => held).toBe(1);
    const second = write(server, large(10));
    await expect.poll(() => gauge(server, 'waiting')).toBe(1);
    expect([held, (await publish(server.url, [{ type: 'note' }])).stored]).toEqual([1, 1]);
    open();
    await Promise.all([first, second]);
    expect(await query(server.url, '{ events { totalCount } }')).toEqual({ events: { totalCount: 21 } });
    await expect.poll(() => gauge(server, 'bytes')).toBe(0);
  },
);

test('answers and exports that are each larger than the budget all come whole', async () => {
  const server = await startServer({ limits });
  await server.publish(large(30));
  const client = connect(server.url);
  const exported = async () =>
    (await (await fetch(`${server.url}/events`)).text())
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const lists = await Promise.all(
    [1, 2].flatMap(() => [
      query(server.url, PAGE).then(({ events }) => events.nodes),
      overSocket(client, PAGE).then(({ data }) => data.events.nodes),
      exported(),
    ]),
  );
  for (const list of lists)
    expect(list.filter((event) => event.details.text === details.text)).toHaveLength(30);
  await expect.poll(() => gauge(server, 'bytes')).toBe(0);
});

test.each([
  ['reading', (body) => [`POST /graphql HTTP/1.1\r\nContent-Length: ${body.length}`, body]],
  ['sending', () => [`POST /events HTTP/1.1\r\nContent-Length: ${30 * MiB}`, ' '.repeat(MiB)]],
])(
  'a client that stops %s holds up no small publish or delivery, and gives its room back when it leaves',
  async (_, request) => {
    const server = await startServer({ limits });
    await server.publish(large(100));
    const inbox = subscribeWith(
      connect(server.url),
      'subscription { events(from: BEGINNING, filter: { runId: "small" }) { id details } }',
    );
    const stalled = stall(server, ...request(JSON.stringify({ query: PAGE })));
    await expect.poll(() => gauge(server, 'bytes')).toBeGreaterThan(limits.inFlightBytes);
    const waiting = query(server.url, PAGE);
    await expect.poll(() => gauge(server, 'waiting')).toBe(1);
    await publish(server.url, [{ id: 'small', type: 'note', runId: 'small' }]);
    await expect.poll(() => inbox.items).toEqual([{ id: 'small', details: {} }]);
    await once(stalled.destroy(), 'close');
    expect((await waiting).events.nodes).toHaveLength(100);
  },
);

test.each(['websocket', 'server.publish'])(
  'a small request by %s does not overtake a large one before it',
  async (way) => {
    const server = await startServer({ redact: true });
    const client = connect(server.url, { lazy: false });
    const send = (e) => (way === 'websocket' ? overSocket(client, BATCH, { e }) : server.publish(e));
    await Promise.all([send(Array(5000).fill({ type: 'first' })), send([{ type: 'second' }])]);
    expect((await query(server.url, '{ events(last: 1) { totalCount nodes { type } } }')).events).toEqual({
      totalCount: 5001,
      nodes: [{ type: 'second' }],
    });
  },
);

test('a middleware may publish, and wait for that, while it holds an event', async () => {
  const process = async (event, next) => {
    if (event.type === 'outer') await server.publish([{ type: 'inner' }]);
    return next(event);
  };
  const server = await startServer({ middleware: [{ process }] });
  await server.publish([{ type: 'outer' }]);
  expect((await query(server.url, '{ events { nodes { type } } }')).events.nodes).toEqual([
    { type: 'inner' },
    { type: 'outer' },
  ]);
});

test('a query sees all of a large batch or none of it', async () => {
  const server = await startServer();
  let done = false;
  const writing = server.publish(Array(10_000).fill({ type: 'note' })).then(() => {
    done = true;
  });
  while (!done)
    expect([0, 10_000]).toContain((await query(server.url, '{ events { totalCount } }')).events.totalCount);
  await writing;
});

test('a request with more values than the heap could hold is refused before it is parsed', async () => {
  const { url } = await startServer({ limits: { jsonValues: 100 } });
  const { status, errors } = await post(url, BATCH, {
    e: [{ type: 'x', details: { a: Array(200).fill(1) } }],
  });
  expect([status, errors[0].extensions.limit]).toEqual([413, 'jsonValues']);
});
