import { auditServer } from 'graphql-http';
import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

test('passes every check of the graphql-http audit', async () => {
  const { url } = await startServer();
  const results = await auditServer({ url: `${url}/graphql` });
  expect(results.length).toBeGreaterThan(50);
  expect(
    results.filter(({ status }) => status !== 'ok').map(({ name, reason }) => `${name}: ${reason}`),
  ).toEqual([]);
});

test.each([
  ['*/*', 200, 'application/json; charset=utf-8'],
  [
    'application/graphql-response+json, application/json;q=0.9',
    200,
    'application/graphql-response+json; charset=utf-8',
  ],
  [
    'multipart/mixed;deferSpec=20220824, text/event-stream, application/json',
    200,
    'application/json; charset=utf-8',
  ],
  ['text/event-stream', 200, 'text/event-stream'],
  ['application/json; charset=latin1', 406, 'application/json; charset=utf-8'],
  ['image/png', 406, 'application/json; charset=utf-8'],
])('runs a mutation for a client that accepts %s only if it can answer', async (accept, status, type) => {
  const { url } = await startServer();
  const response = await fetch(`${url}/graphql`, {
    method: 'POST',
    headers: { accept, 'content-type': 'application/json' },
    body: JSON.stringify({ query: 'mutation { publish(event: { type: "x" }) { status } }' }),
  });
  expect([response.status, response.headers.get('content-type')]).toEqual([status, type]);
  const result = '{"data":{"publish":{"status":"STORED"}}}';
  if (status === 200) {
    const stream = `event: next\ndata: ${result}\n\nevent: complete\ndata:\n\n`;
    expect(await response.text()).toBe(type === 'text/event-stream' ? stream : result);
  }
  expect((await query(url, '{ events { totalCount } }')).events.totalCount).toBe(status === 200 ? 1 : 0);
});

test.each([
  ['application/json, text/html;q=0.1', 'application/json'],
  ['application/json;q=0.5, application/graphql-response+json', 'application/graphql-response+json'],
  ['application/json;q=0, text/event-stream', 'text/event-stream'],
])('a GET that accepts %s is answered as %s', async (accept, type) => {
  const { url } = await startServer();
  const response = await fetch(`${url}/graphql?query={__typename}`, { headers: { accept } });
  expect(response.headers.get('content-type')).toContain(type);
  expect(await response.text()).toContain('{"data":{"__typename":"Query"}}');
});

test('a Float variable may be a whole number beyond 2^53', async () => {
  const { url } = await startServer();
  const document = 'query ($least: Float) { runs(filter: { minCost: $least }) { totalCount } }';
  expect(await query(url, document, { least: 1e20 })).toEqual({ runs: { totalCount: 0 } });
  const nested = 'query ($filter: RunFilter) { runs(filter: $filter) { totalCount } }';
  expect(await query(url, nested, { filter: { minCost: 1e20 } })).toEqual({ runs: { totalCount: 0 } });
  await expect(query(url, document, { least: '12' })).rejects.toThrow('Float cannot represent');
});
