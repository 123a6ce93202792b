import { once } from 'node:events';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { getIntrospectionQuery } from 'graphql';
import { expect, test } from 'vitest';
import WebSocket from 'ws';
import { DEFAULT_LIMITS } from '../../src/index.js';
import { connect, post, publish, query, subscribeWith, TRANSPORTS } from '../support/clients.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';

const BATCH = 'mutation ($e: [EventInput!]!) { publishBatch(events: $e) { stored } }';
const MiB = 1024 * 1024;
const repeat = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join(' ');

/** The name of the limit that a result was refused by. */
function limitOf({ errors }, code = 'LIMIT_EXCEEDED') {
  const limit = /the limit "(\w+)"/.exec(errors?.[0].message)[1];
  expect(errors[0].extensions).toEqual({ code, limit });
  return limit;
}

test('input past each limit is refused by a server with 200 MB of heap, which then goes on', async () => {
  const { url } = await spawnServer(['--store', join(tempDir(), 'e.db')], {
    nodeArgs: ['--max-old-space-size=200'],
  });
  const raw = async (body, headers = {}) => {
    const response = await fetch(`${url}/graphql`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body,
      duplex: 'half',
    });
    return response.json();
  };
  const withDetails = (json) =>
    raw(
      `{"query": "mutation ($d: JSON) { publish(event: { type: \\"x\\", details: $d }) { status } }", "variables": {"d": {"a": ${json}}}}`,
    );
  const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(MiB, ' '))));
  const page = (inner) => `children(first: 1000) { nodes { ${inner} } }`;
  const doubling = repeat(40, (n) => `fragment F${n} on Event { ...F${n + 1} ...F${n + 1} }`);
  const cases = [
    ['requestBytes', () => raw(bomb, { 'content-encoding': 'gzip' })],
    ['requestBytes', () => raw(Buffer.alloc(33 * MiB, ' '))],
    ['requestBytes', () => raw(new Blob([Buffer.alloc(40 * MiB, ' ')]).stream())],
    ['eventBytes', () => withDetails(`"${'x'.repeat(9 * MiB)}"`)],
    ['jsonDepth', () => withDetails('['.repeat(50_000) + ']'.repeat(50_000))],
    ['jsonDepth', () => withDetails('['.repeat(128) + ']'.repeat(128))],
    ['jsonContainers', () => withDetails(`[${'{},'.repeat(10 * MiB)}1]`)],
    ['batchEvents', () => post(url, BATCH, { e: Array(10_001).fill({ type: 'x' }) })],
    ['queryCost', () => post(url, `{ events(first: 1000) { nodes { ${page(page(page('id')))} } } }`)],
    [
      'queryCost',
      () =>
        post(
          url,
          `query ($n: Int = 1000) { ${repeat(600, (n) => `a${n}: events(first: $n) { nodes { id } }`)} }`,
        ),
    ],
    ['queryCost', () => post(url, `{ ${repeat(200, (n) => `a${n}: spanStats { count }`)} }`)],
    [
      'queryCost',
      () =>
        post(
          url,
          `{ ${repeat(500, (n) => `a${n}: __schema { ...S }`)} } fragment S on __Schema { types { fields { name args { name description } } } }`,
        ),
    ],
    [
      'queryCost',
      () => post(url, `{ ${repeat(200, (n) => `a${n}: events(filter: { text: "x" }) { totalCount }`)} }`),
    ],
    ['queryDepth', () => post(url, `{ event(id: "a") { ${'parent { '.repeat(20)} id ${'}'.repeat(20)} } }`)],
    ['queryTokens', () => post(url, `{ ${'headCursor '.repeat(1e6)} }`)],
  ];
  for (const [limit, send] of cases) expect(limitOf(await send())).toBe(limit);
  const repetitive = [
    `{ ${'agents { name } '.repeat(2000)} }`,
    `{ event(id: "a") { ...F0 } } ${doubling} fragment F40 on Event { id }`,
  ];
  for (const document of repetitive) {
    expect((await post(url, document)).errors).toMatchObject([
      { message: expect.stringContaining('too often'), extensions: { code: 'LIMIT_EXCEEDED' } },
    ]);
  }

  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  await once(socket, 'open');
  socket.on('error', () => {}).send(Buffer.alloc(33 * MiB, ' '));
  expect((await once(socket, 'close'))[0]).toBe(1009);

  expect((await withDetails('['.repeat(127) + ']'.repeat(127))).data).toEqual({
    publish: { status: 'STORED' },
  });
  expect(await query(url, '{ events { totalCount } }')).toEqual({ events: { totalCount: 1 } });
});

