import { createOpenAI } from '@ai-sdk/openai';
import { InMemoryCache } from '@langchain/core/caches';
import { StringOutputParser } from '@langchain/core/output_parsers';
import { ChatPromptTemplate } from '@langchain/core/prompts';
import { RunnableMap } from '@langchain/core/runnables';
import {
  Annotation,
  Command,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import * as ai from 'ai';
import { resumeOf } from 'eventail/langchain';
import { createAgent, humanInTheLoopMiddleware, summarizationMiddleware, tool } from 'langchain';
import { describe, expect, test } from 'vitest';
import { answer, approvalsOf } from '../test/adapters/core/user.js';
import { query } from '../test/support/clients.js';
import * as aiSdk from './stacks/ai-sdk-7.mjs';
import * as stack from './stacks/langchain.mjs';
import { CITY } from './stacks/tools.mjs';
import { adapterSuite } from './support/adapter-suite.js';
import { stalledModel, stopInModel } from './support/control-suite.js';
import { ofKind, runNode, runsOn, startRig, startScopedRig, toolsOf } from './support/rig.js';

const INPUT = { messages: [{ role: 'user', content: 'Say hello there' }] };
const outline = ({ spans }) => spans.map(({ depth, kind, name }) => `${depth} ${kind} ${name}`);

async function start() {
  const rig = await startRig(stack);
  const chat = new ChatOpenAI({
    model: 'gpt-4o-mini',
    apiKey: 'none',
    configuration: { baseURL: rig.model.url },
  });
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('talk', async ({ messages }) => ({ messages: [await chat.invoke(messages)] }))
    .addEdge(START, 'talk');
  return { ...rig, chat, graph };
}

test('a model and a chain are recorded outside any graph', async () => {
  const { chat, runs } = await start();
  await chat.invoke('Say hello', { metadata: { thread_id: 'chat', team: 'trips' } });
  await ChatPromptTemplate.fromTemplate('Say {input}')
    .pipe(chat)
    .pipe(new StringOutputParser())
    .invoke({ input: 'bye' });
  const [model, chain] = await runs(2);
  expect(model).toMatchObject({ title: 'Say hello', answer: 'hello', threadId: 'chat' });
  expect(model.labels).toEqual({ team: 'trips' });
  expect(chain.answer).toBe('bye');
  expect(outline(chain)).toEqual(['0 OPERATION RunnableSequence', '1 MODEL gpt-4o-mini']);
});

test("structured output is the answer, after a fallback and beside a handler of the user's", async () => {
  const { chat, runs } = await start();
  const broken = ChatPromptTemplate.fromTemplate('Fail {input}').pipe(chat);
  const working = ChatPromptTemplate.fromTemplate('Say {input}').pipe(chat.withStructuredOutput(CITY));
  let ends = 0;
  const callbacks = [{ awaitHandlers: true, handleLLMEnd: () => void ends++ }];
  await broken.withFallbacks([working]).invoke({ input: '{"city":"Porto"}' }, { callbacks });
  expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED', errorCount: 1, answer: '{"city":"Porto"}' }]);
  expect(ends).toBe(1);
});

test('a graph that is to stop before a node is paused, and resumes as another run', async () => {
  const { graph, runs } = await start();
  const compiled = graph.compile({ checkpointer: new MemorySaver(), interruptBefore: ['talk'] });
  const config = { configurable: { thread_id: 'chat' } };
  await compiled.invoke(INPUT, config);
  await compiled.invoke(null, config);
  expect(await runs(2)).toMatchObject([{ status: 'PAUSED' }, { status: 'SUCCEEDED', answer: 'hello there' }]);
});

test("a subgraph's hand-off to its parent is no failure", async () => {
  const { graph, runs } = await start();
  const triage = new StateGraph(MessagesAnnotation)
    .addNode('route', () => new Command({ graph: Command.PARENT, goto: 'second' }))
    .addEdge(START, 'route');
  await new StateGraph(MessagesAnnotation)
    .addNode('first', triage.compile({ name: 'triage' }), { ends: ['second'] })
    .addNode('second', graph.compile({ name: 'talker' }))
    .addEdge(START, 'first')
    .compile({ name: 'team' })
    .invoke(INPUT);
  const [run] = await runs(1);
  expect(run).toMatchObject({ status: 'SUCCEEDED', errorCount: 0, answer: 'hello there' });
  expect(ofKind(run, 'AGENT').map(({ name }) => name)).toEqual(['team', 'triage', 'talker']);
});

test.each(['v2', 'v3'])('text streams once under streamEvents %s', async (version) => {
  const { graph, runs, url } = await start();
  for await (const _ of await graph.compile().streamEvents(INPUT, { version }));
  await runs(1);
  const { events } = await query(url, '{ events(filter: { types: ["text_delta"] }) { nodes { details } } }');
  expect(events.nodes.map(({ details }) => details.content).join('')).toBe('hello there');
});

test('a stream that its reader leaves does not stay running', async () => {
  const { graph, model, runs } = await start();
  model.beforeWord = (index) => index === 1 && new Promise(() => {});
  for await (const [{ text }] of await graph.compile().stream(INPUT, { streamMode: 'messages' }))
    if (text) break;
  expect(await runs(1)).toMatchObject([{ status: 'CANCELLED' }]);
});

const PROMPT = ChatPromptTemplate.fromTemplate('{input}');

test.each([
  ['a model', (chat, input) => chat.stream(input)],
  ['a bound model', (chat, input) => chat.withListeners({}).stream(input)],
  ['a chain', (chat, input) => PROMPT.pipe(chat).pipe(new StringOutputParser()).stream({ input })],
  ['a map', (chat, input) => RunnableMap.from({ answer: chat }).stream(input)],
  ['a model with fallbacks', (chat, input) => chat.withFallbacks([chat]).stream(input)],
  ["a model's events", (chat, input) => chat.streamEvents(input, { version: 'v2' })],
])('%s whose reader leaves the stream is cancelled', async (_, stream) => {
  const { chat, model, runs } = await start();
  const gate = Promise.withResolvers();
  model.beforeWord = (index) => index === 20 && gate.promise;
  let chunks = 0;
  for await (const _ of await stream(chat, `Say ${'word '.repeat(30)}`)) if (++chunks === 3) break;
  const [run] = await runs(1);
  expect(run.spans.map(({ status }) => status)).toEqual(run.spans.map(() => 'CANCELLED'));
  expect(run).toMatchObject({ status: 'CANCELLED', errorCount: 0 });
});

test("a model's stream that is read to its end succeeds", async () => {
  const { chat, runs } = await start();
  const chunks = await Array.fromAsync(await chat.stream('Say hello there'));
  expect(chunks.map(({ text }) => text).join('')).toBe('hello there');
  expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED', answer: 'hello there' }]);
});

test.each([
  ['approve', 'pay SUCCEEDED'],
  ['reject', 'pay CANCELLED'],
])('a tool waits for a person in the loop (%s)', async (type, outcome) => {
  const { chat, runs } = await start();
  const agent = createAgent({
    model: chat,
    tools: [tool(() => 'paid', { name: 'pay', description: 'Pays', schema: CITY })],
    middleware: [humanInTheLoopMiddleware({ interruptOn: { pay: true } })],
    checkpointer: new MemorySaver(),
  });
  const config = { configurable: { thread_id: 'chat' } };
  await agent.invoke({ messages: 'Pay.' }, config);
  await agent.invoke(new Command({ resume: { decisions: [{ type }] } }), config);
  expect((await runs(2)).map(toolsOf)).toEqual([['pay PAUSED'], [outcome]]);
});

test('what a tool starts lies inside it, also in a withRun of its own', async () => {
  const { chat, runs } = await start();
  const pay = () => stack.withRun({}, (_, run) => run.publish({ type: 'paid' }));
  const tools = [tool(pay, { name: 'pay', description: 'Pays', schema: CITY })];
  await createAgent({ model: chat, tools }).invoke({ messages: 'Pay.' });
  expect(await runs(1)).toMatchObject([{ answer: 'Paid.' }]);
});

test.each([
  ['await import', 'require'],
  ['require', 'await import'],
])('the copy from %s is instrumented, and the one from %s is recorded', async (given, used) => {
  const { url, model } = await start();
  const script = `(async () => {
    require('eventail/langchain').instrument(${given}('@langchain/core/callbacks/manager'));
    const { ChatOpenAI } = ${used}('@langchain/openai');
    await new ChatOpenAI('gpt-4o-mini').invoke('Say hi');
  })();`;
  const env = { EVENTAIL_URL: url, OPENAI_BASE_URL: model.url };
  expect(await runNode(['--input-type=commonjs', '--eval', script], env)).toMatchObject({ stderr: '' });
  expect(await runsOn(url)).toMatchObject([{ answer: 'hi', usage: { inputTokens: 1000 } }]);
});

test.each([
  ['timeout', (graph) => graph.invoke(INPUT, { timeout: 300 })],
  ['signal', (graph) => graph.invoke(INPUT, { signal: AbortSignal.timeout(300) })],
  ['stepTimeout', (graph) => Object.assign(graph, { stepTimeout: 300 }).invoke(INPUT)],
])('a graph that runs out of time by its %s fails', async (_, invoke) => {
  const { chat, model, runs } = await start();
  model.beforeWord = () => new Promise(() => {});
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('talk', async ({ messages }) => void (await Array.fromAsync(await chat.stream(messages))))
    .addEdge(START, 'talk');
  await expect(invoke(graph.compile())).rejects.toThrow();
  const [run] = await runs(1);
  expect(run).toMatchObject({ status: 'FAILED', errorCount: 1, error: expect.stringMatching(/timeout/i) });
  expect(run.labels).toEqual({});
});

test('a graph whose node calls nothing of LangChain also fails when it runs out of time', async () => {
  const { runs } = await start();
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('nap', () => new Promise(() => {}))
    .addEdge(START, 'nap');
  await expect(graph.compile().invoke(INPUT, { timeout: 300 })).rejects.toThrow();
  expect(await runs(1)).toMatchObject([{ status: 'FAILED', errorCount: 1 }]);
});

test('a graph is an agent though a minifier has renamed its class', async () => {
  const { graph, runs } = await start();
  const compiled = graph.compile({ name: 'talker' });
  Object.defineProperty(compiled, 'lc_id', { value: [...compiled.lc_namespace, 'e'] });
  await compiled.invoke(INPUT);
  expect(outline((await runs(1))[0])[0]).toBe('0 AGENT talker');
});

describe('a scoped token', () => {
  const REPLY = { status: 'SUCCEEDED', request: 'Say hello there', answer: 'hello there' };
  const hidden = { everything: expect.not.stringMatching('HUSH') };
  const read = async (graph, input, config) =>
    Array.fromAsync(await graph.stream(input, { streamMode: 'messages', ...config }));

  async function start() {
    const rig = await startScopedRig(stack);
    const chat = new ChatOpenAI({
      model: 'gpt-4o-mini',
      apiKey: 'none',
      configuration: { baseURL: rig.model.url },
    });
    /** A graph that runs `before`, and then answers. */
    const graphAfter = (before) =>
      new StateGraph(MessagesAnnotation)
        .addNode('before', async () => void (await before()))
        .addNode('talk', async ({ messages }) => ({ messages: [await chat.invoke(messages)] }))
        .addEdge(START, 'before')
        .addEdge('before', 'talk')
        .compile();
    return { ...rig, chat, graphAfter };
  }

  test("reads a graph's last message, and not the model that routed it", async () => {
    const { chat, graphAfter, seen } = await start();
    await graphAfter(() => chat.invoke('Say HUSH')).invoke(INPUT);
    await seen().toMatchObject({ ...REPLY, ...hidden });
  });

  test.each([
    [false, 'hello there'],
    [true, 'first, hello there'],
  ])(
    "reads a subgraph's words if its caller does (subgraphs: %s), and never its prompt",
    async (subgraphs, streamed) => {
      const { chat, model, graphAfter, seen } = await start();
      const { script } = model;
      model.script = (turn) => (turn.text === 'HUSH' ? { text: 'first, ' } : script(turn));
      const inner = createAgent({ model: chat });
      await read(
        graphAfter(() => inner.invoke({ messages: 'HUSH' })),
        INPUT,
        { subgraphs },
      );
      await seen().toMatchObject({ ...REPLY, streamed, ...hidden });
    },
  );

  test('reads no summary of the conversation', async () => {
    const { chat, model, seen } = await start();
    let summaries = 0;
    model.script = ({ text }) => ({ text: text === REPLY.request ? REPLY.answer : `HUSH ${++summaries}` });
    const summary = summarizationMiddleware({ model: chat, trigger: { messages: 2 }, keep: { messages: 1 } });
    const messages = [['user', 'Hi'], ['assistant', 'Hello'], ...INPUT.messages];
    await read(createAgent({ model: chat, middleware: [summary] }), { messages });
    expect(summaries).toBe(1);
    await seen().toMatchObject({ ...REPLY, streamed: REPLY.answer, ...hidden });
  });

  test('reads no state as a request or an answer', async () => {
    const { chat, seen } = await start();
    await new StateGraph(Annotation.Root({ question: Annotation, answer: Annotation }))
      .addNode('talk', async ({ question }) => ({ answer: (await chat.invoke(question)).text }))
      .addEdge(START, 'talk')
      .compile()
      .invoke({ question: 'Say HUSH' });
    await seen().toMatchObject({ status: 'SUCCEEDED', request: null, answer: null, ...hidden });
  });

  test('reads nothing that another framework streams inside a tool', async () => {
    const { chat, model, url, token, seen } = await start();
    aiSdk.instrument({ url, token });
    const inner = createOpenAI({ baseURL: model.url, apiKey: 'none' }).chat('gpt-4o-mini');
    const ask = () => ai.streamText({ model: inner, prompt: 'Say HUSH' }).text;
    const agent = createAgent({
      model: chat,
      tools: [tool(ask, { name: 'pay', description: 'Pays', schema: CITY })],
    });
    await stack.withRun({ threadId: 'chat' }, () => read(agent, { messages: 'Pay.' }));
    await seen().toMatchObject({ status: 'SUCCEEDED', answer: 'Paid.', ...hidden });
  });
});

describe('control', () => {
  test.each([
    ['a model', (model) => model.invoke('Say hi')],
    [
      'a model with a cache',
      (model) => Object.assign(model, { cache: new InMemoryCache() }).invoke('Say hi'),
    ],
    ['a chain', (model) => ChatPromptTemplate.fromTemplate('Say hi').pipe(model).invoke({})],
    ["a model's stream", async (model) => Array.fromAsync(await model.stream('Say hi'))],
  ])('a stop ends the request of %s outside any graph', async (_, call) => {
    const [rig, stalled] = await Promise.all([startRig(stack), stalledModel()]);
    const configuration = { baseURL: stalled.url };
    const asked = call(new ChatOpenAI({ model: 'gpt-4o-mini', apiKey: 'none', configuration }));
    await Promise.all([stopInModel(rig, stalled), expect(asked).rejects.toThrow()]);
  });

  test("each of a node's interrupts gets its own answer, in one run", async () => {
    const { url, runs } = await startRig(stack);
    const graph = new StateGraph(Annotation.Root({ answers: Annotation() }))
      .addNode('ask', () => ({ answers: [interrupt('Book?'), interrupt({ euros: 30 })] }))
      .addEdge(START, 'ask')
      .compile({ checkpointer: new MemorySaver() });
    const config = { configurable: { thread_id: 'chat' } };
    await graph.invoke({}, config);
    const [{ id }] = await runs(1);
    async function goOn(granted) {
      await answer(url, id, (await approvalsOf(url, id)).at(-1).id, granted);
      return stack.withRun({ resume: id }, (_, run) =>
        graph.invoke(new Command({ resume: resumeOf(run.approvals) }), config),
      );
    }
    await goOn(true);
    expect(await runs(1)).toMatchObject([{ status: 'PAUSED' }]);
    expect(await goOn(false)).toEqual({ answers: [true, false] });
    expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED' }]);
    expect(await approvalsOf(url, id)).toMatchObject([
      { toolName: null, arguments: 'Book?', granted: true },
      { toolName: null, arguments: { euros: 30 }, granted: false },
    ]);
  });

  test.each(['batched', 'per_call'])(
    'two tools that wait %s are answered one by one',
    async (interruptMode) => {
      const { url, model, runs } = await startRig(stack);
      const calls = ['Porto', 'Faro'].map((city) => ({
        id: city,
        name: 'pay',
        arguments: JSON.stringify({ city }),
      }));
      model.script = ({ called }) => (called.length > 0 ? { text: 'Paid.' } : { calls });
      const payer = stack.createPayer(model.url, { pay: () => 'paid', interruptMode });
      const { id, saved } = await stack.withRun({}, async (id, run) => ({
        id,
        ...(await payer.begin('Pay.', run)),
      }));
      await runs(1);
      const approvals = await approvalsOf(url, id);
      expect(approvals.map((approval) => approval.arguments.city).sort()).toEqual(['Faro', 'Porto']);
      for (const approval of approvals)
        await answer(url, id, approval.id, approval.arguments.city === 'Faro');
      await stack.withRun({ resume: id }, (_, run) => payer.goOn(saved, run));
      const paid = ofKind((await runs(1))[0], 'TOOL').filter(({ result }) => result === 'paid');
      expect(paid).toMatchObject([{ arguments: { city: 'Faro' } }]);
    },
  );
});

await adapterSuite('langchain', { recording: 'langgraph' });
