import { getNullableType, isLeafType } from 'graphql';
import { expect, test } from 'vitest';
import { createSchema } from '../../src/schema/schema.js';
import { metric } from '../faults/load.js';
import { connect, subscribeSse, subscribeWith, TRANSPORTS } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { startServer } from '../support/servers.js';

const schema = createSchema();

const DOCUMENT = `subscription Tail($after: Cursor, $withType: Boolean!, $zone: String, $filter: EventFilter) {
  item: events(after: $after, filter: $filter) { ...Parts type @include(if: $withType) run { formatted: id } parent { formatted(timeZone: $zone) } }
}
fragment Parts on Event { key: id payload { __typename ... on StepEvent { content } } }`;

test('websocket clients get what SSE clients get, in frames of every size', async () => {
  const server = await startServer();
  const variants = [
    { withType: true, zone: 'UTC' },
    { withType: false, zone: 'UTC' },
    { withType: true, zone: 'Mars/Olympus' },
    { withType: true, zone: 'UTC', filter: { runId: 'odd' } },
  ];
  const idMakers = [undefined, (n) => `${n}`, (n) => `é"\\ ${n}`];
  const clients = idMakers.map((make) => {
    let n = 8;
    return connect(server.url, make && { generateID: () => make(n++) });
  });
  const cases = variants.map((variables) => ({
    plain: subscribeSse(server.url, DOCUMENT, variables),
    shared: clients.flatMap((client) => [1, 2].map(() => subscribeWith(client, DOCUMENT, variables))),
  }));
  const tiny = clients.map((client) =>
    subscribeWith(client, 'subscription { e: events { p: payload { ... on StepEvent { c: content } } } }'),
  );
  await expect.poll(() => server.subscriptionCount).toBe(variants.length * 7 + tiny.length);

  // These cross the lengths 126 and 65,536, at which a frame's header grows.
  const lengths = [
    ...Array.from({ length: 80 }, (_, n) => n),
    ...Array.from({ length: 70 }, (_, n) => 65_410 + n),
    1_500_000,
  ];
  const events = lengths.map((length, n) => ({
    type: 'step',
    id: `e${n}`,
    runId: n % 2 ? 'odd' : null,
    parentEventId: n % 5 === 1 ? 'e0' : null,
    details: { content: `${'x'.repeat(length)}${n < 80 && n % 7 === 0 ? '🥳\ud83e\u0000' : ''}` },
  }));
  await server.publish(events);

  for (const [index, { plain, shared }] of cases.entries()) {
    const count = variants[index].filter ? 75 : 151;
    await expect
      .poll(() => [plain, ...shared].map(({ results }) => results.length))
      .toEqual(Array(7).fill(count));
    for (const inbox of shared) expect(inbox.results).toEqual(plain.results);
  }
  expect(cases[2].plain.results[1].errors).toMatchObject([
    { path: ['item', 'parent', 'formatted'], extensions: { code: 'BAD_USER_INPUT' } },
  ]);
  for (const inbox of tiny)
    await expect
      .poll(() => inbox.items.map(({ p }) => p.c))
      .toEqual(events.map(({ details }) => details.content));
});

test('compiled deliveries equal the others, for every field of an event and its payload', async () => {
  const server = await startServer();
  const isLeaf = (field) => isLeafType(getNullableType(field.type)) && field.args.length === 0;
  const leaves = (type) =>
    Object.values(type.getFields())
      .filter(isLeaf)
      .map(({ name }) => name)
      .join(' ');
  const members = schema
    .getType('EventPayload')
    .getTypes()
    .map((type) => `... on ${type.name} { ${leaves(type)} }`);
  const query = `subscription ($no: Boolean = true) {
    ... on Subscription { e: events { ...All again: id kind: __typename hidden: type @skip(if: $no) payload { __typename } } }
  }
  fragment All on Event { ${leaves(schema.getType('Event'))} payload { ${members.join(' ')} } }`;
  // Fields that are skipped still count as cost, and a costly delivery is not compiled.
  const costly = query.replace(
    '...All',
    '...All children(first: 1000) @skip(if: true) { nodes { id type cursor } }',
  );
  const inboxes = [query, costly].map((document) => subscribeSse(server.url, document));
  await expect.poll(() => server.subscriptionCount).toBe(2);
  await server.publish([
    ...randomEvents(seeded(1), 300),
    { type: 'step', id: '\ud83e"', details: { content: { a: '\u2028' } } },
  ]);
  await expect.poll(() => inboxes.map(({ results }) => results.length)).toEqual([301, 301]);
  const [compiled, plain] = inboxes.map(({ results }) => results.map((result) => JSON.stringify(result)));
  expect(compiled).toEqual(plain);
  expect(await metric(server.url, 'eventail_delivery_fallbacks_total')).toBe(301);
});

test('completing one operation leaves the others on its socket and in its group', async () => {
  const server = await startServer();
  const client = connect(server.url);
  const [leaving, staying] = [1, 2].map(() => subscribeWith(client, 'subscription { events { id } }'));
  await expect.poll(() => server.subscriptionCount).toBe(2);
  leaving.stop();
  await expect.poll(() => server.subscriptionCount).toBe(1);
  await server.publish([{ id: 'a', type: 'step' }]);
  await expect.poll(() => staying.items).toEqual([{ id: 'a' }]);
  expect(leaving).toMatchObject({ items: [], completed: true });
});

test('a reader that stalls holds up no other, and then gets every event', async () => {
  const server = await startServer({ limits: { socketBufferBytes: 65_536, bodyCacheBytes: 100_000 } });
  let socket: { pause(): void; resume(): void };
  const document = 'subscription { events { id details } }';
  const stalled = subscribeWith(
    connect(server.url, { on: { opened: (opened) => (socket = opened) } }),
    document,
  );
  const brisk = subscribeWith(connect(server.url), document);
  await expect.poll(() => server.subscriptionCount).toBe(2);
  socket.pause();
  const events = Array.from({ length: 2000 }, (_, n) => ({
    id: `${n}`,
    details: { content: `${n} `.repeat(4000) },
  }));
  for (let at = 0; at < 2000; at += 100)
    await server.publish(events.slice(at, at + 100).map((event) => ({ ...event, type: 'step' })));
  await expect.poll(() => brisk.items.length).toBe(2000);
  expect(stalled.items).toEqual([]);
  socket.resume();
  await expect.poll(() => stalled.items.length).toBe(2000);
  expect(stalled.items).toEqual(events);
});

test.each(TRANSPORTS)('an unexpected error in a delivery is masked over $name', async ({ subscribe }) => {
  const resolve = () => {
    throw Object.assign(new Error('private detail'), { extensions: { private: true } });
  };
  const server = await startServer({
    extend: (builder, { Event }) =>
      builder.objectField(Event, 'broken', (t) => t.string({ nullable: true, resolve })),
  });
  await server.publish([{ id: 'a', type: 'step' }]);
  const inbox = subscribe(server.url, 'subscription { events(from: BEGINNING) { id broken } }');
  await expect
    .poll(() => inbox.results)
    .toEqual([
      {
        data: { events: { id: 'a', broken: null } },
        errors: [
          {
            message: 'Unexpected error.',
            locations: [{ line: 1, column: 45 }],
            path: ['events', 'broken'],
            extensions: { code: 'INTERNAL_SERVER_ERROR' },
          },
        ],
      },
    ]);
});
