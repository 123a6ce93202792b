import { join } from 'node:path';
import { expect, it } from 'vitest';
import { range } from '../client/support.js';
import { runCli, spawnCli, startServer, tempDir } from '../support/servers.js';

const START = Date.UTC(2026, 0, 31, 9, 30);
const at = (seconds, runId, type, details = {}, more = {}) => ({
  timestamp: START + seconds * 1000,
  runId,
  type,
  details,
  ...more,
});
const call = (seconds, runId, input_tokens) => [
  at(seconds, runId, 'model_request', { model: 'gpt-4o' }),
  at(seconds, runId, 'model_response', { input_tokens }),
];
const search = (seconds) => [
  at(seconds, 'loop', 'tool_start', { tool_name: 'search', arguments: { q: 'x' } }, { id: `s${seconds}` }),
  at(seconds, 'loop', 'tool_complete', { tool_name: 'search' }),
];
const EVENTS = [
  at(
    0,
    'dear',
    'agent_start',
    { message: 'Plan\x1b[2J' },
    { threadId: 't', metadata: { user: 'ann', n: 1 } },
  ),
  ...call(1, 'dear', 2_000_000),
  at(2, 'dear', 'agent_complete', { outcome: 'paused' }),
  at(3, 'dear', 'run_score', { name: 'thumbs', value: 0 }),
  at(10, 'loop', 'agent_start', { message: 'Find a needle' }, { metadata: { user: 'bob=b' } }),
  ...[11, 12, 13].flatMap(search),
  at(100, 'loop', 'agent_complete', { success: false, error: 'Gave up' }),
  at(11, 'sub', 'agent_start', {}, { agentName: 'helper', parentEventId: 's11' }),
  at(14, 'sub', 'agent_complete', {}, { agentName: 'helper' }),
];

const linesOf = ({ stdout }) => stdout.split('\n').filter(Boolean);
const runsIn = (cli) => linesOf(cli).map((line) => JSON.parse(line));

it('writes a line for each run, with estimates marked', async () => {
  const server = await startServer();
  await server.publish(EVENTS);
  expect(linesOf(await runCli(['runs', '--url', server.url], { env: { TZ: 'Europe/Paris' } }))).toEqual([
    '2026-01-31 10:30:11  SUCCEEDED       3.00 s               sub  delegate  user=bob=b',
    '2026-01-31 10:30:10  FAILED      1 min 30 s               loop  user=bob=b  Find a needle  Gave up',
    String.raw`2026-01-31 10:30:00  PAUSED          2.00 s          ~$5  dear  user=ann  thumbs=0  Plan\u001b[2J`,
  ]);
});

it("marks a cost that leaves out a delegate's unpriced call", async () => {
  const server = await startServer();
  await server.publish([
    at(0, 'boss', 'agent_start', {}, { id: 'asks' }),
    ...call(1, 'boss', 2_000_000),
    at(2, 'local', 'model_request', { model: 'our-own' }, { parentEventId: 'asks' }),
    at(3, 'local', 'model_response', { input_tokens: 5 }),
  ]);
  expect((await runCli(['runs', '--root', '--url', server.url])).stdout).toMatch(/ ~\$5\+ {2}boss/);
});

it('takes the URL of an endpoint for that of its server', async () => {
  const server = await startServer();
  await server.publish(EVENTS);
  for (const endpoint of ['/graphql', '/mcp/'])
    expect(linesOf(await runCli(['runs', '--url', server.url + endpoint]))).toHaveLength(3);
});

it.each([
  ['--label user=ann --label n=1 --thread-id t --id dear --metadata {"n":1}', 'dear'],
  ['--label user=bob=b --root', 'loop'],
  ['--delegates', 'sub'],
  ['--agent-name helper', 'sub'],
  ['--status failed,Paused', 'loop dear'],
  ['--errors --text NEEDLE', 'loop'],
  ['--no-errors --order slowest', 'sub dear'],
  ['--since 2026-01-31T09:30:05Z --until 2026-01-31T09:30:11Z', 'loop'],
  ['--since 1s', ''],
  ['--score thumbs --max-score 0', 'dear'],
  ['--score thumbs --min-score 0.5', ''],
  ['--min-cost 4.5', 'dear'],
  ['--min-duration 1.5m', 'loop'],
  ['--min-repeated-calls 3', 'loop'],
  ['--order costliest -n 1', 'dear'],
])('runs %s', async (flags, ids) => {
  const server = await startServer();
  await server.publish(EVENTS);
  const cli = await runCli(['runs', '--json', '--url', server.url, ...flags.split(' ')]);
  expect([
    cli.code,
    runsIn(cli)
      .map(({ id }) => id)
      .join(' '),
  ]).toEqual([0, ids]);
});

it('reads as many pages as the limit asks for, and says that there is more', async () => {
  const server = await startServer();
  await server.publish(range(450).map((id, n) => at(-n, id, 'agent_start')));
  const cli = await runCli(['runs', '--json', '-n', '420', '--url', server.url]);
  expect(runsIn(cli).map(({ id }) => id)).toEqual(range(420));
  expect(cli.stderr).toContain('More runs match');
});

it.each([
  [['--label', 'user='], 'KEY=VALUE'],
  [['--thread-id', ''], 'must not be empty'],
  [['--status', 'done'], 'The statuses are running'],
  [['--min-duration', '5'], 'a number and a unit'],
  [['--max-score', '0'], 'need --score'],
])('refuses %j', async (flags, problem) => {
  const { url } = await startServer();
  const { code, stderr } = await runCli(['runs', '--url', url, ...flags]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(problem)]);
});

it('follows as an alert: once for each run and status, through an outage', async () => {
  const store = join(tempDir(), 'events.db');
  const first = await startServer({ store });
  const start = (id) => at(200, id, 'agent_start');
  await first.publish([...EVENTS, start('old'), start('cheap')]);
  const flags = ['--follow', '--json', '--min-cost', '1', '--no-errors'];
  const cli = spawnCli(['runs', '--url', first.url, ...flags]);
  const seen = () => runsIn(cli).map(({ id, status }) => `${id} ${status}`);
  await expect.poll(() => first.subscriptionCount).toBe(1);
  await first.publish([start('a'), ...call(201, 'a', 500_000), ...call(201, 'cheap', 10)]);
  await expect.poll(seen).toEqual(['dear PAUSED', 'a RUNNING']);
  await first.close();

  const elsewhere = await startServer({ store });
  await elsewhere.publish([
    // It passes the threshold, but has never matched the whole filter.
    at(201, 'old', 'error', { error: 'Broken', recoverable: true }),
    ...call(202, 'old', 500_000),
    ...call(202, 'a', 500_000),
    start('b'),
    ...call(202, 'b', 500_000),
  ]);
  await elsewhere.close();
  const second = await startServer({ store, port: Number(new URL(first.url).port) });
  await expect.poll(seen).toContain('b RUNNING');
  await second.publish([at(203, 'a', 'agent_complete')]);
  await expect.poll(seen).toEqual(['dear PAUSED', 'a RUNNING', 'b RUNNING', 'a SUCCEEDED']);
  expect(await cli.kill('SIGINT')).toBe(0);
  expect(cli.stderr).toContain('Reconnected.');
});
