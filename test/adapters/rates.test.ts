import { expect, test } from 'vitest';
import { responseOf as ofAiSdk } from '../../src/adapters/ai-sdk/shapes.js';
import { StreamedAnswer } from '../../src/adapters/ai-sdk/streamed-answer.js';
import { responseOf as ofLangChain } from '../../src/adapters/langchain/messages.js';

const ANTHROPIC = { cache_creation: { ephemeral_1h_input_tokens: 50 }, service_tier: 'batch' };

test("the AI SDK's adapter passes on what a call's rates depend on", () => {
  const raw = ofAiSdk({ content: [], usage: { raw: ANTHROPIC } });
  expect(raw).toMatchObject({ cache_write_1h_tokens: 50, service_tier: 'batch' });
  const streamed = new StreamedAnswer();
  streamed.add({ type: 'finish', providerMetadata: { openai: { serviceTier: 'flex' } } });
  expect(ofAiSdk(streamed).service_tier).toBe('flex');
});

test("so does LangChain's, and a standard call has none of it", () => {
  const of = (message) => ofLangChain({ generations: [[{ text: '', message }]] });
  expect(
    of({ response_metadata: { usage: ANTHROPIC }, usage_metadata: { input_token_details: { audio: 7 } } }),
  ).toMatchObject({
    cache_write_1h_tokens: 50,
    service_tier: 'batch',
    audio_input_tokens: 7,
  });
  expect(of({ response_metadata: { service_tier: 'default' } })).not.toHaveProperty('service_tier');
});
