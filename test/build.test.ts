import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from './package/support.js';
import { tempDir } from './support/servers.js';

test('the build redoes what is stale, and only that', async () => {
  const cwd = tempDir();
  const at = (path) => join(cwd, path);
  for (const name of ['scripts', 'package.json', 'package-lock.json'])
    cpSync(join(ROOT, name), at(name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), at('node_modules'), 'junction');
  mkdirSync(at('src/cli'), { recursive: true });
  writeFileSync(
    at('tsconfig.json'),
    '{ "compilerOptions": { "rootDir": "src", "outDir": "dist" }, "include": ["src"] }',
  );
  writeFileSync(at('src/cli/main.ts'), 'export const version = 1;');
  writeFileSync(at('src/old.ts'), 'export {};');
  const build = () => promisify(execFile)(process.execPath, ['scripts/build.mjs'], { cwd });
  const main = at('dist/cli/main.js');

  await build();
  const { mtimeMs } = statSync(main);
  await build();
  expect(statSync(main).mtimeMs).toBe(mtimeMs);

  writeFileSync(at('src/cli/main.ts'), 'export const version = 2;');
  rmSync(at('src/old.ts'));
  await build();
  expect([readFileSync(main, 'utf8'), existsSync(at('dist/old.js'))]).toEqual([
    expect.stringContaining('= 2'),
    false,
  ]);

  writeFileSync(main, 'written by something else');
  await build();
  expect(readFileSync(main, 'utf8')).toContain('= 2');
});
