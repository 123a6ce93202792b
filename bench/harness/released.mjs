import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The commit that Eventail is compared with: release 0.1.0, unless another is named. */
export const RELEASE = process.env.BENCH_RELEASE ?? '9e90c8b';

/** Builds the release from this repository's history, with its own lock file, once. Returns its folder. */
export function buildRelease() {
  const folder = fileURLToPath(new URL(`../.released/${RELEASE}`, import.meta.url));
  const done = join(folder, '.built');
  if (existsSync(done)) return folder;
  console.error(`(building ${RELEASE} in bench/.released)`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const input = execFileSync('git', ['archive', RELEASE], { cwd, maxBuffer: 2 ** 28 });
  execFileSync('tar', ['-x'], { cwd: folder, input });
  const npm = (...args) =>
    execFileSync('npm', [...args, '--loglevel=error'], { cwd: folder, stdio: ['ignore', 2, 2] });
  npm('ci', '--ignore-scripts', '--no-audit', '--no-fund');
  // It then finds the main install's SQLite driver, which is compiled already.
  rmSync(join(folder, 'node_modules/better-sqlite3'), { recursive: true });
  npm('run', 'build');
  writeFileSync(done, '');
  return folder;
}
