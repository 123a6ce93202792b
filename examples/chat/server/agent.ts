// An agent of the Vercel AI SDK 6. The adapter publishes its tools and its text as they happen.

import { setTimeout as sleep } from 'node:timers/promises';
import * as ai from 'ai';
import { instrument, withRun } from 'eventail/ai-sdk';
import type { Client } from 'eventail/client';
import { z } from 'zod';
import { LastTurnDocument } from '../generated/graphql.js';
import type { Session } from './api.js';
// For a real model, use a provider's instead, such as `openai('gpt-4o-mini')` from @ai-sdk/openai.
import { model } from './mock-model.js';

const REMEMBERED_MESSAGES = 20;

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
  const { thread } = await eventail.query(LastTurnDocument, { threadId });
  const last = thread?.runs.nodes[0];
  const said = [...(last?.spans.nodes[0]?.input ?? []), { role: 'ASSISTANT', text: last?.answer }];
  return said.slice(-REMEMBERED_MESSAGES).flatMap(({ role, text }): ai.ModelMessage[] => {
    if (!text || (role !== 'USER' && role !== 'ASSISTANT')) return [];
    return [{ role: role === 'USER' ? 'user' : 'assistant', content: text }];
  });
}

export function createAgent(eventail: Client, connection: { url: string; token: string }) {
  const { streamText } = instrument(ai, connection);

  /** Resolves to the run's id as soon as it has begun. The run goes on whether or not a page is watching. */
  return async ({ user, threadId }: Session, text: string): Promise<string> => {
    const history = await historyOf(eventail, threadId);
    return withRun({ threadId, labels: { user } }, (runId) => {
      const result = streamText({
        model,
        tools,
        system: 'You plan day trips. Be brief.',
        messages: [...history, { role: 'user', content: text }],
        stopWhen: ai.stepCountIs(5),
        experimental_telemetry: { functionId: 'planner' },
      });
      void result.consumeStream();
      return runId;
    });
  };
}
