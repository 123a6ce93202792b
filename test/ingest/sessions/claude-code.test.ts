import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../../src/core/limits.js';
import { fittedJson } from '../../../src/ingest/sessions/fitted-json.js';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { at, claudeLines, claudeSession, postSession, runsOf, SONNET, toolUse, ZERO } from './support.js';

const brief = async (url) =>
  (await runsOf(url)).map((run) => `${run.threadId} ${run.title} ${run.status} ${run.tokens}`);

test('a session is a thread with a run for each prompt, and a response counts once', async () => {
  const { url } = await startServer();
  await postSession(url, claudeSession().lines);
  const shared = {
    threadId: 's1',
    status: 'SUCCEEDED',
    labels: { folder: '/home/ann/shop', branch: 'main' },
  };
  expect(await runsOf(url)).toMatchObject([
    {
      ...shared,
      title: 'Why does the build fail?',
      answer: 'A target is missing: naïve ✓.',
      tokens: [200, 45],
      durationMs: 8000,
      spans: ['AGENT claude-code', ` MODEL ${SONNET}`, ' TOOL Read', ' TOOL Bash FAILED', ` MODEL ${SONNET}`],
    },
    { ...shared, title: 'Thanks.', answer: 'You are welcome.', tokens: [100, 5] },
  ]);
  const { spans } = await query(
    url,
    '{ spans(filter: { kind: [TOOL] }) { nodes { name arguments result error } } }',
  );
  expect(spans.nodes).toEqual(
    expect.arrayContaining([
      { name: 'Read', arguments: { file_path: 'Makefile' }, result: 'all:', error: null },
      { name: 'Bash', arguments: { command: 'make' }, result: null, error: 'No rule for target' },
    ]),
  );
});

test('passes on the hour-long cache and the tier', async () => {
  const { url } = await startServer();
  const { lines, user, says } = claudeLines('s');
  user('Hi');
  const cache = { cache_creation_input_tokens: 1000, cache_creation: { ephemeral_1h_input_tokens: 600 } };
  says('m', 'Hello', 'end_turn', { ...cache, service_tier: 'standard', speed: 'fast' });
  const { events } = await postSession(url, lines);
  expect(events.find(({ type }) => type === 'model_response').details).toMatchObject({
    input_tokens: 1100,
    cached_input_tokens: 90,
    cache_write_tokens: 1000,
    cache_write_1h_tokens: 600,
    service_tier: 'fast',
  });
});

test('only what a model answers is a prompt, and a run ends as it did', async () => {
  const { url } = await startServer();
  const { lines, add, user, says, result } = claudeLines('s');
  user('<command-name>/model</command-name>');
  user('<local-command-stdout>Set</local-command-stdout>');
  user(
    '<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>12</command-args>',
  );
  user('Review the pull request.', { isMeta: true });
  says('a', toolUse('t', 'Edit'), 'tool_use');
  result('t', "The user doesn't want to proceed with this tool use.", { is_error: true });
  user([{ type: 'text', text: '[Request interrupted by user for tool use]' }]);
  user([
    { type: 'text', text: '<ide_opened_file>a.ts</ide_opened_file>' },
    { type: 'text', text: 'Try again.' },
  ]);
  add('assistant', {
    isApiErrorMessage: true,
    message: { model: '<synthetic>', content: [{ type: 'text', text: 'API Error: 529' }] },
  });
  add('sparkle', {});
  user('Go on.');
  says('b', toolUse('u', 'Bash'), 'tool_use');
  const { unknown } = await postSession(url, [
    { type: 'summary', summary: 'Review', leafUuid: 'x' },
    ...lines,
  ]);
  expect(unknown).toEqual(['sparkle']);
  expect(await runsOf(url)).toMatchObject([
    {
      title: '/review 12',
      status: 'CANCELLED',
      spans: [expect.anything(), ` MODEL ${SONNET}`, ' TOOL Edit CANCELLED'],
    },
    { title: 'Try again.', status: 'FAILED', error: 'API Error: 529', spans: ['AGENT claude-code FAILED'] },
    { title: 'Go on.', status: 'ABANDONED', tokens: [100, 5] },
  ]);
});

test('a compaction starts no run, and lines that it repeats add nothing', async () => {
  const { url } = await startServer();
  const { lines, add, user, says, result } = claudeLines('s');
  user('Refactor.');
  says('a', toolUse('t', 'Edit'), 'tool_use');
  result('t', 'Done');
  const kept = [...lines];
  add('system', { subtype: 'compact_boundary', compactMetadata: { trigger: 'auto', preTokens: 150_000 } });
  user('This session is being continued…', { isCompactSummary: true });
  lines.push(...kept);
  says('b', 'Finished.', 'end_turn');
  const { events } = await postSession(url, lines);
  expect(await brief(url)).toEqual(['s Refactor. SUCCEEDED 200,10']);
  expect(events.filter(({ type }) => type === 'compaction')).toHaveLength(1);
});

test.each([
  ['resumed', (line) => ({ ...line, sessionId: 's2' })],
  [
    'forked',
    (line) => ({
      ...line,
      sessionId: 's2',
      uuid: `new ${line.uuid}`,
      forkedFrom: { sessionId: 's1', messageUuid: line.uuid },
    }),
  ],
])('a session that is %s into a new file adds only its own turns', async (_, copy) => {
  const { url } = await startServer();
  const { lines } = claudeSession();
  const next = claudeLines('s2', {}, { from: 100 });
  next.user('One more thing.');
  next.says('n', 'Yes?', 'end_turn');
  await postSession(url, lines);
  expect(await postSession(url, [...lines.map(copy), ...next.lines])).toMatchObject({
    stored: 4,
    rejected: 0,
  });
  expect(await brief(url)).toEqual([
    's1 Why does the build fail? SUCCEEDED 200,45',
    's1 Thanks. SUCCEEDED 100,5',
    's2 One more thing. SUCCEEDED 100,5',
  ]);
});

