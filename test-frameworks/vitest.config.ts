import { defineConfig } from 'vitest/config';

// It runs from the repository's root, as `npm run test:frameworks` does.
export default defineConfig({
  // Dependencies load graphql's CommonJS build, and its classes must not exist twice.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  test: {
    include: ['test-frameworks/*.test.ts'],
    globalSetup: [
      'test/support/fresh-build.ts',
      'test-frameworks/support/set-up.mjs',
      'test-frameworks/support/install-client.ts',
    ],
    // The agents and the built adapters are loaded by Node itself, as a user's are.
    server: { deps: { external: [/\.mjs$/, /\/dist\//] } },
    // No framework may report to its maker.
    env: {
      LANGSMITH_TRACING: 'false',
      LANGCHAIN_TRACING_V2: 'false',
      MASTRA_TELEMETRY_DISABLED: '1',
      OPENAI_API_KEY: 'none',
    },
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 10 } },
  },
});
