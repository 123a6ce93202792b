import { expect, it } from 'vitest';
import { formatDuration } from '../../src/cli/render/figures.js';
import { range } from '../client/support.js';
import { publish } from '../support/clients.js';
import { runCli, startServer } from '../support/servers.js';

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
