import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { publish, query, subscribeWs } from '../support/clients.js';
import { bytesOnDisk } from '../support/disk.js';
import { createDatabase, NO_POSTGRES, sql } from '../support/postgres.js';
import { spawnServer, tempDir } from '../support/servers.js';
import { health, metric, note, TAIL, tryPublish, wholeLog } from './load.js';

const NO_PRLIMIT = Boolean(spawnSync('prlimit', ['--version']).error) && !process.env.EVENTAIL_TEST_ALL;
if (NO_PRLIMIT) console.warn('Skipping the full-disk tests: prlimit is not on PATH.');

/** From here on, the kernel fails the server's writes past this offset in any file. */
function limitFiles(server, bytes) {
  execFileSync('prlimit', [`--pid=${server.child.pid}`, `--fsize=${bytes}:`]);
}

const ids = (events) => events.map(({ id }) => id);

/** While `fail` is in force, nothing is acknowledged or shown. After `mend` all works, with no restart. */
async function expectFailureAndRecovery(store, fail, mend) {
  const server = await spawnServer(['--store', store]);
  const { url } = server;
  const inbox = subscribeWs(url, TAIL);
  await publish(url, [note('before', { runId: 'kept' })]);
  const view = () => query(url, '{ headCursor events { nodes { id details } } runs { totalCount } }');
  const before = await view();
  const batch = Array.from({ length: 200 }, (_, index) => note(`batch ${index}`, { runId: 'new' }));

  await fail(server);
  for (let attempt = 0; attempt < 5; attempt++)
    expect(await tryPublish(url, batch)).toBe('STORE_UNAVAILABLE');
  const response = await fetch(`${url}/events`, { method: 'POST', body: JSON.stringify(batch) });
  expect(response.status).toBe(503);
  await expect(query(url, 'mutation { deleteRun(id: "kept") }')).rejects.toThrow('STORE_UNAVAILABLE');
  expect(await view()).toEqual(before);
  expect(await health(url)).toBe(503);
  expect(await metric(url, 'eventail_commit_failures_total')).toBe(7);
  expect(await metric(url, 'eventail_store_up')).toBe(0);

  await mend(server);
  expect(await health(url)).toBe(200);
  expect(await view()).toEqual(before);
  await publish(url, [note('after')]);
  expect((await publish(url, batch)).stored).toBe(200);
  const all = ['before', 'after', ...ids(batch)];
  await expect.poll(() => ids(inbox.items)).toEqual(all);
  expect(server.stderr).not.toContain('text of');
  await server.kill();
  expect(ids(await wholeLog((await spawnServer(['--store', store])).url))).toEqual(all);
}

test.skipIf(NO_PRLIMIT)(
  'a full disk acknowledges nothing and shows nothing, and the server goes on',
  async () => {
    const store = join(tempDir(), 'events.db');
    await expectFailureAndRecovery(
      store,
      // Each commit gets a part of its first page written.
      (server) => limitFiles(server, statSync(`${store}-wal`).size + 1000),
      (server) => limitFiles(server, 'unlimited'),
    );
  },
);

test.skipIf(NO_POSTGRES)('so does a COMMIT that PostgreSQL refuses', async () => {
  const store = await createDatabase();
  const refuseCommits = `
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
    CREATE CONSTRAINT TRIGGER fail AFTER UPDATE ON eventail_log INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`;
  await expectFailureAndRecovery(
    store,
    () => sql(store, refuseCommits),
    () => sql(store, 'DROP FUNCTION fail CASCADE'),
  );
});

test.skipIf(NO_PRLIMIT)(
  'an erasure whose checkpoint fails is reported as done, and is wiped later',
  async () => {
    const store = join(tempDir(), 'events.db');
    const first = await spawnServer(['--store', store]);
    const text = randomBytes(1_500_000).toString('base64'); // sealing cannot shrink it
    await publish(first.url, [note('large', { details: { text } })]);
    await publish(first.url, [note('private', { runId: 'private' }), note('public')]);
    await first.kill('SIGTERM');

    // The WAL, now empty, has room. The pages at the end of the main file cannot be written.
    const server = await spawnServer(['--store', store]);
    await publish(server.url, [note('grows', { details: { text: 'x'.repeat(50_000) } })]);
    limitFiles(server, 1_000_000);
    expect(await query(server.url, 'mutation { deleteRun(id: "private") }')).toEqual({ deleteRun: 1 });
    expect(ids(await wholeLog(server.url, 'id'))).toEqual(['large', 'public', 'grows']);
    expect(await metric(server.url, 'eventail_wipe_pending')).toBe(1);

    limitFiles(server, 'unlimited');
    await expect.poll(() => metric(server.url, 'eventail_wipe_pending')).toBe(0);
    expect(bytesOnDisk(store).includes('private')).toBe(false);
  },
);
