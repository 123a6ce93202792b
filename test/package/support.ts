import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const [manifest, lock] = ['package.json', 'package-lock.json'].map((name) =>
  JSON.parse(readFileSync(join(ROOT, name), 'utf8')),
);

/** Runs a program to its end and returns its output. A failure carries that output too. */
export async function run(program, args, options = {}) {
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Runs the command of a development dependency. */
export function runTool(name, args, options = {}) {
  return run(process.execPath, [join(ROOT, 'node_modules/.bin', name), ...args], options);
}

/** Starts Node, and gathers its output. It is killed after the test. */
export function startNode(args, { env = {}, ...options } = {}) {
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env }, ...options });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const closed = once(child, 'close');
  const kill = async () => {
    child.kill('SIGKILL');
    await closed;
  };
  onTestFinished(kill);
  return Object.assign(output, { kill });
}

/**
 * Makes `project` a user's project: the packed package, beside links to its production dependencies and
 * to `extras`. A real install would compile SQLite for minutes. Returns the package's folder.
 */
export async function installPacked(project, extras = []) {
  // Packing a copy without scripts keeps npm from rebuilding the dist that other tests are running.
  const copy = join(project, 'packing');
  const bundled = Object.keys(lock.packages).filter((path) => lock.packages[path].inBundle);
  for (const entry of [...manifest.files, ...bundled, 'README.md', 'LICENSE'])
    if (existsSync(join(ROOT, entry))) cpSync(join(ROOT, entry), join(copy, entry), { recursive: true });
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  const tarball = (await run('npm', ['pack', '--silent'], { cwd: copy })).trim();

  const installed = join(project, 'node_modules/eventail');
  mkdirSync(installed, { recursive: true });
  await run('tar', ['-xzf', join(copy, tarball), '-C', installed, '--strip-components=1']);
  rmSync(copy, { recursive: true });
  const unbundled = Object.keys(manifest.dependencies).filter(
    (name) => !existsSync(join(installed, 'node_modules', name)),
  );
  for (const name of new Set([...unbundled, ...extras])) {
    const link = join(project, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), link, 'junction');
  }
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  return installed;
}
