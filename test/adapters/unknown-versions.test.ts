import { expect, onTestFinished, test, vi } from 'vitest';
import * as aiSdk from '../../src/adapters/ai-sdk/index.js';
import { flush } from '../../src/adapters/core/index.js';
import * as langchain from '../../src/adapters/langchain/index.js';
import * as openaiAgents from '../../src/adapters/openai-agents/index.js';
import { startServer } from '../support/servers.js';

async function printedBy(work) {
  const { url } = await startServer();
  const spy = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  for (const _ of [1, 2]) await work({ url });
  await flush();
  return spy.mock.calls.flat();
}

test('an older AI SDK is handed back as it is', async () => {
  const ai = { generateText() {} };
  const printed = await printedBy((options) => expect(aiSdk.instrument(ai, options)).toBe(ai));
  expect(printed).toEqual([expect.stringMatching('neither version 6 nor 7')]);
});

test('a newer AI SDK is named', async () => {
  vi.stubGlobal('AI_SDK_TELEMETRY_INTEGRATIONS', []);
  onTestFinished(() => void vi.unstubAllGlobals());
  const printed = await printedBy((options) => {
    aiSdk.instrument({ generateText() {}, registerTelemetry() {} }, options);
    globalThis.AI_SDK_TELEMETRY_INTEGRATIONS[0].onStart({ operationId: 'ai.new', aiVersion: '8.0.0' });
  });
  expect(printed).toEqual([expect.stringMatching('AI SDK 8.0.0 is not a known version')]);
});

test('a LangChain without the method that is wrapped is named', async () => {
  const printed = await printedBy((options) => langchain.instrument({ CallbackManager: {} }, options));
  expect(printed).toEqual([expect.stringMatching('no method "_configureSync"')]);
});

test('an Agents SDK with other insides still answers', async () => {
  const result = { finalOutput: 'Hello.', rawResponses: [{}] };
  class Runner {
    config = { modelProvider: { getModel() {} } };
    async run() {
      return result;
    }
    emit() {}
  }
  const printed = await printedBy(async (options) => {
    openaiAgents.instrument({ Runner, getCurrentTrace() {} }, options);
    expect(await new Runner().run({ name: 'planner' }, 'Hi')).toBe(result);
  });
  expect(printed).toEqual([
    expect.stringMatching('no method "setError"'),
    expect.stringMatching('no method "end"'),
    expect.stringMatching('a model that the adapter did not see'),
  ]);
});