function delegation() {
  const main = claudeLines('s');
  main.user('Find the bug.');
  main.says('a', toolUse('task', 'Agent', { subagent_type: 'Explore', prompt: 'Search.' }), 'tool_use');
  const sub = claudeLines('s', { isSidechain: true, agentId: 'a1' }, { from: 1.1 });
  sub.user('Search.');
  sub.says('x', 'In a.ts.', 'end_turn');
  main.result('task', 'In a.ts.', {}, { toolUseResult: { agentId: 'a1', usage: { output_tokens: 5 } } });
  main.says('b', 'It is in a.ts.', 'end_turn');
  return { main: main.lines, sub: sub.lines };
}

const path = '/p/s/subagents/agent-a1.jsonl';
const DELEGATED = [
  { title: 'Find the bug.', answer: 'It is in a.ts.', tokens: [200, 10] },
  { title: 'Search.', answer: 'In a.ts.', tokens: [100, 5], calledBy: 'Agent', threadId: 's' },
];

test('a sub-agent is a delegate of the tool that started it, whichever file comes first', async () => {
  const { url } = await startServer();
  const { main, sub } = delegation();
  await postSession(url, sub, { path });
  await postSession(url, main);
  expect(await runsOf(url)).toMatchObject(DELEGATED);
  expect(await query(url, '{ thread(id: "s") { runCount usage { outputTokens } } }')).toEqual({
    thread: { runCount: 1, usage: { outputTokens: 15 } },
  });
});

test('the file beside a sub-agent names it, and links it before it has finished', async () => {
  const { url } = await startServer();
  const { main, sub } = delegation();
  await postSession(url, main.slice(0, 2));
  await postSession(url, sub, {
    path,
    nearby: { 'agent-a1.meta.json': '{"agentType":"Explore","toolUseId":"task"}' },
  });
  expect((await runsOf(url))[1]).toMatchObject({
    calledBy: 'Agent',
    spans: ['AGENT Explore', ` MODEL ${SONNET}`],
  });
});

test('reads a sub-agent that an early version wrote into the main file', async () => {
  const { url } = await startServer();
  const { main, sub } = delegation();
  const inline = sub.map(({ agentId: _, ...line }) => line);
  const rest = main.slice(2).map(({ toolUseResult: _, ...line }) => line);
  await postSession(url, [...main.slice(0, 2), ...inline, ...rest]);
  expect(await runsOf(url)).toMatchObject(DELEGATED);
});

test('an answer that is not marked as final ends its run once the session is quiet', async () => {
  const { url } = await startServer();
  const { lines, user, says } = claudeLines('s');
  user('Hi');
  says('a', 'Hello');
  const types = async (now) => (await postSession(url, lines, { now })).events.map(({ type }) => type);
  expect(await types(ZERO + 5000)).toEqual(['agent_start', 'model_request']);
  expect(await types(Date.parse(at(600)))).toEqual([
    'agent_start',
    'model_request',
    'model_response',
    'agent_complete',
  ]);
});

test('cuts the photos of a prompt that is past the limit, and keeps its text', () => {
  const photo = { type: 'image', source: { data: 'A'.repeat(3_000_000) } };
  const event = { type: 'agent_start', details: { message: 'Look', messages: [photo, photo, photo] } };
  expect(fittedJson(event).length).toBeLessThan(DEFAULT_LIMITS.eventBytes);
  expect(JSON.parse(fittedJson(event)).details.message).toBe('Look');
  event.details.messages.pop();
  expect(JSON.parse(fittedJson(event))).toEqual(event);
});

test('a prompt may follow a reminder in the same text', async () => {
  const { url } = await startServer();
  const { lines, user, says } = claudeSession();
  user('<system-reminder>\nYou are in a worktree.\n</system-reminder>\n\nFix it.');
  says('d', 'Fixed.', 'end_turn');
  await postSession(url, lines);
  expect((await runsOf(url)).map(({ title, answer }) => [title, answer]).slice(1)).toEqual([
    ['Thanks.', 'You are welcome.'],
    ['Fix it.', 'Fixed.'],
  ]);
});

test("the advisor is a tool, and its tokens count once, as its own model's", async () => {
  const { url } = await startServer();
  const { lines, user, says } = claudeLines('s');
  const advice = {
    type: 'advisor_message',
    model: 'claude-opus-4-5',
    input_tokens: 1000,
    output_tokens: 200,
  };
  const usage = { iterations: [{ type: 'message', input_tokens: 10, output_tokens: 5 }, advice] };
  user('Plan it.');
  says('a', { type: 'server_tool_use', id: 'v1', name: 'advisor', input: {} }, 'end_turn', usage);
  says(
    'a',
    { type: 'advisor_tool_result', tool_use_id: 'v1', content: { text: 'Begin small.' } },
    'end_turn',
    usage,
  );
  says('a', 'Here is the plan.', 'end_turn', usage);
  await postSession(url, lines);
  const [run] = await runsOf(url);
  expect(run).toMatchObject({ answer: 'Here is the plan.', status: 'SUCCEEDED', tokens: [1100, 205] });
  expect(run.spans.map((span) => span.trim()).sort()).toEqual([
    'AGENT claude-code',
    'MODEL claude-opus-4-5',
    `MODEL ${SONNET}`,
    'TOOL advisor',
  ]);
});