test("GraphiQL's introspection needs under a quarter of the cost limit", async () => {
  const { url } = await startServer({ limits: { queryCost: DEFAULT_LIMITS.queryCost / 4 } });
  const everything = {
    specifiedByUrl: true,
    directiveIsRepeatable: true,
    schemaDescription: true,
    inputValueDeprecation: true,
  };
  expect((await query(url, getIntrospectionQuery(everything))).__schema.types.length).toBeGreaterThan(80);
});

test('lists without a page size, and bodies, count as they turn out', async () => {
  const withChain = async (limits) => {
    const server = await startServer({ limits });
    await server.publish(
      Array.from({ length: 300 }, (_, n) => ({
        id: `${n}`,
        type: 'x',
        parentEventId: `${n - 1}`,
        details: { a: 'x'.repeat(1000) },
      })),
    );
    return (document) => post(server.url, document);
  };
  const ask = await withChain({ queryCost: 20_000, responseBytes: 100_000 });
  // The nested chains are past both limits, and which is met first depends on when the execution pauses.
  const askForAnySize = await withChain({ queryCost: 20_000 });
  expect(
    (
      await ask(
        '{ chain(eventId: "299") { events { id } } events(first: 90) { nodes { details metadata } } }',
      )
    ).errors,
  ).toBeUndefined();
  expect(
    limitOf(await askForAnySize('{ chain(eventId: "299") { events { chain { events { id } } } } }')),
  ).toBe('queryCost');
  expect(limitOf(await ask('{ events(first: 200) { nodes { details } } }'))).toBe('responseBytes');
  expect(limitOf(await ask(`{ event(id: "0") { ${repeat(200, (n) => `a${n}: details`)} } }`))).toBe(
    'responseBytes',
  );
});

test('a socket takes only so many subscriptions', async () => {
  const server = await startServer({ limits: { socketSubscriptions: 2 } });
  const client = connect(server.url);
  const inboxes = [1, 2, 3].map(() => subscribeWith(client, 'subscription { events { id } }'));
  await expect.poll(() => inboxes[2].errors).toBeDefined();
  expect([limitOf(inboxes[2]), server.subscriptionCount]).toEqual(['socketSubscriptions', 2]);
});

test.each(TRANSPORTS)(
  'a server takes only so many subscriptions, and no costly one, over $name',
  async ({ subscribe }) => {
    const server = await startServer({ limits: { subscriptions: 1 } });
    const refusal = async (document) => {
      const inbox = subscribe(server.url, document);
      await expect.poll(() => inbox.errors).toBeDefined();
      return limitOf(inbox);
    };
    expect(
      await refusal(
        `subscription { events { ${'children(first: 1000) { nodes { '.repeat(6)} id ${'} }'.repeat(6)} } }`,
      ),
    ).toBe('queryCost');
    subscribe(server.url, 'subscription { events { id } }');
    await expect.poll(() => server.subscriptionCount).toBe(1);
    expect(await refusal('subscription { runUpdated { id } }')).toBe('subscriptions');
  },
);

test.each(TRANSPORTS)(
  'nested pages are delivered while they turn out small, over $name',
  async ({ subscribe }) => {
    const server = await startServer({ limits: { queryCost: 100 } });
    const inbox = subscribe(
      server.url,
      'subscription { events(filter: { types: ["root"] }) { children { nodes { children { nodes { id } } } } } }',
    );
    await expect.poll(() => server.subscriptionCount).toBe(1);
    const family = (id, count) => [
      ...Array.from({ length: count }, () => ({ type: 'child', parentEventId: id })),
      { id, type: 'root' },
    ];
    await server.publish(family('small', 1));
    await expect.poll(() => inbox.items).toEqual([{ children: { nodes: [{ children: { nodes: [] } }] } }]);
    await server.publish(family('large', 90));
    await expect.poll(() => inbox.results).toHaveLength(2);
    expect(limitOf(inbox.results[1])).toBe('queryCost');
  },
);

