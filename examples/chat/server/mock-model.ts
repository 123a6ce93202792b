// A scripted model, so that the example needs no API key. As the agent, it calls both tools, and then
// answers a word at a time. It also plays the guard, and writes the note.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { simulateReadableStream } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';

type Streamed = Awaited<ReturnType<MockLanguageModelV3['doStream']>>['stream'];
type Part = Streamed extends ReadableStream<infer Chunk> ? Chunk : never;

const WORD_MS = Number(process.env.WORD_MS ?? 60);

function ending(unified: 'stop' | 'tool-calls', tokens: number) {
  const usage = {
    inputTokens: { total: 50, noCache: 50, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: tokens, text: tokens, reasoning: 0 },
  };
  return { finishReason: { unified, raw: unified }, usage };
}

function reply(reason: 'stop' | 'tool-calls', parts: Part[]) {
  const chunks: Part[] = [...parts, { type: 'finish', ...ending(reason, parts.length) }];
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
  async doGenerate({ prompt }) {
    await sleep(3 * WORD_MS);
    const asked = JSON.stringify(prompt);
    const verdict = /password/i.test(asked) ? 'BLOCK' : 'ALLOW';
    const text = asked.includes('ALLOW or BLOCK') ? verdict : 'Likes city breaks. Offer the premium plan.';
    return { content: [{ type: 'text', text }], warnings: [], ...ending('stop', 10) };
  },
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
