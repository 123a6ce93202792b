import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { answer, approvalsOf } from '../test/adapters/core/user.js';
import { WEATHER_ANSWER } from './support/mock-model.mjs';
import { ofKind, runNode, runsOn, startBoth, toolsOf } from './support/rig.js';

function programsOf(page) {
  const text = readFileSync(new URL(`../docs/frameworks/${page}.md`, import.meta.url), 'utf8');
  return [...text.matchAll(/^```ts\n(.*?)^```/gms)].map(([, program]) => program);
}

const [version7, version6] = programsOf('ai-sdk');
const PROGRAMS = {
  'ai-sdk-7': version7,
  'ai-sdk-6': version6.replace("'ai'", "'ai-6'").replace("'@ai-sdk/openai'", "'ai-6-openai'"),
  ...Object.fromEntries(
    ['openai-agents', 'langchain', 'mastra', 'opentelemetry-node'].map((page) => [page, programsOf(page)[0]]),
  ),
};

const [aiSdk, openaiAgents, langchain] = programsOf('control');
const PAUSING = {
  'control-ai-sdk-7': aiSdk,
  'control-ai-sdk-6': aiSdk
    .replace("'ai'", "'ai-6'")
    .replace("'@ai-sdk/openai'", "'ai-6-openai'")
    .replace('result.responseMessages', 'result.response.messages'),
  'control-openai-agents': openaiAgents,
  'control-langchain': langchain,
};

/** Writes a program where it can import the frameworks, and returns its path from this folder. */
function save(name, program) {
  mkdirSync(new URL('.programs', import.meta.url), { recursive: true });
  writeFileSync(new URL(`.programs/${name}.ts`, import.meta.url), program);
  return `.programs/${name}.ts`;
}

test.each(Object.keys(PROGRAMS))('the program for %s gives a whole run', async (name) => {
  const { url, model } = await startBoth();
  const file = save(name, PROGRAMS[name].replace('http://127.0.0.1:4000', url));
  const env = { EVENTAIL_URL: url, OPENAI_BASE_URL: model.url };
  const { stdout, stderr } = await runNode(['--no-warnings', file], env);
  // Mastra warns that this program has no storage.
  expect(stderr.replace(/^No `storage`.*\n/, '')).toBe('');
  const runs = await runsOn(url);
  expect(runs).toMatchObject([
    { title: 'Plan a day in Porto.', status: 'SUCCEEDED', threadId: 'chat-1', labels: { user: 'alice' } },
  ]);
  expect(ofKind(runs[0], 'AGENT')).toMatchObject([{ name: 'planner' }]);
  expect(ofKind(runs[0], 'TOOL')).toMatchObject([{ name: 'get_weather', status: 'SUCCEEDED' }]);
  if (name === 'opentelemetry-node') return;
  expect(runs[0]).toMatchObject({ answer: WEATHER_ANSWER, usage: { inputTokens: 2000 } });
  expect(stdout.trim()).toBe(WEATHER_ANSWER);
});

test.each(Object.keys(PAUSING))('the program %s pauses, and goes on once it is approved', async (name) => {
  const { url, model } = await startBoth();
  const driver = `const { runId } = await ask('Pay.');
    for await (const _ of process.stdin);
    console.log((await goOn(runId)).text);`;
  const running = runNode(['--no-warnings', save(`${name}-driven`, PAUSING[name] + driver)], {
    EVENTAIL_URL: url,
    OPENAI_BASE_URL: model.url,
  });
  await expect.poll(() => runsOn(url), { timeout: 40_000 }).toMatchObject([{ status: 'PAUSED' }]);
  const [{ id }] = await runsOn(url);
  await answer(url, id, (await approvalsOf(url, id))[0].id, true);
  running.child.stdin.end();
  expect(await running).toEqual({ stdout: 'Paid.\n', stderr: '' });
  const runs = await runsOn(url);
  expect(runs).toMatchObject([{ status: 'SUCCEEDED', title: 'Pay.', answer: 'Paid.' }]);
  expect(toolsOf(runs[0])).toEqual(['pay PAUSED', 'pay SUCCEEDED']);
});

test("the programs fit the frameworks' types, and a wrong module or option does not", async () => {
  const wrong = `import * as ai from 'ai';
    import * as agents from '@openai/agents';
    import * as aiSdk from 'eventail-client/ai-sdk';
    import * as langchain from 'eventail-client/langchain';
    import * as openaiAgents from 'eventail-client/openai-agents';
    // @ts-expect-error
    aiSdk.instrument(agents);
    // @ts-expect-error
    openaiAgents.instrument(ai);
    // @ts-expect-error
    langchain.instrument(ai);
    // @ts-expect-error
    aiSdk.instrument(ai, { labels: { user: {} } });
    aiSdk.withRun({}, (runId) => runId.length).toFixed();
    (await aiSdk.withRun({ resume: 'id' }, async (runId) => runId.length)).toFixed();`;
  const files = Object.entries({ ...PROGRAMS, ...PAUSING, wrong }).map(([name, program]) =>
    save(name, program),
  );
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --target es2023 --module nodenext --types node';
  const result = await runNode(['../node_modules/typescript/bin/tsc', ...flags.split(' '), ...files]).catch(
    (error) => error,
  );
  expect(result).toMatchObject({ stdout: '', stderr: '' });
});
