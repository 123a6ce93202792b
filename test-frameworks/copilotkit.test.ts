import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { installPacked, readyUrl, runTool, startNode } from '../test/package/support.js';
import { NO_BROWSER, openPage } from '../test/support/browser.js';
import { query } from '../test/support/clients.js';
import { WEATHER_ANSWER } from './support/mock-model.mjs';
import { runsOn, startBoth, toolsOf } from './support/rig.js';

const APP = join(import.meta.dirname, 'copilotkit');
const project = mkdtempSync(join(tmpdir(), 'eventail-'));
afterAll(() => rmSync(project, { recursive: true, force: true }));

beforeAll(async () => {
  await installPacked(project);
  for (const name of ['@ai-sdk/openai', '@copilotkit/runtime', 'ai', 'rxjs']) {
    mkdirSync(dirname(join(project, 'node_modules', name)), { recursive: true });
    symlinkSync(join(APP, 'node_modules', name), join(project, 'node_modules', name), 'junction');
  }
  cpSync(join(APP, 'runtime.mjs'), join(project, 'runtime.mjs'));
  await runTool('vite', ['build', APP, '--outDir', join(project, 'page'), '--minify', 'false'], {
    env: { ...process.env, NODE_ENV: 'production' },
  });
}, 180_000);

async function startApp(serverOptions = {}) {
  const { url, model } = await startBoth(serverOptions);
  async function startRuntime(env = {}) {
    const settings = { EVENTAIL_URL: url, MODEL_URL: model.url, PAGE: join(project, 'page'), PORT: '0' };
    const runtime = startNode(['runtime.mjs'], {
      cwd: project,
      env: { ...settings, COPILOTKIT_TELEMETRY_DISABLED: 'true', ...env },
    });
    return Object.assign(runtime, { url: await readyUrl(runtime) });
  }
  /** Holds the model before a word, until the returned function is called. */
  function holdAt(word) {
    const { promise, resolve } = Promise.withResolvers();
    model.beforeWord = (index) => index === word && promise;
    return resolve;
  }
  return { url, startRuntime, holdAt, runs: () => expect.poll(() => runsOn(url)) };
}

async function openChat({ url }) {
  const { page, errors } = await openPage();
  const connected = page.waitForResponse(/\/connect$/);
  await page.goto(url);
  await connected;
  const bubbles = page.getByTestId(/^copilot-(?:user|assistant)-message$/);
  return {
    page,
    errors,
    messages: () =>
      expect.poll(async () => (await bubbles.allInnerTexts()).map((text) => text.trim()).filter(Boolean)),
    async say(text) {
      await page.getByTestId('copilot-chat-textarea').fill(text);
      await page.getByTestId('copilot-send-button').click();
    },
  };
}

