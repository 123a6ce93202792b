import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FORMAT_VERSION } from '../../../src/log/log.js';
import { openLog } from '../../../src/log/open-log.js';
import { Keeper } from '../../../src/log/sqlite/keeper.js';
import { publish } from '../../support/clients.js';
import { runCli, spawnServer, startServer, tempDir } from '../../support/servers.js';

const newPath = () => join(tempDir(), 'events.db');

test('a store says its format, and a newer one is refused and left as it was', async () => {
  const path = newPath();
  await (await openLog(path)).close();
  const db = new Database(path);
  expect(db.pragma('user_version', { simple: true })).toBe(FORMAT_VERSION);
  db.exec(`PRAGMA user_version = ${FORMAT_VERSION + 1}`).close();
  const before = readFileSync(path);
  await expect(openLog(path)).rejects.toThrow(/has format 4, and this release reads up to 3. Upgrade/);
  expect(readFileSync(path)).toEqual(before);
});

test.each([
  ['a text file', (path) => writeFileSync(path, '{"type":"note"}\n'.repeat(99)), /not a database/],
  [
    "another program's database",
    (path) => new Database(path).exec('CREATE TABLE t (a)').close(),
    /another program/,
  ],
  [
    "another program's database after a crash",
    (path) => {
      const live = newPath();
      const db = new Database(live).exec('PRAGMA journal_mode = WAL; CREATE TABLE t (a)');
      for (const suffix of ['', '-wal', '-shm']) copyFileSync(live + suffix, path + suffix);
      db.close();
    },
    /another program/,
  ],
])('%s is refused and left as it was', async (_, make, reason) => {
  const dir = tempDir();
  const path = join(dir, 'events.db');
  make(path);
  const state = () => [readdirSync(dir), readFileSync(path), statSync(path).mode];
  const before = state();
  await expect(openLog(path)).rejects.toThrow(reason);
  expect(state()).toEqual(before);
});

test('small commits go on while a large one is copied out of the WAL, and a second large one waits', async () => {
  const log = await openLog(newPath());
  onTestFinished(() => log.close());
  const append = (length) =>
    log.append(async () => ({ entries: [{ header: '0', body: '1'.repeat(length) }] }));
  const { checkpoint } = Keeper.prototype;
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const copies = vi.spyOn(Keeper.prototype, 'checkpoint').mockImplementation(async function () {
    await released;
    return checkpoint.call(this);
  });
  onTestFinished(() => {
    release();
    copies.mockRestore();
  });

  await append(9e6);
  await append(1);
  expect(copies).toHaveBeenCalledTimes(1);
  let hasEnded = false;
  const second = append(9e6).then(() => {
    hasEnded = true;
  });
  await expect.poll(() => log.read(0, 9)).toHaveLength(3);
  await setImmediate();
  expect(hasEnded).toBe(false);
  release();
  await second;
  expect((await log.readBodies([1, 2, 3])).map(({ length }) => length)).toEqual([9e6, 1, 9e6]);
});

test('a folder is refused by name', async () => {
  const dir = tempDir();
  await expect(openLog(dir)).rejects.toThrow(`Cannot use "${dir}" as the store`);
});

test('a second server on the file is refused, by any name and from any process, and the first goes on', async () => {
  const path = newPath();
  const first = await startServer({ store: path });
  symlinkSync(path, `${path}.link`);
  await expect(openLog(`${path}.link`)).rejects.toThrow(/another Eventail server has it open/);
  const { code, stderr } = await runCli(['serve', '--port', '0', '--store', path]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/another Eventail server has it open/)]);
  expect((await publish(first.url, [{ type: 'note' }])).stored).toBe(1);
  await first.close();
  expect((await publish((await spawnServer(['--store', path])).url, [{ type: 'note' }])).stored).toBe(1);
});

test.skipIf(process.platform === 'win32').each(['new', 'empty'])(
  'a %s file becomes private, with its WAL',
  async (kind) => {
    const dir = tempDir();
    if (kind === 'empty') writeFileSync(join(dir, 'a.db'), '', { mode: 0o644 });
    const log = await openLog(join(dir, 'a.db'));
    onTestFinished(() => log.close());
    await log.append(async () => ({ entries: [{ header: '[]', body: '[]' }] }));
    const modes = readdirSync(dir).map((name) => [name, statSync(join(dir, name)).mode & 0o777]);
    expect(Object.fromEntries(modes)).toEqual({
      'a.db': 0o600,
      'a.db-lock': 0o600,
      'a.db-shm': 0o600,
      'a.db-wal': 0o600,
    });
  },
);

test.each([
  'mysql://me:hunter2@127.0.0.1/events',
  'sqlite://events.db',
  'sqlite:events.db',
  'file:events.db',
  ':memory:',
  'Memory',
  'postgres',
  'postgres:/me:hunter2@127.0.0.1/events',
  'postgres//me:hunter2@127.0.0.1/events',
  'postgres//127.0.0.1/events',
  ' postgres://me:hunter2@127.0.0.1/events',
  'postgresql+psycopg://me:hunter2@127.0.0.1/events',
  '//me:hunter2@127.0.0.1/events',
  'host=127.0.0.1 password=hunter2',
])('the store %j does not become a file', async (store) => {
  const error = await openLog(store).catch((error) => error);
  expect(error.message).toMatch(/^The store must be "memory", a postgres:\/\/ URL or the path/);
  expect(error.message).not.toContain('hunter2');
  expect(existsSync(store)).toBe(false);
});

test('a path may have any name, and its folders are made', async () => {
  const path = join(tempDir(), 'day=1', '12:00 #1?.db');
  await (await openLog(path)).close();
  expect(statSync(path).size).toBeGreaterThan(0);
});
