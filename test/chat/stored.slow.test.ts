import { expect, it, onTestFinished, vi } from 'vitest';
import { watchConversations } from '../../src/chat/index.js';
import { openClient, startRelay } from '../client/support.js';
import { saying, startApp, streamOf, TOKEN, tap, textOf } from './rig.js';
import { stack } from './stack.js';

const { adapter, chat } = stack;

it('leaves the trace as it is without the chat, but for the count of its events', async () => {
  const app = await startApp(stack);
  const device = await app.device();
  const sent = device.sendMessage({ text: 'Call slow' });
  await app.slow.release();
  await sent;
  const options = { request: 'Call slow', threadId: 'other', labels: { user: 'ann' } };
  const traced = adapter.withRun(options, async () =>
    (await app.answer(device.chat.messages.slice(0, 1))).consumeStream(),
  );
  await app.slow.release();
  await traced;
  await expect.poll(app.runs).toMatchObject([{ status: 'SUCCEEDED' }, { status: 'SUCCEEDED' }]);

  const document = `{ runs { nodes {
    title request answer status errorCount agentNames labels usage { totalTokens }
    spans { nodes { kind name depth status text output { text } } }
  } } }`;
  for (const client of [app.owner, device.client]) {
    const [without, beside] = (await client.query(document)).runs.nodes;
    expect(beside).toEqual({ ...without, answer: 'Done' });
  }
});

it("shows a scoped token all that was sent, and none of another user's", async () => {
  const app = await startApp(stack);
  const card = { type: 'data-card', data: { prompt: 'p', result: 'r', error: 'e' } };
  app.work = (_, run) => run.internal(() => run.send(streamOf([card])));
  const ann = await app.device();
  await ann.sendMessage({ text: 'Hello' });
  expect((await app.device()).chat.lastMessage.parts).toEqual([card]);
  const { chat: page } = await (await app.client('bob')).query(
    '{ chat(threadId: "chat") { events { id } } }',
  );
  expect(page.events).toEqual([]);
  const claim = 'mutation { claimTurn(threadId: "chat", id: "x") { refusal } }';
  await expect(ann.client.query(claim)).rejects.toMatchObject({ code: 'FORBIDDEN' });
});

it('finds a run by what its chat says, and not by the words of the protocol', async () => {
  const app = await startApp(stack);
  const chunks = [
    ...saying('Hi'),
    { type: 'data-card', data: { city: 'Porto' } },
    { type: 'finish', finishReason: 'stop' },
  ];
  app.work = (_, run) => run.send(streamOf(chunks));
  await (await app.device()).sendMessage({ text: 'Hello' });
  const found = [];
  for (const text of ['Porto', 'ai-sdk', 'delta', 'text', 'user', 'stop']) {
    const { runs } = await app.owner.query(
      'query ($text: String) { runs(filter: { text: $text }) { totalCount } }',
      { text },
    );
    if (runs.totalCount > 0) found.push(text);
  }
  expect(found).toEqual(['Porto']);
});

it('redacts messages, parts, and secrets that are split over deltas', async () => {
  const app = await startApp(stack, { redact: true });
  const source = tap();
  app.work = (_, run) => run.send(source.stream);
  const secret = 'sk-proj-Zq81mXw0Pv7Lk2Rt9Yb4Nc6Hd3Jf5Gs';
  const device = await app.device();
  const sent = device.sendMessage({ text: `Use ${secret}` });
  const stored = async () =>
    JSON.stringify(await app.owner.query('{ events(first: 1000) { nodes { type details } } }'));
  source.write(
    { type: 'text-start', id: 't' },
    { type: 'tool-input-start', toolCallId: 'c', toolName: 'log_in' },
  );
  const pieces = [
    ['It is sk-pr', '{"pass'],
    ['oj-Zq81mXw0Pv7Lk2', 'word":"hun'],
    ['Rt9Yb4Nc6Hd3Jf5Gs, then.', 'ter2"}'],
  ];
  for (const [index, [delta, inputTextDelta]] of pieces.entries()) {
    source.write(
      { type: 'text-delta', id: 't', delta },
      { type: 'tool-input-delta', toolCallId: 'c', inputTextDelta },
    );
    await expect.poll(async () => (await stored()).match(/"ui_text"/g)).toHaveLength(2 * index + 2);
  }
  source.write({ type: 'data-account', data: { api_key: 'hunter2' } });
  source.close();
  await sent;
  expect(await stored()).not.toMatch(/Zq81|Rt9Y|\bhun|ter2/);
  expect(device.chat.messages).toMatchObject([
    { parts: [{ text: 'Use [REDACTED]' }] },
    {
      parts: [
        { text: expect.stringMatching(/^It is .*\[REDACTED\], then\.$/) },
        { input: { password: '[REDACTED]' } },
        {},
      ],
    },
  ]);
});

it('takes an erased turn off every page, also one that was offline, and goes on from what is left', async () => {
  const app = await startApp(stack);
  const relay = await startRelay(app.server.url);
  const [device, offline] = [await app.device(), await app.device({ url: relay.url })];
  for (const text of ['one', 'two', 'three']) await device.sendMessage({ text });
  await expect.poll(() => offline.texts().at(-1)).toBe('You said three');
  relay.cut();
  const [one, two] = await app.runs();
  for (const { id } of [one, two])
    await app.owner.query('mutation ($id: ID!) { deleteRun(id: $id) }', { id });
  relay.restore();
  for (const each of [device, offline, await app.device()])
    await expect.poll(each.texts).toEqual(['three', 'You said three']);
  await device.sendMessage({ text: 'four' });
  expect([device.texts().length, device.error()]).toEqual([4, undefined]);
});

