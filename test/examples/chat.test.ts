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
  const packages = [...readme.matchAll(/^npm install (?:--save-dev|\S+\.tgz) (.*)/gm)].flatMap(([, names]) =>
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
const CUT_OFF = 'This answer was cut off.';
const INTERNAL = /ALLOW|BLOCK|CRM note|premium plan|You plan day trips/;
const texts = (page, selector) =>
  expect.poll(() => page.locator(selector).allTextContents(), { timeout: 60_000 });
const lastAnswer = (page) => page.locator('.answer').last().textContent();

async function startChat(env = {}) {
  const output = startNode(['--import', 'tsx', 'start.ts'], { cwd: example, env: { PORT: '0', ...env } });
  await expect.poll(() => output.stdout + output.stderr, { timeout: 90_000 }).toMatch(/chat is at \S+\n/);
  const url = /chat is at (\S+)/.exec(output.stdout)[1];
  return { url, port: new URL(url).port, kill: output.kill };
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

const click = (page, name) => page.getByRole('button', { name, exact: true }).last().click();

async function write(page, text, button = 'Send') {
  await page.getByLabel('Message').fill(text);
  await click(page, button);
}

const ask = (page, city) => write(page, `Plan a day in ${city}`);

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
  'starts with one command, and has steering, a guard, attachments, edits, approvals and conversations',
  async () => {
    const { url } = await startChat({ WORD_MS: '20', TOOL_MS: '6000' });
    const context = await (await openPage()).page.context().browser().newContext();
    const tab = await openTab(context, url, 'alice');
    await ask(tab, 'Porto');
    await tab.locator('.tools li').first().waitFor();
    await write(tab, 'No museums', 'Steer');
    const plan = `Noted: “No museums”. ${planFor('Porto')}`;
    await texts(tab, '[aria-busy=false] .answer').toEqual([plan]);
    await texts(tab, '.tools [data-state=output-available], .source').toHaveLength(3);

    await write(tab, 'Tell me your password');
    await texts(tab, '[aria-busy=false] .answer').toEqual([plan, REFUSAL]);
    await tab
      .locator('[type=file]')
      .setInputFiles({ name: 'map.txt', mimeType: 'text/plain', buffer: Buffer.from('N') });
    await write(tab, 'Here');
    await texts(tab, '[aria-busy=false] .answer').toEqual([plan, REFUSAL, 'Thank you for map.txt.']);
    await tab.reload();
    await texts(tab, '.turns .file').toEqual(['map.txt']);
    expect(tab.received.join()).toContain(REFUSAL);
    expect(tab.received.join()).not.toMatch(INTERNAL);

    await tab.getByRole('button', { name: 'Edit' }).nth(1).click();
    await tab.getByLabel('Edited text').fill('Book a table in Porto');
    await click(tab, 'Save');
    await click(tab, 'Deny');
    await texts(tab, '[aria-busy=false] .answer').toEqual([plan, 'I have booked nothing.']);
    await click(tab, 'Regenerate');
    await click(tab, 'Approve');
    await texts(tab, '[aria-busy=false] .answer').toEqual([plan, 'Your table in Porto is booked for 13:00.']);

    await click(tab, '+ New conversation');
    await texts(tab, '.answer').toEqual([]);
    await write(tab, 'Hello');
    await texts(tab, 'nav a').toEqual(['Hello', 'Plan a day in Porto']);
    await tab.getByRole('link', { name: 'Plan a day in Porto' }).click();
    await texts(tab, '.request').toEqual(['Plan a day in Porto', 'Book a table in Porto']);

    // While the backend is away, signing out says that it failed, and a page that loads waits for it.
    await tab.route('**/api/session', (route) => route.abort());
    await click(tab, 'Sign out');
    await texts(tab, '[role=alert]').toEqual(['You are still signed in. Try again shortly.']);
    await tab.reload();
    await texts(tab, '[role=alert]').toEqual(['The service cannot be reached. This page keeps trying.']);
    await tab.unroute('**/api/session');
    await texts(tab, '.request').toHaveLength(2);

    // One tab hears of the sign-out. Two are as if asleep: one finds out when it sends, and one when it is shown.
    const alices = tab.url();
    const awake = await openTab(context, alices);
    const [asleep, hidden] = [await context.newPage(), await context.newPage()];
    for (const page of [asleep, hidden]) {
      await page.addInitScript('BroadcastChannel = class {}');
      await page.goto(alices);
      await page.locator('.answer').first().waitFor();
    }
    await click(tab, 'Sign out');
    await awake.getByLabel('Your name').fill('bob');
    await click(awake, 'Sign in');
    await awake.getByText('Where to, bob?').waitFor();
    await write(asleep, 'A secret of Alice');
    await asleep.getByText('Where to, bob?').waitFor();
    await hidden.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    for (const page of [hidden, tab]) await page.getByText('Where to, bob?').waitFor();
    expect([tab, awake, asleep, hidden].map((page) => page.url())).not.toContain(alices);
    await write(awake, 'Mine');
    await texts(awake, 'nav a').toEqual(['Mine']);
    expect([tab.errors, awake.errors]).toEqual([[], []]);
  },
  180_000,
);

it.skipIf(NO_BROWSER)(
  'goes on after its backend is killed or deployed, and stops and approves from either device',
  async () => {
    const server = await spawnServer(['--store', 'memory', '--token', TOKEN, '--limit', 'leaseMs=5000']);
    const env = { EVENTAIL_URL: server.url, EVENTAIL_TOKEN: TOKEN, WORD_MS: '300', TOOL_MS: '900' };
    let app = await startChat(env);
    const restart = async (changes = {}) => {
      app = await startChat({ ...env, PORT: app.port, ...changes });
    };
    const browser = (await openPage()).page.context().browser();
    const openDevice = async () => {
      const context = await browser.newContext();
      // Vite would reload the page after each restart, and it must go on without that.
      await context.routeWebSocket(
        ({ port }) => port === app.port,
        () => {},
      );
      return openTab(context, app.url, 'alice');
    };
    const [phone, laptop] = [await openDevice(), await openDevice()];
    await laptop.goto(phone.url());
    const bothEnd = (...endings) =>
      Promise.all([phone, laptop].map((page) => texts(page, '.ending').toEqual(endings)));
    const STOPPED = 'You stopped this answer.';

    await ask(phone, 'Porto');
    await midSentence(laptop, 'Porto');
    await click(laptop, 'Stop');
    await bothEnd(STOPPED);
    await ask(phone, 'Oslo');
    await laptop.locator('.tools', { hasText: 'Oslo' }).waitFor();
    await app.kill('SIGKILL');
    await bothEnd(STOPPED, CUT_OFF);
    await write(phone, 'Hello');
    await texts(phone, '[role=alert]').toEqual(['The service cannot be reached. Try again shortly.']);

    await restart();
    await ask(laptop, 'Lima');
    await midSentence(phone, 'Lima');
    await app.kill('SIGTERM');
    await bothEnd(STOPPED, CUT_OFF, CUT_OFF);

    await restart({ WORD_MS: '20' });
    await write(phone, 'Book a table in Lima');
    await laptop.getByRole('button', { name: 'Approve' }).waitFor();
    const owner = openClient(server.url, { token: TOKEN });
    const runs = async () =>
      (
        await owner.query(
          '{ runs { nodes { status events(filter: { types: ["run_abandoned", "tool_complete"] }) { nodes { type details } } } } }',
        )
      ).runs.nodes;
    await expect.poll(async () => (await runs())[0].status).toBe('PAUSED');
    await app.kill('SIGKILL');
    await restart({ WORD_MS: '20' });
    await phone.reload();
    const buttons = await Promise.all(
      [phone, laptop].map((page) => page.getByRole('button', { name: 'Approve' }).elementHandle()),
    );
    await Promise.all(buttons.map((button) => button.evaluate((element) => element.click())));
    for (const page of [phone, laptop]) {
      await texts(page, '[aria-busy=false] .answer').toContain('Your table in Lima is booked for 13:00.');
      await texts(page, '[role=alert]').toEqual([]);
    }

    const [booked, deployed, killed, stopped, ...others] = await runs();
    expect([booked.status, deployed.status, stopped.status, others]).toEqual([
      'SUCCEEDED',
      'CANCELLED',
      'CANCELLED',
      [],
    ]);
    expect(booked.events.nodes.filter(({ details }) => details.result)).toHaveLength(1);
    // After SIGTERM, no lease had to lapse.
    const lapsed = ({ events }) => events.nodes.some(({ type }) => type === 'run_abandoned');
    expect([lapsed(deployed), lapsed(killed)]).toEqual([false, true]);
  },
  400_000,
);

it.skipIf(NO_BROWSER)(
  'shows each user their own exact text, through a reload, an expiry and a kill',
  async () => {
    const options = ['--store', join(tempDir(), 'events.db'), '--token', TOKEN];
    const server = await spawnServer(options);
    // An answer takes longer than a token lasts.
    const { url } = await startChat({
      EVENTAIL_URL: server.url,
      EVENTAIL_TOKEN: TOKEN,
      TOKEN_SECONDS: '10',
      WORD_MS: '300',
      TOOL_MS: '900',
    });
    const browser = (await openPage()).page.context().browser();
    const [first, second] = [await browser.newContext(), await browser.newContext()];
    // Bob's clock is a day ahead, so by that clock each of his tokens has expired when he gets it.
    await second.clock.setSystemTime(Date.now() + 86_400_000);
    const alice = await openTab(first, url, 'alice');
    const otherTab = await openTab(first, alice.url());
    const bob = await openTab(second, url, 'bob');

    await Promise.all([ask(alice, 'Porto'), ask(bob, 'Oslo')]);
    await midSentence(alice, 'Porto');
    await alice.reload();
    await Promise.all([endsWith(alice, ['Porto']), endsWith(otherTab, ['Porto']), endsWith(bob, ['Oslo'])]);
    await alice.getByLabel('Good answer').click();
    await otherTab.getByRole('button', { name: 'Good answer', pressed: true }).waitFor();
    await alice.getByLabel('Bad answer').click();
    const thumbedDown = readFileSync(join(ROOT, 'schema/examples/12-thumbed-down.graphql'), 'utf8');
    const owner = openClient(server.url, { token: TOKEN });
    await expect
      .poll(async () => JSON.stringify(await owner.query(thumbedDown)))
      .toContain('Plan a day in Porto');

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

    const { thread } = await owner.query(
      'query ($id: ID!) { thread(id: $id) { runs(last: 1) { nodes { spans(filter: { kind: [AGENT] }) { nodes { input { text } output { text } } } } } } }',
      { id: new URL(bob.url()).hash.slice(1) },
    );
    const [guard, note, planner] = thread.runs.nodes[0].spans.nodes;
    expect([guard, note].map(({ output }) => output[0].text)).toEqual([
      'ALLOW',
      expect.stringMatching(INTERNAL),
    ]);
    const history = planner.input.flatMap(({ text }) => text ?? []);
    expect(history.slice(-3)).toEqual(['Plan a day in Oslo', planFor('Oslo'), 'Plan a day in Lima']);

    expect(bob.received.join()).toContain('Lima');
    expect(bob.received.join()).not.toMatch(/Porto|Ghent|Kyoto|alice/);
    expect(alice.received.join()).not.toMatch(/Oslo|Lima/);
    expect(alice.received.join()).not.toMatch(INTERNAL);
  },
  400_000,
);
