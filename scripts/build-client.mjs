// Builds the files of eventail-client in the working directory, which is that package's folder when npm packs it.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));

/** Compiles the entry points, and all that they import. */
function compile(folder, flags) {
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const project = join(ROOT, 'packages/eventail-client');
  execFileSync(process.execPath, [tsc, '-p', project, '--outDir', resolve(folder), ...flags.split(' ')], {
    stdio: 'inherit',
  });
}

rmSync('dist', { recursive: true, force: true });
compile('dist/cjs', '--module commonjs --moduleResolution bundler --verbatimModuleSyntax false');
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
compile('dist/esm', '--declaration false --removeComments');

for (const target of Object.values(exports)) {
  if (target.require) {
    // Both builds have one set of types, so a client that is imported fits a library that requires it.
    const types = posix.relative(dirname(target.default), target.require);
    writeFileSync(target.default.replace(/\.js$/, '.d.ts'), `export * from '${types}';\n`);
  } else if (target.startsWith('./dist/')) cpSync(join(ROOT, 'schema', posix.basename(target)), target);
}
cpSync(join(ROOT, 'LICENSE'), 'LICENSE');
