import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const CLIENT = 'packages/eventail-client';
export const [manifest, clientManifest] = ['.', CLIENT].map((folder) =>
  JSON.parse(readFileSync(join(ROOT, folder, 'package.json'), 'utf8')),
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
  const kill = async (signal = 'SIGKILL') => {
    child.kill(signal);
    await closed;
  };
  onTestFinished(() => kill());
  return Object.assign(output, { kill });
}

/** Waits until a program from {@link startNode} says that it is ready, and returns the URL that it names. */
export async function readyUrl(output) {
  await expect.poll(() => output.stdout + output.stderr).toMatch(/ready at \S+\n/);
  return /ready at (\S+)\n/.exec(output.stdout)[1];
}

/** Packs a folder, and unpacks the tarball in `node_modules` of `project`, as npm would. Returns where. */
async function install(folder, packed, project) {
  // Without scripts, npm does not rebuild the dist that other tests are running.
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...packed, scripts: {} }));
  const tarball = (await run('npm', ['pack', '--silent'], { cwd: folder })).trim();
  const installed = join(project, 'node_modules', packed.name);
  rmSync(installed, { recursive: true, force: true });
  mkdirSync(installed, { recursive: true });
  await run('tar', ['-xzf', join(folder, tarball), '-C', installed, '--strip-components=1']);
  rmSync(folder, { recursive: true });
  return installed;
}

/** Links packages of this repository's install into a project. A real install would compile SQLite for minutes. */
export function link(project, names) {
  for (const name of names) {
    const path = join(project, 'node_modules', name);
    if (existsSync(path)) continue;
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), path, 'junction');
  }
}

/** What npm installs with a package: its dependencies, and the peers that are not optional. */
export function needsOf({ dependencies, peerDependencies, peerDependenciesMeta }) {
  const names = Object.keys({ ...dependencies, ...peerDependencies });
  return names.filter((name) => !peerDependenciesMeta?.[name]?.optional);
}

/**
 * Makes `project` a user's project: the packed package, beside links to its production dependencies and
 * to `extras`. Returns the package's folder.
 */
export async function installPacked(project, extras = []) {
  const copy = join(project, 'packing');
  for (const entry of [...manifest.files, 'README.md', 'LICENSE'])
    if (existsSync(join(ROOT, entry))) cpSync(join(ROOT, entry), join(copy, entry), { recursive: true });
  const installed = await install(copy, manifest, project);
  link(project, [...needsOf(manifest), ...extras]);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  return installed;
}

/** Builds and packs eventail-client, and installs it in `project` without its dependencies. Returns its folder. */
export async function installPackedClient(project) {
  const copy = mkdtempSync(join(tmpdir(), 'eventail-'));
  for (const file of ['package.json', 'README.md']) cpSync(join(ROOT, CLIENT, file), join(copy, file));
  await run(process.execPath, [join(ROOT, 'scripts/build-client.mjs')], { cwd: copy });
  return install(copy, clientManifest, project);
}

/** What the entry points `ai-sdk`, `langchain`, `openai-agents` and `otel` export, a line for each. */
export const ADAPTER_EXPORTS = [
  'currentRun,flush,instrument,steeringOf,tokenResponse,withAnswers,withRun,withTurn\n',
  'currentRun,flush,instrument,resumeOf,withRun\n',
  'currentRun,flush,instrument,steeringOf,withAnswers,withRun\n',
  'EventailSpanProcessor,flush\n',
];
