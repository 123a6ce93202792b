import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines } from '../ingest/support.js';
import { query } from '../support/clients.js';
import { blocks, ROOT } from '../support/docs.js';
import { CLI, startServer, tempDir } from '../support/servers.js';

const PAGE = 'docs/guides/compare-releases.md';
const [exportCases, checkInCi] = blocks(PAGE, 'sh');
const [cases] = blocks(PAGE, 'jsonl');

/** An agent on the real AI SDK, whose model says one thing to every request. */
const agentThatSays = (text) => `
  import * as ai from 'ai';
  import { MockLanguageModelV3 } from 'ai/test';
  import { instrument } from 'eventail/ai-sdk';

  const { generateText } = instrument(ai);
  const usage = { inputTokens: { total: 1000 }, outputTokens: { total: 100 } };
  const model = new MockLanguageModelV3({
    modelId: 'gpt-4o-mini',
    doGenerate: { content: [{ type: 'text', text: '${text}' }], finishReason: { unified: 'stop' }, usage, warnings: [] },
  });
  export const answer = async (prompt) => (await generateText({ model, prompt })).text;
`;

/** Without the durations and ids, which differ each time, and the spaces that depend on them. */
const steady = (report) => report.replace(/^duration .*\n|runs [\da-f-]{8,} \S+$/gm, '').replace(/ +/g, ' ');

test('the guide leads from thumbed-down runs to a check that fails, and then passes', async () => {
  const server = await startServer();
  const cwd = tempDir();
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  const shell = (script, JOB) =>
    new Promise((resolve) => {
      const command = `eventail() { node "${CLI}" "$@"; }\n${script}`;
      const env = { PATH: process.env.PATH, EVENTAIL_URL: server.url, JOB };
      execFile('sh', ['-ec', command], { cwd, env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });

  const wanted = parseLines(cases).map(({ run_id, request }) => ({ run_id, request }));
  for (const { run_id: runId, request } of [...wanted, { run_id: 'liked', request: 'Hello' }]) {
    await server.publish([
      { runId, type: 'run_start', details: { message: request } },
      { runId, type: 'run_complete', details: { response: 'No idea.' } },
    ]);
    if (runId !== 'liked') await query(server.url, blocks(PAGE, 'graphql')[0], { run: runId });
  }
  expect(await shell(exportCases)).toMatchObject({ code: 0 });
  expect(parseLines(readFileSync(join(cwd, 'cases.jsonl'), 'utf8')).reverse()).toEqual(
    wanted.map((line) => ({ ...line, answer: 'No idea.' })),
  );

  write('cases.jsonl', cases);
  write('package.json', '{"type":"module"}');
  write('run-cases.js', blocks(PAGE, 'js')[0].replace('eventail-client/', 'eventail/'));
  write('agent.js', agentThatSays('With the euro.'));
  const commit = 'git add . && git -c user.name=CI -c user.email=ci@example.com commit -qm Begin';
  expect(
    await shell(`git init -q && ${commit} && git update-ref refs/remotes/origin/main HEAD`),
  ).toMatchObject({ code: 0 });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/eventail'));
  symlinkSync(join(ROOT, 'node_modules/ai'), join(cwd, 'node_modules/ai'));

  write('agent.js', agentThatSays('The Douro.'));
  const failed = await shell(checkInCi, '7');
  expect(steady(failed.stdout), failed.stderr).toContain(steady(blocks(PAGE, 'text')[0]));
  expect(failed.code).toBe(2);

  write('agent.js', agentThatSays('The Douro, and the euro.'));
  expect(await shell(`git worktree remove base\n${checkInCi}`, '8')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 better, 0 worse, 1 the same'),
  });
});
