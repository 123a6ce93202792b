import { execFileSync, spawnSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  linkSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openLog } from '../../../src/log/open-log.js';
import { tempDir } from '../../support/servers.js';

const NO_SQLITE3 = Boolean(spawnSync('sqlite3', ['--version']).error) && !process.env.EVENTAIL_TEST_ALL;
const SUFFIXES = ['', '-wal', '-shm', '-lock'];

const append = (log) => log.append(async () => ({ entries: [{ header: '0', body: '0' }] }));

/** A store with one entry. This process plays the program that embeds the server. */
async function start() {
  const path = join(tempDir(), 'events.db');
  const log = await openLog(path);
  onTestFinished(() => log.close());
  await append(log);
  return { path, log };
}

/** How many entries a start would find if the process died now. */
function survivors(path) {
  const copy = join(tempDir(), 'events.db');
  for (const suffix of ['', '-wal'])
    if (existsSync(path + suffix)) copyFileSync(path + suffix, copy + suffix);
  const db = new Database(copy);
  try {
    expect(db.pragma('integrity_check', { simple: true })).toBe('ok');
    return db.prepare('SELECT count(*) FROM entries').pluck().get();
  } finally {
    db.close();
  }
}

function replaceWithCopy(file) {
  copyFileSync(file, `${file}.new`);
  renameSync(`${file}.new`, file);
}

const each = (suffixes, act) => (path) => {
  for (const suffix of suffixes) act(path + suffix);
};

describe.skipIf(process.platform === 'win32')('a SQLite store in use', () => {
  test.skipIf(NO_SQLITE3).each([
    ['reads all its files', each(SUFFIXES, readFileSync)],
    ['deletes the -wal', each(['-wal'], rmSync)],
    ['deletes the -shm', each(['-shm'], rmSync)],
    ['deletes the -lock', each(['-lock'], rmSync)],
    ['deletes all three', each(SUFFIXES.slice(1), rmSync)],
    ['replaces the -wal', each(['-wal'], replaceWithCopy)],
    ['replaces the -shm', each(['-shm'], replaceWithCopy)],
    ['replaces the -lock', each(['-lock'], replaceWithCopy)],
    ['writes over the -lock', (path) => writeFileSync(`${path}-lock`, 'text'.repeat(99))],
  ])('loses nothing and admits no second server when its host %s', async (_, meddle) => {
    const { path, log } = await start();
    meddle(path);
    await append(log);
    readFileSync(path);
    const wal = statSync(`${path}-wal`).ino;
    execFileSync('sqlite3', [path, `VACUUM INTO '${path}.bak'`]);
    await expect(openLog(path)).rejects.toThrow(/another Eventail server has it open/);
    expect(statSync(`${path}-wal`).ino).toBe(wal);
    await append(log);
    expect([survivors(`${path}.bak`), survivors(path)]).toEqual([2, 3]);
    await log.close();
    const next = await openLog(path);
    expect(await next.read(0, 9)).toHaveLength(3);
    await next.close();
  });

  test('admits no second server through a hard link', async () => {
    const { path } = await start();
    linkSync(path, `${path}.link`);
    await expect(openLog(`${path}.link`)).rejects.toThrow(/another Eventail server has it open/);
  });

  test('saves the commits in a deleted WAL with no further write, and on closing', async () => {
    const { path, log } = await start();
    rmSync(`${path}-wal`);
    await expect.poll(() => survivors(path)).toBe(1);
    await append(log);
    rmSync(`${path}-wal`);
    await log.close();
    expect(survivors(path)).toBe(2);
  });

  test('refuses writes while the file is away, and the moved file is whole', async () => {
    const { path, log } = await start();
    renameSync(path, `${path}.away`);
    await expect(append(log)).rejects.toThrow(/moved, deleted or replaced/);
    // The retry of a commit that was under way at the move adds nothing, and must not be acknowledged either.
    await expect(log.append(async () => ({ entries: [] }))).rejects.toThrow(/moved, deleted or replaced/);
    expect(survivors(`${path}.away`)).toBe(1);
    renameSync(`${path}.away`, path);
    await append(log);
    expect(survivors(path)).toBe(2);
  });

  test.each([
    ['the file is deleted', rmSync, /moved, deleted or replaced/],
    ['the file is replaced', replaceWithCopy, /moved, deleted or replaced/],
    ['the file is overwritten', (path) => writeFileSync(path, 'text'), /overwritten/],
    ['the WAL is emptied', each(['-wal'], truncateSync), /overwritten/],
  ])('acknowledges nothing once %s, and leaves the file alone', async (_, meddle, reason) => {
    const { path, log } = await start();
    meddle(path);
    const state = () => existsSync(path) && readFileSync(path);
    const before = state();
    await expect(append(log)).rejects.toThrow(reason);
    await expect(log.probe()).rejects.toThrow(reason);
    await log.close();
    expect(state()).toEqual(before);
  });

  test.skipIf(process.platform !== 'linux').each([
    ['while it is idle', 1],
    ['as it copies a large commit out of the WAL', 20e6],
  ])('takes its locks again and loses nothing if their process is killed %s', async (_, length) => {
    const children = () =>
      readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').split(' ').filter(Boolean);
    const others = children();
    const { path, log } = await start();
    const [keeper] = children().filter((pid) => !others.includes(pid));
    await log.append(async () => ({ entries: [{ header: '0', body: '1'.repeat(length) }] }));
    process.kill(Number(keeper), 'SIGKILL');
    await expect.poll(children).not.toContain(keeper);
    await append(log);
    await expect(openLog(path)).rejects.toThrow(/another Eventail server has it open/);
    await log.close();
    expect(children()).toEqual(others);
    expect(survivors(path)).toBe(3);
  });
});
