// An agent of the Vercel AI SDK 6, with the SDK's mock model, that exports to OTEL_EXPORTER_OTLP_ENDPOINT.

import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { z } from 'zod';

// Nothing here names Eventail: the exporter reads its address from the environment.
const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();

function usage(input: number, output: number) {
  return {
    inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: output, text: output, reasoning: 0 },
  };
}

// It asks for the tool, and answers once it has the result.
const model = new MockLanguageModelV3({
  modelId: 'mock-model',
  doGenerate: async ({ prompt }) =>
    prompt.at(-1)?.role === 'tool'
      ? {
          content: [{ type: 'text', text: 'It is 18 °C and sunny in Lisbon.' }],
          finishReason: { unified: 'stop', raw: 'stop' },
          usage: usage(60, 12),
          warnings: [],
        }
      : {
          content: [
            { type: 'tool-call', toolCallId: 'call-1', toolName: 'weather', input: '{"city":"Lisbon"}' },
          ],
          finishReason: { unified: 'tool-calls', raw: 'tool_calls' },
          usage: usage(40, 8),
          warnings: [],
        },
});

const { text } = await generateText({
  model,
  prompt: 'What is the weather in Lisbon?',
  tools: {
    weather: tool({
      description: 'The weather in a city',
      inputSchema: z.object({ city: z.string() }),
      execute: async ({ city }) => ({ city, celsius: 18, sky: 'sunny' }),
    }),
  },
  stopWhen: stepCountIs(3),
  // The function id becomes the agent's name, and the session id its thread.
  experimental_telemetry: { isEnabled: true, functionId: 'forecaster', metadata: { sessionId: 'example' } },
});

console.log(text);
// Sends the spans that are still waiting.
await provider.shutdown();
