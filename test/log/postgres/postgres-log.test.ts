import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openLog } from '../../../src/log/open-log.js';
import { createDatabase, NO_POSTGRES, sql } from '../../support/postgres.js';
import { runCli } from '../../support/servers.js';

async function open(url) {
  const log = await openLog(url);
  onTestFinished(() => log.close());
  return log;
}

const append = (log, text) =>
  log.append(async () => ({ entries: [{ header: `"${text}"`, body: `"${text}"` }] }));

describe.skipIf(NO_POSTGRES)('the PostgreSQL log', () => {
  it('is created once when eight open it at once', async () => {
    const url = await createDatabase();
    const logs = await Promise.all(Array.from({ length: 8 }, () => open(url)));
    expect(new Set(logs.map(({ id }) => id)).size).toBe(1);
    expect(new Set(logs.map(({ secret }) => secret.toString('hex'))).size).toBe(1);
    expect(await sql(url, 'SELECT id FROM eventail_log')).toEqual([{ id: logs[0].id }]);
  });

  it('shows a follower every position in order while three writers race', async () => {
    const url = await createDatabase();
    const [follower, ...writers] = await Promise.all([0, 1, 2, 3].map(() => open(url)));
    const seen = [];
    let reading = Promise.resolve();
    follower.follow(() => {
      reading = reading.then(async () => {
        seen.push(...(await follower.read(seen.at(-1)?.position ?? 0, 1000).catch(() => [])));
      });
    });
    const write = async (log) => {
      for (let count = 0; count < 100; count++)
        await log.append(async (head) => ({ entries: [{ header: `${head + 1}`, body: '0' }] }));
    };
    await Promise.all(writers.map(write));
    await expect.poll(() => seen.at(-1)?.position).toBe(300);
    expect(seen).toEqual(Array.from({ length: 300 }, (_, at) => ({ position: at + 1, header: `${at + 1}` })));
  });

  it('lets two servers rewrite headers in opposite orders while a third erases', async () => {
    const url = await createDatabase();
    const [one, two, eraser] = await Promise.all([0, 1, 2].map(() => open(url)));
    const all = Array.from({ length: 1000 }, (_, at) => ({ position: at + 1, header: '"new"' }));
    await eraser.append(async () => ({ entries: all.map(() => ({ header: '"old"', body: '0' })) }));
    for (let round = 1; round <= 10; round++) {
      await Promise.all([
        one.rewriteHeaders(all),
        two.rewriteHeaders(all.toReversed()),
        eraser.append(async () => ({ entries: [{ header: '0', body: '0' }], erase: [round, 1001 - round] })),
      ]);
    }
    expect(await one.read(0, 980)).toEqual(all.slice(10, 990));
  });

  it('keeps text that the encoding of the database lacks', async () => {
    const log = await open(await createDatabase("ENCODING 'LATIN1'"));
    await append(log, '🦊中');
    expect(await log.readBodies([1])).toEqual(['"🦊中"']);
  });

  it('keeps one store in each schema', async () => {
    const url = await createDatabase();
    await sql(url, 'CREATE SCHEMA other');
    const [one, other] = [await open(url), await open(`${url}?options=-csearch_path%3Dother`)];
    await append(one, 'a');
    expect(other.id).not.toBe(one.id);
    expect(await other.read(0, 10)).toEqual([]);
  });

  it('keeps its store in the first schema of the search path, whatever later ones hold', async () => {
    const url = await createDatabase();
    const withPath = (path) => `${url}?options=-csearch_path%3D${path}`;
    const inPublic = await open(url);
    await expect(openLog(withPath('team,public'))).rejects.toThrow(/first schema .* does not exist/);
    await sql(url, 'CREATE SCHEMA team; CREATE SCHEMA "A,b"; CREATE SCHEMA AUTHORIZATION CURRENT_USER');
    const [inTeam, quoted] = [await open(withPath('Team,public')), await open(withPath('%22A,b%22,public'))];
    await append(inTeam, 'a');
    expect(new Set([inPublic.id, inTeam.id, quoted.id]).size).toBe(3);
    expect(await sql(url, 'SELECT id, last_position::int AS head FROM team.eventail_log')).toEqual([
      { id: inTeam.id, head: 1 },
    ]);
    // The default path begins with the user's own schema, which did not exist when the store was made.
    expect((await open(url)).id).toBe(inPublic.id);
  });

  it('refuses a newer format', async () => {
    const url = await createDatabase();
    await open(url);
    await sql(url, 'UPDATE eventail_log SET format = format + 1');
    await expect(openLog(url)).rejects.toThrow(/has format 4, and this release reads up to 3. Upgrade/);
  });

  it('says why it cannot connect, and never shows the password', async () => {
    const { username, password, host, pathname } = new URL(await createDatabase());
    const cases = [
      [`${username}:hunter2@${host}${pathname}`, /user or password is wrong/],
      [`${username}:${password}@${host}/nothing&password=hunter2`, /database does not exist/],
      [`${host}${pathname}?password=x&user=me;password=hunter2`, /user or password is wrong/],
      [`${username}:hunter2@${host}${pathname}?sslmode=verify-full`, /does not support SSL/],
      [`${username}:hunter2@${host}${pathname}?timeout=soon`, /number of seconds/],
      [`${username}:hunter2@${host}99999${pathname}`, /malformed/],
      [`${username}:hunter2/x@${host}${pathname}`, /malformed/],
      [`${username}:hunter2#x@${host}${pathname}`, /malformed/],
      [`${username}:hunter2?x@${host}${pathname}`, /malformed/],
      [`${username}:hunter2%ff@${host}${pathname}`, /malformed/],
      [`${username}:hunter2@${host}/x@${host}${pathname}`, /malformed/],
    ];
    for (const [rest, reason] of cases) {
      const error = await openLog(`postgres://${rest}`).catch((error) => error);
      expect(error.message).toMatch(reason);
      expect(inspect(error, { depth: 9, showHidden: true })).not.toMatch(new RegExp(`hunter2|${password}`));
    }
    expect(await runCli(['serve', '--port', '0', '--store', `postgresql://${cases[0][0]}`])).toEqual({
      code: 1,
      stdout: '',
      stderr: 'eventail: Cannot use the PostgreSQL store: the user or password is wrong.\n',
    });
  });
});
