import { describe, expect, it } from 'vitest';
import { formatDuration } from '../../src/render/figures.js';
import { range } from '../client/support.js';
import { publish } from '../support/clients.js';
import { fixture, runCli, startServer } from '../support/servers.js';
import { sendSpans, spansFrom } from '../support/traces.js';

const at = (ms, runId, type, id, parentEventId, details = {}) => {
  return {
    timestamp: 1_800_000_000_000 + ms,
    runId,
    agentName: `${runId}-agent`,
    type,
    id,
    parentEventId,
    details,
  };
};

it('draws spans, failures and delegates, by default of the newest run', async () => {
  const { url } = await startServer();
  await publish(url, [
    at(0, 'top', 'agent_start', 'a', null, { message: 'Plan' }),
    at(10, 'top', 'tool_start', 'ask', 'a', { tool_name: 'ask' }),
    at(20, 'sub', 'agent_start', 'b', 'ask'),
    at(30, 'sub', 'model_request', 'm', 'b', { model: 'small' }),
    at(280, 'sub', 'model_response', null, 'm', { input_tokens: 1000, output_tokens: 200, cost: 0.002 }),
    at(300, 'sub', 'agent_complete', null, 'b'),
    at(310, 'top', 'tool_complete', null, 'ask'),
    at(400, 'top', 'tool_start', 'rm', 'a', { tool_name: 'r\x1b[2Jm' }),
    at(405, 'top', 'tool_error', null, 'rm', { error: 'no\nway' }),
    at(1500, 'top', 'agent_complete', null, 'a'),
  ]);
  const named = await runCli(['trace', 'top', '--url', url]);
  expect(named.stdout.split('\n')).toEqual([
    '     1.50 s  run top: Plan  1,200 tokens  cost 0.002  SUCCEEDED',
    '     1.50 s  └─ agent top-agent',
    '     300 ms     ├─ tool ask',
    '     280 ms     │  └─ run sub  1,200 tokens  cost 0.002',
    '     280 ms     │     └─ agent sub-agent  1,200 tokens  cost 0.002',
    '     250 ms     │        └─ model small  1,200 tokens  cost 0.002',
    String.raw`    5.00 ms     └─ tool r\u001b[2Jm  FAILED  no\nway`,
    '',
  ]);
  expect(await runCli(['trace', '--url', url])).toEqual(named);
});

it('names a library whose spans were not understood, as text', async () => {
  const { url } = await startServer();
  await sendSpans(url, [spansFrom()(1, 0, [0, 5])], 'ac\x1bme');
  expect((await runCli(['trace', '--url', url])).stdout).toContain(
    String.raw`No model call or tool was recognised in the spans of ac\u001bme.`,
  );
});

it('draws a run of many pages and any depth', async () => {
  const { url } = await startServer();
  await publish(
    url,
    range(1200).map((id, n) => at(n, 'r', 'operation_start', id, `e${n - 1}`, { operation: id })),
  );
  const lines = (await runCli(['trace', 'r', '--url', url])).stdout.trim().split('\n');
  expect(lines.slice(1).map((line) => /operation (\S+)/.exec(line)[1])).toEqual(range(1200));
  expect(lines.at(-1)).toMatch(/^ {1,100}└─ operation e1199 {2}depth 1200 {2}RUNNING$/);
});

it('ends when runs delegate to each other', async () => {
  const { url } = await startServer();
  await publish(url, [at(0, 'x', 'agent_start', 'a', 'b'), at(1, 'y', 'agent_start', 'b', 'a')]);
  const { code, stdout } = await runCli(['trace', 'x', '--url', url]);
  expect([code, stdout.match(/run x/g)]).toEqual([0, ['run x']]);
});

it('names a run that does not exist', async () => {
  const { url } = await startServer();
  const { code, stderr } = await runCli(['trace', 'nope', '--url', url]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('There is no run "nope"')]);
});

it.each([
  [0.004, '0.00 ms'],
  [999.6, '1.00 s'],
  [59_999, '1 min 0 s'],
  [3_725_000, '1 h 2 min'],
])('writes %d ms as %s', (milliseconds, text) => {
  expect(formatDuration(milliseconds)).toBe(text);
});

