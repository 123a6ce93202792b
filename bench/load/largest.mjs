import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { post } from './http.mjs';

// The largest requests that the default limits allow. Each checks its answer, or throws `Refused`.

const MiB = 1024 * 1024;
const BATCH = 'mutation ($e: [EventInput!]!) { publishBatch(events: $e) { stored } }';
// The dash makes V8 keep the text at two bytes a character, as most real prompts do.
const text = (length) => `${'an agent said "this",\n'.repeat(length / 25)}—`;

/** The runs that are read: how many events each has, and their details. */
const SHELF = {
  wide: [1000, { content: text(130_000) }],
  tall: [15, { content: text(8 * MiB - 1000) }],
  long: [100_000, { content: 'x' }],
};

/** Nearly as many objects as one request may hold. */
const TINY_OBJECTS = 999_000;
const tinyEvent = (fields) => ({ type: 'note', ...fields, details: { items: Array(TINY_OBJECTS).fill({}) } });

/** The server asked for the request to be sent again. */
export class Refused extends Error {}

function dataOf({ data, errors }) {
  if (errors?.[0].extensions.limit === 'inFlightBytes' && errors[0].extensions.code === 'STORE_UNAVAILABLE')
    throw new Refused();
  assert.equal(errors, undefined);
  return data;
}

async function request({ port }, path, body, headers = {}) {
  const response = await fetch(`http://127.0.0.1:${port}${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json', ...headers },
    body,
  });
  if (response.status === 200) return response;
  assert.deepEqual([response.status, response.headers.get('retry-after')], [503, '1'], await response.text());
  throw new Refused();
}

async function overHttp(server, query, variables) {
  return dataOf(await (await request(server, '/graphql', JSON.stringify({ query, variables }))).json());
}

/** Gives the first `count` results of an operation on a websocket to `check`. */
async function overSocket({ port }, query, variables, count, check) {
  class Socket extends WebSocket {
    constructor(url, protocol) {
      super(url, protocol, { maxPayload: 0 });
    }
  }
  const client = createClient({
    url: `ws://127.0.0.1:${port}/graphql`,
    webSocketImpl: Socket,
    retryAttempts: 0,
  });
  let seen = 0;
  try {
    for await (const result of client.iterate({ query, variables })) {
      check(dataOf(result), seen);
      if (++seen === count) return;
    }
    assert.fail(`The operation ended after ${seen} results.`);
  } catch (error) {
    // 1013 is "try again later". 1006 is a client that was cut off for stalling, as this busy process may.
    throw [1006, 1013].includes(error.code) ? new Refused() : error;
  } finally {
    await Promise.resolve(client.dispose()).catch(() => {});
  }
}

function checkEvent(runId, { id, details }, index) {
  assert.equal(id, `${runId}-${index}`);
  assert.ok(details.content === SHELF[runId][1].content, `The content of ${id} differs.`);
}

function checkPage(runId, { events }) {
  assert.equal(events.nodes.length, SHELF[runId][0]);
  for (const [index, event] of events.nodes.entries()) checkEvent(runId, event, index);
}

export async function fillShelf(server) {
  await post(server, '/events', JSON.stringify(tinyEvent({ id: 'tiny', runId: 'tiny' })));
  for (const [runId, [count, details]] of Object.entries(SHELF)) {
    const step = Math.min(10_000, Math.ceil((8 * MiB) / details.content.length));
    for (let from = 0; from < count; from += step) {
      const events = Array.from({ length: Math.min(step, count - from) }, (_, n) => {
        const parentEventId = from + n > 0 ? `${runId}-${from + n - 1}` : null;
        return { id: `${runId}-${from + n}`, type: 'note', runId, parentEventId, details };
      });
      await post(server, '/events', JSON.stringify(events));
    }
  }
}

const page = (runId) => `{ events(first: 1000, filter: { runId: "${runId}" }) { nodes { id details } } }`;
const replay = (runId) => (server) =>
  overSocket(
    server,
    `subscription { events(from: BEGINNING, filter: { runId: "${runId}" }) { id details } }`,
    {},
    SHELF[runId][0],
    ({ events }, index) => checkEvent(runId, events, index),
  );
const batch = (count, bytes) =>
  Array(count).fill({ type: 'note', runId: 'written', details: { content: text(bytes) } });

function upload(events, encoding) {
  const lines = Buffer.from(events.map((event) => JSON.stringify(event)).join('\n'));
  const body = encoding === 'gzip' ? gzipSync(lines) : lines;
  return async (server) => {
    const response = await request(server, '/events', body, { 'content-encoding': encoding });
    assert.equal((await response.json()).stored, events.length);
  };
}

function largestSpan() {
  const image = `data:image/png;base64,${'QUJD'.repeat(15_000_000)}`;
  const attributes = [{ key: 'input.value', value: { stringValue: image } }];
  const [traceId, spanId] = ['f'.repeat(32), 'f'.repeat(16)];
  const times = { startTimeUnixNano: '1700000000000000000', endTimeUnixNano: '1700000001000000000' };
  const spans = [{ traceId, spanId, name: 'look', ...times, attributes }];
  const body = Buffer.from(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }));
  return async (server) => {
    const report = await (await request(server, '/v1/traces?report', body)).json();
    assert.equal(report.stored + report.duplicates, 2);
  };
}

export function largestRequests() {
  const tinyBatch = JSON.stringify({ query: BATCH, variables: { e: [tinyEvent({ runId: 'written' })] } });
  return {
    'page of 1,000 large events': async (server) => checkPage('wide', await overHttp(server, page('wide'))),
    'page of 8 MiB events': async (server) => checkPage('tall', await overHttp(server, page('tall'))),
    'page over a websocket': (server) =>
      overSocket(server, page('wide'), {}, 1, (data) => checkPage('wide', data)),
    async 'chain of 100,000'(server) {
      const { chain } = await overHttp(
        server,
        '{ chain(eventId: "long-99999") { events { id type timestamp } } }',
      );
      assert.ok(
        chain.events.length === 100_000 && chain.events.every(({ id }, index) => id === `long-${index}`),
      );
    },
    async export(server) {
      const lines = (await (await request(server, '/events?runId=wide')).text()).trimEnd().split('\n');
      checkPage('wide', { events: { nodes: lines.map((line) => JSON.parse(line)) } });
    },
    'replay of large events': replay('wide'),
    'replay of 8 MiB events': replay('tall'),
    'replay of 100,000': replay('long'),
    'POST of 8 MiB events': upload(batch(4, 8 * MiB - 1000), 'identity'),
    'POST of 32 MiB, zipped': upload(batch(320, 100_000), 'gzip'),
    async 'batch of 10,000'(server) {
      assert.equal((await overHttp(server, BATCH, { e: batch(10_000, 3000) })).publishBatch.stored, 10_000);
    },
    async 'publish of a million objects'(server) {
      assert.equal(
        dataOf(await (await request(server, '/graphql', tinyBatch)).json()).publishBatch.stored,
        1,
      );
    },
    'POST of a million objects': upload([tinyEvent({ runId: 'written' })], 'identity'),
    async 'read of a million objects'(server) {
      const { event } = await overHttp(server, '{ event(id: "tiny") { details } }');
      assert.equal(event.details.items.length, TINY_OBJECTS);
    },
    'span of 60 MB': largestSpan(),
    'batch over a websocket': (server) =>
      overSocket(server, BATCH, { e: batch(320, 100_000) }, 1, ({ publishBatch }) =>
        assert.equal(publishBatch.stored, 320),
      ),
  };
}
