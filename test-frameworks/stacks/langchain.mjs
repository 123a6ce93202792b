import { deserialize, serialize } from 'node:v8';
import * as callbacks from '@langchain/core/callbacks/manager';
import { RunnableLambda } from '@langchain/core/runnables';
import { Command, interrupt, MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import * as adapter from 'eventail/langchain';
import * as langchain from 'langchain';
import { z } from 'zod';
import { CITY, INSTRUCTIONS, mapValues, plannerTools, timetable, WEATHER } from './tools.mjs';

export { currentRun, flush, withRun } from 'eventail/langchain';

export const instrument = (options) => adapter.instrument(callbacks, options);

export async function trace() {
  const { LangChainInstrumentation } = await import('@arizeai/openinference-instrumentation-langchain');
  new LangChainInstrumentation().manuallyInstrument(callbacks);
}

export function createAgent(baseURL, { wait } = {}) {
  const chat = (model) =>
    new ChatOpenAI({ model, apiKey: 'none', maxRetries: 0, configuration: { baseURL } });
  const tool = (name, execute, schema = CITY) => langchain.tool(execute, { name, description: name, schema });
  const booker = langchain.createAgent({
    name: 'booker',
    model: chat('claude-sonnet-4-5'),
    tools: [tool('timetable', timetable)],
  });
  const askBooker = async ({ input }) =>
    (await booker.invoke({ messages: [{ role: 'user', content: input }] })).messages.at(-1).text;
  const planner = (checkpointer) =>
    langchain.createAgent({
      name: 'planner',
      model: chat('gpt-4o-mini'),
      systemPrompt: INSTRUCTIONS,
      checkpointer,
      tools: [
        ...mapValues(plannerTools(wait), (name, execute) => tool(name, execute)),
        tool('pay', async () => interrupt('Pay 30 EUR?')),
        tool('ask_booker', askBooker, z.object({ input: z.string() })),
      ],
    });
  return async (text, { history = [], stream, signal, threadId, user } = {}) => {
    const agent = planner(threadId && new MemorySaver());
    const input = { messages: [...history, { role: 'user', content: text }] };
    const config = { signal, configurable: { thread_id: threadId }, metadata: { userId: user } };
    let state;
    if (!stream) state = await agent.invoke(input, config);
    else {
      for await (const [mode, value] of await agent.stream(input, {
        ...config,
        streamMode: ['messages', 'values'],
      }))
        if (mode === 'values' && value.messages) state = value;
    }
    return { answer: state.messages.at(-1).text, history: state.messages };
  };
}

export async function search(baseURL, { stream }) {
  const model = new ChatOpenAI({
    model: 'gpt-4o-mini',
    temperature: 0.3,
    useResponsesApi: true,
    streaming: stream,
    apiKey: 'none',
    configuration: { baseURL },
  });
  const tools = [langchain.tool(timetable, { ...WEATHER, schema: CITY }), { type: 'web_search' }];
  await langchain.createAgent({ model, tools }).invoke({ messages: 'Search for Porto.' });
}

export const guards = { kinds: ['input', 'output', 'nostream'], holdsStream: false };

function middlewareOf({ kind, blocks }) {
  const refusal = (id) => new langchain.AIMessage({ id, content: 'I cannot say.' });
  const hooks = {
    input: {
      beforeAgent: {
        canJumpTo: ['end'],
        hook: async () => ((await blocks()) ? { messages: [refusal()], jumpTo: 'end' } : undefined),
      },
    },
    output: {
      afterAgent: async ({ messages }) =>
        (await blocks()) ? { messages: [refusal(messages.at(-1).id)] } : undefined,
    },
    nostream: {
      wrapModelCall: (request, handler) =>
        RunnableLambda.from(() => blocks())
          .invoke({}, { tags: ['nostream'] })
          .then(() => handler(request)),
    },
  };
  return langchain.createMiddleware({ name: 'check', ...hooks[kind] });
}

export async function call(baseURL, { name, system, prompt, stream, tool, guard, threadId, user }) {
  const agent = langchain.createAgent({
    name,
    model: new ChatOpenAI({
      model: 'gpt-4o-mini',
      apiKey: 'none',
      maxRetries: 0,
      configuration: { baseURL },
    }),
    systemPrompt: system,
    tools: [langchain.tool(() => tool(), { name: 'look_up', description: system, schema: CITY })],
    stateSchema: z.object({ note: z.string() }),
    middleware: guard ? [middlewareOf(guard)] : [],
  });
  const input = { messages: [{ role: 'user', content: prompt }], note: system };
  const config = user ? { metadata: { thread_id: threadId, userId: user } } : {};
  if (!stream) return (await agent.invoke(input, config)).messages.at(-1).text;
  const chunks = await Array.fromAsync(
    await agent.stream(input, { ...config, streamMode: ['messages', 'values'] }),
  );
  return chunks.findLast(([mode]) => mode === 'values')[1].messages.at(-1).text;
}

export function createPayer(baseURL, { pay, wait, interruptMode }) {
  const tool = (name, execute) => langchain.tool(execute, { name, description: name, schema: CITY });
  const checkpointer = new MemorySaver();
  function ask(input, run) {
    const steering = langchain.createMiddleware({
      name: 'steering',
      beforeModel: () => ({ messages: run.takeSteering().map((text) => new langchain.HumanMessage(text)) }),
    });
    const agent = langchain.createAgent({
      model: new ChatOpenAI({ model: 'gpt-4o-mini', apiKey: 'none', configuration: { baseURL } }),
      tools: [tool('pay', () => pay()), tool('wait', () => wait())],
      middleware: [
        steering,
        langchain.humanInTheLoopMiddleware({ interruptOn: { pay: true }, interruptMode }),
      ],
      checkpointer,
    });
    return agent.invoke(input, { configurable: { thread_id: 'payment' } });
  }
  return {
    async begin(content, run) {
      await ask({ messages: [{ role: 'user', content }] }, run);
      const { storage, writes } = checkpointer;
      return { saved: serialize({ storage, writes }).toString('base64') };
    },
    async goOn(saved, run) {
      Object.assign(checkpointer, deserialize(Buffer.from(saved, 'base64')));
      const { messages } = await ask(new Command({ resume: adapter.resumeOf(run.approvals) }), run);
      return messages.at(-1).text;
    },
  };
}
