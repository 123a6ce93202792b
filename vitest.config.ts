import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { normalizePath, type Plugin } from 'vite';
import { defineConfig } from 'vitest/config';

const ROOT = import.meta.dirname;

/** The ways in which a test starts another process: Node's own, and the helpers in test/ that use it. */
const STARTS_PROCESS =
  /child_process|playwright|support\/(?:browser|postgres)|\b(?:spawnCli|runCli|spawnServer|startNode|runTool|installPacked|installCommand)\b/;

/** A test file is slow if it starts a process or is named *.slow.test.ts. Only slow tests may use dist/. */
function isSlow(file: string): boolean {
  return file.endsWith('.slow.test.ts') || STARTS_PROCESS.test(readFileSync(join(ROOT, file), 'utf8'));
}

const files = readdirSync(join(ROOT, 'test'), { recursive: true, encoding: 'utf8' })
  .map((name) => normalizePath(join('test', name)))
  .filter((file) => file.endsWith('.test.ts') && !file.includes('/node_modules/'));

/** test/support/quick-guard.ts watches what a quick test does; this watches what it imports. */
const noImportsFromDist: Plugin = {
  name: 'no-imports-from-dist',
  enforce: 'pre',
  load(id) {
    if (id.startsWith(normalizePath(join(ROOT, 'dist/'))))
      throw new Error(
        `A quick test may not import ${id}. Import from src/, or name its file *.slow.test.ts.`,
      );
  },
};

export default defineConfig({
  // Dependencies load graphql's CommonJS build, and its classes must not exist twice.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  test: {
    // Tests mostly wait for sockets and processes, so no core is kept free.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 10 } },
    projects: [
      {
        extends: true,
        plugins: [noImportsFromDist],
        test: {
          name: 'quick',
          include: files.filter((file) => !isSlow(file)),
          setupFiles: ['test/support/quick-guard.ts', 'test/support/forget-adapters.ts'],
          // Loading the server anew for each file would take longer than most files' tests.
          isolate: false,
        },
      },
      {
        extends: true,
        test: { name: 'slow', include: files.filter(isSlow), globalSetup: 'test/support/fresh-build.ts' },
      },
    ],
  },
});
