import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { getOperationAST, parse } from 'graphql';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../src/index.js';
import { query, subscribeWs } from './support/clients.js';
import { blocks, ROOT, read } from './support/docs.js';
import { bedrockEvents } from './support/samples.js';
import { startServer } from './support/servers.js';

const filesIn = (folder, ending) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
const pages = [
  'README.md',
  'CHANGELOG.md',
  'bench/README.md',
  'examples/chat/README.md',
  'examples/embedded/README.md',
  ...filesIn('docs', '.md'),
];

/** The pages that a page links to, each with the link's anchor. */
const linksOf = (page) =>
  [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, file, anchor]) => ({
    link,
    target: file ? join(dirname(page), file) : page,
    anchor,
  }));

const operations = [
  ...pages.flatMap((page) => blocks(page, 'graphql').map((text, i) => ({ name: `${page} ${i + 1}`, text }))),
  ...filesIn('schema/examples', '.graphql').map((name) => ({ name, text: read(name) })),
];

test.each(operations)('$name runs, on a quarter of the cost limit', async ({ text }) => {
  const token = /createToken|createKey/.test(text) ? 'write-token' : undefined;
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const server = await startServer({ token, limits: { queryCost: DEFAULT_LIMITS.queryCost / 4 } });
  await server.publish([...bedrockEvents(), { type: 'note', runId: 'run-1' }]);
  const { operation, variableDefinitions } = getOperationAST(parse(text));
  const required = variableDefinitions.filter(({ type }) => type.kind === 'NonNullType');
  const { headCursor } = await query(server.url, '{ headCursor }', {}, headers);
  const variables = Object.fromEntries(
    required.map(({ variable, type }) => [
      variable.name.value,
      type.type.name.value === 'Cursor' ? headCursor : 'run-1',
    ]),
  );
  if (operation !== 'subscription') {
    expect(Object.keys(await query(server.url, text, variables, headers))).not.toEqual([]);
    return;
  }
  const inbox = subscribeWs(server.url, text, variables);
  await expect.poll(() => inbox.errors ?? server.subscriptionCount).toBe(1);
  await server.publish(
    ['agent_start', 'tool_call', 'tool_error', 'error'].map((type) => ({ type, runId: 'run-1' })),
  );
  const loop = Array(5).fill({ type: 'tool_start', details: { tool_name: 'search', arguments: { q: 'x' } } });
  const runaway = [{ type: 'agent_start' }, ...loop, { type: 'step_cost', details: { cost: 5 } }];
  await server.publish(runaway.map((event) => ({ ...event, runId: 'run-2' })));
  await expect.poll(() => inbox.items.length).toBeGreaterThan(0);
  expect(inbox.results.filter(({ errors }) => errors)).toEqual([]);
});

test('the programs of docs/library.md print what they should', async () => {
  const run = (text) =>
    promisify(execFile)(process.execPath, ['--input-type=module', '--eval', text], { cwd: ROOT });
  const outputs = await Promise.all(blocks('docs/library.md', 'js').map(run));
  expect(outputs.map(({ stdout }) => stdout)).toEqual([
    'bash\ntool_call\n',
    expect.stringMatching(/AGENT_START.*AGENT_COMPLETE.*response: 105\n\S+ \S*1\S*\n$/s),
    expect.stringMatching(/^Run run-1 reported an error.*STORED/s),
  ]);
});

test('every limit is documented', () => {
  const page = read('docs/configuration.md');
  expect(Object.keys(DEFAULT_LIMITS).filter((name) => !page.includes(`| \`${name}\` |`))).toEqual([]);
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = linksOf(page).filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ link }) => link)).toEqual([]);
});

test('the README or the list of frameworks links to every page', () => {
  const listed = ['README.md', 'docs/frameworks/README.md'].flatMap(linksOf).map(({ target }) => target);
  expect(pages.filter((page) => page !== 'README.md' && !listed.includes(page))).toEqual([]);
});
