// A scripted model, so that the example needs no API key. As the agent, it calls tools, and then
// answers a word at a time. It also plays the guard, and writes the note.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { simulateReadableStream } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';

type Streamed = Awaited<ReturnType<MockLanguageModelV3['doStream']>>['stream'];
type Part = Streamed extends ReadableStream<infer Chunk> ? Chunk : never;
type Prompt = Parameters<MockLanguageModelV3['doStream']>[0]['prompt'];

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

function say(text: string, ...sources: Part[]) {
  const words = text.split(/(?= )/).map((delta): Part => ({ type: 'text-delta', id: 'text', delta }));
  return reply('stop', [
    { type: 'text-start', id: 'text' },
    ...words,
    { type: 'text-end', id: 'text' },
    ...sources,
  ]);
}

function call(toolName: string, city: string): Part {
  return { type: 'tool-call', toolCallId: randomUUID(), toolName, input: JSON.stringify({ city }) };
}

function textOf(message: Prompt[number] | undefined): string {
  if (message?.role !== 'user') return '';
  return message.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

const cityIn = (message: Prompt[number]) => /\b(?:in|to|about) (\p{Lu}\p{L}+)/u.exec(textOf(message))?.[1];

function play(prompt: Prompt) {
  const last = prompt.at(-1) as Prompt[number];
  const files = last.role === 'user' ? last.content.filter((part) => part.type === 'file') : [];
  if (files.length > 0) return say(`Thank you for ${files.map(({ filename }) => filename).join(' and ')}.`);

  const asked = cityIn(last);
  if (asked && /\bbook\b/i.test(textOf(last))) return reply('tool-calls', [call('book_table', asked)]);
  if (asked) return reply('tool-calls', [call('check_weather', asked), call('find_sights', asked)]);

  // What a user says while the tools work comes after their results.
  const results = prompt.findLast(({ role }) => role !== 'user');
  const [result] = results?.role === 'tool' ? results.content : [];
  if (result?.type !== 'tool-result' || result.output.type === 'error-text')
    return say('I am only a script. Ask me to plan a day in a city, or to book a table in one.');
  const city = prompt.map(cityIn).findLast(Boolean);
  if (result.toolName === 'book_table')
    return say(
      result.output.type === 'json' ? `Your table in ${city} is booked for 13:00.` : 'I have booked nothing.',
    );
  return say(
    (last.role === 'user' ? `Noted: “${textOf(last)}”. ` : '') +
      `Tomorrow ${city} will be clear and 21 °C, so plan to be outside.\n\n` +
      'Start in the old town before the crowds arrive, have lunch at the covered market, ' +
      'and keep the river walk for the evening, when the light is best. ☀️',
    {
      type: 'source',
      sourceType: 'url',
      id: 'guide',
      title: `A guide to ${city}`,
      url: 'https://example.com/',
    },
  );
}

export const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    await sleep(3 * WORD_MS);
    const asked = JSON.stringify(prompt);
    const verdict = /password/i.test(asked) ? 'BLOCK' : 'ALLOW';
    const text = asked.includes('ALLOW or BLOCK') ? verdict : 'Likes city breaks. Offer the premium plan.';
    return { content: [{ type: 'text', text }], warnings: [], ...ending('stop', 10) };
  },
  doStream: async ({ prompt }) => play(prompt),
});
