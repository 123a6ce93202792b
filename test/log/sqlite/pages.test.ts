import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { openLog } from '../../../src/log/open-log.js';
import { bytesOnDisk } from '../../support/disk.js';
import { seeded } from '../../support/random.js';
import { tempDir } from '../../support/servers.js';

const NO_SQLITE3 = Boolean(spawnSync('sqlite3', ['--version']).error) && !process.env.EVENTAIL_TEST_ALL;
const SECRET = '<secret>';
const TOMBSTONE = [{ header: '{}', body: 'null' }];

/** The first ten and a third of the others are private. Many are long enough for overflow pages. */
const random = seeded(1);
const ENTRIES = Array.from({ length: 900 }, (_, index) => {
  const word = index < 10 || random.below(3) === 0 ? SECRET : '<public>';
  const words = index < 10 ? 2 : 1 + random.below(random.pick([5, 100, 2000]));
  return { position: index + 1, header: `"${word}"`, body: `"${word.repeat(words)}"` };
});
const PRIVATE = ENTRIES.filter(({ body }) => body.includes(SECRET));
const PUBLIC = ENTRIES.filter(({ body }) => !body.includes(SECRET));

// It leaves copies of private rows in free pages, in holes between rows, and at the ends of reused overflow pages.
const CHURN = `
  PRAGMA secure_delete = OFF;
  BEGIN;
  CREATE TEMP TABLE kept AS SELECT * FROM entries;
  UPDATE entries SET body = body || body WHERE body LIKE '%secret%';
  DELETE FROM entries WHERE position % 5 > 0;
  INSERT OR REPLACE INTO entries SELECT * FROM kept ORDER BY position * 7919 % 900;
  COMMIT`;

/** Gives each entry a row of its own, as 900 commits would. */
function insertEntries(path) {
  const db = new Database(path);
  const insert = db.prepare('INSERT INTO entries VALUES (:position, :header, :body)');
  db.transaction(() => ENTRIES.map((entry) => insert.run(entry)))();
  db.close();
}

const run = (path, sql) => new Database(path).exec(sql).close();
const altered = (sql) => (from, to) => {
  copyFileSync(from, to);
  run(to, sql);
};
const rebuilt = (pragma) => altered(`PRAGMA journal_mode = DELETE; PRAGMA ${pragma}; VACUUM; ${CHURN}`);

async function open(path) {
  const log = await openLog(path);
  onTestFinished(() => log.close());
  return log;
}

async function expectCleanErasure(log, path) {
  const size = bytesOnDisk(path).length;
  await log.append(async () => ({ entries: TOMBSTONE, erase: PRIVATE.map(({ position }) => position) }));
  expect([log.wipePending, bytesOnDisk(path).includes(SECRET)]).toEqual([false, false]);
  expect(statSync(path).size).toBeLessThan(size);
  await log.close();
  const db = new Database(path);
  expect(db.pragma('integrity_check', { simple: true })).toBe('ok');
  expect(db.prepare('SELECT * FROM entries').all().slice(0, -1)).toEqual(PUBLIC);
  db.close();
}

test.skipIf(NO_SQLITE3).each([
  ['VACUUM INTO', (from, to) => run(from, `VACUUM INTO '${to}'`)],
  ['.backup', (from, to) => execFileSync('sqlite3', [from, `.backup '${to}'`])],
  [
    '.dump',
    (from, to) => run(to, execFileSync('sqlite3', [from, '.dump'], { encoding: 'utf8', maxBuffer: 1e8 })),
  ],
  ['writes without secure_delete', altered(CHURN)],
  ['an index that someone added', altered(`CREATE INDEX headers ON entries (header); ${CHURN}`)],
  ['auto_vacuum = NONE', rebuilt('auto_vacuum = NONE')],
  ['auto_vacuum = FULL', rebuilt('auto_vacuum = FULL')],
  ['the smallest pages', rebuilt('page_size = 512')],
  ['the largest pages', rebuilt('page_size = 65536')],
])('erasing leaves no text in a store that came from %s', async (_, restore) => {
  const [from, to] = ['events.db', 'restored.db'].map((name) => join(tempDir(), name));
  const original = await open(from);
  await original.close();
  insertEntries(from);
  restore(from, to);
  const log = await open(to);
  expect([log.id, log.secret]).toEqual([original.id, original.secret]);
  await expectCleanErasure(log, to);
});

test('erasing leaves no text that another program moved while the store was open', async () => {
  const path = join(tempDir(), 'events.db');
  await (await open(path)).close();
  insertEntries(path);
  const log = await open(path);
  run(path, CHURN);
  await expectCleanErasure(log, path);
});

test('an erasure too large to checkpoint in one turn is wiped all the same', async () => {
  const path = join(tempDir(), 'events.db');
  const log = await open(path);
  const large = (word) => ({ header: '0', body: `"${word.repeat(1_500_000)}"` });
  await log.append(async () => ({ entries: [large(SECRET), large('<public>')] }));
  await log.append(async () => ({ entries: TOMBSTONE, erase: [1] }));
  expect([log.wipePending, bytesOnDisk(path).includes(SECRET)]).toEqual([false, false]);
  expect((await log.readBodies([2]))[0] === large('<public>').body).toBe(true);
});
