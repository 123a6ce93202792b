import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { query } from '../../support/clients.js';
import { fixture, startServer } from '../../support/servers.js';
import { expectTwoTurns } from '../../support/two-turns.js';
import { keyValues, postTraces } from './support.js';

const requestsOf = (file) =>
  readFileSync(fixture(`recordings/${file}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const recordsOf = (file) => requestsOf(file).flatMap((body) => body.resourceLogs[0].scopeLogs[0].logRecords);
const sendLogs = (url, logRecords) =>
  postTraces(url, { resourceLogs: [{ scopeLogs: [{ logRecords }] }] }, {}, '/v1/logs');
const countOf = async (url) => (await query(url, '{ events { totalCount } }')).events.totalCount;

test('records that come one at a time, each twice, give the same runs', async () => {
  const { url } = await startServer();
  for (const record of recordsOf('claude-code-logs.logs')) {
    await sendLogs(url, [record]);
    const before = await countOf(url);
    await sendLogs(url, [record]);
    expect(await countOf(url)).toBe(before);
  }
  await expectTwoTurns(url, { lacks: ['agents', 'prompts', 'tool results'] });
});

test('spans that come before their records are counted once', async () => {
  const { url } = await startServer();
  for (const body of requestsOf('claude-code.traces')) await postTraces(url, body);
  await sendLogs(url, recordsOf('claude-code.logs'));
  await expectTwoTurns(url, { lacks: ['agents', 'prompts'] });
});

const record = (name, second, fields) => ({
  timeUnixNano: `${Math.floor(Date.now() / 60_000) * 60 + second}000000000`,
  body: { stringValue: `claude_code.${name}` },
  attributes: keyValues({ 'session.id': 's', 'prompt.id': 'p', ...fields }),
});

test('a turn runs until the model has answered, and fails with its last call. A refused tool is cancelled', async () => {
  const { url } = await startServer();
  const records = [
    record('user_prompt', 0, { prompt: '<REDACTED>' }),
    record('api_request', 2, { model: 'm', input_tokens: '7', cost_usd: '0.25', duration_ms: '2000' }),
    record('tool_decision', 3, { tool_name: 'Bash', decision: 'reject' }),
    record('api_error', 5, { model: 'm', error: 'Overloaded', duration_ms: 1000 }),
  ];
  const fields = 'title status error durationMs threadId usage { cost } spans { nodes { name status } }';
  const runs = async () => (await query(url, `{ runs { nodes { ${fields} } } }`)).runs.nodes;
  await sendLogs(url, records.slice(0, 3));
  expect(await runs()).toMatchObject([
    { title: null, status: 'RUNNING', threadId: 's', usage: { cost: 0.25 } },
  ]);
  await sendLogs(url, records.slice(3));
  const [run] = await runs();
  expect(run).toMatchObject({ status: 'FAILED', error: 'Overloaded', durationMs: 5000 });
  expect(run.spans.nodes.map(({ name, status }) => `${name} ${status}`)).toEqual([
    'claude-code FAILED',
    'm SUCCEEDED',
    'Bash CANCELLED',
    'm FAILED',
  ]);
});
