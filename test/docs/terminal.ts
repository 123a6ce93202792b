import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { installPacked } from '../package/support.js';

/** With these, `npx` runs only what is installed. */
export const OFFLINE = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };

/** Makes `project` a folder in which `npx eventail` finds the packed package. */
export async function installCommand(project) {
  const command = join(await installPacked(project), 'dist/cli/main.js');
  chmodSync(command, 0o755);
  mkdirSync(join(project, 'node_modules/.bin'));
  symlinkSync(command, join(project, 'node_modules/.bin/eventail'));
}

/** Types a command into a terminal of its own, where Ctrl-C reaches all of its processes. */
export function terminal(command, cwd, env) {
  const child = spawn(command, { cwd, env: { ...process.env, ...env }, shell: true, detached: true });
  let open = true;
  const exited = once(child, 'close').then(([code]) => {
    open = false;
    return code;
  });
  const signal = (name) => {
    if (open) process.kill(-child.pid, name);
    return exited;
  };
  const screen = { stdout: '', stderr: '', exited, pressCtrlC: () => signal('SIGINT') };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      screen[stream] += text;
    });
  }
  onTestFinished(() => signal('SIGKILL'));
  return screen;
}
