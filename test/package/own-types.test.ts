import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installPacked, run, runTool } from './support.js';

const project = mkdtempSync(join(tmpdir(), 'eventail-'));

// Each `@ts-expect-error` fails the compilation if its line compiles.
const FILES = {
  'config.ts': `
    import type { Extend } from 'eventail';
    import { z } from 'zod';

    export const events = {
      refund_issued: z.object({ order_id: z.string(), cents: z.int(), reason: z.string().optional() }),
      ping: z.object({ note: z.string().default('') }),
    };
    export const extend: Extend = (builder, { Run }) => {
      builder.objectField(Run, 'ticketUrl', (t) =>
        t.string({
          args: { base: t.arg.string({ required: true }) },
          extensions: { scopedTokensNeed: ['METADATA'] },
          resolve: async (run, { base }) => base.toLowerCase() + run.id,
        }),
      );
      builder.queryField('lastRun', (t) =>
        t.field({ type: Run, nullable: true, resolve: (_, __, context) => context.getRun('last') }),
      );
    };
    export const wrong: Extend = (builder, { Run }) => {
      // @ts-expect-error
      builder.objectField(Run, 'a', (t) => t.string({ resolve: (run) => run.noSuchField }));
      // @ts-expect-error
      builder.objectField(Run, 'b', (t) => t.int({ resolve: (run) => run.id }));
      // @ts-expect-error
      builder.objectField(Run, 'c', (t) => t.int({ extensions: { scopedTokensNeed: ['ALL'] }, resolve: () => 1 }));
    };
    export default { events, extend };
    setInterval(() => {}, 1000);`,
  'refunds.graphql': `subscription Refunds {
    events { run { ticketUrl(base: "/") } payload { __typename ... on RefundIssuedEvent { orderId cents reason } } }
  }`,
  'codegen.ts': `
    import { createRequire } from 'node:module';
    const config = { scalars: createRequire(import.meta.url)('eventail/scalars.json'), strictScalars: true, useTypeImports: true };
    export default {
      schema: 'eventail.graphql',
      documents: 'refunds.graphql',
      importExtension: '.js',
      generates: { 'generated/': { preset: 'client', config } },
    };`,
  'app.ts': `
    import { createClient, watchRun } from 'eventail/client';
    import type { events } from './config.js';
    import { RefundsDocument } from './generated/graphql.js';

    const client = createClient<typeof events>({ url: 'http://127.0.0.1:4000' });
    watchRun(client, 'r');
    client.publish({ type: 'refund_issued', runId: 'r', details: { order_id: 'o1', cents: 250 } });
    client.publish({ type: 'ping' });
    client.publish({ type: 'tool_call', details: { tool_name: 'search' } });
    client.publish({ type: 'undeclared', details: { anything: 1 } });
    // @ts-expect-error
    client.publish({ type: 'refund_issued', details: { order_id: 'o1', cents: 'many' } });
    // @ts-expect-error
    client.publish({ type: 'refund_issued', details: { order_id: 'o1', cents: 250, reasn: 'late' } });
    // @ts-expect-error
    client.publish({ type: 'refund_issued', details: { order_id: 'o1' } });
    // @ts-expect-error
    client.publish({ type: 'refund_issued' });
    // @ts-expect-error
    client.publish({ type: 'tool_result', details: { success: 'maybe' } });

    for await (const { events: { payload, run } } of client.iterate(RefundsDocument)) {
      run?.ticketUrl satisfies string | undefined;
      // @ts-expect-error
      payload.cents;
      if (payload.__typename !== 'RefundIssuedEvent') continue;
      payload satisfies { orderId: string; cents: number; reason?: string | null };
      // @ts-expect-error
      payload.cents satisfies string;
    }`,
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      target: 'ES2023',
      module: 'NodeNext',
      types: ['node'],
      strict: true,
      skipLibCheck: true,
      noEmit: true,
    },
  }),
};

beforeAll(async () => {
  const tools = ['@graphql-codegen/cli', '@graphql-codegen/client-preset', '@types/node', 'graphql', 'tsx'];
  await installPacked(project, tools);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(project, name), text);
}, 120_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

test('own types and fields are typed from the configuration to the client, and misuse does not compile', async () => {
  const command = [
    '--import',
    'tsx',
    'node_modules/eventail/dist/cli/main.js',
    'schema',
    '--config',
    'config.ts',
  ];
  writeFileSync(join(project, 'eventail.graphql'), await run(process.execPath, command, { cwd: project }));
  await runTool('graphql-codegen', [], { cwd: project });
  expect(await runTool('tsc', ['-p', project])).toBe('');
}, 120_000);
