import { buildClientSchema, getIntrospectionQuery, printSchema } from 'graphql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryLog } from '../../src/log/memory-log.js';
import { createSchema } from '../../src/schema/schema.js';
import { post, query, TRANSPORTS } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const schema = createSchema();

const ids = (nodes) => nodes.map(({ id }) => id);
const linked = (count) =>
  Array.from({ length: count }, (_, n) => ({
    id: `${n}`,
    type: 'note',
    parentEventId: n ? `${n - 1}` : null,
  }));

/** Events a1, b1, a2 and b2 of the runs a and b, each the parent of the next. Run a is erased as its first body is read. */
async function erasingServer() {
  const server = await startServer();
  const order = ['a1', 'b1', 'a2', 'b2'];
  await server.publish(
    order.map((id, n) => ({ id, type: 'note', runId: id[0], parentEventId: order[n - 1], details: { id } })),
  );
  const { readBodies } = MemoryLog.prototype;
  let erasing = null;
  const spy = vi.spyOn(MemoryLog.prototype, 'readBodies').mockImplementation(async function (positions) {
    if (positions.some((position) => position % 2 === 1))
      erasing ??= query(server.url, 'mutation { deleteRun(id: "a") }');
    await erasing;
    return readBodies.call(this, positions);
  });
  onTestFinished(() => spy.mockRestore());
  return server;
}

const [b1, b2] = [{ details: { id: 'b1' } }, { details: { id: 'b2' } }];

test.each([
  ['{ x: events { nodes { details } } }', { nodes: [b1, b2] }],
  ['{ x: events { edges { node { details } } } }', { edges: [{ node: b1 }, { node: b2 }] }],
  ['{ x: events { nodes { id payload { __typename } } } }', { nodes: [{ id: 'b1' }, { id: 'b2' }] }],
  ['{ x: chain(eventId: "b2") { events { details } } }', { events: [b1, b2] }],
  ['{ x: chain(eventId: "b2") { formatted } }', { formatted: expect.stringMatching(/^[^a]*b1[^a]*b2$/) }],
  ['{ x: event(id: "b2") { parent { details } } }', { parent: null }],
  ['{ x: event(id: "a1") { details } }', null],
])('what is erased while %s runs is left out', async (document, x) => {
  expect(await query((await erasingServer()).url, document)).toMatchObject({ x });
});

test('what is erased during an export is left out', async () => {
  const text = await (await fetch(`${(await erasingServer()).url}/events`)).text();
  expect(
    ids(
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ),
  ).toEqual(['b1', 'b2']);
});

test.each(TRANSPORTS)('what is erased during a delivery over $name is left out', async ({ subscribe }) => {
  const inbox = subscribe(
    (await erasingServer()).url,
    'subscription { events(from: BEGINNING, filter: { runId: "b" }) { id parent { details } } }',
  );
  await expect
    .poll(() => inbox.results)
    .toEqual(['b1', 'b2'].map((id) => ({ data: { events: { id, parent: null } } })));
});

test('nested pages are answered when they turn out small, and refused when they turn out large', async () => {
  const server = await startServer({ limits: { queryCost: 6000 } });
  const document = '{ runs { nodes { spans { nodes { children { nodes { id } } } } } } }';
  const run = (runId) => [
    { type: 'agent_start', runId },
    ...Array(9).fill({ type: 'tool_call', runId, details: { tool_name: 't' } }),
  ];
  await server.publish(run('first'));
  expect((await query(server.url, document)).runs.nodes[0].spans.nodes).toHaveLength(10);
  await server.publish(Array.from({ length: 99 }, (_, n) => run(`${n}`)).flat());
  expect(await post(server.url, document)).toMatchObject({
    data: null,
    errors: [{ extensions: { limit: 'queryCost' } }],
  });
});

test('an answer without bodies counts towards responseBytes too', async () => {
  const server = await startServer({ limits: { responseBytes: 10_000 } });
  await server.publish(Array(20).fill({ type: 'x'.repeat(1000) }));
  expect((await post(server.url, '{ events { nodes { type } } }')).errors[0].extensions.limit).toBe(
    'responseBytes',
  );
});

test('a mutation whose later field fails says that it was carried out, and one that stored nothing does not', async () => {
  const { url } = await startServer();
  const bad = 'b: publish(event: { type: "*" }) { status }';
  const extensionsOf = async (fields) => (await post(url, `mutation { ${fields} }`)).errors[0].extensions;
  expect(await extensionsOf(bad)).toEqual({ code: 'BAD_USER_INPUT' });
  expect(await extensionsOf(`a: publish(event: { type: "x" }) { status } ${bad}`)).toEqual({
    code: 'BAD_USER_INPUT',
    carriedOut: true,
  });
});

test('an error becomes the nearest null, with its path', async () => {
  const server = await startServer();
  await server.publish(linked(2));
  const { data, errors } = await post(
    server.url,
    '{ events { nodes { id parent { children(first: -1) { totalCount } } } } }',
  );
  expect(data.events.nodes).toEqual([
    { id: '0', parent: null },
    { id: '1', parent: null },
  ]);
  expect(errors).toMatchObject([
    { path: ['events', 'nodes', 1, 'parent', 'children'], extensions: { code: 'BAD_USER_INPUT' } },
  ]);
});

test('introspection gives the schema back', async () => {
  const { url } = await startServer();
  expect(printSchema(buildClientSchema(await query(url, getIntrospectionQuery())))).toBe(printSchema(schema));
});

test.each(['application/json', 'application/graphql-response+json', 'text/event-stream'])(
  'a long answer comes whole as %s',
  async (accept) => {
    const server = await startServer();
    const content = `a${'😀'.repeat(200_000)}`;
    await server.publish([{ id: '1', type: 'step', details: { content } }]);
    const response = await fetch(`${server.url}/graphql`, {
      method: 'POST',
      headers: { accept, 'content-type': 'application/json' },
      body: JSON.stringify({ query: '{ event(id: "1") { formatted } }' }),
    });
    expect(response.headers.get('content-type')).toContain(accept);
    expect(JSON.parse(/\{.*\}/.exec(await response.text())[0]).data.event.formatted.endsWith(content)).toBe(
      true,
    );
  },
);

test('a chain is paged from either end', async () => {
  const server = await startServer();
  await server.publish(linked(10));
  const page = async (args) =>
    ids((await query(server.url, `{ chain(eventId: "8") { events(${args}) { id } } }`)).chain.events);
  expect(await query(server.url, '{ chain(eventId: "8") { length } }')).toEqual({ chain: { length: 9 } });
  expect(
    await Promise.all(
      ['first: 2', 'first: 2, after: "1"', 'first: 2, after: "8"', 'last: 2', 'last: 5, before: "2"'].map(
        page,
      ),
    ),
  ).toEqual([['0', '1'], ['2', '3'], [], ['7', '8'], ['0', '1']]);
  await expect(page('after: "9"')).rejects.toThrow('is not in this chain');
});
