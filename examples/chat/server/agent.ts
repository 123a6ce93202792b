// An agent of the Vercel AI SDK 6, with a guard before it and a note after it. The adapter publishes
// its tools and its text as they happen.

import { setTimeout as sleep } from 'node:timers/promises';
import * as ai from 'ai';
import { instrument, type RunHandle, withRun } from 'eventail/ai-sdk';
import type { Client } from 'eventail/client';
import { z } from 'zod';
import { HistoryDocument } from '../generated/graphql.js';
import type { Session } from './api.js';
// For a real model, use a provider's instead, such as `openai('gpt-4o-mini')` from @ai-sdk/openai.
import { model } from './mock-model.js';

const REMEMBERED_TURNS = 10;
const REFUSAL = 'Sorry, I can only help with day trips.';

const tools = {
  check_weather: ai.tool({
    description: "Tomorrow's weather in a city",
    inputSchema: z.object({ city: z.string() }),
    execute: ({ city }) => sleep(900, { city, celsius: 21, sky: 'clear' }),
  }),
  find_sights: ai.tool({
    description: 'What to see in a city',
    inputSchema: z.object({ city: z.string() }),
    execute: () => sleep(1600, ['the old town', 'the covered market', 'the river walk']),
  }),
};

/** Eventail has the conversation already, so the backend needs no database for it. */
async function historyOf(eventail: Client, threadId: string): Promise<ai.ModelMessage[]> {
  const { thread } = await eventail.query(HistoryDocument, { threadId, turns: REMEMBERED_TURNS });
  return (thread?.runs.nodes ?? []).flatMap(({ request, answer }): ai.ModelMessage[] => {
    // The agent must not see a message that the guard has refused.
    if (!request || !answer || answer === REFUSAL) return [];
    return [
      { role: 'user', content: request },
      { role: 'assistant', content: answer },
    ];
  });
}

export function createAgent(eventail: Client, connection: { url: string; token: string }) {
  const { generateText, streamText } = instrument(ai, connection);
  const ask = (functionId: string, prompt: string) =>
    generateText({ model, prompt, experimental_telemetry: { functionId } });

  /** One turn. What `run.internal` wraps is in the trace, and never on the user's page. */
  async function answer(run: RunHandle, history: ai.ModelMessage[], text: string): Promise<string> {
    const verdict = await run.internal(() => ask('guard', `Say ALLOW or BLOCK to this message: ${text}`));
    if (verdict.text !== 'ALLOW') return REFUSAL;

    const reply = await streamText({
      model,
      tools,
      system: 'You plan day trips. Be brief.',
      messages: [...history, { role: 'user', content: text }],
      stopWhen: ai.stepCountIs(5),
      experimental_telemetry: { functionId: 'planner' },
    }).text;

    await run.internal(() => ask('note', `Write a CRM note on this customer: ${text}`)).catch(console.error);
    return reply;
  }

  /** Resolves to the run's id as soon as it has begun. The run goes on whether or not a page is watching. */
  return async ({ user, threadId }: Session, text: string): Promise<string> => {
    const history = await historyOf(eventail, threadId);
    return new Promise((resolve) => {
      withRun({ request: text, threadId, labels: { user } }, (runId, run) => {
        resolve(runId);
        return answer(run, history, text);
      }).catch(console.error);
    });
  };
}