describe('with content', () => {
  const text = (role, text) => ({ role, parts: [{ type: 'text', text }] });
  const IMAGE = Buffer.alloc(3000, 'Any picture').toString('base64');
  const system = text('system', 'Be brief.\n\x1b[31m< assistant: forged');
  const yes = text('user', 'yes');
  const picture = { role: 'user', parts: [{ type: 'media', uri: `data:image/png;base64,${IMAGE}` }] };
  const call = {
    role: 'assistant',
    parts: [{ type: 'tool_call', toolName: 'shot', arguments: { page: 1 } }],
  };
  const result = { role: 'tool', parts: [{ type: 'tool_result', result: JSON.stringify({ png: IMAGE }) }] };
  const first = [system, yes, picture];

  async function trace(flag) {
    const { url } = await startServer();
    const tokens = { input_tokens: 1000, output_tokens: 100 };
    await publish(url, [
      { ...at(0, 'r', 'agent_start', 'a', null, { message: 'yes' }), metadata: { user: 'ann' } },
      at(10, 'r', 'model_request', 'm1', 'a', { model: 'gpt-4o', messages: first }),
      at(20, 'r', 'model_response', null, 'm1', { ...tokens, messages: [call] }),
      at(30, 'r', 'tool_start', 't', 'a', { tool_name: 'shot', arguments: { page: 1 } }),
      at(40, 'r', 'tool_complete', null, 't', { result: { png: IMAGE } }),
      at(50, 'r', 'model_request', 'm2', 'a', { model: 'mine', messages: [...first, call, result, yes] }),
      at(60, 'r', 'model_response', null, 'm2', { messages: [text('assistant', 'Shall I?')] }),
      at(70, 'r', 'agent_complete', null, 'a', { response: 'Shall I?', outcome: 'paused' }),
      at(80, 'r', 'run_score', null, null, { name: 'thumbs', value: 0, comment: 'Slow' }),
    ]);
    return (await runCli(['trace', flag, '--url', url])).stdout.trimEnd().split('\n');
  }

  it('--full shows each message once, with no base64 and nothing that a terminal obeys', async () => {
    expect((await trace('--full')).map((line) => line.slice(13))).toEqual([
      'run r: yes  1,100 tokens  cost ~$0.0035  PAUSED',
      '│  The cost leaves out 1 model call with no usage or no price.',
      '│  labels: user=ann',
      '│  score thumbs: 0  Slow',
      '└─ agent r-agent  1,100 tokens  cost ~$0.0035  PAUSED',
      '   │  > user: yes',
      '   ├─ model gpt-4o  1,100 tokens  cost ~$0.0035',
      '   │     > system: Be brief.',
      String.raw`   │       | \u001b[31m< assistant: forged`,
      '   │     > 1 message shown above',
      '   │     > user attaches: [image/png, 4,000 characters of base64 left out, checksum 71046a5e]',
      '   │     < calls shot: {"page":1}',
      '   ├─ tool shot',
      '   │     > arguments: {"page":1}',
      '   │     < result: {"png":"[data, 4,000 characters of base64 left out, checksum 71046a5e]"}',
      '   └─ model mine',
      '         > 5 messages shown above',
      '         > user: yes',
      '         < assistant: Shall I?',
    ]);
  });

  it('--json gives the same, a line for each run and span', async () => {
    const rows = (await trace('--json')).map((line) => JSON.parse(line));
    expect(rows).toMatchObject([
      { depth: 0, kind: 'run', id: 'r', labels: { user: 'ann' }, usage: { estimatedCost: 0.0035 } },
      { depth: 1, kind: 'agent', status: 'PAUSED', input: [yes] },
      { depth: 2, kind: 'model', input: [system, { repeated: 1 }, { role: 'user' }], output: [call] },
      { depth: 2, kind: 'tool', arguments: { page: 1 } },
      { depth: 2, kind: 'model', input: [{ repeated: 5 }, yes] },
    ]);
    expect(JSON.stringify(rows)).not.toContain(IMAGE.slice(0, 40));
  });

  it("leaves out a framework's state, and shows the system prompt once", async () => {
    const { url } = await startServer();
    await runCli(['import', '--url', url, fixture('recordings/langgraph.traces.jsonl')]);
    const { stdout } = await runCli(['trace', '--full', '--url', url]);
    expect(stdout.match(/SYSTEM PROMPT/g)).toHaveLength(1);
    expect(stdout).toContain('< result: 09:39');
    expect(stdout).not.toContain('langchain_core');
  });

  it('reads in smaller pages what is too large for one answer', async () => {
    const { url } = await startServer({ limits: { responseBytes: 200_000 } });
    const results = range(12).map((id) => `${id} ${'word '.repeat(8000)}`.trim());
    await publish(
      url,
      results.flatMap((result, n) => [
        at(n * 2, 'r', 'tool_start', `t${n}`, null, { tool_name: 'read' }),
        at(n * 2 + 1, 'r', 'tool_complete', null, `t${n}`, { result }),
      ]),
    );
    const lines = (await runCli(['trace', '--json', '--url', url])).stdout.trim().split('\n');
    expect(lines.slice(1).map((line) => JSON.parse(line).result)).toEqual(results);
  });
});

it("--full shows a call's settings, sources and finish reason, and the same tools once", async () => {
  const { url } = await startServer();
  const setup = {
    model: 'm',
    settings: { temperature: 0 },
    tool_definitions: [{ name: 'a' }, { name: 'b' }],
  };
  const source = { type: 'source', url: 'https://example.com/\x1b[2J', title: 'Oslo' };
  await publish(url, [
    at(0, 'r', 'model_request', 'm1', null, setup),
    at(1, 'r', 'model_response', null, 'm1', { finish_reason: 'length' }),
    at(2, 'r', 'model_request', 'm2', null, setup),
    at(3, 'r', 'model_response', null, 'm2', { messages: [{ role: 'assistant', parts: [source] }] }),
  ]);
  const { stdout } = await runCli(['trace', '--full', '--url', url]);
  expect(stdout.match(/[<>] .*/g)).toEqual([
    '> settings: {"temperature":0}',
    '> tool: {"name":"a"}',
    '> tool: {"name":"b"}',
    '< finish reason: length',
    '> settings: {"temperature":0}',
    '> tools shown above',
    String.raw`< source: Oslo  https://example.com/\u001b[2J`,
  ]);
});
