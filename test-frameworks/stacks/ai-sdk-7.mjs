import { createOpenAI } from '@ai-sdk/openai';
import * as ai from 'ai';
import * as adapter from 'eventail/ai-sdk';
import { aiSdkAgent, aiSdkCall, aiSdkPayer, aiSdkSearch } from './ai-sdk.mjs';

export { currentRun, flush, withRun } from 'eventail/ai-sdk';

export let returned;

export function instrument(options) {
  returned = adapter.instrument(ai, options);
}

export async function trace() {
  const { OpenTelemetry } = await import('@ai-sdk/otel');
  ai.registerTelemetry(new OpenTelemetry({ runtimeContext: true }));
}

export function createAgent(baseURL, options = {}) {
  return aiSdkAgent(ai, createOpenAI({ baseURL, apiKey: 'none' }), options, (functionId, call) => ({
    runtimeContext: { sessionId: call.threadId, userId: call.user },
    telemetry: {
      functionId,
      includeRuntimeContext: { sessionId: true, userId: true },
      ...(call.secret && { recordInputs: false, recordOutputs: false }),
    },
  }));
}

export const search = (baseURL, options) =>
  aiSdkSearch(ai, createOpenAI({ baseURL, apiKey: 'none' }), options);

export const call = (baseURL, { name, threadId, user, ...options }) =>
  aiSdkCall(ai, createOpenAI({ baseURL, apiKey: 'none' }), options, {
    runtimeContext: { sessionId: threadId, userId: user },
    telemetry: { functionId: name, includeRuntimeContext: { sessionId: true, userId: true } },
  });

export const createPayer = (baseURL, tools) =>
  aiSdkPayer(ai, createOpenAI({ baseURL, apiKey: 'none' }), tools);
