import * as plain from 'ai-6';
import { createOpenAI } from 'ai-6-openai';
import * as adapter from 'eventail/ai-sdk';
import { aiSdkAgent, aiSdkCall, aiSdkPayer, aiSdkSearch } from './ai-sdk.mjs';

export { currentRun, flush, withRun } from 'eventail/ai-sdk';

export let ai = plain;
let isEnabled;

export function instrument(options) {
  ai = adapter.instrument(plain, options);
}

export function trace() {
  isEnabled = true;
}

export function createAgent(baseURL, options = {}) {
  return aiSdkAgent(ai, createOpenAI({ baseURL, apiKey: 'none' }), options, (functionId, call) => ({
    experimental_telemetry: {
      isEnabled,
      functionId,
      metadata: { sessionId: call.threadId, userId: call.user },
      ...(call.secret && { recordInputs: false, recordOutputs: false }),
    },
  }));
}

export const search = (baseURL, options) =>
  aiSdkSearch(ai, createOpenAI({ baseURL, apiKey: 'none' }), options);

export const call = (baseURL, { name, threadId, user, ...options }) =>
  aiSdkCall(ai, createOpenAI({ baseURL, apiKey: 'none' }), options, {
    experimental_telemetry: { isEnabled, functionId: name, metadata: { sessionId: threadId, userId: user } },
  });

export const createPayer = (baseURL, tools) =>
  aiSdkPayer(ai, createOpenAI({ baseURL, apiKey: 'none' }), tools, { experimental_telemetry: { isEnabled } });
