import { auditServer } from 'graphql-http';
import { expect, test } from 'vitest';
import { startServer } from '../support/servers.js';

test('passes every check of the graphql-http audit', async () => {
  const { url } = await startServer();
  const results = await auditServer({ url: `${url}/graphql` });
  expect(results.length).toBeGreaterThan(50);
  expect(
    results.filter(({ status }) => status !== 'ok').map(({ name, reason }) => `${name}: ${reason}`),
  ).toEqual([]);
});
