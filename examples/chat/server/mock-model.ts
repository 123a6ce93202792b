// A scripted model, so that the example needs no API key. It calls both tools, and then answers a word at a time.

import { randomUUID } from 'node:crypto';
import { simulateReadableStream } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';

type Streamed = Awaited<ReturnType<MockLanguageModelV3['doStream']>>['stream'];
type Part = Streamed extends ReadableStream<infer Chunk> ? Chunk : never;

const WORD_MS = Number(process.env.WORD_MS ?? 60);

function reply(unified: 'stop' | 'tool-calls', parts: Part[]) {
  const usage = {
    inputTokens: { total: 50, noCache: 50, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: parts.length, text: parts.length, reasoning: 0 },
  };
  const chunks: Part[] = [...parts, { type: 'finish', finishReason: { unified, raw: unified }, usage }];
  return { stream: simulateReadableStream({ chunks, chunkDelayInMs: WORD_MS }) };
}

function say(text: string) {
  const words = text.split(/(?= )/).map((delta): Part => ({ type: 'text-delta', id: 'text', delta }));
  return reply('stop', [{ type: 'text-start', id: 'text' }, ...words, { type: 'text-end', id: 'text' }]);
}

function call(toolName: string, city: string): Part {
  return { type: 'tool-call', toolCallId: randomUUID(), toolName, input: JSON.stringify({ city }) };
}

export const model = new MockLanguageModelV3({
  async doStream({ prompt }) {
    const question = prompt.findLast((message) => message.role === 'user')?.content[0];
    const city =
      question?.type === 'text' ? /\b(?:in|to|about) (\p{L}+)/u.exec(question.text)?.[1] : undefined;
    if (!city) return say('I am only a script, and I know one trick. Ask me to plan a day in a city.');
    if (prompt.at(-1)?.role !== 'tool')
      return reply('tool-calls', [call('check_weather', city), call('find_sights', city)]);
    return say(
      `Tomorrow ${city} will be clear and 21 °C, so plan to be outside.\n\n` +
        'Start in the old town before the crowds arrive, have lunch at the covered market, ' +
        'and keep the river walk for the evening, when the light is best. ☀️',
    );
  },
});
