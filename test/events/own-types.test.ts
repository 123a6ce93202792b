import { printType } from 'graphql';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { readOwnTypes } from '../../src/events/own-types.js';
import { createSchema } from '../../src/schema/schema.js';

const schemaOf = (events) => createSchema({ events: readOwnTypes(events) });
const one = z.object({ id: z.string() });
const Money = z.object({ cents: z.int() }).meta({ id: 'Money' });
const Tree = z.object({
  get children() {
    return z.array(Tree);
  },
});

test.each([
  ['String!', z.string()],
  ['String!', z.email()],
  ['String!', z.enum(['a', 'b-c'])],
  ['String!', z.union([z.literal('a'), z.literal('b')])],
  ['String!', z.string().default('none')],
  ['String', z.string().optional()],
  ['String', z.string().nullable()],
  ['SafeInt!', z.int()],
  ['Int!', z.int32()],
  ['Float!', z.number()],
  ['Float!', z.string().transform(Number).pipe(z.number())],
  ['Boolean!', z.boolean()],
  ['[String!]!', z.array(z.string())],
  ['[[Float]!]', z.array(z.array(z.number().nullable())).nullish()],
  ['NoteEventSomeField!', one],
  ['[NoteEventSomeField!]!', z.array(Money)],
  ['NoteEventSomeField!', Tree],
  ['JSON!', z.record(z.string(), z.number())],
  ['JSON!', z.union([z.string(), z.number()])],
  ['JSON!', z.tuple([z.string(), z.number()])],
  ['JSON', z.unknown()],
  ['JSON', z.json()],
])('a field is a %s (%#)', (expected, schema) => {
  const fields = schemaOf({ note: z.object({ some_field: schema }) })
    .getType('NoteEvent')
    .getFields();
  expect(String(fields.someField.type)).toBe(expected);
});

test('descriptions come from zod, and words may be joined by dots', () => {
  const paid = z.object({ order_id: z.string().describe('Which order.') }).describe('An order was paid.');
  expect(printType(schemaOf({ 'order.paid': paid }).getType('OrderPaidEvent'))).toBe(
    '"""`order.paid`: An order was paid."""\ntype OrderPaidEvent {\n  """Which order."""\n  orderId: String!\n}',
  );
});

test('an object of zod/mini is taken too', () => {
  const type = readOwnTypes({ note: mini.object({ id: mini.string() }) }).get('note');
  expect([type.read({ id: 'a' }), type.read({ id: 1 })]).toEqual([{ id: 'a' }, null]);
});

test.each([
  [{ tool_call: one }, 'events.tool_call: clashes with the built-in type tool_call'],
  [{ toolCall: one }, 'events.toolCall: clashes with the built-in type tool_call'],
  [{ custom: one }, 'both are CustomEvent'],
  [{ a_b: one, 'a.b': one }, 'events.a.b: clashes with events.a_b'],
  [{ '3d_print': one }, 'events.3d_print: GraphQL cannot name this type'],
  [{ 'a*': one }, 'events.a*: GraphQL cannot name this type'],
  [{ note: z.string() }, 'events.note: must be an object of zod 4'],
  [{ note: z.object({}) }, 'events.note: GraphQL cannot express a type without fields'],
  [{ note: z.object({ 'order-id': z.string() }) }, 'events.note.order-id: GraphQL cannot name this field'],
  [{ note: z.object({ a: z.object({ '1st': z.string() }) }) }, 'events.note.a.1st: GraphQL cannot name'],
  [{ note: z.object({ a_b: z.string(), aB: z.string() }) }, '"a_b" and "aB" would both be the field aB'],
  [{ note: z.object({ at: z.date() }) }, 'events.note.at: GraphQL cannot express this field. Date'],
  [{ note: z.object({ n: z.bigint() }) }, 'events.note.n: GraphQL cannot express this field'],
  [{ note: z.object({ n: z.string().transform(Number) }) }, 'events.note.n: GraphQL cannot express'],
  [{ note: z.object({ a: z.object({ b: one }), a_b: one }) }, 'NoteEventAB'],
])('what cannot join the schema is named (%#)', (events, message) => {
  expect(() => schemaOf(events)).toThrow(message);
});

test('a check that throws or is asynchronous rejects the event, and hides no stored one', () => {
  const throwing = z.object({ id: z.string().refine((id) => new URL(id)) });
  const waiting = z.object({ id: z.string().refine(async () => true) });
  const types = readOwnTypes({ throwing, waiting });
  expect(() => types.get('throwing').check({ id: 'a' })).toThrow('A check of the type throwing threw');
  expect(() => types.get('waiting').check({ id: 'a' })).toThrow('is asynchronous');
  expect(types.get('throwing').read({ id: 'a' })).toBeNull();
});
