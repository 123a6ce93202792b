import { expect, test } from 'vitest';
import { startOwned, TOKEN } from '../server/keys/support.js';
import { fixture, runCli } from '../support/servers.js';

async function start() {
  const { url } = await startOwned();
  return (args, token = TOKEN) =>
    runCli(args, { env: { EVENTAIL_URL: url, EVENTAIL_TOKEN: token, TZ: 'UTC' } });
}

test('makes a key that imports and does no more, lists it, and revokes it', async () => {
  const run = await start();
  const made = await run([
    'keys',
    'create',
    'agent',
    '--can',
    'publish',
    '--label',
    'env=a\u001b[2J',
    '--expires-in',
    '90d',
  ]);
  expect(made).toMatchObject({ code: 0, stdout: expect.stringMatching(/^evk_default_\w+\n$/) });
  const key = made.stdout.trim();
  const importing = ['import', fixture('bedrock/events.jsonl')];
  expect((await run(importing, key)).code).toBe(0);
  expect((await run(['runs'], key)).stderr).toBe('eventail: This needs the permission READ.\n');
  expect((await run(['keys', 'list'], key)).stderr).toBe("eventail: This needs the server's --token.\n");

  expect((await run(['keys', 'list'])).stdout).toMatch(
    /^NAME +CAN +CREATED +EXPIRES +LAST USED +LABELS\nagent {2}publish(?: {2}\d{4}-\d\d-\d\d \d\d:\d\d:\d\d){3} {2}env=a\\u001b\[2J\n$/,
  );
  const listed = JSON.parse((await run(['keys', 'list', '--json'])).stdout);
  expect((Date.parse(listed.expiresAt) - Date.parse(listed.createdAt)) / 86_400_000).toBeCloseTo(90);

  expect(await run(['keys', 'revoke', 'agent'])).toMatchObject({ code: 0, stdout: '' });
  expect(await run(importing, key)).toMatchObject({ code: 1, stderr: expect.stringContaining('revoked') });
}, 60_000);

test.each([
  [['create', 'a'], '--can'],
  [['create', 'a', '--can', 'write'], 'The permissions are publish, read'],
  [['create', 'a', '--can', 'read', '--expires-in', '0s'], 'at least 1'],
  [['revoke', 'a'], 'no key named "a"'],
])('keys %j fails, and says why', async (args, problem) => {
  const run = await start();
  expect(await run(['keys', ...args])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(problem),
  });
});
