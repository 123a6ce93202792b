import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { openLog } from '../../../src/log/open-log.js';
import { query } from '../../support/clients.js';
import { bytesOnDisk } from '../../support/disk.js';
import { seeded } from '../../support/random.js';
import { spawnServer, tempDir } from '../../support/servers.js';

const secret = (run) => `<secret ${run}>`;

/** Twelve runs that take turns, with events of mixed sizes. Without the wiper, about one erasure in ten leaks. */
function interleavedRuns(seed) {
  const random = seeded(seed);
  const live = Array.from({ length: 12 }, (_, run) => run);
  let next = live.length;
  return {
    events: (count) =>
      Array.from({ length: count }, () => {
        const run = live[random.below(1 + random.below(live.length))];
        return { run, text: secret(run).repeat(1 + random.below(random.pick([3, 3, 30, 30, 30, 600]))) };
      }),
    retire: () => live.splice(random.below(live.length), 1, next++)[0],
  };
}

/** A backup in another process, which is in the middle of reading until the function returned is called. */
async function startReader(path) {
  const driver = createRequire(import.meta.url).resolve('better-sqlite3');
  const script = `const db = require(process.argv[1])(process.argv[2], { readonly: true });
    db.exec('BEGIN').prepare('SELECT count(*) FROM entries').get();
    console.log('reading');
    process.stdin.resume().on('end', () => db.close());`;
  const child = spawn(process.execPath, ['-e', script, driver, path]);
  onTestFinished(() => child.kill());
  await once(child.stdout, 'data');
  return () => {
    child.stdin.end();
    return once(child, 'close');
  };
}

test.each([1, 2, 3, 4, 5])(
  '40 erasures among interleaved runs leave no text and harm no other (seed %i)',
  async (seed) => {
    const path = join(tempDir(), 'events.db');
    const log = await openLog(path);
    onTestFinished(() => log.close());
    const runs = interleavedRuns(seed);
    const [kept, random] = [new Map(), seeded(seed)];
    for (let round = 0; round < 40; round++) {
      // Commits of mixed sizes make rows of one entry and of several.
      for (const events = runs.events(round ? 60 : 1000); events.length > 0; ) {
        await log.append(async (head) => ({
          entries: events.splice(0, random.pick([1, 1, 2, 5, 30])).map(({ run, text }, index) => {
            kept.set(head + 1 + index, { run, body: JSON.stringify(text) });
            return { header: JSON.stringify([secret(run)]), body: JSON.stringify(text) };
          }),
        }));
      }
      // Headers that grow and shrink move rows between pages.
      const moved = [...kept].filter(([position]) => seed > 3 && position % 7 === round % 7);
      if (moved.length > 0) {
        await log.rewriteHeaders(
          moved.map(([position, { run }]) => ({
            position,
            header: `"${secret(run).repeat(1 + ((position + round) % 30))}"`,
          })),
        );
      }
      const run = runs.retire();
      const erase = [...kept.keys()].filter((position) => kept.get(position).run === run);
      expect(bytesOnDisk(path).includes(secret(run))).toBe(erase.length > 0);
      await log.append(async () => ({ entries: [{ header: '{}', body: 'null' }], erase }));
      for (const position of erase) kept.delete(position);
      expect(bytesOnDisk(path).includes(secret(run)), `round ${round}`).toBe(false);
    }
    expect(await log.readBodies([...kept.keys()])).toEqual([...kept.values()].map(({ body }) => body));
    await log.close();
    const db = new Database(path);
    expect(db.pragma('integrity_check', { simple: true })).toBe('ok');
    db.close();
  },
);

test.each(['the backup ends', 'kill -9'])(
  'erasures during a backup succeed, and are wiped after %s',
  async (ending) => {
    const store = join(tempDir(), 'events.db');
    let server = await spawnServer(['--store', store]);
    const runs = interleavedRuns(7);
    const events = runs
      .events(6000)
      .map(({ run, text }) => ({ type: 'note', runId: `${run}`, details: { text } }));
    await fetch(`${server.url}/events`, { method: 'POST', body: JSON.stringify(events) });
    const pending = async () =>
      /^eventail_wipe_pending 1/m.test(await (await fetch(`${server.url}/metrics`)).text());

    const endBackup = await startReader(store);
    const erased = [0, 1, 2, 3, 4, 6, 7, 8];
    for (const run of erased) {
      const { deleteRun } = await query(server.url, `mutation { deleteRun(id: "${run}") }`);
      expect(deleteRun).toBe(events.filter(({ runId }) => runId === `${run}`).length);
    }
    const left = () => {
      const bytes = bytesOnDisk(store);
      return [...erased, 5].filter((run) => bytes.includes(secret(run)));
    };
    expect([await pending(), left()]).toEqual([true, [...erased, 5]]);

    if (ending === 'kill -9') await server.kill();
    await endBackup();
    if (ending === 'kill -9') server = await spawnServer(['--store', store]);
    await expect.poll(pending).toBe(false);
    expect(left()).toEqual([5]);
    const { events: page } = await query(server.url, '{ events(filter: { text: "secret" }) { totalCount } }');
    expect(page.totalCount).toBe(events.filter(({ runId }) => !erased.includes(Number(runId))).length);
  },
);
