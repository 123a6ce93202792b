import { createOpenAI } from '@ai-sdk/openai';
import * as ai from 'ai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import * as stack from './stacks/ai-sdk-7.mjs';
import { adapterSuite, keepsSecrets } from './support/adapter-suite.js';
import { aiSdkSuite } from './support/ai-sdk-suite.js';
import { stalledModel, stopInModel } from './support/control-suite.js';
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

describe('control', () => {
  async function startStalled(options, fetch) {
    const [rig, stalled] = await Promise.all([startRig(stack), stalledModel(options)]);
    const model = createOpenAI({ baseURL: stalled.url, apiKey: 'none', fetch }).chat('gpt-4o-mini');
    return { model, stop: () => stopInModel(rig, stalled) };
  }

  test.each([
    ["the SDK's own streamText", () => ai, false],
    ["the SDK's own streamText before its first word", () => ai, true],
    ['the streamText of instrument', () => stack.returned, false],
  ])('a stop ends the stream of %s as an abort does', async (_, module, mute) => {
    const { model, stop } = await startStalled({ mute });
    const result = module().streamText({ model, prompt: 'Say hi', onError() {} });
    const chunks = Array.fromAsync(result.toUIMessageStream());
    await stop();
    expect((await chunks).at(-1)).toEqual({ type: 'abort', reason: expect.stringMatching('stopped') });
    await expect(result.text).rejects.toMatchObject({ name: 'AbortError' });
  });

  test('a stop ends a call that has integrations of its own', async () => {
    const { model, stop } = await startStalled();
    const asked = ai.generateText({ model, prompt: 'Say hi', telemetry: { integrations: [] } });
    await Promise.all([stop(), expect(asked).rejects.toMatchObject({ name: 'AbortError' })]);
  });

  // This is the function from before any wrapping, as a provider's own would be.
  const ownFetch = fetch;

  test.each([
    ["the SDK's own streamText", (model) => ai.streamText({ model, prompt: 'Say hi' }).text],
    ['the generateText of instrument', (model) => stack.returned.generateText({ model, prompt: 'Say hi' })],
    ['an agent', (model) => new ai.ToolLoopAgent({ model }).generate({ prompt: 'Say hi' })],
  ])('a stop ends the request of %s, though the provider has a fetch of its own', async (_, call) => {
    const { model, stop } = await startStalled({}, ownFetch);
    await Promise.all([stop(), expect(call(model)).rejects.toMatchObject({ name: 'AbortError' })]);
  });
});

aiSdkSuite(stack, () => stack.returned, createOpenAI, 'ai-sdk-7');
keepsSecrets(stack);
await adapterSuite('ai-sdk-7', { recording: 'ai7' });
