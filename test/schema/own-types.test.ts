import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { codeOf, startApp, WRITER } from '../server/tokens/support.js';
import { post, publish, query, TRANSPORTS } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';

const events = {
  refund_issued: z.object({
    order_id: z.string(),
    cents: z.int(),
    currency: z.string().default('EUR'),
    items: z.array(z.object({ unit_price: z.number() })).optional(),
  }),
};
const PAYLOAD = `payload {
  __typename
  ... on RefundIssuedEvent { orderId cents currency items { unitPrice } }
  ... on CustomEvent { details }
}`;
const refund = (details) => ({ type: 'refund_issued', runId: 'r', details });
const GOOD = refund({ order_id: 'o1', cents: 250 });
const BAD = refund({ order_id: 'o1', cents: 'many' });
const READ = { __typename: 'RefundIssuedEvent', orderId: 'o1', cents: 250, currency: 'EUR', items: null };

async function payloadsAt(url, headers = {}) {
  const data = await query(url, `{ events { nodes { ${PAYLOAD} } } }`, {}, headers);
  return data.events.nodes.map(({ payload }) => payload);
}

test('an own type is a member of the union, in either spelling, and its details stay as sent', async () => {
  const { url } = await startServer({ events });
  const details = { orderId: 'o1', cents: 250, items: [{ unit_price: 2.5 }], note: 'kept' };
  await publish(url, [GOOD, refund(details)]);
  expect(await payloadsAt(url)).toEqual([READ, { ...READ, items: [{ unitPrice: 2.5 }] }]);
  expect((await query(url, '{ events { nodes { details } } }')).events.nodes[1]).toEqual({ details });
});

test.each(TRANSPORTS)('it is delivered typed over $name, from history and live', async ({ subscribe }) => {
  const { url } = await startServer({ events });
  await publish(url, [GOOD]);
  const box = subscribe(url, `subscription { events(from: BEGINNING) { ${PAYLOAD} } }`);
  await expect.poll(() => box.items).toHaveLength(1);
  await publish(url, [GOOD]);
  await expect.poll(() => box.items).toEqual([{ payload: READ }, { payload: READ }]);
});

test('an event that does not fit is rejected with the name of its field, by every route', async () => {
  const server = await startServer({ events });
  const { url } = server;
  const named = expect.stringContaining('"details.cents" of refund_issued does not fit its type');

  const one = await post(url, 'mutation ($event: EventInput!) { publish(event: $event) { status } }', {
    event: BAD,
  });
  expect(one.errors).toMatchObject([{ message: named, extensions: { code: 'BAD_USER_INPUT' } }]);
  expect((await publish(url, [BAD, GOOD])).results).toMatchObject([{ reason: named }, { status: 'STORED' }]);
  const large = refund({ ...BAD.details, note: 'x'.repeat(500_000) });
  expect(await server.publish([BAD, large])).toMatchObject([{ reason: named }, { reason: named }]);
  const response = await fetch(`${url}/events`, {
    method: 'POST',
    headers: { 'content-type': 'application/x-ndjson' },
    body: JSON.stringify(BAD),
  });
  expect(await response.text()).toContain('details.cents');
  const [nested] = await server.publish([refund({ ...GOOD.details, items: [{}] })]);
  expect(nested.reason).toContain('"details.items[0].unit_price"');
  expect(await payloadsAt(url)).toEqual([READ]);
});

test('a middleware cannot make an event unfit', async () => {
  const middleware = [{ process: (event, next) => next({ ...event, details: {} }) }];
  const server = await startServer({ events, middleware });
  expect((await server.publish([GOOD]))[0].reason).toContain('"details.order_id"');
});

test('an event that redaction makes unfit is kept, as a CustomEvent', async () => {
  const options = {
    events: { card_added: z.object({ pin: z.string().length(4) }) },
    redact: { keys: ['pin'] },
  };
  const { url } = await startServer(options);
  await publish(url, [{ type: 'card_added', details: { pin: '1234' } }]);
  const { nodes } = (await query(url, '{ events { nodes { payload { __typename } } } }')).events;
  expect(nodes).toEqual([{ payload: { __typename: 'CustomEvent' } }]);
});

test('one that was stored earlier is typed if it fits, and else a CustomEvent', async () => {
  const store = join(tempDir(), 'events.db');
  const earlier = await startServer({ store });
  await earlier.publish([GOOD, BAD]);
  await earlier.close();
  const { url } = await startServer({ store, events });
  expect(await payloadsAt(url)).toEqual([READ, { __typename: 'CustomEvent', details: BAD.details }]);
});

test('two servers in one process have their own types', async () => {
  const [typed, plain] = [await startServer({ events }), await startServer()];
  const ask = '{ __type(name: "RefundIssuedEvent") { name } }';
  expect(await query(typed.url, ask)).toEqual({ __type: { name: 'RefundIssuedEvent' } });
  expect(await query(plain.url, ask)).toEqual({ __type: null });
  expect((await plain.publish([BAD]))[0].status).toBe('STORED');
});

test('a scoped token needs METADATA for it, and sees no more than in `details`', async () => {
  const paid = z.object({ order_id: z.string(), prompt: z.string().optional() });
  const app = await startApp({ events: { paid } });
  const event = { type: 'paid', runId: 'r', details: { order_id: 'o1', prompt: 'hidden' } };
  await publish(app.url, [{ type: 'run_start', runId: 'r' }, event], WRITER);
  const ask =
    '{ events(filter: { types: "paid" }) { nodes { payload { ... on PaidEvent { orderId prompt } } } } }';
  const askWith = async (reveal) => (await app.holder({ runId: 'r' }, { reveal })).post(ask);

  expect(codeOf(await askWith([]))).toBe('FORBIDDEN');
  expect((await askWith(['METADATA'])).data.events.nodes).toEqual([
    { payload: { orderId: 'o1', prompt: null } },
  ]);
  expect((await askWith(['METADATA', 'PROMPTS'])).data.events.nodes[0].payload.prompt).toBe('hidden');
});
