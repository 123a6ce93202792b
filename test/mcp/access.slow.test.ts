import { once } from 'node:events';
import express from 'express';
import { parse } from 'graphql';
import { expect, it, onTestFinished } from 'vitest';
import { createEventail } from '../../src/index.js';
import { bearer, createKey, mint, OWNER, revokeKey, startOwned, TOKEN } from '../server/keys/support.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { BAD, failing, GOOD, model, runOf, store, tool } from '../trace/runs.js';
import { dataOf, overHttp } from './support.js';

const message = (name, input) => ({
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: { name, arguments: input },
});

function send(url, headers = {}, body = message('list_runs', {})) {
  return fetch(`${url}/mcp`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: JSON.stringify(body),
  });
}

it.each(['legacy', 'auto'])(
  'serves a key its own project, with %s negotiation of the version',
  async (mode) => {
    const server = await startOwned({ projects: { shop: {} } });
    await store(server, GOOD);
    await store(server.project('shop'), BAD);
    const key = bearer(await createKey(`${server.url}/p/shop`, 'agent', ['READ']));
    for (const url of [server.url, `${server.url}/p/shop`]) {
      const { client, call, fail } = await overHttp(url, key, { versionNegotiation: { mode } });
      expect(client.getNegotiatedProtocolVersion() >= '2026').toBe(mode === 'auto');
      expect(dataOf(await call('list_runs'))).toEqual([expect.stringContaining(' bad ')]);
      expect(await fail('get_run', { id: 'good' })).toContain('There is no run');
      expect(await fail('graphql', { query: '{ keys { name } }' })).not.toContain('agent"');
    }
    expect((await send(`${server.url}/p/default`, key)).status).toBe(401);
  },
);

it('refuses strangers, foreign pages and what is no single message', async () => {
  const server = await startOwned();
  await store(server, GOOD);
  const statusOf = async (...request) => {
    const response = await send(server.url, ...request);
    expect((await response.text()).includes('Porto')).toBe(response.ok);
    return response.status;
  };
  expect(await statusOf(OWNER)).toBe(200);
  expect(await statusOf({})).toBe(401);
  expect(await statusOf(bearer('guess'))).toBe(401);
  expect(await statusOf(bearer(await createKey(server.url, 'app', ['PUBLISH'])))).toBe(403);
  expect(await statusOf({ ...OWNER, origin: 'https://other.example' })).toBe(403);
  expect(await statusOf({ ...OWNER, 'content-type': 'text/plain' })).toBe(415);
  expect(await statusOf(OWNER, [message('list_runs', {})])).toBe(400);
  expect(await statusOf(OWNER, message('graphql', { query: ' '.repeat(300_000) }))).toBe(413);
  expect((await fetch(`${server.url}/mcp`, { headers: OWNER })).status).toBe(405);
});

it('shows a scoped token its own runs, less what is hidden from it', async () => {
  const server = await startOwned();
  const steps = [
    model([{ role: 'system', content: 'SECRET prompt' }], 'Hello'),
    tool('lookup', { key: 'SECRET argument' }, 'SECRET result'),
    failing('pay', {}, 'SECRET error'),
  ];
  await store(
    server,
    runOf('r', steps, { labels: { plan: 'SECRET label' } }),
    runOf('theirs', steps, { request: 'SECRET request' }),
  );
  const { call, fail } = await overHttp(server.url, bearer((await mint(server.url, TOKEN)).token));
  const answers = [
    await call('list_runs'),
    await call('get_run', { id: 'r' }),
    ...(await Promise.all([0, 1, 2].map((step) => call('get_span', { id: `r-${step}` })))),
    await call('run_stats'),
    await call('error_patterns'),
    await call('diff_runs', { a: 'r', b: 'r' }),
    await call('wait_for_run', { id: 'r' }),
    await call('wait_for_run', { id: 'theirs', timeoutSeconds: 0 }),
    await call('graphql', { query: '{ events { nodes { runId details metadata } } }' }),
  ];
  expect(answers[1]).toContain('Plan a day in Porto.');
  expect(await call('error_patterns')).toContain('their errors are hidden from you');
  expect(answers.join('\n')).not.toMatch(/SECRET|theirs/);
  expect(await fail('get_run', { id: 'theirs' })).toContain('There is no run');
  expect(await fail('get_span', { id: 'theirs-1' })).toContain('There is no span');
  expect(await fail('list_runs', { labels: { plan: 'SECRET label' } })).toContain('METADATA');
});

it('cuts a call that waits when its key is revoked', async () => {
  let polls = 0;
  const counting = { onParams: ({ params }) => void (params.query.includes('AwaitedRun') && polls++) };
  const server = await startOwned({ plugins: [counting] });
  const key = bearer(await createKey(server.url, 'agent', ['READ']));
  const waiting = send(server.url, key, message('wait_for_run', { id: 'good', timeoutSeconds: 100 }))
    .then((response) => response.text())
    .catch(() => 'cut');
  await expect.poll(() => polls).toBeGreaterThan(0);
  await revokeKey(server.url, 'agent');
  await store(server, GOOD);
  expect(await waiting).toBe('cut');
});

it("runs no mutation that a plugin puts in a query's place", async () => {
  const erase = parse('mutation { deleteRun(id: "good") }');
  const swapping = {
    onExecute({ args, executeFn, setExecuteFn }) {
      if (args.contextValue.params.query === '{ headCursor }')
        setExecuteFn((given) => executeFn({ ...given, document: erase }));
    },
  };
  const server = await startServer({ plugins: [swapping] });
  await store(server, GOOD);
  const { fail } = await overHttp(server.url);
  expect(await fail('graphql', { query: '{ headCursor }' })).toContain('Send mutations with POST.');
  expect((await query(server.url, '{ run(id: "good") { id } }')).run).toEqual({ id: 'good' });
});

it("works mounted in an app, behind its body parser and with the app's sign-in", async () => {
  const identities = { 'user=admin': { can: ['READ'] }, 'user=ann': { scope: { runId: 'good' } } };
  const eventail = await createEventail({
    store: 'memory',
    logLevel: 'silent',
    basePath: '/eventail',
    authenticate: (request) => identities[request.headers.cookie] ?? null,
  });
  const app = express().use(express.json()).use(eventail.handleRequest).listen(0, '127.0.0.1');
  onTestFinished(async () => {
    await eventail.close();
    app.close();
  });
  await once(app, 'listening');
  await store(eventail, GOOD, BAD);
  const url = `http://127.0.0.1:${app.address().port}/eventail`;
  const listed = async (cookie) => dataOf(await (await overHttp(url, { cookie })).call('list_runs'));
  expect(await listed('user=admin')).toHaveLength(2);
  expect(await listed('user=ann')).toEqual([expect.stringContaining(' good ')]);
  expect((await send(url, { cookie: 'user=eve' })).status).toBe(401);
  expect((await send(url, { cookie: 'user=admin', origin: 'http://localhost:1' })).status).toBe(403);
});
