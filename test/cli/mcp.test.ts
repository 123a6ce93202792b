import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, it } from 'vitest';
import { connectTo, dataOf } from '../mcp/support.js';
import { startOwned, TOKEN } from '../server/keys/support.js';
import { CLI, spawnCli, spawnServer, startServer, tempDir } from '../support/servers.js';
import { BAD, store } from '../trace/runs.js';

const overStdio = (args, env) =>
  connectTo(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp', ...args], env }));

it("reads a project over stdio, writes nothing even with the owner's token, and tells of an outage", async () => {
  const server = await startOwned({ projects: { shop: {} } });
  await store(server.project('shop'), BAD);
  const { call, fail } = await overStdio(['--project', 'shop'], {
    EVENTAIL_URL: server.url,
    EVENTAIL_TOKEN: TOKEN,
  });
  expect(await fail('graphql', { query: 'mutation { deleteRun(id: "bad") }' })).toContain('only reads');
  expect(dataOf(await call('get_run', { id: 'bad' })).slice(0, 4)).toEqual([
    'Failures:',
    'tool museums  id=bad-3  FAILED',
    '  error: Unknown city',
    '  arguments: {"city":"Oporto"}',
  ]);
  await server.close();
  expect(await fail('list_runs')).toContain('Check that the server is running there.');
});

it('ends when its agent does, also during a wait', async () => {
  let polls = 0;
  const { url } = await startServer({ plugins: [{ onParams: () => void polls++ }] });
  const cli = spawnCli(['mcp', '--url', url]);
  const send = (message) => cli.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const clientInfo = { name: 'test', version: '1' };
  send({
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo },
  });
  send({ id: 2, method: 'tools/call', params: { name: 'wait_for_run', arguments: { timeoutSeconds: 600 } } });
  await expect.poll(() => polls, { timeout: 30_000 }).toBeGreaterThan(0);
  cli.child.stdin.end();
  expect([await cli.exited, cli.stderr]).toEqual([0, '']);
});

it('serves without the SDK until /mcp is called', async () => {
  const hooks = join(tempDir(), 'hooks.mjs');
  writeFileSync(
    hooks,
    `export function resolve(name, context, next) {
      if (name.startsWith('@modelcontextprotocol/')) throw new Error('The SDK was loaded.');
      return next(name, context);
    }`,
  );
  const register = `data:text/javascript,import { register } from 'node:module'; register('file://${hooks}');`;
  const { url } = await spawnServer(['--store', 'memory'], { nodeArgs: ['--import', register] });
  expect((await fetch(`${url}/graphql?query={headCursor}`)).status).toBe(200);
  expect((await fetch(`${url}/mcp`, { method: 'POST' })).status).toBe(500);
});
