import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createDatabase, NO_POSTGRES, sql } from '../support/postgres.js';
import { runCli, spawnServer, startServer, tempDir } from '../support/servers.js';

test('--project leads each command to a project, on a server or beside a store', async () => {
  const dir = tempDir();
  const [config, store, file] = ['eventail.config.mjs', 'events.db', 'run.jsonl'].map((name) =>
    join(dir, name),
  );
  writeFileSync(config, 'export default { projects: { staging: {} } };');
  writeFileSync(file, '{"type": "agent_start", "run_id": "in-staging", "message": "Hello"}\n');
  const server = await spawnServer(['--config', config, '--store', store]);
  const run = (...args) => runCli([...args, '--url', server.url, '--project', 'staging']);
  expect(await run('import', file)).toMatchObject({ code: 0 });
  const [inDefault, unknown, ...answers] = await Promise.all([
    runCli(['export', '--url', server.url]),
    runCli(['runs', '--url', server.url, '--project', 'typo']),
    run('runs', '--json'),
    run('trace', 'in-staging', '--json'),
  ]);
  expect(answers).toMatchObject(Array(2).fill({ code: 0, stdout: expect.stringContaining('in-staging') }));
  expect(inDefault).toMatchObject({ code: 0, stdout: '' });
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('has no project "typo"') });

  await server.kill('SIGTERM');
  const offline = (command) => runCli([command, '--store', store, '--project', 'staging']);
  expect(await offline('export')).toMatchObject({ code: 0, stdout: expect.stringContaining('in-staging') });
  expect(await offline('check')).toMatchObject({ code: 0, stdout: expect.stringContaining('1 entry') });
});

test.skipIf(NO_POSTGRES)(
  'check and export refuse a store that PostgreSQL lacks, and create none',
  async () => {
    const store = await createDatabase();
    await (await startServer({ store: `${store}?project=billing` })).close();
    const [billing, ...missing] = await Promise.all([
      runCli(['check', '--store', store, '--project', 'billing']),
      runCli(['check', '--store', store, '--project', 'biling']),
      runCli(['export', '--store', store, '--project', 'biling']),
      runCli(['export', '--store', store]),
    ]);
    expect(billing).toMatchObject({ code: 0 });
    expect(missing).toMatchObject(
      Array(3).fill({ code: 1, stderr: expect.stringContaining('has no store') }),
    );
    const schemas = await sql(store, "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'eventail%'");
    expect(schemas).toEqual([{ nspname: 'eventail_billing' }]);
    expect(await sql(store, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
  },
);
