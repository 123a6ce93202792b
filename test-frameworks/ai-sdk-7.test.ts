import { createOpenAI } from '@ai-sdk/openai';
import * as ai from 'ai';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as stack from './stacks/ai-sdk-7.mjs';
import { adapterSuite, keepsSecrets } from './support/adapter-suite.js';
import { aiSdkSuite } from './support/ai-sdk-suite.js';
import { startRig } from './support/rig.js';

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

test('a call with integrations of its own is recorded if it lists the registered ones', async () => {
  const { model, runs } = await start();
  const integrations = [{ onStart() {} }, ...globalThis.AI_SDK_TELEMETRY_INTEGRATIONS];
  await ai.generateText({ model, prompt: 'Say hi', telemetry: { integrations } });
  expect(await runs(1)).toMatchObject([{ answer: 'hi' }]);
});

aiSdkSuite(stack, () => stack.returned, createOpenAI, 'ai-sdk-7');
keepsSecrets(stack);
await adapterSuite('ai-sdk-7', { recording: 'ai7' });
