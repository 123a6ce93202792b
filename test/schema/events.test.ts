import { expect, test } from 'vitest';
import { post, publish, query } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';

const ids = (list) => list.map((each) => each.id);
const link = (id, parentEventId, more = {}) => ({ id, type: 'step', parentEventId, ...more });

test('a chain that arrives from its tip is visible at once, and becomes complete', async () => {
  const { url } = await startServer();
  const chains = [];
  for (const event of [link('grandchild', 'child'), link('child', 'root'), link('root', null)]) {
    await publish(url, [event]);
    const { chain } = await query(url, '{ chain(eventId: "grandchild") { complete events { id } } }');
    chains.push([chain.complete, ...ids(chain.events)]);
  }
  expect(chains).toEqual([
    [false, 'grandchild'],
    [false, 'child', 'grandchild'],
    [true, 'root', 'child', 'grandchild'],
  ]);
});

test('a parent that has not come is no event', async () => {
  const { url } = await startServer();
  await publish(url, [link('child', 'missing')]);
  expect(
    await query(
      url,
      '{ missing: event(id: "missing") { id } chain(eventId: "missing") { complete } event(id: "child") { parentEventId parent { id } } }',
    ),
  ).toEqual({
    missing: null,
    chain: null,
    event: { parentEventId: 'missing', parent: null },
  });
});

test('cycles and a chain 10,000 deep come to an end', async () => {
  const { url } = await startServer();
  const deep = Array.from({ length: 10_000 }, (_, n) =>
    link(`d${n}`, n ? `d${n - 1}` : null, { type: 'operation_start', runId: 'deep' }),
  );
  await publish(url, deep.reverse());
  await publish(url, [link('a', 'b'), link('b', 'a'), link('self', 'self')]);
  const data = await query(
    url,
    `{
    cycle: event(id: "a") { chain { complete events { id } } descendants { nodes { id } } }
    self: chain(eventId: "self") { complete events { id } }
    deep: chain(eventId: "d9999") { complete events { id } }
    root: event(id: "d0") { descendants { totalCount } children { nodes { id } } }
    span(id: "d9999") { depth }
  }`,
  );
  expect(data.cycle).toEqual({
    chain: { complete: false, events: [{ id: 'b' }, { id: 'a' }] },
    descendants: { nodes: [{ id: 'b' }] },
  });
  expect(data.self).toEqual({ complete: false, events: [{ id: 'self' }] });
  expect([data.deep.complete, data.deep.events.length, data.span.depth]).toEqual([true, 10_000, 9999]);
  expect(data.root).toEqual({ descendants: { totalCount: 9999 }, children: { nodes: [{ id: 'd1' }] } });
});

test.each(['RECEIVED', 'TIMESTAMP'])(
  'pages of one pass three events with one timestamp, by %s',
  async (orderBy) => {
    const { url } = await startServer();
    await publish(
      url,
      ['a', 'b', 'c'].map((id) => ({ id, type: 'step', timestamp: T0 })),
    );
    const seen = [];
    for (let page = { hasNextPage: true }; page.hasNextPage; ) {
      const document = `query ($after: Cursor) { events(first: 1, after: $after, orderBy: ${orderBy}) { nodes { id } pageInfo { hasNextPage endCursor } } }`;
      const { events } = await query(url, document, { after: page.endCursor });
      seen.push(...ids(events.nodes));
      page = events.pageInfo;
    }
    expect(seen).toEqual(['a', 'b', 'c']);
  },
);

test('lists types and agents, and formats in a zone', async () => {
  const { url } = await startServer();
  await publish(url, [
    { id: 'a', type: 'mine', agentName: 'ada', timestamp: '2026-07-01 12:00:00.123456' },
    { type: 'step', agentName: 'ada', timestamp: T0 },
  ]);
  const data = await query(
    url,
    '{ eventTypes { type category count } agents { name eventCount lastSeenAt } event(id: "a") { formatted(timeZone: "Europe/Paris") } }',
  );
  expect(data.eventTypes).toHaveLength(52);
  expect(data.eventTypes.filter(({ count }) => count)).toEqual([
    { type: 'step', category: 'core', count: 1 },
    { type: 'mine', category: 'custom', count: 1 },
  ]);
  expect(data.agents).toEqual([{ name: 'ada', eventCount: 2, lastSeenAt: '2026-07-01T12:00:00.123456Z' }]);
  expect(data.event.formatted).toBe('[14:00:00.123] MINE - Agent: ada');
});

test.each([
  ['events(first: 1001)', 'LIMIT_EXCEEDED', /"pageSize" is 1000/],
  ['events(last: -1)', 'BAD_USER_INPUT', /"last" must be 0 or more/],
  ['events(first: 1, last: 1)', 'BAD_USER_INPUT', /not both/],
  ['events(after: "nonsense")', 'BAD_USER_INPUT', /not a cursor/],
  ['events(after: "00000000-000000000000")', 'UNKNOWN_CURSOR', /another log/],
  ['events(filter: { since: "2026-01-01" })', 'BAD_USER_INPUT', /with a zone/],
  ['events(filter: { since: "2026-02-30T00:00:00Z" })', 'BAD_USER_INPUT', /2026-02-30/],
  ['runs(filter: { metadata: 5 })', 'BAD_USER_INPUT', /JSON object/],
])('refuses %s', async (field, code, message) => {
  const { errors } = await post((await startServer()).url, `{ ${field} { totalCount } }`);
  expect(errors).toMatchObject([{ message: expect.stringMatching(message), extensions: { code } }]);
});

test('a slow scan and the headCursor beside it agree, whatever is published meanwhile', async () => {
  const server = await startServer();
  const batch = Array.from({ length: 5000 }, () => ({ type: 'step', details: { content: 'needle' } }));
  for (let round = 0; round < 4; round++) await server.publish(batch);
  let scanning = true;
  const scan = query(
    server.url,
    '{ headCursor events(filter: { text: "needle" }, last: 1) { totalCount headCursor nodes { cursor } } }',
  ).finally(() => {
    scanning = false;
  });
  while (scanning) await server.publish(batch.slice(0, 1));
  const { headCursor, events } = await scan;
  expect([events.headCursor, events.nodes[0].cursor]).toEqual([headCursor, headCursor]);
  const later = await query(
    server.url,
    'query ($after: Cursor) { events(after: $after, first: 1000) { totalCount nodes { id } } }',
    { after: headCursor },
  );
  expect(later.events.nodes.length).toBeGreaterThan(0);
  expect(events.totalCount + later.events.nodes.length).toBe(later.events.totalCount);
});
