import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { publint } from 'publint';
import { build } from 'vite';
import { afterAll, beforeAll, expect, it } from 'vitest';
import {
  containing,
  editor,
  loaded,
  note,
  openGraphiQL,
  play,
  playTail,
  results,
} from '../graphiql/pages.js';
import { NO_BROWSER, openPage } from '../support/browser.js';
import { publish, query } from '../support/clients.js';
import { fixture, startServer } from '../support/servers.js';
import { expectToServe } from './serving.js';
import { ADAPTER_EXPORTS, installPacked, readyUrl, run, runTool, startNode } from './support.js';

const project = mkdtempSync(join(tmpdir(), 'eventail-'));
const write = (name, text) => writeFileSync(join(project, name), text);
let installed = '';

beforeAll(async () => {
  installed = await installPacked(project, ['@types/node', '@graphql-typed-document-node/core']);
}, 120_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

it('satisfies publint', async () => {
  expect((await publint({ pkgDir: installed, pack: false, strict: true })).messages).toEqual([]);
});

it('serves GraphQL, GraphiQL and the viewer from its command', async () => {
  const { bin } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  const output = startNode([join(installed, bin.eventail), 'serve', '--port', '0'], { cwd: project });
  const url = await readyUrl(output);
  expect(await query(url, 'mutation { publish(event: { type: "note" }) { status } }')).toEqual({
    publish: { status: 'STORED' },
  });
  for (const path of ['/graphql', '/']) {
    const page = await fetch(url + path, { headers: { accept: 'text/html' } });
    const html = await page.text();
    expect([path, page.status, html.includes('<script')]).toEqual([path, 200, true]);
    for (const [, asset] of html.slice(0, 5000).matchAll(/<(?:script|link)[^>]* (?:src|href)="([^"]+)"/g))
      expect([asset, (await fetch(new URL(asset, url + path))).status]).toEqual([asset, 200]);
  }
});

it.skipIf(NO_BROWSER)(
  'shows in GraphiQL a real chain, and an event that follows a crash',
  async () => {
    const command = join(installed, 'dist/cli/main.js');
    const serve = async (port) => {
      const server = startNode([command, 'serve', '--port', port, '--store', 'crash.db'], { cwd: project });
      return { url: await readyUrl(server), kill: server.kill };
    };
    const { url, kill } = await serve('0');
    await run(process.execPath, [command, 'import', '--url', url, fixture('recordings/ai7.traces.jsonl')]);
    const { page, expectClean } = await openGraphiQL(url);
    await play(page);
    await page.locator('.result-window .event-id').first().click();
    await editor(page, 'result').toMatch(/"agent_start".*"children"/s);

    await playTail(page);
    await loaded(page);
    await kill();
    await serve(new URL(url).port);
    await publish(url, [note('Right after the restart')]);
    await results(page).toEqual(containing('Right after the restart'));
    expectClean();
  },
  120_000,
);

it('loads every adapter, though no framework is installed', async () => {
  write(
    'adapters.js',
    `for (const name of ['ai-sdk', 'langchain', 'openai-agents', 'otel'])
       console.log(Object.keys(await import('eventail/' + name)).join());
     await import('ai').catch(({ code }) => console.log(code));`,
  );
  const stdout = await run(process.execPath, ['adapters.js'], { cwd: project });
  expect(stdout).toBe(`${ADAPTER_EXPORTS.join('')}ERR_MODULE_NOT_FOUND\n`);
});

it('runs the library with the client, and lets the process end', async () => {
  write(
    'library.js',
    `import { createServer, EventBus } from 'eventail';
     import { createClient, forwardTo } from 'eventail/client';
     const server = await createServer({ port: 0, store: 'memory', logLevel: 'silent' });
     const client = createClient({ url: server.url });
     const events = client.iterate('subscription { events { type } }');
     const bus = new EventBus();
     bus.subscribe('*', forwardTo(client));
     await bus.publish({ type: 'note' });
     for await (const { events: event } of events) { console.log(event.type); break; }
     await client.flush();
     await server.close();`,
  );
  expect(await run(process.execPath, ['library.js'], { cwd: project })).toBe('note\n');
});

it('works with graphql 16', () => expectToServe(project, 16));

const CLIENT_TYPES = `
  import type { TypedDocumentNode } from '@graphql-typed-document-node/core';
  import { createClient } from 'eventail/client';
  declare const Count: TypedDocumentNode<{ count: number }, { id: string }>;
  const client = createClient({ url: '/' });
  client.publish({ type: 'model_response', details: { input_tokens: 1, outputTokens: 2, other: [] } });
  client.publish({ type: 'my_own', details: { input_tokens: 'free' } });
  // @ts-expect-error: a catalog field has its type
  client.publish({ type: 'model_response', details: { input_tokens: 'many' } });
  (await client.query(Count, { id: 'a' })).count.toFixed();
  // @ts-expect-error: a required variable
  await client.query(Count);
  // @ts-expect-error: a variable has its type
  client.subscribe(Count, { id: 1 }, { next() {} });
  // @ts-expect-error: the data has its type
  client.subscribe(Count, { id: 'a' }, { next: (data) => data.other });
  // @ts-expect-error: the data has its type
  for await (const data of client.iterate(Count, { id: 'a' })) data.other;
  // @ts-expect-error: an untyped document gives unknown, not any
  (await client.query('{ headCursor }')).headCursor;
`;

const LIBRARY_TYPES = `
  import { createServer, EventBus } from 'eventail';
  new EventBus().subscribe('tool_call', ({ payload }) => payload.toolName?.length);
  // @ts-expect-error: not a field of this type
  new EventBus().subscribe('tool_call', ({ payload }) => payload.model);
  (await createServer({ port: 0 })).url.length;
`;

it.each([
  [
    'the client in a browser project',
    CLIENT_TYPES,
    { module: 'preserve', types: [], lib: ['es2022', 'dom'] },
  ],
  ['both in a Node project', CLIENT_TYPES + LIBRARY_TYPES, { module: 'nodenext', types: ['node'] }],
])('has whole types for %s', async (_, source, options) => {
  write('types.ts', source);
  const compilerOptions = { strict: true, noEmit: true, target: 'es2022', skipLibCheck: false, ...options };
  write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['types.ts'] }));
  const output = await runTool('tsc', ['-p', project]).catch(({ message }) => {
    expect(message).toMatch('error TS');
    return message;
  });
  // Yoga's own declarations need skipLibCheck. Ours must not.
  const errors = output.split('\n').filter((line) => line.includes('error TS'));
  expect(errors.filter((line) => !/^\S*node_modules\/(?:graphql-yoga|@whatwg-node)\//.test(line))).toEqual(
    [],
  );
});

