import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { flush } from '../../../src/adapters/core/index.js';
import { Recorder } from '../../../src/adapters/core/recorder.js';
import { createKey, OWNER, revokeKey, startOwned } from '../../server/keys/support.js';
import { query } from '../../support/clients.js';
import { tempDir } from '../../support/servers.js';
import { AGENT, printed, runScript } from './support.js';

const RECORDER = new URL('../../../dist/adapters/core/recorder.js', import.meta.url);
const RUNS = '{ runs { nodes { status labels spans(filter: { kind: [TOOL] }) { totalCount } } } }';
const labels = { service: 'checkout' };

const runsOf = async (url) => (await query(url, RUNS, {}, OWNER)).runs.nodes;

test('a run loses no event while its key is replaced and revoked, again and again', async () => {
  const errors = printed('error');
  printed('warn');
  const { url } = await startOwned();
  let key = await createKey(url, 'key-0', ['PUBLISH'], { labels });
  const recorder = new Recorder({ url, token: () => `${key}\n` });
  const agent = recorder.start(AGENT);
  let calls = 0;
  const timer = setInterval(() => agent.child({ kind: 'tool', name: `tool-${calls++}` }).end(), 2);
  for (let round = 1; round <= 5; round++) {
    const before = calls;
    await expect.poll(() => calls).toBeGreaterThan(before + 3);
    key = await createKey(url, `key-${round}`, ['PUBLISH'], { labels });
    await revokeKey(url, `key-${round - 1}`);
  }
  clearInterval(timer);
  await agent.end();
  expect(await flush({ timeoutMs: 30_000 })).toBe(true);
  expect(await runsOf(url)).toEqual([{ status: 'SUCCEEDED', labels, spans: { totalCount: calls } }]);
  expect(errors.join()).not.toMatch(/key|token/);
});

test('a batch whose key was revoked on its way is sent again with the new one', async () => {
  const { url } = await startOwned();
  const [old, next] = [await createKey(url, 'old', ['PUBLISH']), await createKey(url, 'new', ['PUBLISH'])];
  await revokeKey(url, 'old');
  let asked = 0;
  // The adapter asks once at its start, and once for its first batch.
  await new Recorder({ url, token: () => (++asked > 2 ? next : old) }).start(AGENT).end();
  expect(await flush()).toBe(true);
  expect(await runsOf(url)).toMatchObject([{ status: 'SUCCEEDED' }]);
});

test('while the function fails its last key is used, and its error is not printed', async () => {
  const errors = printed('error');
  const { url } = await startOwned();
  const keys = [await createKey(url, 'agent', ['PUBLISH'])];
  const token = () => keys.pop() ?? JSON.parse('secret');
  await new Recorder({ url, token }).start(AGENT).end();
  expect(await flush()).toBe(true);
  expect(errors).toContainEqual(['Eventail: the "token" function failed, so its last token is used.']);
  expect(errors.join()).not.toContain('secret');
  expect(() => new Recorder({ url, token: async () => 'key' })).toThrow('not a promise');
});

test('the last request of a process that exits has the present key', async () => {
  const { url } = await startOwned();
  const file = join(tempDir(), 'key');
  writeFileSync(file, await createKey(url, 'old', ['PUBLISH']));
  const NEXT = await createKey(url, 'new', ['PUBLISH']);
  await revokeKey(url, 'old');
  const script = `import { readFileSync, writeFileSync } from 'node:fs';
    import { Recorder } from '${RECORDER}';
    const { FILE, NEXT } = process.env;
    new Recorder({ url: '${url}', token: () => readFileSync(FILE, 'utf8') }).start({ kind: 'agent', name: 'a' }).end();
    writeFileSync(FILE, NEXT);
    process.exit();`;
  expect(await runScript(script, { FILE: file, NEXT })).toMatchObject({ code: 0, stderr: '' });
  expect(await runsOf(url)).toHaveLength(1);
});
