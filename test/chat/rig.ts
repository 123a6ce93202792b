// An app on one version of the AI SDK, and devices that chat with it. A `stack` has that version's modules.
import { expect, onTestFinished } from 'vitest';
import { openClient } from '../client/support.js';
import { startServer } from '../support/servers.js';

export const TOKEN = 'a-token-of-some-length';

/** A stream that a test writes to, chunk by chunk. */
export function tap() {
  let controller: ReadableStreamDefaultController;
  const source = {
    cancelled: false,
    stream: new ReadableStream({
      start(given) {
        controller = given;
      },
      cancel() {
        source.cancelled = true;
      },
    }),
    write(...chunks) {
      for (const chunk of chunks) controller.enqueue(chunk);
    },
    close: () => controller.close(),
    fail: (error) => controller.error(error),
  };
  return source;
}

export const streamOf = (chunks) => ReadableStream.from(structuredClone(chunks));

export const saying = (text, id = 't') => [
  { type: 'text-start', id },
  ...text.split(/(?= )/).map((delta) => ({ type: 'text-delta', id, delta })),
  { type: 'text-end', id },
];

export const textOf = (message) =>
  message?.parts.map(({ type, text }) => (type === 'text' ? text : '')).join('');

const USAGE = { inputTokens: { total: 5 }, outputTokens: { total: 5 } };

/** It calls each tool that the user names after "Call", and otherwise echoes. `beforeWord` can hold it. */
export function scriptedModel() {
  let calls = 0;
  const model = {
    specificationVersion: 'v3',
    provider: 'test',
    modelId: 'script',
    supportedUrls: {},
    prompts: [],
    beforeWord(_word, _signal) {},
    async doStream({ prompt, abortSignal }) {
      model.prompts.push(prompt);
      const last = prompt.at(-1);
      const said = last.role === 'user' ? textOf({ parts: last.content }) : '';
      const tools = said.startsWith('Call ') ? said.split(' ').slice(1) : [];
      async function* parts() {
        for (const toolName of tools)
          yield { type: 'tool-call', toolCallId: `call-${++calls}`, toolName, input: '{}' };
        for (const part of tools.length > 0 ? [] : saying(said ? `You said ${said}` : 'Done')) {
          if (part.delta) await model.beforeWord(part.delta.trim(), abortSignal);
          yield part;
        }
        const unified = tools.length > 0 ? 'tool-calls' : 'stop';
        yield { type: 'finish', finishReason: { unified }, usage: USAGE };
      }
      return { stream: ReadableStream.from(parts()) };
    },
  };
  return model;
}

/** Resolves when `release` is called, and rejects when the signal aborts. */
export function gate() {
  const waiting = [];
  return {
    wait: (signal) =>
      new Promise((resolve, reject) => {
        waiting.push(resolve);
        signal?.addEventListener('abort', () => reject(signal.reason));
      }),
    async release() {
      await expect.poll(() => waiting.length).toBeGreaterThan(0);
      for (const resolve of waiting.splice(0)) resolve();
    },
  };
}

/** A test may replace the app's `work`. By default, that streams the scripted model. */
export async function startApp(stack, serverOptions = {}) {
  const { ai, adapter, Chat, SyncedChat, chat } = stack;
  const server = await startServer({ token: TOKEN, ...serverOptions });
  const owner = openClient(server.url, { token: TOKEN });
  const { streamText } = adapter.instrument(ai, { url: server.url, token: TOKEN });
  onTestFinished(() => adapter.flush());
  const inputSchema = ai.jsonSchema({ type: 'object', properties: {} });
  const slow = gate();

  const app = {
    server,
    owner,
    slow,
    model: scriptedModel(),
    paid: 0,
    requests: [],
    tools: {
      pay: ai.tool({ inputSchema, needsApproval: true, execute: async () => ({ paid: ++app.paid }) }),
      slow: ai.tool({
        inputSchema,
        execute: (_, { abortSignal }) => slow.wait(abortSignal).then(() => 'late'),
      }),
      locate: ai.tool({ inputSchema }),
    },
    async answer(messages, settings = {}) {
      const { model, tools } = app;
      const stopWhen = ai.stepCountIs(4);
      return streamText({
        model,
        tools,
        stopWhen,
        messages: await ai.convertToModelMessages(messages),
        ...settings,
      });
    },
    async work({ messages }, run) {
      const result = await app.answer(messages, { prepareStep: adapter.steeringOf(run) });
      void run.send(result.toUIMessageStream());
    },
    route: (user, request) =>
      adapter.withTurn(request, { labels: { user } }, (body, run) => app.work(body, run)),

    async client(user = 'ann', url = server.url) {
      const minting =
        'mutation ($labels: Labels!) { createToken(scope: { labels: $labels }, canControl: true, canScore: true) { token } }';
      const { createToken } = await owner.query(minting, { labels: { user } });
      return openClient(url, { token: createToken.token });
    },
    fetchAs: (user) => (_url, init) => {
      app.requests.push(JSON.parse(init.body));
      return app.route(user, new Request('http://app.test/api/chat', init));
    },

    /** What `useEventailChat` wraps, once it has loaded. */
    async device({ user = 'ann', threadId = 'chat', url = server.url, ...options } = {}) {
      const client = await app.client(user, url);
      const synced = new SyncedChat(
        { client, threadId, fetch: app.fetchAs(user), ...options },
        (init) => new Chat(init),
      );
      const close = synced.subscribe(() => {});
      onTestFinished(close);
      await expect.poll(() => synced.getSnapshot().loading).toBe(false);
      return Object.assign(synced, {
        client,
        close,
        texts: () => synced.chat.messages.map(textOf),
        tools: () => synced.chat.messages.flatMap(({ parts }) => parts.filter(ai.isToolUIPart)),
        turn: () => synced.getSnapshot().turns[synced.chat.lastMessage?.id],
        error: () => (synced.getSnapshot().error ?? synced.chat.error)?.message,
      });
    },

    /** The SDK's chat on the transport alone, as in a framework other than React. */
    async plainDevice(options = {}) {
      const client = await app.client();
      const transport = new chat.EventailChatTransport({ client, fetch: app.fetchAs('ann') });
      const messages = await chat.loadMessages(client, 'chat');
      return Object.assign(new Chat({ id: 'chat', transport, messages, ...options }), {
        eventail: transport,
      });
    },

    async runs() {
      await adapter.flush();
      const { runs } = await owner.query('{ runs { nodes { id status request approvals { granted } } } }');
      return runs.nodes.reverse();
    },
  };
  return app;
}
