import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startRelay } from '../client/support.js';
import { installPacked, ROOT, runTool, startNode } from '../package/support.js';
import { publish } from '../support/clients.js';
import { spawnServer, tempDir } from '../support/servers.js';

const project = mkdtempSync(join(tmpdir(), 'eventail-'));
const recipe = join(project, 'codegen');

beforeAll(async () => {
  const tools = [
    '@apollo/client',
    '@graphql-codegen/cli',
    '@graphql-codegen/client-preset',
    '@types/node',
    '@urql/core',
    '@graphql-typed-document-node/core',
    '@types/ws',
    'graphql-ws',
    'rxjs',
    'tsx',
    'ws',
  ];
  await installPacked(project, tools);
  for (const name of ['codegen', 'agent.ts', 'tsconfig.json'])
    cpSync(join(ROOT, 'examples', name), join(project, name), { recursive: true });
  await runTool('graphql-codegen', [], { cwd: recipe });
}, 120_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

it('generates types without `any`, with which the examples compile', async () => {
  expect(readFileSync(join(recipe, 'generated/graphql.ts'), 'utf8')).not.toMatch(/[:<|] ?any\b/);
  expect(await runTool('tsc', ['-p', project])).toBe('');
});

it('follows a restarting server with Apollo Client, urql and our own client', async () => {
  const token = 'a-token-of-some-length';
  const options = ['--store', join(tempDir(), 'events.db'), '--token', token];
  let server = await spawnServer(options);
  const relay = await startRelay(server.url);
  const expected = [];
  const call = (toolName) => {
    expected.push(`${toolName} is called with {"n":1}`, 'it failed');
    const events = [
      { type: 'tool_call', details: { toolName, arguments: { n: 1 } } },
      { type: 'note' },
      { type: 'tool_result', details: { success: false } },
    ];
    return publish(server.url, events, { authorization: `Bearer ${token}` });
  };
  await call('history');
  const env = { EVENTAIL_URL: relay.url, EVENTAIL_TOKEN: token };
  const outputs = ['apollo.ts', 'urql.ts', 'eventail.ts'].map((file) =>
    startNode(['--no-warnings', '--import', 'tsx', file], { cwd: recipe, env }),
  );
  const allPrinted = () =>
    expect
      .poll(() => outputs, { timeout: 40_000 }) // graphql-ws waits for seconds between its attempts
      .toMatchObject(outputs.map(() => ({ stdout: `${expected.join('\n')}\n`, stderr: '' })));
  await allPrinted();

  for (const name of ['before_any_delivery', 'after_one']) {
    await server.kill('SIGTERM');
    relay.cut();
    server = await spawnServer(options);
    await call(name);
    relay.target = server.url;
    relay.restore();
    await allPrinted();
  }
  await call('live');
  await allPrinted();
}, 120_000);
