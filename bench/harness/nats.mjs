import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { newStorePath } from './folder.mjs';

/** Linux counts a process's time in ticks of 10 ms. */
const TICK_MICROS = 10_000;

/** Starts the `nats-server` that is on the PATH, on loopback, with JetStream on files. */
export async function startNats() {
  const flags = [
    '--addr',
    '127.0.0.1',
    '--port',
    '-1',
    '--jetstream',
    '--store_dir',
    dirname(newStorePath()),
  ];
  const nats = spawn('nats-server', flags, { stdio: ['ignore', 'ignore', 'pipe'] });
  process.prependOnceListener('exit', () => nats.kill('SIGKILL'));
  const port = await new Promise((resolve, reject) => {
    nats.once('error', () => reject(new Error('Install nats-server, and put it on the PATH.')));
    nats.once('exit', (code) => reject(new Error(`nats-server ended with ${code}.`)));
    let port;
    createInterface(nats.stderr).on('line', (line) => {
      port ??= /Listening for client connections on [\d.]+:(\d+)/.exec(line)?.[1];
      if (line.includes('Server is ready')) resolve(Number(port));
    });
  });
  const functions = {
    cpuUsage() {
      const fields = readFileSync(`/proc/${nats.pid}/stat`, 'utf8').split(') ')[1].split(' ');
      return { user: fields[11] * TICK_MICROS, system: fields[12] * TICK_MICROS };
    },
  };
  return {
    port,
    call: async (name) => functions[name](),
    stop: () => nats.kill('SIGKILL') && once(nats, 'exit'),
  };
}