test("a mutation's nested pages are answered when they turn out small", async () => {
  const { url } = await startServer();
  const page = (inner) => `children(first: 1000) { nodes { ${inner} } }`;
  expect(
    await query(url, `mutation { publish(event: { type: "x" }) { event { ${page(page('id'))} } } }`),
  ).toEqual({
    publish: { event: { children: { nodes: [] } } },
  });
});

test.each(TRANSPORTS)(
  'open subscriptions keep only so many bytes of variables, over $name',
  async ({ subscribe }) => {
    const server = await startServer({ limits: { subscriptionBytes: 2_000_000 } });
    const open = (length) =>
      subscribe(server.url, 'subscription ($t: String) { events(filter: { text: $t }) { id } }', {
        t: 'x',
        unused: 'x'.repeat(length),
      });
    const refusal = async (inbox, code) => {
      await expect.poll(() => inbox.errors).toBeDefined();
      return limitOf(inbox, code);
    };
    expect(await refusal(open(300_000), 'LIMIT_EXCEEDED')).toBe('subscriptionBytes');
    const first = open(200_000);
    await expect.poll(() => server.subscriptionCount).toBe(1);
    expect(await refusal(open(200_000), 'STORE_UNAVAILABLE')).toBe('subscriptionBytes');
    open(1);
    await expect.poll(() => server.subscriptionCount).toBe(2);
    first.stop();
    await expect.poll(() => server.subscriptionCount).toBe(1);
    open(200_000);
    await expect.poll(() => server.subscriptionCount).toBe(2);
  },
);

test('a full index refuses writes, and still starts, answers and erases', async () => {
  const store = join(tempDir(), 'e.db');
  const batch = (runId) =>
    Array.from({ length: 1000 }, (_, n) => ({ id: `${runId}${n}`, type: 'step', runId }));
  const roomy = await startServer({ store });
  await roomy.publish([...batch('a'), ...batch('b'), ...batch('c')]);
  await roomy.close();
  const { url } = await startServer({ store, limits: { indexBytes: 400_000 } });
  expect(limitOf(await post(url, BATCH, { e: [{ type: 'step' }] }), 'STORE_UNAVAILABLE')).toBe('indexBytes');
  const refused = await fetch(`${url}/events`, { method: 'POST', body: '{"type":"step"}' });
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  expect(limitOf(await refused.json(), 'STORE_UNAVAILABLE')).toBe('indexBytes');
  const health = async () => {
    const response = await fetch(`${url}/healthz`);
    return [response.status, await response.json()];
  };
  expect(await health()).toEqual([503, { status: 'full' }]);
  expect(await publish(url, batch('a').slice(0, 1))).toMatchObject({ duplicates: 1 });
  expect(await query(url, '{ events { totalCount } }')).toEqual({ events: { totalCount: 3000 } });
  expect(await query(url, 'mutation { a: deleteRun(id: "a") b: deleteRun(id: "b") }')).toEqual({
    a: 1000,
    b: 1000,
  });
  expect(await health()).toEqual([200, { status: 'ok' }]);
  expect(await publish(url, [{ type: 'step' }])).toMatchObject({ stored: 1 });
});

test('a batch that is refused for its answer stores nothing, or says that it did', async () => {
  const { url } = await startServer({ limits: { queryCost: 1000, responseBytes: 100 } });
  const send = (count, fields) =>
    post(
      url,
      `mutation ($e: [EventInput!]!) { publishBatch(events: $e) { results { event { ${fields} } } } }`,
      { e: Array(count).fill({ type: 'x' }) },
    );
  const stored = async () => (await query(url, '{ events { totalCount } }')).events.totalCount;
  expect([limitOf(await send(600, 'id')), await stored()]).toEqual(['queryCost', 0]);
  expect([(await send(50, 'details')).errors[0].message, await stored()]).toEqual([
    expect.stringMatching(/^The mutation was carried out/),
    50,
  ]);
});
