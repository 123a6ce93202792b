import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { publint } from 'publint';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { query } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';
import {
  ADAPTER_EXPORTS,
  clientManifest,
  installPackedClient,
  link,
  manifest,
  needsOf,
  run,
  runTool,
} from './support.js';

const project = mkdtempSync(join(tmpdir(), 'eventail-'));
const write = (name, text) => writeFileSync(join(project, name), text);
let installed = '';

/** Node may not stand in for a missing CommonJS build, since Jest does not. */
const node = (file, ...args) =>
  run(process.execPath, ['--no-experimental-require-module', file, ...args], { cwd: project });

beforeAll(async () => {
  installed = await installPackedClient(project);
  link(project, needsOf(clientManifest));
}, 120_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

it('satisfies publint, and unpacks to under 1.25 MB', async () => {
  expect((await publint({ pkgDir: installed, pack: false, level: 'warning' })).messages).toEqual([]);
  const files = readdirSync(installed, { recursive: true }).map((name) => statSync(join(installed, name)));
  expect(files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0)).toBeLessThan(1.25e6);
});

it('has the version of eventail, and asks for the same dependencies and entry points', () => {
  expect(manifest).toMatchObject({ version: clientManifest.version, engines: clientManifest.engines });
  expect({ ...manifest.dependencies, ...manifest.peerDependencies }).toMatchObject(
    clientManifest.dependencies,
  );
  expect(Object.keys(clientManifest.exports)).toEqual(
    Object.keys(manifest.exports).filter((name) => !['./client', './copilotkit'].includes(name)),
  );
  expect(readFileSync(join(installed, clientManifest.exports['./schema.graphql']), 'utf8')).toMatch(
    'type Query',
  );
});

it('gives require and import the same exports, though no framework is installed', async () => {
  write(
    'exports.cjs',
    `(async () => {
       for (const name of ['', '/ai-sdk', '/langchain', '/openai-agents', '/otel'])
         for (const exports of [require('eventail-client' + name), await import('eventail-client' + name)])
           console.log(Object.keys(exports).sort().join());
     })();`,
  );
  expect(await node('exports.cjs')).toBe(
    'ClientError,createClient,forwardTo,watchRun,watchThread\n'.repeat(2) +
      ADAPTER_EXPORTS.map((line) => line.repeat(2)).join(''),
  );
});

it('has the chat for require and import, and marks its hooks as a client module', async () => {
  const app = join(tempDir(), 'app');
  cpSync(installed, join(app, 'node_modules/eventail-client'), { recursive: true });
  link(app, [...needsOf(clientManifest), 'ai', '@ai-sdk/react', 'react']);
  const program = `for (const name of ['eventail-client/chat', 'eventail-client/react'])
    import(name).then((exports) => console.log(Object.keys(exports).join(), Object.keys(require(name)).sort().join()));`;
  const lines = (await run(process.execPath, ['--eval', program], { cwd: app })).trim().split(/\s/).sort();
  const [chat, react] = [
    'EventailChatTransport,loadMessages,watchConversations',
    'useConversations,useEventailChat',
  ];
  expect(lines).toEqual([chat, chat, react, react]);
  expect(readFileSync(join(installed, 'dist/esm/react/index.js'), 'utf8')).toMatch(/^.use client.;/);
});

it('publishes and subscribes from CommonJS, and knows the errors of the imported copy', async () => {
  const { url } = await startServer();
  write(
    'client.cjs',
    `const { createClient, ClientError } = require('eventail-client');
     (async () => {
       const client = createClient({ url: process.argv[2] });
       const events = client.iterate('subscription { events { type } }');
       client.publish({ type: 'note' });
       console.log((await events.next()).value.events.type);
       const error = await client.query('{ nothing }').catch((error) => error);
       const imported = await import('eventail-client');
       console.log(imported.ClientError === ClientError, error instanceof imported.ClientError, new Error() instanceof ClientError);
       await client.close();
     })();`,
  );
  expect(await node('client.cjs', url)).toBe('note\nfalse true false\n');
});

it.each([
  ['required', 'imported'],
  ['imported', 'required'],
])(
  'records one run when the %s copy instruments and the %s one declares and flushes',
  async (first, second) => {
    const { url } = await startServer();
    link(project, ['ai']);
    write(
      'copies.cjs',
      `(async () => {
       const required = require('eventail-client/ai-sdk');
       const imported = await import('eventail-client/ai-sdk');
       const { MockLanguageModelV3 } = await import('ai/test');
       const { generateText } = ${first}.instrument(await import('ai'), { url: process.argv[2] });
       const model = new MockLanguageModelV3({
         doGenerate: {
           content: [{ type: 'text', text: 'Hello' }],
           finishReason: { unified: 'stop' },
           usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
           warnings: [],
         },
       });
       await ${second}.withRun({ threadId: 'chat' }, async () => {
         await generateText({ model, prompt: 'One' });
         await ${first}.withRun({}, () => generateText({ model, prompt: 'Two' }));
       });
       console.log(required.withRun === imported.withRun, await ${second}.flush());
       // Only the flush can have sent the run.
       process.removeAllListeners('exit').exit();
     })();`,
    );
    expect(await node('copies.cjs', url)).toBe('false true\n');
    const { runs } = await query(url, '{ runs { nodes { status threadId usage { inputTokens } } } }');
    expect(runs.nodes).toEqual([{ status: 'SUCCEEDED', threadId: 'chat', usage: { inputTokens: 2 } }]);
  },
);

it.each(['node16', 'nodenext', 'preserve'])(
  'has whole types in both kinds of module under %s',
  async (module) => {
    link(project, ['@types/node']);
    const source = `
    import { createClient } from 'eventail-client';
    import { withRun } from 'eventail-client/ai-sdk';
    import { flush } from 'eventail-client/langchain';
    import { instrument } from 'eventail-client/openai-agents';
    import { EventailSpanProcessor } from 'eventail-client/otel';
    export const client = createClient({ url: '/' });
    // @ts-expect-error: a catalog field has its type
    client.publish({ type: 'model_response', details: { input_tokens: 'many' } });
    // @ts-expect-error: the result has its type
    withRun({}, () => 1).length;`;
    write('types.cts', source);
    write(
      'types.mts',
      `${source}\nimport { client as required } from './types.cjs'; required satisfies typeof client;`,
    );
    const compilerOptions = { module, strict: true, noEmit: true, target: 'es2022', types: ['node'] };
    write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['types.cts', 'types.mts'] }));
    expect(await runTool('tsc', ['-p', project])).toBe('');
  },
);
