import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import express from 'express';
import Fastify from 'fastify';
import { describe, expect, onTestFinished, test } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { createEventail } from '../../src/index.js';
import { post, publish, query, TRANSPORTS } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const OPTIONS = { store: 'memory', logLevel: 'silent', basePath: '/eventail' };
const EVENT = { type: 'note', agentName: 'a', runId: 'r' };

const hello = (_, response) => response.end('hello');

async function fastifyWith(mount) {
  const app = Fastify().get('/hello', () => 'hello');
  mount(app);
  await app.ready();
  return app.server;
}

/** Each gives an HTTP server that has Eventail and a route of its own. */
const HOSTS = {
  'node:http': ({ handleRequest }) =>
    createHttpServer((request, response) => handleRequest(request, response, () => hello(request, response))),
  Express: ({ handleRequest }) => createHttpServer(express().use(handleRequest).get('/hello', hello)),
  'Express, at a path and behind its parsers': ({ handleRequest }) =>
    createHttpServer(
      express()
        .use(express.json(), express.text(), express.urlencoded())
        .use('/eventail', handleRequest)
        .get('/hello', hello),
    ),
  Fastify: ({ handleRequest }) =>
    fastifyWith((app) =>
      app.addHook('onRequest', (request, reply, done) => handleRequest(request.raw, reply.raw, done)),
    ),
  'Fastify, behind its parsers': ({ handleRequest }) =>
    fastifyWith((app) =>
      app.all('/eventail*', ({ raw, body }, reply) =>
        handleRequest(Object.assign(raw, { body }), reply.hijack().raw),
      ),
    ),
};

async function mount(host, options = {}) {
  const eventail = await createEventail({ ...OPTIONS, ...options });
  const http = (await host(eventail)).on('upgrade', eventail.handleUpgrade);
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    await eventail.close();
    http.close().closeAllConnections();
  });
  const origin = `http://127.0.0.1:${http.address().port}`;
  return { eventail, http, origin, url: origin + (options.basePath ?? OPTIONS.basePath) };
}

describe.each(Object.entries(HOSTS))('in %s', (_, host) => {
  test.each(TRANSPORTS)('what is published comes over $name', async ({ subscribe }) => {
    const { url, eventail } = await mount(host);
    const box = subscribe(url, 'subscription { events { type } }');
    await expect.poll(() => eventail.subscriptionCount).toBe(1);
    await publish(url, [EVENT]);
    await fetch(`${url}/events`, { method: 'POST', body: JSON.stringify({ ...EVENT, type: 'line' }) });
    await expect.poll(() => box.items).toEqual([{ type: 'note' }, { type: 'line' }]);
  });

  test('the app keeps its routes and websockets, also once Eventail has closed', async () => {
    const { url, origin, http, eventail } = await mount(host);
    const chat = new WebSocketServer({ noServer: true });
    http.on('upgrade', (request, socket, head) => {
      if (request.url === '/chat') chat.handleUpgrade(request, socket, head, (peer) => peer.send('hi'));
    });
    const socket = new WebSocket(`${origin.replace('http', 'ws')}/chat`);
    onTestFinished(() => socket.terminate());
    expect(String(await once(socket, 'message').then(([data]) => data))).toBe('hi');
    await eventail.close();
    expect(await (await fetch(`${origin}/hello`)).text()).toBe('hello');
    expect(socket.readyState).toBe(WebSocket.OPEN);
    expect((await post(url, '{ headCursor }')).status).toBe(503);
  });

  test('the base path leads to the viewer', async () => {
    const { url } = await mount(host);
    const response = await fetch(`${url}?a=1`, { redirect: 'manual' });
    expect([response.status, response.headers.get('location')]).toEqual([308, '/eventail/?a=1']);
  });
});

test('without a base path, the paths that Eventail does not have go to the app', async () => {
  const { origin } = await mount(HOSTS.Express, { basePath: '' });
  expect(await (await fetch(`${origin}/hello`)).text()).toBe('hello');
  expect(await query(origin, '{ __typename }')).toEqual({ __typename: 'Query' });
});

test('a body that the app has parsed as a form is refused, and a parsed one keeps to the limits', async () => {
  const { url } = await mount(HOSTS['Express, at a path and behind its parsers'], {
    limits: { requestBytes: 500 },
  });
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const response = await fetch(`${url}/events`, { method: 'POST', headers, body: JSON.stringify(EVENT) });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining('body parsers')]);
  expect((await post(url, `{ headCursor } #${'x'.repeat(500)}`)).status).toBe(413);
});

test('without a token, a request from another machine is refused, whatever its Host', async () => {
  const { url, http } = await mount(HOSTS.Express);
  http.on('connection', (socket) => Object.defineProperty(socket, 'remoteAddress', { value: '192.0.2.1' }));
  expect((await post(url, '{ headCursor }')).status).toBe(403);
});

test('createServer takes a base path too, and has nothing beside it', async () => {
  const { url } = await startServer({ basePath: '/a/b/' });
  expect(url).toMatch(/\d\/a\/b$/);
  expect((await post(url, '{ headCursor }')).status).toBe(200);
  expect((await post(`${url}c`, '{ headCursor }')).status).toBe(404);
  expect((await post(new URL(url).origin, '{ headCursor }')).status).toBe(404);
});

test.each([{ basePath: 'eventail' }, { basePath: '/a/../b' }, { port: 1 }])(
  '%j stops the start',
  async (bad) => {
    await expect(createEventail({ ...OPTIONS, ...bad })).rejects.toThrow(Object.keys(bad)[0]);
  },
);
