import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/servers.js';

test.each([
  { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAMAAABkAAQCAAAAAAIAAAAA' },
  { connection: 'Upgrade', upgrade: 'TLS/1.2' },
  { connection: 'Upgrade', upgrade: 'h2c', 'transfer-encoding': 'chunked' },
])('requests with %j are answered over HTTP/1.1, on one connection', async (offer) => {
  const { url } = await startServer();
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const sockets = new Set();
  const send = async (method, path, body = undefined) => {
    const headers = { ...offer, 'content-type': 'application/json' };
    const sent = request(url + path, { method, headers, agent }).end(JSON.stringify(body));
    const [response] = await once(sent, 'response');
    sockets.add(sent.socket);
    expect(response.statusCode).toBe(200);
    return json(response);
  };
  const details = { text: 'x'.repeat(500_000) };
  expect(await send('GET', '/healthz')).toEqual({ status: 'ok' });
  expect(await send('POST', '/events', { type: 'note', details })).toMatchObject({ stored: 1 });
  expect(await send('POST', '/graphql', { query: '{ events { nodes { details } } }' })).toEqual({
    data: { events: { nodes: [{ details }] } },
  });
  expect(sockets.size).toBe(1);
});
