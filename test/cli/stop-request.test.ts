import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../package/support.js';
import { publish } from '../support/clients.js';
import { CLI, spawnServer, tempDir } from '../support/servers.js';

/** Starts a server through npm, in a process group of its own, as a terminal would. */
async function startThrough([program, ...args], shell, scripts = undefined) {
  const dir = tempDir();
  mkdirSync(join(dir, 'node_modules/.bin'), { recursive: true });
  symlinkSync(CLI, join(dir, 'node_modules/.bin/eventail'));
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ scripts }));
  const store = join(dir, 'events.db');
  const child = spawn(program, args, {
    cwd: args[0] === 'start' ? ROOT : dir,
    detached: true,
    env: {
      ...process.env,
      EVENTAIL_PORT: '0',
      EVENTAIL_STORE: store,
      npm_config_script_shell: shell,
      npm_config_offline: 'true',
      npm_config_update_notifier: 'false',
    },
  });
  const started = { child, store, output: '', ended: false, exited: once(child, 'exit') };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (started.output += text));
  // The server shares these pipes, so they close only when it has ended too.
  child.on('close', () => (started.ended = true));
  onTestFinished(() => void (started.ended || process.kill(-child.pid, 'SIGKILL')));
  await expect.poll(() => started.output).toMatch(/ready at \S+\n/);
  return Object.assign(started, { url: /ready at (\S+)/.exec(started.output)[1] });
}

async function expectCleanStop(started) {
  await expect.poll(() => started.ended).toBe(true);
  expect(started.output).toContain('Stopped');
  expect(existsSync(`${started.store}-wal`)).toBe(false);
}

describe.each([['npm start'], ['npx eventail serve']])('%s', (command) => {
  test('stops cleanly on SIGTERM under sh', async () => {
    const started = await startThrough(command.split(' '), 'sh');
    await publish(started.url, [{ type: 'note' }]);
    started.child.kill('SIGTERM');
    await expectCleanStop(started);
    if (command === 'npm start') expect(await started.exited).toEqual([0, null]);
  });

  test('stops cleanly on Ctrl-C under bash', async () => {
    const started = await startThrough(command.split(' '), 'bash');
    await publish(started.url, [{ type: 'note' }]);
    process.kill(-started.child.pid, 'SIGINT');
    await expectCleanStop(started);
  });
});

test('a server that a script puts in the background outlives the script', async () => {
  const started = await startThrough(['npm', 'run', 'up'], 'sh', { up: 'eventail serve & read line' });
  started.child.stdin.end('\n');
  await started.exited;
  // Nothing is to happen, so this can only wait for several of the server's checks.
  await new Promise((resolve) => setTimeout(resolve, 400));
  expect((await fetch(`${started.url}/healthz`)).status).toBe(200);
});

test('repeated signals do not cut a stop short', async () => {
  const server = await spawnServer(['--store', join(tempDir(), 'events.db')]);
  const repeating = setInterval(() => server.stderr.includes('Stopped') || server.child.kill('SIGINT'), 1);
  await server.exited;
  clearInterval(repeating);
  expect(server.stderr).toContain('Stopped');
});
