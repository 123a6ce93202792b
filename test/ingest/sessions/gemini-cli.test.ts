import { expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { at, geminiSession, postSession, runsOf } from './support.js';

const RUN = {
  threadId: 'gs',
  title: 'List the files.',
  answer: 'There is a.ts.',
  status: 'SUCCEEDED',
  tokens: [200, 30],
  spans: [
    'AGENT gemini-cli',
    ' MODEL gemini-2.5-pro',
    ' TOOL glob',
    ' TOOL read_file FAILED',
    ' MODEL gemini-2.5-pro',
  ],
};

test('a message that is written again counts once, and its thoughts count as output', async () => {
  const { url } = await startServer();
  await postSession(url, geminiSession(), { nearby: { '../.project_root': '/home/ann/shop\n' } });
  expect(await runsOf(url)).toMatchObject([{ ...RUN, labels: { folder: '/home/ann/shop' } }]);
});

test('reads the earlier form, and the file that a resumed session makes of it adds nothing', async () => {
  const { url } = await startServer();
  const [header, ...lines] = geminiSession();
  const messages = [...new Map(lines.filter(({ id }) => id).map((line) => [line.id, line])).values()];
  await postSession(url, [{ ...header, messages }]);
  expect((await postSession(url, [header, ...messages])).stored).toBe(0);
  expect(await runsOf(url)).toMatchObject([RUN]);
});

test('a conversation that is written again after a compression adds no run', async () => {
  const { url } = await startServer();
  const again = [
    { id: 'n1', timestamp: at(9), type: 'user', content: [{ text: 'List the files.' }] },
    { id: 'n2', timestamp: at(9), type: 'gemini', content: [{ text: 'There is a.ts.' }], tokens: null },
  ];
  await postSession(url, [
    ...geminiSession(),
    ...again,
    { $set: { messages: again } },
    { id: 'u3', timestamp: at(10), type: 'user', content: 'More?' },
    { id: 'e', timestamp: at(11), type: 'error', content: '[API Error: quota]' },
  ]);
  expect(await runsOf(url)).toMatchObject([
    RUN,
    { title: 'More?', status: 'FAILED', error: '[API Error: quota]' },
  ]);
});

test('a sub-agent is a delegate of the tool that started it', async () => {
  const { url } = await startServer();
  const lines = geminiSession();
  lines[6].toolCalls[0].agentId = 'sub';
  await postSession(url, lines);
  const sub = [
    { sessionId: 'sub', projectHash: 'abc', kind: 'subagent' },
    { id: 'u1', timestamp: at(2), type: 'user', content: 'Look.' },
    { id: 'g1', timestamp: at(3), type: 'gemini', content: 'Seen.', model: 'gemini-2.5-flash' },
  ];
  await postSession(url, sub, { path: '/tmp/shop/chats/gs/sub.jsonl' });
  expect(await runsOf(url)).toMatchObject([RUN, { calledBy: 'glob', threadId: 'gs', answer: 'Seen.' }]);
});
