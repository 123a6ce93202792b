import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EdgeVM } from '@edge-runtime/vm';
import { build } from 'vite';
import { expect, onTestFinished, test } from 'vitest';
import { expectToServe } from '../test/package/serving.js';
import { clientManifest, installPacked, link, needsOf, ROOT, run } from '../test/package/support.js';
import { query } from '../test/support/clients.js';
import { startServer } from '../test/support/servers.js';

const HERE = join(ROOT, 'test-frameworks/node_modules');

function newProject() {
  const project = mkdtempSync(join(tmpdir(), 'eventail-'));
  onTestFinished(() => rmSync(project, { recursive: true, force: true }));
  return project;
}

/** A project with eventail-client, as the set-up has unpacked it, and nothing but its dependencies. */
function clientProject() {
  const project = newProject();
  cpSync(join(HERE, 'eventail-client'), join(project, 'node_modules/eventail-client'), { recursive: true });
  link(project, needsOf(clientManifest));
  writeFileSync(join(project, 'package.json'), '{}');
  return project;
}

test('Jest requires the client and the adapters, with no configuration', async () => {
  const { url } = await startServer();
  const project = clientProject();
  writeFileSync(
    join(project, 'agent.test.js'),
    `const { createClient } = require('eventail-client');
     test('publishes', async () => {
       const client = createClient({ url: '${url}' });
       const events = client.iterate('subscription { events { id } }');
       const id = client.publish({ type: 'from_jest' });
       expect((await events.next()).value.events.id).toBe(id);
       await client.close();
     });
     test.each(['ai-sdk', 'langchain', 'openai-agents', 'otel'])('loads %s', async (name) => {
       expect(await require('eventail-client/' + name).flush()).toBe(true);
     });`,
  );
  const report = await run(process.execPath, [join(HERE, 'jest/bin/jest.js'), '--json', '--no-watchman'], {
    cwd: project,
  });
  expect(JSON.parse(report)).toMatchObject({ success: true, numPassedTests: 5 });
}, 120_000);

test('an Edge runtime loads the client and the adapters, and publishes', async () => {
  const { url } = await startServer();
  const project = clientProject();
  const input = join(project, 'edge.mjs');
  const names = ['', '/ai-sdk', '/langchain', '/openai-agents', '/otel'];
  writeFileSync(
    input,
    `${names.map((name, index) => `import * as entry${index} from 'eventail-client${name}';`).join('\n')}
     globalThis.entries = [${names.map((_, index) => `entry${index}`)}];`,
  );
  const { output } = await build({
    root: project,
    configFile: false,
    logLevel: 'silent',
    resolve: { conditions: ['edge-light', 'worker', 'browser', 'module'] },
    build: {
      write: false,
      modulePreload: false,
      rollupOptions: { input, external: [/^node:/, /^@langchain\//], output: { format: 'cjs' } },
    },
  });
  // Edge runtimes have this one module of Node's.
  const require = (name) =>
    name === 'node:async_hooks' ? createRequire(import.meta.url)(name) : expect.unreachable(name);
  const edge = new EdgeVM({ extend: (context) => Object.assign(context, { require, process: { env: {} } }) });
  edge.evaluate(`(() => { ${output[0].code} })()`);
  await edge.evaluate(`(async () => {
    const client = entries[0].createClient({ url: '${url}' });
    client.publish({ type: 'from_edge' });
    await client.flush();
  })()`);
  expect(await query(url, '{ events { nodes { type } } }')).toEqual({
    events: { nodes: [{ type: 'from_edge' }] },
  });
});

test('the server and the client work with graphql 17', async () => {
  const project = newProject();
  // Node follows links, so a linked package would find this repository's graphql. Those that use it are copied.
  cpSync(join(HERE, 'graphql-17'), join(project, 'node_modules/graphql'), { recursive: true });
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  for (const [path, { dev, peerDependencies }] of Object.entries(packages)) {
    const [, name, nested] = path.split('node_modules/');
    if (!name || nested || dev || !existsSync(join(ROOT, path))) continue;
    if (peerDependencies?.graphql) cpSync(join(ROOT, path), join(project, path), { recursive: true });
    else link(project, [name]);
  }
  await installPacked(project);
  await expectToServe(project, 17);
}, 120_000);
