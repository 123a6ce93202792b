import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import { post, publish, query, subscribeWs, TRANSPORTS } from '../support/clients.js';
import { createDatabase, NO_POSTGRES, POSTGRES_BIN, startNetwork } from '../support/postgres.js';
import { runCli, spawnServer, startServer, tempDir } from '../support/servers.js';
import { health, note, TAIL, tryPublish, wholeLog } from './load.js';

const PAGE = 'query ($after: Cursor) { events(after: $after) { nodes { id } } }';
const RUNS = 'subscription ($after: Cursor) { runUpdated(after: $after) { id } }';
const codeOf = (result) => result.errors?.[0].extensions.code;
const cursorOf = async (url, id) => (await publish(url, [note(id)])).results[0].event.cursor;

/** Each takes a backup of a store in use, and returns the function that restores it. */
function backUpSqlite(store) {
  const copy = join(tempDir(), 'backup.db');
  new Database(store, { readonly: true }).exec(`VACUUM INTO '${copy}'`).close();
  return () => copyFileSync(copy, store);
}

function backUpPostgres(store) {
  const input = execFileSync(join(POSTGRES_BIN, 'pg_dump'), ['-Fc', '-t', 'eventail_*', store]);
  return () =>
    execFileSync(join(POSTGRES_BIN, 'pg_restore'), ['--clean', '--if-exists', '-1', '-d', store], { input });
}

for (const [name, skip, create, backUp] of [
  ['SQLite', false, async () => join(tempDir(), 'events.db'), backUpSqlite],
  ['PostgreSQL', NO_POSTGRES, createDatabase, backUpPostgres],
]) {
  it.skipIf(skip)(
    `after a restore of ${name}, a cursor from before the backup works and a later one never does`,
    async () => {
      const store = await create();
      const old = await spawnServer(['--store', store]);
      const kept = await cursorOf(old.url, 'kept');
      const restore = backUp(store);
      const lost = await cursorOf(old.url, 'lost');
      await old.kill('SIGTERM');
      restore();

      const { url } = await spawnServer(['--store', store]);
      const expectRefused = async () => {
        expect(codeOf(await post(url, PAGE, { after: lost }))).toBe('UNKNOWN_CURSOR');
        for (const { subscribe } of TRANSPORTS) {
          for (const document of [TAIL, RUNS]) {
            const inbox = subscribe(url, document, { after: lost });
            await expect.poll(() => codeOf(inbox) ?? codeOf(inbox.results[0] ?? {})).toBe('UNKNOWN_CURSOR');
          }
        }
      };
      await expectRefused();
      for (const id of ['new 1', 'new 2']) {
        await publish(url, [note(id, { runId: id })]);
        await expectRefused();
      }
      const inbox = subscribeWs(url, TAIL, { after: kept });
      await expect.poll(() => inbox.items.map(({ id }) => id)).toEqual(['new 1', 'new 2']);
      // What was erased after a cursor was given out does not spoil it.
      await query(url, 'mutation { deleteRun(id: "new 1") }');
      expect((await query(url, PAGE, { after: inbox.items[0].cursor })).events.nodes).toEqual([
        { id: 'new 2' },
      ]);
    },
  );
}

describe.skipIf(NO_POSTGRES)('PostgreSQL', () => {
  it.each([
    { lost: ['lost'], since: [] },
    { lost: ['lost'], since: ['a'] },
    { lost: ['lost'], since: ['a', 'b', 'c'] },
    { lost: ['lost', 'lost too'], since: ['a', 'erased'] },
  ])(
    'a server left running through a restore refuses to go on (lost $lost, and since then $since)',
    async ({ lost, since }) => {
      const store = await createDatabase();
      const network = await startNetwork(store);
      const stale = await spawnServer(['--store', network.url]);
      await publish(stale.url, [note('kept')]);
      const restore = backUpPostgres(store);
      for (const id of lost) await publish(stale.url, [note(id, { runId: id })]);
      const inbox = subscribeWs(stale.url, TAIL);
      await expect.poll(() => inbox.items.length).toBe(1 + lost.length);

      network.silence();
      restore();
      const fresh = await startServer({ store });
      for (const id of since) await publish(fresh.url, [note(id, { runId: id })]);
      await query(fresh.url, 'mutation { deleteRun(id: "erased") }');
      network.silent = false;
      for (const link of network.links) link.cut();

      await expect.poll(() => stale.stderr).toContain('Restart the server');
      expect(await tryPublish(stale.url, [note('lost')])).toBe('STORE_UNAVAILABLE');
      expect(await health(stale.url)).toBe(503);
      expect(inbox.items.map(({ id }) => id)).toEqual(['kept', ...lost]);
      expect(await stale.kill('SIGTERM')).toBe(0);
    },
  );

  it('takes a store from SQLite by export and import, and gives it back', async () => {
    const dir = tempDir();
    const stores = [join(dir, 'a.db'), await createDatabase(), join(dir, 'b.db')];
    const read = async (store) => {
      const server = await startServer({ store });
      const events = await wholeLog(
        server.url,
        'id type timestamp agentName runId threadId parentEventId details metadata',
      );
      await server.close();
      return events;
    };
    const source = await startServer({ store: stores[0] });
    await source.publish([
      {
        type: 'agent_start',
        id: 'root',
        agentName: 'a\u0000b',
        runId: 'r',
        threadId: 't',
        timestamp: 12.000001,
      },
      {
        type: 'tool_result',
        parentEventId: 'root',
        runId: 'r',
        details: { result: '\ud83e 🦊'.repeat(200_000) },
      },
      { type: 'agent_start', metadata: { 'k\u0000': [1, null] }, timestamp: '2020-01-02T03:04:05.678901Z' },
      ...Array.from({ length: 2500 }, (_, index) => note(`n${index}`, { runId: `run ${index % 7}` })),
    ]);
    await source.close();
    const original = await read(stores[0]);
    expect(original).toHaveLength(2503);
    for (const step of [0, 1]) {
      const file = join(dir, `${step}.jsonl`);
      expect(await runCli(['export', '--store', stores[step], '-o', file])).toMatchObject({ code: 0 });
      expect(await runCli(['import', file, '--store', stores[step + 1]])).toMatchObject({ code: 0 });
      expect(await read(stores[step + 1])).toEqual(original);
    }
  });
});
