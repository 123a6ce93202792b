import { readFileSync } from 'node:fs';
import { isSpecifiedScalarType, printSchema } from 'graphql';
import { expect, test } from 'vitest';
import { CATALOG, camelCase, FIELDS, payloadTypeName } from '../../src/events/catalog.js';
import { createSchema } from '../../src/schema/schema.js';
import { publish, query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const schema = createSchema();

test('the committed SDL is current (if not: npm run generate)', () => {
  expect(readFileSync(new URL('../../schema/schema.graphql', import.meta.url), 'utf8')).toContain(
    printSchema(schema),
  );
});

test('every type, field, argument and enum value is described', () => {
  const types = Object.values(schema.getTypeMap()).filter(
    (type) => !type.name.startsWith('__') && !isSpecifiedScalarType(type),
  );
  const members = types.flatMap((type) => [
    ...Object.values(type.getFields?.() ?? {}),
    ...(type.getValues?.() ?? []),
  ]);
  const all = [...types, ...members, ...members.flatMap((field) => field.args ?? [])];
  expect(all.filter((each) => !each.description).map((each) => each.name)).toEqual([]);
});

test('one query selects every field of every payload type, and gets each value', async () => {
  const { url } = await startServer();
  const values = { text: 'text', int: 7, tokens: 3e9, float: 0.5, boolean: true, json: { a: [1] } };
  const sample = (fields, spell) =>
    Object.fromEntries(fields.map((name) => [spell(name), values[FIELDS[name][0]]]));
  const entries = Object.entries(CATALOG);
  await publish(url, [
    ...entries.map(([type, { fields }]) => ({ type, runId: 'r', details: sample(fields, String) })),
    { type: 'mine', details: { a: 1 } },
  ]);
  const members = schema.getType('EventPayload').getTypes();
  const fragments = members.map(
    (member) => `... on ${member.name} { ${Object.keys(member.getFields()).join(' ')} }`,
  );
  const { events } = await query(
    url,
    `{ events(first: 1000) { nodes { payload { __typename ${fragments.join(' ')} } } } }`,
  );
  expect(members).toHaveLength(52);
  expect(events.nodes.map((node) => node.payload)).toEqual([
    ...entries.map(([type, { fields }]) => ({
      __typename: payloadTypeName(type),
      ...sample(fields, camelCase),
    })),
    { __typename: 'CustomEvent', details: { a: 1 } },
  ]);
});
