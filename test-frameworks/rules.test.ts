import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { consumerAt, matches } from '../test/alerts/support.js';
import { query } from '../test/support/clients.js';
import { blocks } from '../test/support/docs.js';
import { runNode, runsOn, startBoth } from './support/rig.js';

// Each runs in a process of its own, as an agent does. Nothing in it knows of the rule.
const looping = (stack) => `
  import * as stack from './stacks/${stack}.mjs';
  stack.instrument({ url: process.env.EVENTAIL_URL });
  const ask = stack.createAgent(process.env.MODEL_URL);
  console.log(await stack.withRun({}, () => ask('Plan a day.')).then(() => 'finished', () => 'stopped'));
  await stack.flush();`;

test.each(['ai-sdk-6', 'ai-sdk-7', 'openai-agents', 'langchain'])(
  'a rule stops a looping agent of %s before its next model call but one',
  async (stack) => {
    const { url, model } = await startBoth({
      rules: { runaway: { filter: { minRepeatedCalls: 2 }, cancel: true } },
      // The model answers at once and the server slowly, so an agent that did not wait would be far ahead.
      middleware: [
        { process: async (event, next) => next(await sleep(event.type === 'tool_start' ? 300 : 0, event)) },
      ],
    });
    let modelCalls = 0;
    model.script = () => {
      modelCalls++;
      const calls = [{ id: `call_${randomUUID()}`, name: 'get_weather', arguments: '{"city":"Porto"}' }];
      return { calls };
    };
    const env = { EVENTAIL_URL: url, MODEL_URL: model.url };
    const { stdout } = await runNode(['--input-type=module', '--eval', looping(stack)], env);
    expect(stdout.trim()).toBe('stopped');
    // The second call's tool makes the run match.
    expect([2, 3]).toContain(modelCalls);
    const runs = await runsOn(url);
    expect(runs).toMatchObject([{ status: 'CANCELLED' }]);
    expect(await matches(url)).toEqual([`runaway ${runs[0].id}`]);
  },
);

test("the guide's judge scores each answered run once, through a failing model and a restart", async () => {
  const [configuration, program] = blocks('docs/guides/judge.md', 'js');
  const options = new Function(configuration.replace('export default', 'return'))();
  const { server, url, model } = await startBoth({ ...options, token: 'owner' });
  const owner = { authorization: 'Bearer owner' };
  const making = 'mutation { createKey(name: "judge", can: [READ, SCORE, CONTROL]) { secret } }';
  const { secret } = (await query(url, making, {}, owner)).createKey;
  mkdirSync(new URL('.programs', import.meta.url), { recursive: true });
  writeFileSync(new URL('.programs/judge.mjs', import.meta.url), program);
  const env = { EVENTAIL_URL: url, EVENTAIL_TOKEN: secret, OPENAI_BASE_URL: model.url };

  const asked = [];
  model.script = ({ text }) => {
    const { answer } = JSON.parse(text);
    if (asked.push(answer) === 1) return { refusal: 'The model is out of order.' };
    return { text: JSON.stringify({ comment: `On ${answer}`, value: answer === 'Lisbon' ? 1 : 0 }) };
  };
  const answer = (runId, result, success = true) =>
    server.publish([
      { runId, type: 'run_start', details: { message: 'What is the capital of Portugal?' } },
      { runId, type: 'run_complete', details: { result, success } },
    ]);
  const scoresOf = (id) =>
    expect.poll(
      async () =>
        (await query(url, `{ run(id: "${id}") { scores { name value comment } } }`, {}, owner)).run.scores,
    );

  const first = runNode(['.programs/judge.mjs'], env);
  await expect.poll(() => consumerAt(url, 'judge', owner)).toBeDefined();
  await answer('failed', 'Madrid', false);
  await answer('right', 'Lisbon');
  await scoresOf('right').toEqual([{ name: 'helpful', value: 1, comment: 'On Lisbon' }]);
  first.child.kill('SIGTERM');
  expect((await first).stdout).toBe('Judging\n');

  await answer('wrong', 'Porto');
  runNode(['.programs/judge.mjs'], env).catch(() => {});
  await scoresOf('wrong').toEqual([{ name: 'helpful', value: 0, comment: 'On Porto' }]);
  expect(asked).toEqual(['Lisbon', 'Lisbon', 'Porto']);
});
