// An agent of the Vercel AI SDK 6 that you can watch in the viewer: its tool while it runs, and its words as
// they come. The model is the SDK's mock, so it needs no API key.
//
//   npm start
//   npx tsx examples/vercel-ai-sdk.ts

import { setTimeout as sleep } from 'node:timers/promises';
import * as ai from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { instrument, withRun } from 'eventail/ai-sdk';
import { z } from 'zod';

// It reads the server's address and token from EVENTAIL_URL and EVENTAIL_TOKEN.
const { streamText } = instrument(ai);

type Streamed = Awaited<ReturnType<MockLanguageModelV3['doStream']>>['stream'];
type Part = Streamed extends ReadableStream<infer Chunk> ? Chunk : never;

function reply(unified: 'stop' | 'tool-calls', parts: Part[]) {
  const usage = {
    inputTokens: { total: 50, noCache: 50, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 10, text: 10, reasoning: 0 },
  };
  const chunks: Part[] = [...parts, { type: 'finish', finishReason: { unified, raw: unified }, usage }];
  return { stream: ai.simulateReadableStream({ chunks, chunkDelayInMs: 100 }) };
}

const words = 'It is 18 °C and sunny in Lisbon.'.split(/(?= )/);

// It asks for the tool, and answers once it has the result.
const model = new MockLanguageModelV3({
  doStream: async ({ prompt }) =>
    prompt.at(-1)?.role === 'tool'
      ? reply('stop', [
          { type: 'text-start', id: 'text' },
          ...words.map((delta): Part => ({ type: 'text-delta', id: 'text', delta })),
          { type: 'text-end', id: 'text' },
        ])
      : reply('tool-calls', [
          { type: 'tool-call', toolCallId: 'call-1', toolName: 'weather', input: '{"city":"Lisbon"}' },
        ]),
});

const weather = ai.tool({
  description: 'The weather in a city',
  inputSchema: z.object({ city: z.string() }),
  execute: ({ city }) => sleep(1000, { city, celsius: 18, sky: 'sunny' }),
});

await withRun({ threadId: 'example', labels: { user: 'alice' } }, async (runId) => {
  console.log(`Run ${runId}`);
  const result = streamText({
    model,
    prompt: 'What is the weather in Lisbon?',
    tools: { weather },
    stopWhen: ai.stepCountIs(3),
    experimental_telemetry: { functionId: 'forecaster' },
  });
  for await (const text of result.textStream) process.stdout.write(text);
  console.log();
});
