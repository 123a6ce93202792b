import { fork } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { newStorePath } from './folder.mjs';
import { folderOf } from './released.mjs';
import { settings } from './settings.mjs';

const running = new Map();
let profiles = 0;
process.prependOnceListener('exit', () => {
  for (const child of running.keys()) child.kill('SIGKILL');
});

export function profilerFlags(label) {
  const name = `${settings.scenario}-${++profiles}-${label}.cpuprofile`;
  console.error(`(profile: bench/profiles/${name})`);
  const folder = fileURLToPath(new URL('../profiles', import.meta.url));
  return ['--cpu-prof', `--cpu-prof-dir=${folder}`, `--cpu-prof-name=${name}`];
}

/**
 * Starts a file of bench/ that calls `expose`, with Node's default heap unless `flags` set another.
 * @param profileAs Names its CPU profile, if it is to have one under `--profile`.
 */
export async function startProcess(file, { profileAs, flags = [], execPath } = {}) {
  const child = fork(new URL(file, new URL('..', import.meta.url)), {
    execPath,
    execArgv: [...flags, ...(settings.profile && profileAs ? profilerFlags(profileAs) : [])],
    env: { ...process.env, NODE_ENV: 'production', NODE_OPTIONS: '' },
    // Standard output is kept for the tables.
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const calls = new Map();
  const answer = (id) => new Promise((resolve, reject) => calls.set(id, { resolve, reject }));
  let lastId = 0;
  child.on('message', ({ id, result }) => {
    calls.get(id).resolve(result);
    calls.delete(id);
  });
  const exited = new Promise((resolve) => {
    child.once('exit', (code, signal) => {
      running.delete(child);
      for (const { reject } of calls.values()) reject(new Error(`${file} ended with ${signal ?? code}.`));
      resolve();
    });
  });
  const stop = () => {
    if (child.connected) child.disconnect();
    return exited;
  };
  running.set(child, stop);
  await answer(0);
  return {
    stop,
    kill: () => child.kill('SIGKILL') && exited,
    async call(name, ...args) {
      if (!child.connected) throw new Error(`${file} has ended.`);
      child.send({ id: ++lastId, name, args });
      return answer(lastId);
    },
  };
}

export const stopAll = () => Promise.all([...running.values()].map((stop) => stop()));

/** Starts one of bench/servers. */
export async function startServer(name) {
  const server = await startProcess(`servers/${name}.mjs`);
  return { ...server, port: await server.call('listen') };
}

/** Starts Eventail on a given store, or else on an empty one that is removed when it stops. */
export async function startEventail(label, path, { released = settings.released, token, flags } = {}) {
  const folder = folderOf(released);
  const store = path ?? newStorePath();
  const server = await startProcess('servers/eventail.mjs', {
    profileAs: released ? undefined : label,
    flags,
  });
  return {
    call: server.call,
    token,
    worksOutSpans: true,
    port: await server.call('listen', folder, store, token),
    async stop() {
      await server.stop();
      if (!path) rmSync(dirname(store), { recursive: true });
    },
  };
}