/** Calls the runtime as the front end does. */
async function call({ url }, action, { user = 'ann', text = 'Say hello' } = {}) {
  const messages = [{ id: crypto.randomUUID(), role: 'user', content: text }];
  const forwardedProps = { authorization: 'a-credential' };
  const input = { threadId: 'trip', runId: crypto.randomUUID(), messages, forwardedProps };
  const response = await fetch(`${url}/api/copilotkit/agent/default/${action}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', cookie: `user=${user}` },
    body: JSON.stringify(action.startsWith('stop') ? {} : { ...input, state: {}, tools: [], context: [] }),
  });
  return { status: response.status, text: await response.text() };
}

describe.skipIf(NO_BROWSER)('an unchanged front end', () => {
  test('keeps its history across a restart of the runtime, and a second tab joins a live run', async () => {
    const app = await startApp();
    const first = await app.startRuntime();
    const tab = await openChat(first);
    await tab.say('Plan a trip');
    await tab.messages().toEqual(['Plan a trip', WEATHER_ANSWER]);
    await app.runs().toMatchObject([{ status: 'SUCCEEDED' }]);

    await first.kill();
    const [second, third] = await Promise.all([app.startRuntime(), app.startRuntime()]);
    const reloaded = await openChat(second);
    await reloaded.messages().toEqual(['Plan a trip', WEATHER_ANSWER]);
    const release = app.holdAt(2);
    await reloaded.say('Say one two three four');
    const soFar = ['Plan a trip', WEATHER_ANSWER, 'Say one two three four'];
    await reloaded.messages().toEqual([...soFar, 'one two']);
    const joining = await openChat(third);
    await joining.messages().toEqual([...soFar, 'one two']);
    release();
    await reloaded.messages().toEqual([...soFar, 'one two three four']);
    await joining.messages().toEqual([...soFar, 'one two three four']);

    await app.runs().toMatchObject([
      { title: 'Plan a trip', answer: WEATHER_ANSWER, threadId: 'trip', labels: { user: 'ann' } },
      { status: 'SUCCEEDED', answer: 'one two three four' },
    ]);
    expect(toolsOf((await runsOn(app.url))[0])).toEqual(['get_weather SUCCEEDED']);
    expect([...reloaded.errors, ...joining.errors]).toEqual([]);
  });

  test('goes on after an answer that a killed runtime cut off, and keeps a tool of its own in one turn', async () => {
    const app = await startApp({ limits: { leaseMs: 2000 } });
    const [first, second] = await Promise.all([app.startRuntime(), app.startRuntime()]);
    const tab = await openChat(first);
    app.holdAt(2);
    await tab.say('Say one two three four');
    const watching = await openChat(second);
    await watching.messages().toEqual(['Say one two three four', 'one two']);
    await first.kill();
    await app.runs().toMatchObject([{ status: 'ABANDONED' }]);

    const reloaded = await openChat(second);
    await reloaded.messages().toEqual(['Say one two three four', 'one two']);
    await reloaded.say('Pay the bill');
    const all = ['Say one two three four', 'one two', 'Pay the bill', 'Paid.'];
    await reloaded.messages().toEqual(all);
    await app.runs().toMatchObject([{}, { title: 'Pay the bill', status: 'SUCCEEDED', answer: 'Paid.' }]);
    await reloaded.page.reload();
    await reloaded.messages().toEqual(all);
  });
});

test('a run is stopped from another runtime, refuses a second one, and is closed to another user', async () => {
  const app = await startApp();
  const [first, second] = await Promise.all([app.startRuntime(), app.startRuntime()]);
  app.holdAt(2);
  const running = call(first, 'run', { text: 'Say one two three four' });
  await app
    .runs()
    .toMatchObject([
      { status: 'RUNNING', spans: expect.arrayContaining([expect.objectContaining({ text: 'one two ' })]) },
    ]);

  expect((await call(second, 'run')).text).toContain('THREAD_ALREADY_RUNNING');
  expect(await call(second, 'run', { user: 'bob' })).toMatchObject({ status: 404 });
  expect((await call(second, 'connect', { user: 'bob' })).text).not.toContain('one');
  expect(JSON.parse((await call(second, 'stop/trip', { user: 'bob' })).text).stopped).toBe(false);

  expect(JSON.parse((await call(second, 'stop/trip')).text).stopped).toBe(true);
  expect((await running).text).toMatch(/TEXT_MESSAGE_END.*RUN_FINISHED/s);
  await app.runs().toMatchObject([{ status: 'CANCELLED' }]);
  expect(JSON.parse((await call(second, 'stop/trip')).text).stopped).toBe(false);
  expect(JSON.stringify(await query(app.url, '{ events { nodes { details } } }'))).not.toContain(
    'a-credential',
  );
});

test("with an adapter too, a run has its model calls and each tool once, and a failure's cause", async () => {
  const app = await startApp();
  const runtime = await app.startRuntime({ WITH_ADAPTER: '1' });
  await call(runtime, 'run', { text: 'Plan a trip' });
  expect((await call(runtime, 'run', { text: 'Fail' })).text).toContain('RUN_ERROR');
  await app.runs().toMatchObject([
    { status: 'SUCCEEDED', answer: WEATHER_ANSWER, usage: { inputTokens: expect.any(Number) } },
    { status: 'FAILED', error: expect.stringContaining('out of order') },
  ]);
  const [run] = await runsOn(app.url);
  expect(toolsOf(run)).toEqual(['get_weather SUCCEEDED']);
  expect(run.spans.filter(({ kind }) => kind === 'MODEL')).toHaveLength(2);
});
