import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, test } from 'vitest';
import WebSocket from 'ws';
import { createServer } from '../../src/index.js';
import { connect, post, query, subscribeWith, subscribeWs, TRANSPORTS } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const PUBLISH = 'mutation { publish(event: { type: "step" }) { status } }';

/** Unlike fetch, this lets a test set Host and Origin. The connection always goes to `url`. */
async function send(url, headers, method = 'GET', body = undefined) {
  const [response] = await once(request(url, { method, headers, agent: false }).end(body), 'response');
  response.resume();
  return response;
}

async function upgradeStatus(url, headers) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws', { headers });
  const status = await new Promise((resolve) => {
    socket
      .on('open', () => resolve(101))
      .on('unexpected-response', (_, response) => resolve(response.statusCode));
  });
  socket.on('error', () => {}).terminate();
  return status;
}

describe('Host and Origin', () => {
  test.each([
    [{}, true],
    [{ host: 'localhost:4000', origin: 'http://localhost:5173' }, true],
    [{ host: '[::1]:4000' }, true],
    [{ origin: 'http://app.localhost:3000' }, true],
    [{ host: 'Events.my_app.LOCALHOST:4000', origin: 'https://a.b.localhost' }, true],
    [{ host: 'localhost.:4000', origin: 'http://app.localhost.:3000' }, true],
    [{ host: '[::ffff:127.0.0.1]:4000', origin: 'http://[::ffff:7f00:1]:3000' }, true],
    [{ host: '[0:0:0:0:0:0:0:1]', origin: 'http://127.8.9.10' }, true],
    [{ origin: 'http://notlocalhost' }, false],
    [{ origin: 'http://app.localhost.evil.example' }, false],
    [{ host: 'evil.example/.localhost' }, false],
    [{ host: '127.0.0.256' }, false],
    [{ origin: 'https://app.example' }, true],
    [{ origin: 'https://evil.example' }, false],
    [{ origin: 'http://app.example' }, false],
    [{ origin: 'http://localhost.evil.example' }, false],
    [{ origin: 'null' }, false],
    [{ host: 'evil.example' }, false],
    [{ host: '127.0.0.1.evil.example', origin: 'http://127.0.0.1.evil.example' }, false],
  ])('%j is let in: %s', async (headers, allowed) => {
    const { url } = await startServer({ allowOrigins: ['https://app.example/'] });
    const response = await send(`${url}/graphql?query={headCursor}`, headers);
    expect([response.statusCode, await upgradeStatus(url, headers)]).toEqual(
      allowed ? [200, 101] : [403, 403],
    );
    expect(response.headers['access-control-allow-origin']).toBe(allowed ? headers.origin : undefined);
    expect(response.headers['access-control-allow-credentials']).toBeUndefined();
  });

  test('with a token, any Host is let in, with its own origin only', async () => {
    const { url } = await startServer({ token: 'w' });
    const from = (origin) => upgradeStatus(url, { host: 'events.example', origin });
    expect([await from('https://events.example'), await from('https://evil.example')]).toEqual([101, 403]);
  });

  test('a preflight needs no token', async () => {
    const { url } = await startServer({ token: 'w' });
    const response = await send(
      `${url}/graphql`,
      { origin: 'http://localhost:5173', 'access-control-request-headers': 'authorization' },
      'OPTIONS',
    );
    expect([response.statusCode, response.headers['access-control-allow-headers']]).toEqual([
      204,
      'authorization',
    ]);
  });
});

test('no form, multipart body or GET runs a mutation', async () => {
  const { url } = await startServer();
  const form = `query=${encodeURIComponent(PUBLISH)}`;
  const statuses = [(await send(`${url}/graphql?${form}`, {})).statusCode];
  for (const type of ['application/x-www-form-urlencoded', 'multipart/form-data; boundary=x', 'text/plain']) {
    const body = type === 'text/plain' ? JSON.stringify({ query: PUBLISH }) : form;
    statuses.push((await send(`${url}/graphql`, { 'content-type': type }, 'POST', body)).statusCode);
  }
  expect(statuses).toEqual([405, 415, 415, 415]);
  expect(await query(url, '{ events { totalCount } }')).toEqual({ events: { totalCount: 0 } });
});

describe('tokens', () => {
  const tokens = { token: 'write-token', readToken: 'read-token' };
  const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});

  test.each([
    [undefined, [401, 401]],
    ['write-toke', [401, 401]],
    ['read-token', [200, 403]],
    ['write-token', [200, 200]],
  ])('%s gives %j for a query and a mutation', async (token, statuses) => {
    const { url } = await startServer(tokens);
    const results = [
      await post(url, '{ headCursor }', {}, bearer(token)),
      await post(url, PUBLISH, {}, bearer(token)),
    ];
    expect(results.map(({ status }) => status)).toEqual(statuses);
    const codes = { 401: 'UNAUTHENTICATED', 403: 'FORBIDDEN' };
    expect(results.map(({ errors }) => errors?.[0].extensions.code)).toEqual(
      statuses.map((status) => codes[status]),
    );
  });

  test.each(TRANSPORTS)('a subscription over $name needs one', async ({ subscribe }) => {
    const server = await startServer(tokens);
    await server.publish([{ type: 'step' }]);
    const [refused, reader] = ['wrong', 'read-token'].map((token) =>
      subscribe(server.url, 'subscription { events(from: BEGINNING) { type } }', {}, bearer(token)),
    );
    await expect.poll(() => reader.items).toEqual([{ type: 'step' }]);
    await expect
      .poll(() => refused.errors?.reason ?? refused.errors?.[0].extensions.code)
      .toBe('UNAUTHENTICATED');
    expect(refused.items).toEqual([]);
  });

  test('a mutation over a websocket needs the write token', async () => {
    const { url } = await startServer(tokens);
    for (const document of [PUBLISH, 'mutation { deleteRun(id: "r") }']) {
      const reader = subscribeWs(url, document, {}, bearer('read-token'));
      await expect.poll(() => reader.errors?.[0].extensions.code).toBe('FORBIDDEN');
    }
    const writer = subscribeWith(
      connect(url, { connectionParams: { headers: { Authorization: 'Bearer write-token' } } }),
      PUBLISH,
    );
    await expect.poll(() => writer.items).toEqual([{ status: 'STORED' }]);
  });
});

test.each([
  [{ host: '0.0.0.0' }, /Set --token/],
  [{ host: 'app.localhost' }, /Set --token/],
  [{ token: '' }, /not empty/],
  [{ token: 'a', readToken: 'a' }, /must differ/],
  [{ allowOrigins: ['*'] }, /must be an origin/],
  [{ retain: '30' }, /such as "30d"/],
  [{ timeZone: 'Mars/Olympus' }, /not a time zone/],
  [{ limits: { eventbytes: 1 } }, /the names are eventBytes/],
  [{ tokn: 'a' }, /tokn/],
])('does not start with %j', async (options, message) => {
  await expect(createServer({ port: 0, store: 'memory', ...options })).rejects.toThrow(message);
});
