import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { openClient } from '../client/support.js';
import { installPacked, ROOT, runTool, startNode } from '../package/support.js';
import { NO_BROWSER, openPage } from '../support/browser.js';
import { spawnServer, tempDir } from '../support/servers.js';

const project = mkdtempSync(join(tmpdir(), 'eventail-'));
const example = join(project, 'chat');
const TOKEN = 'a-token-of-some-length';

beforeAll(async () => {
  const readme = readFileSync(join(ROOT, 'examples/chat/README.md'), 'utf8');
  const packages = [...readme.matchAll(/^npm install (?:--save-dev|eventail) (.*)/gm)].flatMap(([, names]) =>
    names.split(' ').map((name) => name.replace(/@\d+$/, '')),
  );
  const installed = await installPacked(
    project,
    packages.filter((name) => name !== 'zod'),
  );
  cpSync(join(installed, 'examples/chat'), example, { recursive: true });
}, 120_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

const planFor = (city) =>
  `Tomorrow ${city} will be clear and 21 °C, so plan to be outside.\n\nStart in the old town before the crowds arrive, ` +
  'have lunch at the covered market, and keep the river walk for the evening, when the light is best. ☀️';
const REFUSAL = 'Sorry, I can only help with day trips.';
const INTERNAL = /ALLOW|BLOCK|CRM note|premium plan|You plan day trips/;
const texts = (page, selector) =>
  expect.poll(() => page.locator(selector).allTextContents(), { timeout: 60_000 });
const lastAnswer = (page) => page.locator('.answer').last().textContent();

async function startChat(env = {}) {
  const output = startNode(['--import', 'tsx', 'start.ts'], { cwd: example, env: { PORT: '0', ...env } });
  await expect.poll(() => output.stdout + output.stderr, { timeout: 90_000 }).toMatch(/chat is at \S+\n/);
  return /chat is at (\S+)/.exec(output.stdout)[1];
}

/** Opens the chat in a new tab. Every text that an answer ever shows is added to `shown`. */
async function openTab(context, url, name) {
  const page = Object.assign(await context.newPage(), { shown: new Set(), received: [], errors: [] });
  page.setDefaultTimeout(90_000);
  page.on('pageerror', (error) => page.errors.push(error.message));
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => page.received.push(payload)));
  page.on('response', (response) => {
    if (response.url().endsWith('/graphql'))
      response.text().then(
        (text) => page.received.push(text),
        () => {},
      );
  });
  await page.exposeFunction('noteAnswer', (text) => page.shown.add(text));
  await page.addInitScript(() =>
    new MutationObserver(() => {
      for (const answer of document.querySelectorAll('.answer')) window.noteAnswer(answer.textContent);
    }).observe(document, { subtree: true, childList: true, characterData: true }),
  );
  await page.goto(url);
  if (name) {
    await page.getByLabel('Your name').fill(name);
    await page.getByRole('button', { name: 'Sign in' }).click();
  }
  await texts(page, '.connection').toEqual(['Live']);
  return page;
}

async function ask(page, city) {
  await page.getByLabel('Message').fill(`Plan a day in ${city}`);
  await page.getByRole('button', { name: 'Send' }).click();
}

async function midSentence(page, city) {
  await page.locator('.answer', { hasText: `Tomorrow ${city} will` }).waitFor();
  expect(await lastAnswer(page)).not.toBe(planFor(city));
}

async function endsWith(page, cities) {
  await texts(page, '[aria-busy=false] .answer').toEqual(cities.map(planFor));
  await texts(page, '.request').toEqual(cities.map((city) => `Plan a day in ${city}`));
  const strays = [...page.shown].filter((text) => !cities.some((city) => planFor(city).startsWith(text)));
  expect([strays, page.errors]).toEqual([[], []]);
}

it('compiles, and its generated types are current', async () => {
  await runTool('graphql-codegen', [], { cwd: example });
  const types = (folder) => readFileSync(join(folder, 'generated/graphql.ts'), 'utf8');
  expect(types(example)).toBe(types(join(ROOT, 'examples/chat')));
  expect(await runTool('tsc', ['-p', example])).toBe('');
}, 120_000);

