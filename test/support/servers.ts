import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { createServer } from '../../src/index.js';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export function fixture(name) {
  return fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
}

/** A folder that is removed after the test. */
export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'eventail-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A server in this process, on a memory store unless told otherwise. It is closed after the test. */
export async function startServer(options = {}) {
  const server = await createServer({
    port: 0,
    store: 'memory',
    timeZone: 'UTC',
    logLevel: 'silent',
    ...options,
  });
  onTestFinished(() => server.close());
  return server;
}

/** Starts the built command, and gathers its output in `stdout` and `stderr`. It is killed after the test. */
export function spawnCli(args, { nodeArgs = [], env = {}, ...options } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, CLI, ...args], {
    env: { ...process.env, ...env },
    ...options,
  });
  const cli = {
    child,
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code]) => code),
    kill(signal = 'SIGKILL') {
      child.kill(signal);
      return cli.exited;
    },
  };
  for (const stream of ['stdout', 'stderr']) {
    child[stream]?.setEncoding('utf8').on('data', (text) => {
      cli[stream] += text;
    });
  }
  onTestFinished(() => cli.kill());
  return cli;
}

/** Runs the built command to its end. */
export async function runCli(args, options = {}) {
  const cli = spawnCli(args, options);
  const code = await cli.exited;
  return { code, stdout: cli.stdout, stderr: cli.stderr };
}

/** `eventail serve` in a process of its own, on a free port unless `args` name one. Resolves when it is ready. */
export async function spawnServer(args = [], options = {}) {
  const cli = spawnCli(['serve', '--port', '0', ...args], options);
  const url = await new Promise((resolve, reject) => {
    cli.child.stdout.on('data', () => {
      const found = /ready at (\S+)\n/.exec(cli.stdout);
      if (found) resolve(found[1]);
    });
    cli.exited.then((code) => reject(new Error(`The server exited with ${code}: ${cli.stderr}`)));
  });
  return Object.assign(cli, { url, port: new URL(url).port });
}
