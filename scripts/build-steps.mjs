// The steps that make dist/, and what each was last built from.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const STAMPS = '.build-stamps.json';
const SHARED_INPUTS = ['package.json', 'package-lock.json', 'tsconfig.json', 'scripts/build-steps.mjs'];

function filesIn(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesIn(join(path, name)));
}

/** These files, and all that they import by a relative path, directly or not. */
function withImports(files) {
  const found = new Set(files);
  for (const file of found) {
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/(?:from |import[ (])['"](\.\.?\/[^'"?]+)/g)) {
      const stem = join(dirname(file), path).replace(/\.js$/, '');
      for (const each of ['', '.js', '.ts', '.tsx'].flatMap((ending) => filesIn(stem + ending)))
        found.add(each);
    }
  }
  return [...found];
}

/** A folder of src/ that has a Vite configuration is a page, and is built into dist/ under its own name. */
function listSteps() {
  const pages = readdirSync('src').filter((name) => existsSync(join('src', name, 'vite.config.ts')));
  const besidePages = (folder) =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => !pages.includes(name))
      .map((name) => join(folder, name));
  return [
    { command: 'tsc -p .', inputs: besidePages('src').flatMap(filesIn), outputs: () => besidePages('dist') },
    ...pages.map((page) => ({
      command: `vite build src/${page}`,
      inputs: [...withImports(filesIn(join('src', page))), ...filesIn('schema/examples')],
      outputs: () => [join('dist', page)],
    })),
  ];
}

function digest(files) {
  const hash = createHash('sha1');
  for (const file of files.toSorted()) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest('hex');
}

/**
 * Brings dist/ up to date. A step is skipped only if its inputs and its outputs are both, byte for byte,
 * as its last build left them. Its old outputs are removed first, so that none of them is packed.
 */
export function build() {
  const stamps = existsSync(STAMPS) ? JSON.parse(readFileSync(STAMPS, 'utf8')) : {};
  for (const { command, inputs, outputs } of listSteps()) {
    const source = digest([...SHARED_INPUTS, ...inputs]);
    const stamp = () => `${source} ${digest(outputs().flatMap(filesIn))}`;
    if (stamps[command] === stamp()) continue;
    for (const output of outputs()) rmSync(output, { recursive: true, force: true });
    execSync(`npm exec --no -- ${command}`, {
      stdio: 'inherit',
      env: { ...process.env, NODE_ENV: 'production' },
    });
    stamps[command] = stamp();
    writeFileSync(STAMPS, JSON.stringify(stamps));
  }
  // npm does this for an installed package, but not for a linked checkout that is built again.
  chmodSync('dist/cli/main.js', 0o755);
}