it('keeps a regenerated turn whole when the one that it replaced is erased', async () => {
  const app = await startApp(stack);
  const device = await app.device();
  await device.sendMessage({ text: 'one' });
  await device.regenerate();
  await app.owner.query('mutation ($id: ID!) { deleteRun(id: $id) }', { id: (await app.runs())[0].id });
  expect((await app.device()).texts()).toEqual(['one', 'You said one']);
});

/** A finished turn as it is stored, with a delta for each word. */
function storedTurn(index, words) {
  const base = { runId: `run-${index}`, threadId: 'chat', parentEventId: `start-${index}` };
  const messages = [
    { id: `question-${index}`, role: 'user', parts: [{ type: 'text', text: `Question ${index}` }] },
  ];
  const opens = { chunk: { type: 'text-delta', id: 't' }, field: 'delta' };
  const protocol = 'ai-sdk';
  return [
    { ...base, id: base.parentEventId, parentEventId: null, type: 'run_start', metadata: { user: 'ann' } },
    { ...base, type: 'ui_turn', details: { protocol, input: { messages } } },
    {
      ...base,
      id: `opens-${index}`,
      type: 'ui_chunks',
      details: { protocol, chunks: saying('').slice(0, 1), opens },
    },
    ...words.map((content) => ({
      ...base,
      parentEventId: `opens-${index}`,
      type: 'ui_text',
      details: { content },
    })),
    { ...base, type: 'run_complete' },
  ];
}

it('opens a conversation of 200 turns with one request', async () => {
  const app = await startApp(stack);
  const words = Array.from({ length: 50 }, (_, index) => ` word${index}`);
  for (let index = 0; index < 200; index++) await app.server.publish(storedTurn(index, words));
  const fetched = vi.spyOn(globalThis, 'fetch');
  const device = await app.device();
  expect(device.texts()).toEqual(
    Array.from({ length: 200 }, (_, index) => [`Question ${index}`, words.join('')]).flat(),
  );
  await expect.poll(() => app.server.subscriptionCount).toBe(2);
  const operations = fetched.mock.calls.map(([, { body }]) => /\w+ (\w+|\()/.exec(JSON.parse(body).query)[0]);
  // The mutation mints the token, and the client asks for the head whenever it starts subscriptions.
  expect(operations.filter((each) => each !== 'query HeadCursor')).toEqual(['mutation (', 'query Chat']);
});

it("reads a conversation that is larger than a token's answer may be, in pages", async () => {
  const app = await startApp(stack, { limits: { tokenBytes: 100_000, pageSize: 7 } });
  const words = Array.from({ length: 10 }, (_, index) => `${index}`.repeat(2000));
  for (let index = 0; index < 10; index++) await app.server.publish(storedTurn(index, words));
  const messages = await chat.loadMessages(await app.client(), 'chat');
  expect(messages.filter(({ role }) => role === 'assistant').map(textOf)).toEqual(
    Array(10).fill(words.join('')),
  );
});

it("lists a user's conversations, the latest first, and keeps the list current", async () => {
  const app = await startApp(stack);
  const store = watchConversations(await app.client());
  onTestFinished(store.subscribe(() => {}));
  const titles = () => store.getSnapshot().conversations.map(({ id, title }) => `${id}: ${title}`);
  await expect.poll(() => store.getSnapshot().status).toBe('absent');
  const first = await app.device({ threadId: 'a' });
  await first.sendMessage({ text: 'one' });
  await (await app.device({ threadId: 'b' })).sendMessage({ text: 'two' });
  await (await app.device({ threadId: 'c', user: 'bob' })).sendMessage({ text: 'his' });
  await expect.poll(titles).toEqual(['b: two', 'a: one']);
  await first.sendMessage({ text: 'three' });
  await expect.poll(titles).toEqual(['a: one', 'b: two']);
  await app.owner.query('mutation { eraseRuns(filter: { threadId: "a" }) { runs } }');
  await expect.poll(titles).toEqual(['b: two']);
});

it('needs only a key that may publish', async () => {
  const app = await startApp(stack);
  const { createKey } = await app.owner.query(
    'mutation { createKey(name: "app", can: [PUBLISH]) { secret } }',
  );
  adapter.instrument(stack.ai, { url: app.server.url, token: createKey.secret });
  app.work = (_, run) => run.send(streamOf(saying('Hi')));
  const device = await app.device();
  await device.sendMessage({ text: 'Hello' });
  expect((await chat.loadMessages(openClient(app.server.url, { token: TOKEN }), 'chat')).map(textOf)).toEqual(
    ['Hello', 'Hi'],
  );
});

it('makes no token for a user who is missing, also beside another label', async () => {
  await startApp(stack);
  const response = await adapter.tokenResponse({ labels: { user: 'ann' } });
  expect([response.headers.get('cache-control'), await response.json()]).toEqual([
    'no-store',
    expect.any(String),
  ]);
  for (const labels of [{}, { user: undefined }, { team: 'red', user: undefined }, { user: '' }])
    await expect(adapter.tokenResponse({ labels })).rejects.toMatchObject({ code: 'BAD_USER_INPUT' });
});
