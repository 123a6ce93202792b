import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { installPacked, manifest, ROOT, run, startNode } from '../package/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { post } from '../support/clients.js';
import { texts, visit } from '../viewer/pages.js';

const project = mkdtempSync(join(tmpdir(), 'eventail-'));
const example = JSON.parse(readFileSync(join(ROOT, 'examples/embedded/package.json'), 'utf8'));
const packages = { ...example.dependencies, ...example.devDependencies };

beforeAll(async () => {
  const installed = await installPacked(project, Object.keys(packages));
  // The example as it was packed, whose package.json replaces the project's.
  cpSync(join(installed, 'examples/embedded'), project, { recursive: true });
  const bin = join(project, 'node_modules/.bin');
  mkdirSync(bin);
  symlinkSync(join(installed, manifest.bin.eventail), join(bin, 'eventail'));
  for (const tool of ['graphql-codegen', 'tsc', 'vite'])
    symlinkSync(join(ROOT, 'node_modules/.bin', tool), join(bin, tool));
  await run('npm', ['run', 'build'], { cwd: project });
}, 300_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

async function start() {
  const [, ...args] = example.scripts.start.split(' ');
  const output = startNode(args, { cwd: project, env: { PORT: '0', EVENTAIL_STORE: 'memory' } });
  await expect.poll(() => output.stdout + output.stderr, { timeout: 60_000 }).toMatch(/is at \S+\n/);
  return /is at (\S+)\n/.exec(output.stdout)[1];
}

it('asks for the versions that it is tested with', () => {
  expect({ ...manifest.dependencies, ...manifest.devDependencies }).toMatchObject(packages);
});

it('lets customers run only persisted operations, staff any, and strangers none', async () => {
  const origin = await start();
  const url = `${origin}/eventail`;
  const signIn = async (name) => {
    const body = new URLSearchParams({ name });
    const response = await fetch(`${origin}/sign-in`, { method: 'POST', body, redirect: 'manual' });
    return { cookie: response.headers.get('set-cookie').split(';')[0] };
  };
  const ask = (headers) => post(url, '{ __typename }', {}, headers);
  expect((await ask({})).status).toBe(401);
  expect((await ask(await signIn('ann'))).errors).toMatchObject([{ message: 'PersistedQueryOnly' }]);
  expect((await ask(await signIn('staff'))).data).toEqual({ __typename: 'Query' });
}, 120_000);

it.skipIf(NO_BROWSER)(
  'shows each customer their own refunds, live, and the staff all',
  async () => {
    const origin = await start();
    const signIn = async (name) => {
      const { page, expectClean } = await visit(origin);
      await page.getByLabel('Name').fill(name);
      await page.keyboard.press('Enter');
      return { page, expectClean };
    };
    const askRefund = async ({ page }, order) => {
      await page.getByLabel('Order').fill(order);
      await page.getByLabel('Reason').fill('late');
      await page.keyboard.press('Enter');
    };
    const linesOf = (order) => [
      `Order ${order}: you asked for a refund (late).`,
      `Order ${order}: $12.50 is on its way.`,
    ];

    const [ann, bob] = [await signIn('ann'), await signIn('bob')];
    await bob.page.getByLabel('Order').waitFor();
    await askRefund(ann, 'A1');
    await texts(ann.page, 'li').toEqual(linesOf('A1'));
    await askRefund(bob, 'B1');
    await texts(bob.page, 'li').toEqual(linesOf('B1'));
    await ann.page.reload();
    await texts(ann.page, 'li').toEqual(linesOf('A1'));
    expect(await ann.page.locator('li a').first().getAttribute('href')).toMatch(
      /^https:\/\/help\.example\/tickets\/\w/,
    );

    const staff = await signIn('staff');
    await staff.page.getByText('Refund order A1').waitFor();
    await staff.page.getByText('Refund order B1').waitFor();
    for (const { expectClean } of [ann, bob, staff]) expectClean();
  },
  180_000,
);
