import { createOpenAI } from '@ai-sdk/openai';
import * as ai from 'ai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import * as stack from './stacks/ai-sdk-7.mjs';
import { adapterSuite, keepsSecrets } from './support/adapter-suite.js';
import { aiSdkSuite } from './support/ai-sdk-suite.js';
import { WEATHER_ANSWER } from './support/mock-model.mjs';
import { ofKind, startRig, toolsOf } from './support/rig.js';

async function start() {
  const rig = await startRig(stack);
  return { ...rig, model: createOpenAI({ baseURL: rig.model.url, apiKey: 'none' }).chat('gpt-4o-mini') };
}

test("the SDK's own streamObject is recorded too", async () => {
  const { model, runs } = await start();
  const result = ai.streamObject({ model, schema: z.object({ a: z.number() }), prompt: 'Say {"a":1}' });
  for await (const _ of result.partialObjectStream);
  expect(await runs(1)).toMatchObject([{ answer: '{"a":1}', usage: { inputTokens: 1000 } }]);
});

describe.each([
  ['generateText', ai.generateText],
  ['streamText', ai.streamText],
])('%s', (_, call) => {
  const inputSchema = z.object({ city: z.string() });
  const stopWhen = ai.stepCountIs(3);

  test.each([
    ['instead of', () => []],
    ['beside', () => globalThis.AI_SDK_TELEMETRY_INTEGRATIONS],
  ])('is recorded once with integrations of its own %s the registered ones', async (_, registered) => {
    const { model, runs } = await start();
    const onEnd = vi.fn();
    const telemetry = { functionId: 'planner', integrations: [{ onEnd }, ...registered()] };
    const tools = {
      get_weather: ai.tool({
        inputSchema,
        execute: async () => (await ai.generateText({ model, prompt: 'Say warm' })).text,
      }),
      list_museums: ai.tool({ inputSchema, execute: () => Promise.reject(new Error('Shut.')) }),
    };
    const result = await call({ model, tools, stopWhen, telemetry, prompt: 'Plan a day.' });
    for await (const _ of result.textStream ?? []);
    expect(await result.text).toBe(WEATHER_ANSWER);
    const [run] = await runs(1);
    expect(run).toMatchObject({ status: 'SUCCEEDED', answer: WEATHER_ANSWER, usage: { inputTokens: 3000 } });
    expect(toolsOf(run)).toEqual(['get_weather SUCCEEDED', 'list_museums FAILED']);
    expect(ofKind(run, 'AGENT')).toMatchObject([{ name: 'planner' }, { depth: 2 }]);
    expect(onEnd).toHaveBeenCalledTimes(1);
  });

  test('fails with its model though it has integrations of its own', async () => {
    const { model, runs } = await start();
    const ask = async () =>
      (await call({ model, prompt: 'Fail.', telemetry: { integrations: [] }, onError() {} })).text;
    await expect(ask()).rejects.toThrow();
    expect(await runs(1)).toMatchObject([
      { status: 'FAILED', errorCount: 1, error: expect.stringMatching('out of order') },
    ]);
  });

  test('has a tool that a policy denies as cancelled', async () => {
    const { model, runs } = await start();
    const tools = { pay: ai.tool({ inputSchema, execute: () => 'paid' }) };
    const toolApproval = { pay: 'denied' };
    await (await call({ model, tools, toolApproval, stopWhen, prompt: 'Pay.' })).text;
    const [run] = await runs(1);
    expect([run.status, ...toolsOf(run)]).toEqual(['SUCCEEDED', 'pay CANCELLED']);
  });
});

test.each([
  ['records no inputs', { recordInputs: false }, ''],
  ['runs on AWS Lambda', {}, 'agent'],
])('generateText fails if its output does not fit, also where it %s', async (_, telemetry, lambda) => {
  const { model, runs } = await start();
  vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', lambda);
  onTestFinished(() => void vi.unstubAllEnvs());
  const output = ai.Output.object({ schema: z.object({ a: z.number() }) });
  await expect(ai.generateText({ model, output, telemetry, prompt: 'Say no' })).rejects.toThrow();
  expect(await runs(1)).toMatchObject([{ status: 'FAILED' }]);
});

aiSdkSuite(stack, () => stack.returned, createOpenAI, 'ai-sdk-7');
keepsSecrets(stack);
await adapterSuite('ai-sdk-7', { recording: 'ai7' });
