import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const COMMITS = { '0.1.0': '9e90c8b', '0.2.0': '7340a12' };

/** What Eventail is compared with: the last release, unless another or a commit is named. */
export const RELEASE = process.env.BENCH_RELEASE ?? '0.2.0';
/** It has no scoped tokens, shares no deliveries of runs, and neither evicts nor seals. */
export const FIRST_RELEASE = '0.1.0';

/** Builds a release from this repository's history, with its own lock file, once. Returns its folder. */
export function buildRelease(release = RELEASE) {
  const commit = COMMITS[release] ?? release;
  const folder = fileURLToPath(new URL(`../.released/${commit}`, import.meta.url));
  const done = join(folder, '.built');
  if (existsSync(done)) return folder;
  console.error(`(building ${release} in bench/.released)`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const input = execFileSync('git', ['archive', commit], { cwd, maxBuffer: 2 ** 28 });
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

/** The folder of a built Eventail. `released` is false for this one, true for `RELEASE`, or the name of another. */
export function folderOf(released) {
  if (!released) return fileURLToPath(new URL('../..', import.meta.url));
  return buildRelease(released === true ? RELEASE : released);
}

/** This build's `eventail` command. */
export const CLI = join(folderOf(false), 'dist/cli/main.js');
