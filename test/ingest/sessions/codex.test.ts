import { expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { at, codexLines, codexSession, postSession, runsOf, uuidAt } from './support.js';

test('a session has a run for each prompt, and a count of tokens that is repeated counts once', async () => {
  const { url } = await startServer();
  const { id, lines } = codexSession();
  expect((await postSession(url, lines)).unknown).toEqual([]);
  const shared = { threadId: id, status: 'SUCCEEDED', labels: { folder: '/home/ann/shop', branch: 'fix' } };
  expect(await runsOf(url)).toMatchObject([
    {
      ...shared,
      title: 'Run the tests.',
      answer: 'Two tests fail.',
      tokens: [300, 30],
      cost: expect.any(Number),
      spans: ['AGENT codex', ' MODEL gpt-5', ' TOOL shell FAILED', ' MODEL gpt-5'],
    },
    { ...shared, title: 'Thanks.', answer: 'You are welcome.', tokens: [200, 20] },
  ]);
});

test('a message in the middle of a turn steers it, and a turn may be aborted', async () => {
  const { url } = await startServer();
  const session = codexLines();
  session.prompt('Build it.');
  session.item('web_search_call', { id: 'w', action: { query: 'vite' } });
  session.used(100, 10);
  session.event('item_completed', {
    item: { type: 'UserMessage', content: [{ type: 'text', text: 'Use pnpm.' }] },
  });
  session.event('novelty', {});
  session.event('turn_aborted', { reason: 'interrupted' });
  const { events, unknown } = await postSession(url, session.lines);
  expect(unknown).toEqual(['novelty']);
  expect(events.find(({ type }) => type === 'steering').details).toEqual({ content: 'Use pnpm.' });
  expect(await runsOf(url)).toMatchObject([
    {
      title: 'Build it.',
      status: 'CANCELLED',
      spans: ['AGENT codex CANCELLED', ' MODEL gpt-5', ' TOOL web_search'],
    },
  ]);
});

test.each([
  ['the ids of its turns', (line) => line, 0],
  [
    'a pause',
    (line) => JSON.parse(JSON.stringify(line, (key, value) => (key === 'turn_id' ? undefined : value))),
    1,
  ],
])("a fork's copy of its parent adds nothing, and its end is known by %s", async (_, change, pause) => {
  const { url } = await startServer();
  const parent = codexSession();
  const fork = codexLines(100, { forked_from_id: parent.id });
  Object.assign(fork.total, parent.total);
  fork.prompt('And now?');
  fork.answer('Now we ship.');
  const [first, ...own] = fork.lines;
  const stamped = (lines, seconds) => lines.map((line) => ({ ...line, timestamp: at(seconds) }));
  await postSession(url, parent.lines);
  const lines = [first, ...stamped(parent.lines, 100), ...stamped(own, 100 + pause)].map(change);
  expect((await postSession(url, lines)).copies).toBe(parent.lines.length - 1);
  expect((await runsOf(url)).map(({ title, threadId, tokens }) => [title, threadId, tokens])).toEqual([
    ['Run the tests.', parent.id, [300, 30]],
    ['Thanks.', parent.id, [200, 20]],
    ['And now?', fork.id, [200, 20]],
  ]);
});

test('a sub-agent is a delegate of the tool that started it', async () => {
  const { url } = await startServer();
  const parent = codexLines();
  parent.prompt('Split the work.');
  parent.item('function_call', { call_id: 'c', name: 'spawn_agent', arguments: '{}' });
  parent.item('function_call_output', { call_id: 'c', output: JSON.stringify({ agent_id: uuidAt(7) }) });
  parent.answer('Started.');
  const child = codexLines(7, {
    agent_role: 'explorer',
    source: { subagent: { thread_spawn: { parent_thread_id: parent.id } } },
  });
  child.prompt('Look around.');
  child.answer('Seen.');
  for (const { lines } of [child, parent]) await postSession(url, lines);
  expect((await runsOf(url))[1]).toMatchObject({
    calledBy: 'spawn_agent',
    threadId: parent.id,
    spans: ['AGENT explorer', ' MODEL gpt-5'],
  });
});

test("reads the first versions' form, which has bare items and no tokens", async () => {
  const { url } = await startServer();
  const said = (role, text) => ({ type: 'message', role, content: [{ text }] });
  await postSession(url, [
    { id: 'old', timestamp: at(0), instructions: null },
    { record_type: 'state' },
    said('user', 'List the files.'),
    { type: 'function_call', call_id: 'c', name: 'shell', arguments: '{}' },
    { type: 'function_call_output', call_id: 'c', output: '{"output":"a.ts","metadata":{"exit_code":0}}' },
    said('assistant', 'There is a.ts.'),
  ]);
  expect(await runsOf(url)).toMatchObject([
    { threadId: 'old', title: 'List the files.', answer: 'There is a.ts.', status: 'SUCCEEDED' },
  ]);
});

test("a run's title is what the user typed, without what the editor or the program has added", async () => {
  const { url } = await startServer();
  const session = codexLines();
  session.event('user_message', { kind: 'environment_context', message: '<environment_context>…' });
  session.prompt(
    '# Context from my IDE setup:\n\n## Open tabs:\n- a.ts\n\n## My request for Codex:\nRename it.',
  );
  session.add('token_usage_record', { usage: { input_tokens: 200, output_tokens: 20 } });
  session.answer('Done.');
  expect((await postSession(url, session.lines)).unknown).toEqual([]);
  expect(await runsOf(url)).toMatchObject([{ title: 'Rename it.', answer: 'Done.', tokens: [200, 20] }]);
});

test('the first versions saved a session as one object', async () => {
  const { url } = await startServer();
  const message = (role, text) => ({ type: 'message', role, content: [{ text }] });
  const items = [
    message('user', 'List the files.'),
    { type: 'function_call', call_id: 'c1', name: 'shell', arguments: '{"command":["ls"]}' },
    { type: 'function_call_output', call_id: 'c1', output: '{"output":"a.ts","metadata":{"exit_code":0}}' },
    message('assistant', 'There is a.ts.'),
  ];
  await postSession(url, [{ session: { id: 'old', timestamp: at(0), instructions: '' }, items }]);
  expect(await runsOf(url)).toMatchObject([
    {
      title: 'List the files.',
      answer: 'There is a.ts.',
      threadId: 'old',
      spans: expect.arrayContaining([' TOOL shell']),
    },
  ]);
});
