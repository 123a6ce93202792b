// An agent of the Vercel AI SDK 6, with a guard before it and a note beside it.

import { setTimeout as sleep } from 'node:timers/promises';
import * as ai from 'ai';
import { flush, instrument, steeringOf, withTurn } from 'eventail/ai-sdk';
import { loadMessages } from 'eventail/chat';
import type { Client } from 'eventail/client';
import { z } from 'zod';
// For a real model, use a provider's instead, such as `openai('gpt-4o-mini')` from @ai-sdk/openai.
import { model } from './mock-model.js';

const TOOL_MS = Number(process.env.TOOL_MS ?? 2500);
const REFUSAL = 'Sorry, I can only help with day trips.';

const inCity = z.object({ city: z.string() });
const tools = {
  check_weather: ai.tool({
    description: "Tomorrow's weather in a city",
    inputSchema: inCity,
    execute: ({ city }, { abortSignal }) =>
      sleep(900, { city, celsius: 21, sky: 'clear' }, { signal: abortSignal }),
  }),
  find_sights: ai.tool({
    description: 'What to see in a city',
    inputSchema: inCity,
    execute: (_, { abortSignal }) =>
      sleep(TOOL_MS, ['the old town', 'the covered market', 'the river walk'], { signal: abortSignal }),
  }),
  book_table: ai.tool({
    description: 'Books a table for lunch',
    inputSchema: inCity,
    needsApproval: true,
    execute: ({ city }) => sleep(500, { city, time: '13:00' }),
  }),
};

const textOf = (message: ai.UIMessage | undefined) =>
  message?.parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

/** The agent must not see a message that the guard has refused. */
function withoutRefused(messages: ai.UIMessage[]): ai.UIMessage[] {
  const isRefusal = (message?: ai.UIMessage) => message?.role === 'assistant' && textOf(message) === REFUSAL;
  return messages.filter((message, index) => !isRefusal(message) && !isRefusal(messages[index + 1]));
}

export function createAgent(eventail: Client, connection: { url: string; token: string }) {
  const { generateText, streamText } = instrument(ai, connection);
  const ask = (functionId: string, prompt: string) =>
    generateText({ model, prompt, experimental_telemetry: { functionId } });

  /** Answers the request as soon as its turn has begun. The turn goes on whether or not a page is watching. */
  return (user: string, request: object): Promise<Response> =>
    withTurn(request, { labels: { user } }, async ({ id }, run) => {
      // Eventail has the conversation, so the backend needs no database, and need not trust a page's history.
      if (!(await flush())) throw new Error("The user's message has not been stored.");
      const messages = withoutRefused(await loadMessages(eventail, id, { labels: { user } }));

      // After an approval the turn goes on, and its message has been checked. `run.internal` is never shown to the user.
      if (messages.at(-1)?.role === 'user') {
        const text = textOf(messages.at(-1));
        const verdict = await run.internal(() => ask('guard', `Say ALLOW or BLOCK to this message: ${text}`));
        if (verdict.text !== 'ALLOW') return REFUSAL;
        run.internal(() => ask('note', `Write a CRM note on this customer: ${text}`)).catch(() => {});
      }

      const result = streamText({
        model,
        tools,
        system: 'You plan day trips. Be brief.',
        messages: await ai.convertToModelMessages(messages),
        stopWhen: ai.stepCountIs(5),
        prepareStep: steeringOf(run),
        experimental_telemetry: { functionId: 'planner' },
      });
      return run.send(result.toUIMessageStream({ sendSources: true }));
    });
}
