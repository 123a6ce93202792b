import { join } from 'node:path';
import { expect, it } from 'vitest';
import { notes, range, startRelay } from '../client/support.js';
import { publish } from '../support/clients.js';
import { runCli, spawnCli, spawnServer, startServer, tempDir } from '../support/servers.js';

const linesOf = (cli) => cli.stdout.split('\n').slice(0, -1);
const idsOf = (cli) => linesOf(cli).map((line) => JSON.parse(line).id);

it('shows the last events, follows a restart, and says where to continue', async () => {
  const store = ['--store', join(tempDir(), 'events.db')];
  const server = await spawnServer(store);
  const { url } = server;
  await publish(url, notes('a', 'b', 'c'));
  const first = spawnCli(['tail', '--url', url, '--json', '-n', '2']);
  await expect.poll(() => idsOf(first)).toEqual(['b', 'c']);
  await server.kill();
  await expect.poll(() => first.stderr).toContain('Reconnecting');
  await spawnServer([...store, '--port', server.port]);
  await publish(url, notes('d'));
  await expect.poll(() => idsOf(first)).toEqual(['b', 'c', 'd']);
  expect(await first.kill('SIGINT')).toBe(0);

  await publish(url, notes('e'));
  const second = spawnCli(['tail', '--url', url, '--json', '--after', /--after (\S+)/.exec(first.stderr)[1]]);
  await expect.poll(() => idsOf(second)).toEqual(['e']);
});

it('filters history and new events alike', async () => {
  const { url } = await startServer();
  const match = { type: 'tool_call', agentName: 'x', runId: 'r', metadata: { env: 'prod' } };
  const others = [
    { type: 'note' },
    { type: 'tool_error' },
    { agentName: 'y' },
    { runId: 's' },
    { metadata: {} },
  ];
  const round = (id) => publish(url, [...others.map((other) => ({ ...match, ...other })), { ...match, id }]);
  await round('old');
  const cli = spawnCli([
    ...['tail', '--url', url, '--json', '--types', 'error, tool_*', '--exclude-types', '*_error'],
    ...['--agent-name', 'x', '--run-id', 'r', '--metadata', '{"env":"prod"}'],
  ]);
  await expect.poll(() => idsOf(cli)).toEqual(['old']);
  await round('new');
  await expect.poll(() => idsOf(cli)).toEqual(['old', 'new']);
});

it('shows control characters, and writes no colour to a pipe', async () => {
  const { url } = await startServer();
  const text = '\x1b[2J\n\x9b\u202e';
  const shown = String.raw`\u001b[2J\n\u009b\u202e`;
  const event = { type: text, agentName: text, runId: text, details: { [text]: text } };
  await publish(url, [{ ...event, timestamp: '2026-01-31T09:30:00.007Z' }]);
  const plain = spawnCli(['tail', '--url', url], { env: { TZ: 'Asia/Tokyo' } });
  const json = spawnCli(['tail', '--url', url, '--json']);
  await expect
    .poll(() => plain.stdout)
    .toBe(`18:30:00.007  ${shown}  ${shown}  ${shown}  ${shown}="${shown}"\n`);
  await expect.poll(() => json.stdout).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(json.stdout)).toMatchObject({ type: text, details: event.details });
});

it('writes JSON that reads back as the same events', async () => {
  const { url } = await startServer();
  await publish(url, [{ type: 'note', runId: 'r', details: { n: 1 } }, ...notes(...range(20))]);
  const cli = spawnCli(['tail', '--url', url, '--json', '--all']);
  await expect.poll(() => linesOf(cli)).toHaveLength(21);
  const answer = await fetch(`${url}/events`, { method: 'POST', body: cli.stdout });
  expect(await answer.json()).toMatchObject({ stored: 0, duplicates: 21, rejected: 0 });
});

it('ends quietly when its reader leaves', async () => {
  const { url } = await startServer();
  await publish(url, notes('a'));
  const cli = spawnCli(['tail', '--url', url]);
  await expect.poll(() => linesOf(cli)).toHaveLength(1);
  cli.child.stdout.destroy();
  await publish(url, notes('b'));
  expect([await cli.exited, cli.stderr]).toEqual([0, '']);
});

it('fails at once without a server, a token or a valid cursor', async () => {
  const token = 'a-token-of-some-length';
  const { url } = await startServer({ token });
  const relay = await startRelay(url);
  relay.cut();
  for (const [args, message] of [
    [['--url', relay.url], 'Cannot reach'],
    [['--url', url], 'needs a token'],
    [['--url', url, '--token', token, '--after', 'x'], 'not a cursor'],
  ]) {
    expect(await runCli(['tail', ...args])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  }
});
