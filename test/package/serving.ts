import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { run } from './support.js';

/** Runs serving-program.mjs in a project that has the package, with that major version of graphql. */
export async function expectToServe(project, major) {
  cpSync(new URL('serving-program.mjs', import.meta.url), join(project, 'serving.mjs'));
  const output = await run(process.execPath, ['serving.mjs'], { cwd: project });
  expect(output).toBe(`graphql ${major} serves\n`);
}
