import { createOpenAI } from '@ai-sdk/openai';
import * as ai from 'ai';
import { MockEmbeddingModelV4 } from 'ai/test';
import { expect, test } from 'vitest';
import * as stack from './stacks/ai-sdk-7.mjs';
import { adapterSuite, keepsSecrets } from './support/adapter-suite.js';
import { aiSdkSuite } from './support/ai-sdk-suite.js';
import { ofKind, startRig } from './support/rig.js';

test('an embedding is a model call, with its tokens', async () => {
  const { runs } = await startRig(stack);
  const doEmbed = async () => ({ embeddings: [[1]], usage: { tokens: 8 }, warnings: [] });
  await ai.embed({ model: new MockEmbeddingModelV4({ modelId: 'small', doEmbed }), value: 'Porto' });
  const [run] = await runs(1);
  expect(run).toMatchObject({ status: 'SUCCEEDED', usage: { inputTokens: 8 } });
  expect(ofKind(run, 'MODEL')).toMatchObject([{ name: 'small' }]);
});

aiSdkSuite(stack, () => ai, createOpenAI);
keepsSecrets(stack);
await adapterSuite('ai-sdk-7', { recording: 'ai7' });
