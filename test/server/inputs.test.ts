import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import WebSocket from 'ws';
import { post, query, subscribeWs } from '../support/clients.js';
import { spawnServer, startServer } from '../support/servers.js';

// As Python writes it. JSON.stringify could produce none of these values.
const DETAILS = '{"score": NaN, "low": -Infinity, "id": 107505301260286111}';
const REQUEST = `{"query": "mutation ($d: JSON) { publish(event: { type: \\"x\\", details: $d }) { event { details } } }", "variables": {"d": ${DETAILS}}}`;
const EXPECTED = {
  publish: { event: { details: { score: 'NaN', low: '-Infinity', id: '107505301260286111' } } },
};

test.each(['identity', 'gzip'])(
  'NaN and large integers survive in variables over HTTP (%s)',
  async (encoding) => {
    const { url } = await startServer();
    const headers = { 'content-type': 'application/json; charset=utf-8', 'content-encoding': encoding };
    const response = await fetch(`${url}/graphql`, {
      method: 'POST',
      headers,
      body: encoding === 'gzip' ? gzipSync(REQUEST) : `\ufeff${REQUEST}`,
    });
    expect(await response.json()).toEqual({ data: EXPECTED });
  },
);

test('NaN and large integers survive in variables over a websocket', async () => {
  const { url } = await startServer();
  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  await once(socket, 'open');
  socket.send('{"type": "connection_init"}');
  await once(socket, 'message');
  socket.send(`{"id": "1", "type": "subscribe", "payload": ${REQUEST}}`);
  expect(JSON.parse((await once(socket, 'message'))[0]).payload).toEqual({ data: EXPECTED });
});

test('large integers survive as literals, in details and as a time', async () => {
  const { url } = await startServer();
  const event =
    '{ type: "x", timestamp: 1767225600123456789, details: { id: 107505301260286111, n: [1, 2.5, null] } }';
  expect(
    (await query(url, `mutation { publish(event: ${event}) { event { timestamp details } } }`)).publish.event,
  ).toEqual({
    timestamp: '2026-01-01T00:00:00.123456Z',
    details: { id: '107505301260286111', n: [1, 2.5, null] },
  });
});

test('a bad variable has a code, and its value is not quoted, on either transport', async () => {
  const { url } = await startServer();
  const document = 'mutation ($e: EventInput!) { publish(event: $e) { status } }';
  const variables = { e: { type: { private: 1 }, extra: 'private', details: { prompt: 'private' } } };
  const { errors } = await post(url, document, variables);
  expect(errors.map(({ message, extensions }) => [message, extensions])).toEqual([
    [
      'Variable "$e" is invalid at "e.type": String cannot represent a non string value.',
      { code: 'BAD_USER_INPUT' },
    ],
    [
      'Variable "$e" is invalid: Field "extra" is not defined by type "EventInput".',
      { code: 'BAD_USER_INPUT' },
    ],
  ]);
  const inbox = subscribeWs(url, document, variables);
  await expect.poll(() => inbox.results).toEqual([{ errors }]);
});

test("neither bodies nor tokens reach the server's log", async () => {
  const config = new URL('../fixtures/failing.config.mjs', import.meta.url).pathname;
  const server = await spawnServer([
    '--store',
    'memory',
    '--token',
    'private-token',
    '--log-level',
    'debug',
    '--config',
    config,
  ]);
  const document = 'mutation ($e: EventInput!) { publish(event: $e) { status } }';
  for (const type of ['in_middleware', 'in_handler', 5]) {
    await post(
      server.url,
      document,
      { e: { type, details: { prompt: 'private\n    at prompt' } } },
      { authorization: 'Bearer private-token' },
    );
  }
  await post(server.url, document, {}, { authorization: 'Bearer private-guess' });
  expect(await server.kill('SIGTERM')).toBe(0);
  expect(server.stderr).toMatch(/failing\.config\.mjs.*A middleware failed.*A handler failed/s);
  expect(server.stdout + server.stderr).not.toMatch(/private|prompt/);
});
