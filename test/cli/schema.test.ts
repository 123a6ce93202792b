import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { read } from '../support/docs.js';
import { runCli, spawnServer, tempDir } from '../support/servers.js';

function folderWith(field) {
  const cwd = tempDir();
  // The address needs a token, which only `serve` is given.
  const config = `export default {
    host: '0.0.0.0',
    extend: (builder) => builder.queryField('${field}', (t) => t.string({ resolve: () => 'Hello' })),
  };`;
  writeFileSync(join(cwd, 'config.mjs'), config);
  return cwd;
}

test('without a configuration it prints the schema that the package ships', async () => {
  const { code, stdout } = await runCli(['schema']);
  expect([code, stdout]).toEqual([0, read('schema/schema.graphql').replace(/^#.*\n\n/, '')]);
});

test('it prints what `serve` serves with that configuration, and opens no store', async () => {
  const cwd = folderWith('greeting');
  expect((await runCli(['schema', '--config', 'config.mjs'], { cwd })).stdout).toContain('greeting: String!');
  expect(readdirSync(cwd)).toEqual(['config.mjs']);
  const { url } = await spawnServer(['--config', 'config.mjs', '--host', '127.0.0.1'], { cwd });
  expect(await query(url, '{ greeting }')).toEqual({ greeting: 'Hello' });
});

test('it names a clash, and prints nothing', async () => {
  const result = await runCli(['schema', '--config', 'config.mjs'], { cwd: folderWith('runs') });
  expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(/runs.* on Query/) });
});
