// What the agent of every stack shares. A stack is a module with:
//   instrument(options), withRun, flush   the adapter, with currentRun
//   trace()                               switches on the framework's usual OpenTelemetry instrumentation
//   createAgent(modelUrl, { wait })       returns ask(text, { history, stream, signal, threadId, user }), which
//                                         resolves to the answer and the conversation so far
//   createPayer(modelUrl, { pay, wait })  an agent that can be steered, and whose `pay` needs approval. begin(text, run)
//                                         resolves to its state as text, `saved`, and goOn(saved, run) to its answer
//   search(modelUrl, { stream })          asks an agent that has a hosted web search, WEATHER and a temperature of 0.3
//   call(modelUrl, options)               makes one call of a random program, and resolves to its text; see programs.ts
import { z } from 'zod';

export const INSTRUCTIONS = 'SECRET SYSTEM PROMPT v2';
export const CITY = z.object({ city: z.string() });

export const plannerTools = (wait) => ({
  get_weather: async ({ city }) => ({ city, celsius: 21 }),
  list_museums: async () => {
    throw new Error('Museum API timed out after 3000 ms');
  },
  wait: async () => (await wait?.()) ?? 'done',
});

export const WEATHER = { name: 'get_weather', description: 'The weather in a city' };

export const timetable = async () => '09:39';

export function mapValues(object, change) {
  return Object.entries(object).map(([name, value]) => change(name, value));
}
