import { steeringOf, withAnswers } from 'eventail/ai-sdk';
import { z } from 'zod';
import { CITY, INSTRUCTIONS, mapValues, plannerTools, timetable, WEATHER } from './tools.mjs';

/** The agent in either version of the AI SDK. `settings(name, call)` gives what the versions spell differently. */
export function aiSdkAgent(ai, openai, { wait }, settings) {
  const tool = (execute, more) => ai.tool({ inputSchema: CITY, execute, ...more });
  const booker = new ai.ToolLoopAgent({
    model: openai.chat('claude-sonnet-4-5'),
    tools: { timetable: tool(timetable) },
    ...settings('booker', {}),
  });
  const tools = {
    ...Object.fromEntries(mapValues(plannerTools(wait), (name, execute) => [name, tool(execute)])),
    pay: tool(async () => 'paid', { needsApproval: true }),
    ask_booker: tool(async ({ input }) => (await booker.generate({ prompt: input })).text, {
      inputSchema: z.object({ input: z.string() }),
    }),
  };
  return async (text, { history = [], stream, signal, ...call } = {}) => {
    const messages = [...history, { role: 'user', content: text }];
    const result = await (stream ? ai.streamText : ai.generateText)({
      // Of this provider's two APIs, only Responses streams reasoning.
      model: text.startsWith('Think') ? openai.responses('gpt-5') : openai.chat('gpt-4o-mini'),
      system: INSTRUCTIONS,
      messages,
      tools,
      stopWhen: ai.stepCountIs(5),
      abortSignal: signal,
      onError() {},
      ...settings('planner', call),
    });
    for await (const part of result.fullStream ?? []) if (part.type === 'error') throw part.error;
    const added = (await result.responseMessages) ?? (await result.response).messages;
    return { answer: await result.text, history: [...messages, ...added] };
  };
}

export async function aiSdkSearch(ai, openai, { stream }) {
  const result = await (stream ? ai.streamText : ai.generateText)({
    model: openai.responses('gpt-4o-mini'),
    temperature: 0.3,
    prompt: 'Search for Porto.',
    tools: {
      [WEATHER.name]: ai.tool({ description: WEATHER.description, inputSchema: CITY, execute: timetable }),
      web_search: openai.tools.webSearch(),
    },
  });
  await result.text;
}

/** The SDK has no guards of its own, and ignores `guard`. */
export async function aiSdkCall(ai, openai, { system, prompt, stream, tool }, settings) {
  const result = await (stream ? ai.streamText : ai.generateText)({
    model: openai.chat('gpt-4o-mini'),
    system,
    prompt,
    tools: { look_up: ai.tool({ inputSchema: CITY, execute: tool }) },
    stopWhen: ai.stepCountIs(2),
    onError() {},
    ...settings,
  });
  for await (const part of result.fullStream ?? []) if (part.type === 'error') throw part.error;
  return result.text;
}

export function aiSdkPayer(ai, openai, { pay, wait }, settings = {}) {
  const tools = {
    pay: ai.tool({ inputSchema: CITY, needsApproval: true, execute: async () => pay() }),
    wait: ai.tool({ inputSchema: CITY, execute: async () => wait() }),
  };
  async function ask(messages, run) {
    const model = openai.chat('gpt-4o-mini');
    const result = ai.streamText({
      model,
      messages,
      tools,
      stopWhen: ai.stepCountIs(5),
      prepareStep: steeringOf(run),
      ...settings,
    });
    const answer = await result.text;
    const added = (await result.responseMessages) ?? (await result.response).messages;
    return { answer, saved: JSON.stringify([...messages, ...added]) };
  }
  return {
    begin: (content, run) => ask([{ role: 'user', content }], run),
    goOn: async (saved, run) => (await ask(withAnswers(JSON.parse(saved), run.approvals), run)).answer,
  };
}