async function bundleClient() {
  write('page.js', "import * as eventail from 'eventail/client'; globalThis.eventail = eventail;");
  const { output } = await build({
    root: project,
    configFile: false,
    logLevel: 'silent',
    build: { write: false, rollupOptions: { input: join(project, 'page.js') } },
  });
  return output[0];
}

it('bundles the client for browsers with no server code or Node module', async () => {
  const { moduleIds, imports } = await bundleClient();
  const allowed =
    /\/page\.js$|\/eventail\/dist\/client\/|\/node_modules\/(?:graphql\/|graphql-ws\/dist\/c|uuid\/dist\/|ws\/browser\.js)|^\0rolldown/;
  expect(moduleIds.filter((id) => !allowed.test(id))).toEqual([]);
  expect(moduleIds).toContainEqual(expect.stringContaining('dist/client/publisher.js'));
  expect(imports).toEqual([]);
});

it.skipIf(NO_BROWSER)('publishes and subscribes from a page that is no secure context', async () => {
  const { url } = await startServer();
  const { page, errors } = await openPage();
  await page.goto(`${url}/healthz`);
  // Loopback counts as secure, so what plain http lacks is taken away.
  await page.evaluate('delete Crypto.prototype.randomUUID; delete Crypto.prototype.subtle');
  await page.evaluate(`(() => { ${(await bundleClient()).code} })()`);
  const [sent, received] = await page.evaluate(`(async () => {
    const client = eventail.createClient({ url: '/' });
    const events = client.iterate('subscription { events { id } }');
    return [client.publish({ type: 'note' }), (await events.next()).value.events.id];
  })()`);
  expect(sent).toMatch(/^[\da-f-]{36}$/);
  expect(received).toBe(sent);
  expect(errors).toEqual([]);
});
