import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { postEvents, stored, toLines } from '../support.js';
import { COPIES, postTraces, request, span, spanId, TRACE } from './support.js';

const { open, early, whole, fuller } = COPIES;
const send = async (url, ...spans) => expect(await postTraces(url, request(spans))).toEqual({ status: 200 });

describe('an open span', () => {
  test('stores its start at once, and the whole span adds one event that holds all of it', async () => {
    const { url } = await startServer();
    await send(url, open);
    expect(await stored(url)).toMatchObject([{ metadata: { otel: { open: true } } }]);
    for (const copy of [whole, whole, open]) await send(url, copy);
    const [start, ...ends] = await stored(url);
    expect(ends).toMatchObject([
      {
        type: 'tool_complete',
        parent_event_id: start.id,
        details: { tool_name: 'search', arguments: { q: 'tea' } },
        metadata: { otel: { name: 'span 1', attributes: { 'gen_ai.tool.name': 'search' } } },
      },
    ]);
  });

  test('gets the ids of a span that came whole', async () => {
    const [one, other] = [await startServer(), await startServer()];
    for (const copy of [open, whole]) await send(one.url, copy);
    await send(other.url, open, whole, open);
    const ids = async ({ url }) => (await stored(url)).map(({ id }) => id);
    expect(await ids(one)).toEqual(await ids(other));
  });

  test.each([0, 7])("is what Logfire's pending span announces, under the parent %i", async (parent) => {
    const [{ url }, plain] = [await startServer(), await startServer()];
    const real = { ...whole, parentSpanId: spanId(parent) };
    const attributes = { 'logfire.span_type': 'pending_span', 'logfire.pending_parent_id': spanId(parent) };
    await send(
      url,
      span(99, attributes, { parentSpanId: spanId(1), endTimeUnixNano: whole.startTimeUnixNano }),
    );
    expect(await stored(url)).toHaveLength(1);
    await send(url, real);
    await send(plain.url, real);
    const links = async (at) => (await stored(at)).map(({ id, parent_event_id }) => [id, parent_event_id]);
    expect(await links(url)).toEqual(await links(plain.url));
  });
});

test('in any order, a copy adds an event only if it is the fullest so far', async () => {
  const { url } = await startServer();
  const ranked = [open, early, whole, fuller];
  let trace = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(fc.nat(3), { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 5 }),
      async (requests) => {
        const traceId = (++trace).toString(16).padStart(32, '0');
        let [best, count] = [-1, 1];
        for (const ranks of requests) {
          await send(url, ...ranks.map((rank) => ({ ...ranked[rank], traceId })));
          if (Math.max(...ranks) > Math.max(best, 0)) count++;
          best = Math.max(best, ...ranks);
        }
        expect(await stored(url, `?runId=${traceId}`)).toHaveLength(count);
      },
    ),
    { seed: 11, numRuns: 40 },
  );
});

test('racing copies on one server give one start and one end', async () => {
  const { url } = await startServer();
  const numbers = Array.from({ length: 20 }, (_, index) => spanId(index + 1));
  await Promise.all(
    numbers.flatMap((id) => [open, whole, whole].map((copy) => send(url, { ...copy, spanId: id }))),
  );
  expect(await stored(url)).toHaveLength(40);
});

test('a span that was stored under another reading is a duplicate', async () => {
  const [source, { url }] = [await startServer(), await startServer({ redact: true })];
  const secret = span(1, { 'db.password': 'hunter2', 'gen_ai.operation.name': 'chat' });
  await send(source.url, secret);
  const types = ['operation_start', 'operation_complete'];
  await postEvents(
    url,
    toLines((await stored(source.url)).map((event, at) => ({ ...event, type: types[at], details: {} }))),
  );
  await send(url, secret);
  expect((await stored(url)).map(({ type }) => type)).toEqual(types);
});

test('a retry adds nothing though middleware takes attributes away', async () => {
  const strip = {
    process(event, next) {
      delete event.metadata.otel.attributes?.['gen_ai.tool.call.arguments'];
      return next(event);
    },
  };
  const { url } = await startServer({ middleware: [strip] });
  for (const copy of [whole, whole]) await send(url, copy);
  expect(await stored(url)).toHaveLength(2);
  for (const copy of [fuller, fuller]) await send(url, copy);
  expect(await stored(url)).toHaveLength(3);
});

describe('a thread', () => {
  const under = (number, parent, attributes = {}) =>
    span(number, attributes, { parentSpanId: spanId(parent) });
  const threads = async (url) =>
    Object.fromEntries(
      (await stored(url)).map((event) => [Number.parseInt(event.metadata.otel.span_id, 16), event.thread_id]),
    );

  test('comes from the nearest span around, else from the run, in the request or the store', async () => {
    const { url } = await startServer();
    await send(
      url,
      under(4, 3),
      under(3, 2, { 'session.id': 'inner' }),
      under(2, 1),
      under(9, 8),
      span(1, { 'session.id': 'outer' }, { startTimeUnixNano: '1751474840000000000' }),
    );
    await send(url, under(5, 4));
    await send(url, under(6, 2));
    await send(url, under(7, 8));
    expect(await threads(url)).toEqual({
      1: 'outer',
      2: 'outer',
      3: 'inner',
      4: 'inner',
      5: 'inner',
      6: 'outer',
      7: 'outer',
      9: 'outer',
    });
  });

  test('that becomes known later makes no conflict of a retry', async () => {
    const { url } = await startServer();
    await send(url, under(2, 1));
    await send(url, under(2, 1), span(1, { 'session.id': 's' }));
    expect(await stored(url, `?runId=${TRACE}`)).toHaveLength(4);
  });

  test('reaches spans in earlier commits of the request, and survives a cycle', async () => {
    const { url } = await startServer({ limits: { batchEvents: 2 } });
    await send(url, under(2, 3), under(3, 2), under(4, 1), span(1, { 'session.id': 's' }));
    expect(await threads(url)).toEqual({ 1: 's', 2: 's', 3: 's', 4: 's' });
  });
});
