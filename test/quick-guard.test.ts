import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';

// Each is meant to fail: the guard fails a test even if the error was caught.

test.fails('a quick test cannot read dist/', () => {
  expect(() => readFileSync('dist/index.js')).toThrow();
});

test.fails('a quick test cannot read dist/ by a URL', async () => {
  await (async () => readFile(new URL('../dist/index.js', import.meta.url)))().catch(() => {});
});
