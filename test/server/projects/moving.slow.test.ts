// These follow the steps of docs/operations.md.
import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../../src/client/index.js';
import { publish, subscribeWs } from '../../support/clients.js';
import { createDatabase, NO_POSTGRES, POSTGRES_BIN } from '../../support/postgres.js';
import { tempDir } from '../../support/servers.js';
import { bearer, createKey, mint, startOwned } from '../keys/support.js';
import { health, idsIn, note } from './support.js';

/** Uses the project `billing`, and returns the function that checks that all of it holds at a new address. */
async function useBilling(url) {
  const key = await createKey(`${url}/p/billing`, 'app', ['PUBLISH', 'READ', 'MINT']);
  const { token } = await mint(url, key);
  const { results } = await publish(url, [note('a'), note('b')], bearer(key));
  const document = 'subscription ($after: Cursor) { events(after: $after) { id } }';
  async function expectMoved(url, later) {
    expect(await idsIn(url, bearer(token))).toEqual(['a', 'b', later]);
    const resumed = subscribeWs(url, document, { after: results[0].event.cursor }, bearer(key));
    await expect.poll(() => resumed.errors ?? resumed.items).toEqual([{ id: 'b' }, { id: later }]);
  }
  return { key, expectMoved };
}

test('a SQLite project moves to another server with its keys, tokens and cursors', async () => {
  const [store, moved] = [join(tempDir(), 'events.db'), join(tempDir(), 'billing.db')];
  const old = await startOwned({ store, projects: { billing: {} } });
  const { key, expectMoved } = await useBilling(old.url);
  await old.close();
  copyFileSync(`${store}-projects/billing.db`, moved);
  const { url } = await startOwned({ projects: { billing: { store: moved } } });
  await publish(url, [note('c')], bearer(key));
  await expectMoved(url, 'c');
});

test.skipIf(NO_POSTGRES)('a project moves to another database, and its producer loses nothing', async () => {
  const [db1, db2, dump] = [await createDatabase(), await createDatabase(), join(tempDir(), 'billing.dump')];
  const store = `${db1}?timeout=2`;
  const old = await startOwned({ store, projects: { billing: {} } });
  const { key, expectMoved } = await useBilling(old.url);
  const session = new pg.Client(db1);
  await session.connect();
  onTestFinished(() => session.end());
  await session.query(
    'BEGIN; LOCK eventail_billing.eventail_log, eventail_billing.eventail_meta IN EXCLUSIVE MODE',
  );
  const producer = createClient({ url: old.url, token: key });
  onTestFinished(() => producer.close());
  producer.publish(note('meanwhile'));
  await expect.poll(() => health(old.url)).toEqual([200, 'degraded']);

  const run = (program, ...args) => execFileSync(join(POSTGRES_BIN, program), args);
  run('pg_dump', '-Fc', '-n', 'eventail_billing', '-f', dump, db1);
  run('pg_restore', '--no-owner', '-1', '-d', db2, dump);
  await old.close();
  const { url } = await startOwned({
    store,
    port: Number(new URL(old.url).port),
    projects: { billing: { store: `${db2}?project=billing` } },
  });
  await session.query('DROP SCHEMA eventail_billing CASCADE; COMMIT');
  await producer.flush();
  await expectMoved(url, 'meanwhile');
});