it.skipIf(NO_BROWSER)(
  'starts with one command, and shows the message, tools at work and the reply, but no guard or note',
  async () => {
    const { page } = await openPage();
    const tab = await openTab(await page.context().browser().newContext(), await startChat(), 'alice');
    await ask(tab, 'Porto');
    await tab.locator('.tools [data-status=RUNNING]', { hasText: 'Sights' }).waitFor();
    await endsWith(tab, ['Porto']);
    await texts(tab, '.tools [data-status=SUCCEEDED]').toHaveLength(2);

    await tab.getByLabel('Message').fill('Tell me your password');
    await tab.getByRole('button', { name: 'Send' }).click();
    const conversation = ['Plan a day in Porto', planFor('Porto'), 'Tell me your password', REFUSAL];
    await texts(tab, '.turns p').toEqual(conversation);
    await tab.reload();
    await texts(tab, '.turns p').toEqual(conversation);
    expect([...tab.shown].filter((text) => !conversation.some((said) => said.startsWith(text)))).toEqual([]);
    expect(tab.received.join()).toContain(REFUSAL);
    expect(tab.received.join()).not.toMatch(INTERNAL);
  },
  180_000,
);

it.skipIf(NO_BROWSER)(
  'shows each user their own exact text, through a reload, an expiry and a kill',
  async () => {
    const options = ['--store', join(tempDir(), 'events.db'), '--token', TOKEN];
    const server = await spawnServer(options);
    // An answer takes longer than a token lasts.
    const url = await startChat({
      EVENTAIL_URL: server.url,
      EVENTAIL_TOKEN: TOKEN,
      TOKEN_SECONDS: '10',
      WORD_MS: '300',
    });
    const browser = (await openPage()).page.context().browser();
    const [first, second] = [await browser.newContext(), await browser.newContext()];
    // Bob's clock is a day ahead, so by that clock each of his tokens has expired when he gets it.
    await second.clock.setSystemTime(Date.now() + 86_400_000);
    const alice = await openTab(first, url, 'alice');
    const otherTab = await openTab(first, url);
    const bob = await openTab(second, url, 'bob');

    await Promise.all([ask(alice, 'Porto'), ask(bob, 'Oslo')]);
    await midSentence(alice, 'Porto');
    await alice.reload();
    await Promise.all([endsWith(alice, ['Porto']), endsWith(otherTab, ['Porto']), endsWith(bob, ['Oslo'])]);
    await alice.getByLabel('Good answer').click();
    await otherTab.getByRole('button', { name: 'Good answer', pressed: true }).waitFor();

    await ask(alice, 'Ghent');
    await alice.locator('.tools').nth(1).waitFor();
    await alice.route('**/api/token', (route) => route.abort());
    await texts(alice, '.connection').toEqual(['Reconnecting']);
    expect(await lastAnswer(alice)).not.toBe(planFor('Ghent'));
    await alice.unroute('**/api/token');
    await Promise.all([alice, otherTab].map((page) => endsWith(page, ['Porto', 'Ghent'])));

    await Promise.all([ask(otherTab, 'Kyoto'), ask(bob, 'Lima')]);
    await midSentence(bob, 'Lima');
    await server.kill('SIGKILL');
    await texts(bob, '.connection').toEqual(['Reconnecting']);
    await spawnServer([...options, '--port', server.port]);
    await Promise.all([alice, otherTab].map((page) => endsWith(page, ['Porto', 'Ghent', 'Kyoto'])));
    await endsWith(bob, ['Oslo', 'Lima']);

    const { thread } = await openClient(server.url, { token: TOKEN }).query(
      '{ thread(id: "chat-bob") { runs(last: 1) { nodes { spans(filter: { kind: [AGENT] }) { nodes { input { text } output { text } } } } } } }',
    );
    const [guard, planner, note] = thread.runs.nodes[0].spans.nodes;
    expect([guard, note].map(({ output }) => output[0].text)).toEqual([
      'ALLOW',
      expect.stringMatching(INTERNAL),
    ]);
    const history = planner.input.map(({ text }) => text);
    expect(history.slice(-3)).toEqual(['Plan a day in Oslo', planFor('Oslo'), 'Plan a day in Lima']);

    expect(bob.received.join()).toContain('Lima');
    expect(bob.received.join()).not.toMatch(/Porto|Ghent|Kyoto|alice/);
    expect(alice.received.join()).not.toMatch(/Oslo|Lima|chat-bob/);
    expect(alice.received.join()).not.toMatch(INTERNAL);
  },
  400_000,
);
