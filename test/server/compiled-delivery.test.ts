import { execute, getNamedType, isLeafType, isRequiredArgument, isUnionType, parse } from 'graphql';
import { expect, test } from 'vitest';
import { compileFilter } from '../../src/events/filter.js';
import { createSchema } from '../../src/schema/schema.js';
import { Account } from '../../src/server/access/account.js';
import { compileDelivery } from '../../src/server/graphql/compiled-delivery.js';
import { Operations } from '../../src/server/graphql/operations.js';
import { readSelection } from '../../src/server/graphql/selection.js';
import { createLogger } from '../../src/server/logger.js';
import { metric } from '../faults/load.js';
import { openHub } from '../live/support.js';
import { subscribeWs } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { startServer } from '../support/servers.js';

const schema = createSchema();

/** Any fields of a type, with aliases, repeats, fragments and directives. It reads the schema, so it covers new fields. */
function randomSelection(random, type, depth) {
  if (isUnionType(type)) {
    const members = type.getTypes().filter(() => random.chance(0.5));
    return `{ __typename ${members.map((member) => `... on ${member} ${randomSelection(random, member, 0)}`).join(' ')} }`;
  }
  const fields = Object.values(type.getFields()).filter(
    (field) => !field.args.some(isRequiredArgument) && (depth > 0 || isLeafType(getNamedType(field.type))),
  );
  const parts = Array.from({ length: 1 + random.below(5) }, () => {
    const field = random.pick(fields);
    if (!field) return '__typename';
    const named = getNamedType(field.type);
    // Members of a union may have fields of one name and different types.
    const alias =
      type.name.endsWith('Event') && type.name !== 'Event'
        ? `${type}_${field.name}: `
        : random.pick(['', '', `my_${field.name}: `]);
    const args = field.args.some(({ name }) => name === 'first') ? '(first: $size)' : '';
    const directive = random.pick(['', '', '', '@include(if: $yes)', '@skip(if: $yes)']);
    const text = `${alias}${field.name}${args} ${directive} ${isLeafType(named) ? '' : randomSelection(random, named, depth - 1)}`;
    return random.chance(0.15) ? `... on ${type} { ${text} }` : text;
  });
  return `{ ${parts.join(' ')} }`;
}

test.each([1, 2, 3])('compiled deliveries equal those of graphql-js (seed %i)', async (seed) => {
  const random = seeded(seed);
  const { store } = await openHub();
  const { model } = store;
  await store.publish(randomEvents(random, 150));
  const all = { filter: compileFilter({}), order: 'RECEIVED', head: model.head };
  const events = await store.run(model.events.find(all, {}, 150));
  const related = async (find) =>
    (await Promise.all(events.map((event) => store.run(find(event))))).filter(Boolean);
  const roots = [
    ['events', 'Event', events],
    ['mine: runUpdated', 'Run', await related((event) => model.runs.get(event.runId))],
    ['spanUpdated(runId: "r1")', 'Span', await related((event) => model.spans.of(event))],
  ];
  const operations = new Operations(store, createLogger('silent'));
  const reader = new Account({ limits: store.limits }, 'READ_TOKEN', ['READ']);
  for (let round = 0; round < 100; round++) {
    const [root, type, items] = random.pick(roots);
    const fields = randomSelection(random, schema.getType(type), 3);
    const declared = [
      fields.includes('$yes') && '$yes: Boolean = true',
      fields.includes('$size') && '$size: Int',
    ].filter(Boolean);
    const query = `subscription ${declared.length > 0 ? `(${declared})` : ''} { ${root} { ...F } } fragment F on ${type} ${fields}`;
    const variables = { size: 2 };
    const operation = operations.prepare({ schema, document: parse(query), variables }, reader);
    expect(operation.errors, query).toBeUndefined();
    const write = compileDelivery(readSelection(operation));
    for (const item of [random.pick(items), random.pick(items)]) {
      const contextValue = operations.context(operation);
      const compiled = await write({ ...item }, operations.context(operation));
      const plain = await execute({
        schema,
        document: operation.document,
        variableValues: variables,
        rootValue: { ...item },
        contextValue,
      });
      expect(compiled, query).toBe(JSON.stringify(plain));
    }
  }
});

test('a delivery that meets an error falls back, reports it at its path, and is counted', async () => {
  const server = await startServer();
  const inbox = subscribeWs(
    server.url,
    'subscription { events { id run { title events(first: -1) { totalCount } } } }',
  );
  await expect.poll(() => server.subscriptionCount).toBe(1);
  await server.publish([
    { id: 'a', type: 'note' },
    { id: 'b', type: 'note', runId: 'r' },
  ]);
  await expect
    .poll(() => inbox.results)
    .toMatchObject([
      { data: { events: { id: 'a', run: null } } },
      { errors: [{ path: ['events', 'run', 'events'], extensions: { code: 'BAD_USER_INPUT' } }] },
    ]);
  expect(await metric(server.url, 'eventail_delivery_fallbacks_total')).toBe(1);
});

test('subscribers of one document each get what their own variables select', async () => {
  const server = await startServer();
  const document =
    'subscription ($typed: Boolean!) { events { id ...F } } fragment F on Event { type @include(if: $typed) }';
  const inboxes = [true, false].map((typed) => subscribeWs(server.url, document, { typed }));
  await expect.poll(() => server.subscriptionCount).toBe(2);
  await server.publish([{ id: 'a', type: 'note' }]);
  await expect
    .poll(() => inboxes.map(({ items }) => items))
    .toEqual([[{ id: 'a', type: 'note' }], [{ id: 'a' }]]);
});
