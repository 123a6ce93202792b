import Database from 'better-sqlite3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openLog } from '../../src/log/open-log.js';
import { createDatabase, DURABLE_STORES, NO_POSTGRES, STORES, sql } from '../support/postgres.js';

async function open(store) {
  const log = await openLog(store);
  onTestFinished(() => log.close());
  return log;
}

const write = ({ meta }, ...writes) => meta.update([], () => writes);
const increment = ({ meta }) => meta.update(['n'], ([n]) => [{ key: 'n', value: String(Number(n) + 1) }]);

for (const { name, skip, create } of STORES) {
  describe.skipIf(skip)(`the ${name} meta store`, () => {
    it('reads, lists, replaces and removes', async () => {
      const log = await open(await create());
      const keys = ['a/😀', 'a/%', 'a/\uffff', 'a0', 'a', 'a/', 'a/gone'];
      await write(log, ...keys.map((key) => ({ key, value: `é ${key}` })));
      await write(log, { key: 'a/gone', value: null }, { key: 'a', value: null }, { key: 'a', value: '' });
      expect(await log.meta.read(['a/😀', 'a/gone', 'a', 'a/😀'])).toEqual(['é a/😀', null, '', 'é a/😀']);
      expect(await log.meta.list('a/')).toEqual(
        ['a/', 'a/%', 'a/\uffff', 'a/😀'].map((key) => ({ key, value: `é ${key}` })),
      );
      expect(await log.meta.read([])).toEqual([]);
    });

    it('hides what has expired', async () => {
      const log = await open(await create());
      const now = Date.now();
      await write(
        log,
        { key: 'old', value: '1', expiresAt: now },
        { key: 'new', value: '2', expiresAt: now + 1e6 },
      );
      expect(await log.meta.read(['old', 'new'])).toEqual([null, '2']);
      expect(await log.meta.list('')).toEqual([{ key: 'new', value: '2' }]);
    });

    it('loses no update beside others, a failing one and a long append', async () => {
      const log = await open(await create());
      const entries = Array.from({ length: 20_000 }, () => ({ header: '[]', body: 'x'.repeat(200) }));
      const appending = log.append(async () => ({ entries }));
      const failing = log.meta.update(['n'], () => {
        throw new Error('No.');
      });
      await expect(failing).rejects.toThrow('No.');
      await Promise.all([appending, ...Array.from({ length: 20 }, () => increment(log))]);
      expect(await log.meta.read(['n'])).toEqual(['20']);
      expect(await log.read(19_999, 10)).toHaveLength(1);
    });
  });
}

for (const { name, skip, create } of DURABLE_STORES) {
  it.skipIf(skip)(
    `keeps entries across a restart on ${name}, and deletes those that have expired`,
    async () => {
      const store = await create();
      const first = await open(store);
      await write(first, { key: 'kept', value: '1' }, { key: 'old', value: '2', expiresAt: 1 });
      await first.close();
      const second = await open(store);
      expect(await second.meta.read(['kept'])).toEqual(['1']);
      await second.close();
      if (name === 'PostgreSQL') expect(await sql(store, 'SELECT 1 FROM eventail_meta')).toHaveLength(1);
      else {
        const db = new Database(store);
        onTestFinished(() => void db.close());
        expect(db.prepare('SELECT key FROM meta').pluck().all()).toEqual(['kept']);
      }
    },
  );
}

it.skipIf(NO_POSTGRES)('loses no update between two servers', async () => {
  const url = await createDatabase();
  const logs = [await open(url), await open(url)];
  await Promise.all(Array.from({ length: 30 }, (_, index) => increment(logs[index % 2])));
  expect(await logs[0].meta.read(['n'])).toEqual(['30']);
});
