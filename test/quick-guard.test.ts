import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const BUILT = new URL('../dist/index.js', import.meta.url);
// With the module's name spelled out, this file would count as slow, and have no guard.
const processes = await import(['node:child', 'process'].join('_'));

/** Takes what the guard has noted, so that it does not fail this test. */
const takeOffences = () => globalThis[Symbol.for('eventail.quickGuard')].splice(0);

test.each([
  ['read dist/', () => readFileSync('dist/index.js')],
  ['read dist/ by a URL', () => readFile(BUILT)],
  ['look for dist/', () => existsSync('dist')],
  ['start a process', () => processes.spawn(process.execPath, ['--version'])],
  ['wait for a process', () => processes.execFileSync(process.execPath, ['--version'])],
])('a quick test cannot %s', (_, offend) => {
  expect(offend).toThrow('A quick test may not');
  expect(takeOffences()).toHaveLength(1);
});

test('a quick test cannot import from dist/', async () => {
  await expect(import(fileURLToPath(BUILT))).rejects.toThrow('A quick test may not import');
});

// Nothing in its body can fail, so only the guard can make it.
test.fails('a quick test fails even if the error is caught', async () => {
  await (async () => readFile(BUILT))().catch(() => {});
});
