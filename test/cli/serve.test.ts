import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { publish, query, subscribeWs } from '../support/clients.js';
import { runCli, spawnServer, tempDir } from '../support/servers.js';

test('by default it listens on loopback and stores in ./eventail.db', async () => {
  const cwd = tempDir();
  const { url } = await spawnServer([], { cwd });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(existsSync(join(cwd, 'eventail.db'))).toBe(true);
});

test('flags win over the environment, and that over the configuration', async () => {
  const cwd = tempDir();
  const stamp = 'middleware: [{ process: (event, next) => next({ ...event, agentName: "stamped" }) }]';
  writeFileSync(
    join(cwd, 'c.mjs'),
    `export default { store: 'memory', only: ['a'], timeZone: 'UTC', redact: { keys: ['pin'] }, ${stamp} };`,
  );
  const env = {
    EVENTAIL_CONFIG: 'c.mjs',
    EVENTAIL_ONLY: 'b',
    EVENTAIL_TIME_ZONE: 'Asia/Tokyo',
    EVENTAIL_REDACT: 'true',
  };
  const { url } = await spawnServer(['--only', 'c,d'], { cwd, env });
  await publish(
    url,
    ['a', 'b', 'c'].map((type) => ({ type, timestamp: '2026-01-01 09:00', details: { pin: 1 } })),
  );
  expect(
    (await query(url, '{ events { nodes { type timestamp agentName details } } }')).events.nodes,
  ).toEqual([
    {
      type: 'c',
      timestamp: '2026-01-01T00:00:00.000000Z',
      agentName: 'stamped',
      details: { pin: '[REDACTED]' },
    },
  ]);
});

test('takes a limit with a unit', async () => {
  const { url } = await spawnServer(['--store', 'memory', '--limit', 'eventBytes=1KiB']);
  const { results } = await publish(url, [{ type: 'x', details: { a: 'x'.repeat(1024) } }]);
  expect(results[0].reason).toContain('"eventBytes" is 1024');
});

test('the demo streams events that say they are simulated, and writes no file', async () => {
  const cwd = tempDir();
  const server = await spawnServer(['--demo'], { cwd });
  const inbox = subscribeWs(server.url, 'subscription { events { agentName metadata } }');
  await expect
    .poll(() => inbox.items[0])
    .toEqual({
      agentName: expect.stringMatching(/^demo-/),
      metadata: expect.objectContaining({ simulated: true }),
    });
  expect(await server.kill('SIGINT')).toBe(0);
  expect(existsSync(join(cwd, 'eventail.db'))).toBe(false);
});

test.each([
  [['--host', '0.0.0.0'], /Set --token/],
  [['--port', 'abc'], /whole number/],
  [['--limit', 'eventBytes'], /NAME=NUMBER/],
  [['--config', 'missing.mjs'], /Cannot load the configuration missing.mjs/],
  [['--demo', '--store', 'e.db'], /leave out --store/],
])('refuses %j', async (args, message) => {
  const { code, stderr } = await runCli(['serve', '--port', '0', ...args], { cwd: tempDir() });
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test('says so if the port is taken', async () => {
  const { port } = await spawnServer(['--store', 'memory']);
  const { code, stderr } = await runCli(['serve', '--store', 'memory', '--port', port]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Port ${port} is in use`)]);
});
