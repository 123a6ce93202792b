import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { endpointOf } from '../../src/client/http.js';
import { createClient } from '../../src/client/index.js';
import { startServer } from '../support/servers.js';
import { openClient, startRelay, watch } from './support.js';

it.each([
  ['http://127.0.0.1:4000', 'http://127.0.0.1:4000/graphql'],
  ['http://127.0.0.1:4000/graphql/', 'http://127.0.0.1:4000/graphql'],
  ['http://localhost/p/graphql', 'http://localhost/p/graphql/graphql'],
  ['http://localhost/p/graphql/graphql', 'http://localhost/p/graphql/graphql'],
  ['http://localhost/p/p/graphql', 'http://localhost/p/p/graphql'],
  ['wss://localhost/events/#/runs', 'https://localhost/events/graphql'],
])('reads %s as %s', (url, endpoint) => {
  expect(endpointOf(url).href).toBe(endpoint);
});

it.each(['localhost:4000', '', undefined, 'http://user:secret@localhost'])('refuses the URL %s', (url) => {
  expect(() => createClient({ url })).toThrow(/^"url" must/);
});

it("resolves a query to its data, or rejects with the server's code", async () => {
  const client = openClient((await startServer()).url);
  const document = 'query ($n: Int) { events(first: $n) { totalCount } }';
  expect(await client.query(document, { n: 1 })).toEqual({ events: { totalCount: 0 } });
  await expect(client.query(document, { n: 5000 })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
});

it('executes the named operation, and resolves to its errors too', async () => {
  const client = openClient((await startServer()).url);
  const query = 'query Good { events { totalCount } } query Bad { events(first: 5000) { totalCount } }';
  expect(await client.execute({ query, operationName: 'Good' })).toEqual({
    data: { events: { totalCount: 0 } },
  });
  const { errors } = await client.execute({ query, operationName: 'Bad' });
  expect(errors).toMatchObject([{ extensions: { code: 'LIMIT_EXCEEDED' } }]);
});

it('lets an Authorization header replace the token, on both transports', async () => {
  const { url } = await startServer({ token: 'writer-secret' });
  const client = openClient(url, { token: 'wrong', headers: { Authorization: 'Bearer writer-secret' } });
  const box = watch(client, 'subscription { events { id } }');
  client.publish({ id: 'a', type: 'note' });
  await expect.poll(box.ids).toEqual(['a']);
});

it.each([404, 502])('waits while a proxy answers %i in place of the server', async (status) => {
  const { url } = await startServer();
  const proxy = createServer((_, response) => response.writeHead(status).end('<html>'));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  const relay = await startRelay(url);
  const client = openClient(relay.url);
  const box = watch(client, 'subscription { events { id } }');
  await box.stop.ready;
  const turnTo = (target) => {
    relay.target = target;
    relay.cut();
    relay.restore();
  };
  turnTo(`http://127.0.0.1:${proxy.address().port}`);
  client.publish({ id: 'a', type: 'note' });
  await expect.poll(() => client.query('{ headCursor }').catch(String)).toContain(`status ${status}`);
  await once(proxy, 'request');
  turnTo(url);
  await client.flush();
  await expect.poll(box.ids).toEqual(['a']);
});
