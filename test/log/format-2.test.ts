import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openLog } from '../../src/log/open-log.js';
import { TAIL } from '../faults/load.js';
import { post, query, subscribeWs } from '../support/clients.js';
import { inPostgres, OLD_STORES } from '../support/old-stores.js';
import { NO_POSTGRES, sql } from '../support/postgres.js';
import { fixture, startServer } from '../support/servers.js';
import { storedText } from '../support/stored-text.js';

// The runs r0 to r12 belong to ann and bo in turn, and r2 is a delegate of r1. Retention took r0, and deleteRun r4
// and r12. All before r11 is sealed, and the first runs are in an index segment.
// If this fails, the stores that people have no longer read the same: change the code, not the fixture.
const read = (name) => gunzipSync(readFileSync(fixture(`format-2/${name}.gz`))).toString();
const DUMP = read('store.sql');
const ANSWERS = JSON.parse(read('answers.json'));
const SCOPED = JSON.parse(readFileSync(fixture('format-2/token.json'), 'utf8'));

for (const [name, skip, create] of OLD_STORES) {
  test.skipIf(skip)(`a ${name} store of format 2 is marked 3, and keeps its secret`, async () => {
    const store = await create(DUMP);
    const log = await openLog(store);
    await log.close();
    expect(log.secret).toEqual(
      new Database(':memory:').exec(DUMP).prepare('SELECT secret FROM log').pluck().get(),
    );
    if (name === 'SQLite') expect(readFileSync(store).readUInt32BE(60)).toBe(3);
    else expect(await sql(store, 'SELECT format FROM eventail_log')).toEqual([{ format: 3 }]);
  });

  test.skipIf(skip)(`a ${name} store of format 2 opens whole, twice`, async () => {
    const store = await create(DUMP);
    const events = ANSWERS.data.events.nodes;
    expect(events).toHaveLength(43);
    for (const _ of [1, 2]) {
      const server = await startServer({ store });
      expect(await query(server.url, ANSWERS.query)).toEqual(ANSWERS.data);
      const resumed = subscribeWs(server.url, TAIL, { after: events[0].cursor });
      await expect.poll(() => resumed.items.map(({ id }) => id)).toEqual(events.slice(1).map(({ id }) => id));
      await server.close();
    }
  });

  test.skipIf(skip)(
    `a ${name} store of format 2 is the default project, with its tokens, cursors and paths`,
    async () => {
      vi.useFakeTimers({
        toFake: ['Date'],
        now: Date.parse(SCOPED.expiresAt) - 600_000,
        shouldAdvanceTime: true,
      });
      onTestFinished(() => vi.useRealTimers());
      const store = await create(DUMP);
      const { url } = await startServer({
        store,
        token: 'owner-token',
        readToken: 'read-token',
        projects: { staging: {} },
      });
      const [owner, reader, user] = ['owner-token', 'read-token', SCOPED.token].map((token) => ({
        authorization: `Bearer ${token}`,
      }));
      for (const headers of [owner, reader])
        expect(await query(url, ANSWERS.query, {}, headers)).toEqual(ANSWERS.data);
      const resumed = subscribeWs(
        url,
        'subscription ($after: Cursor) { events(after: $after) { id } }',
        { after: SCOPED.after },
        user,
      );
      await expect.poll(() => resumed.errors ?? resumed.items.map(({ id }) => id)).toEqual(SCOPED.ids);

      const inStaging = (headers) => post(`${url}/p/staging`, '{ events { totalCount } }', {}, headers);
      expect(await Promise.all([owner, reader, user].map(inStaging))).toMatchObject([
        { data: { events: { totalCount: 0 } } },
        { status: 401 },
        { status: 401 },
      ]);
    },
  );

  test.skipIf(skip)(`what a ${name} store of format 2 holds can be erased, and stays so`, async () => {
    const store = await create(DUMP);
    const server = await startServer({ store });
    const erased = /No run|Question (1|2|11) /g;
    expect(new Set((await storedText(store)).match(erased)).size).toBe(4);
    const document = `mutation {
      eraseRuns(filter: { labels: { user: "ann" } }) { runs }
      eraseEvents(filter: { types: ["note"] }) { events }
    }`;
    expect(await query(server.url, document)).toEqual({ eraseRuns: { runs: 7 }, eraseEvents: { events: 2 } });
    expect((await storedText(store)).match(erased)).toBeNull();
    expect(await server.publish([{ type: 'note', runId: 'r2' }])).toMatchObject([{ status: 'DROPPED' }]);
  });
}

test.skipIf(NO_POSTGRES)(
  'a server of format 2 that is still running cannot take the write lock',
  async () => {
    const url = await inPostgres(DUMP);
    const lock = () => sql(url, 'SELECT head FROM eventail_log FOR UPDATE');
    await lock();
    await (await openLog(url)).close();
    await expect(lock()).rejects.toThrow(/"head" does not exist/);
  },
);
