import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../../src/client/index.js';
import { post, query, subscribeSse, subscribeWs } from '../../support/clients.js';
import { createDatabase, NO_POSTGRES, sql, startNetwork } from '../../support/postgres.js';
import { startServer, tempDir } from '../../support/servers.js';
import { captureLog, health, idsIn, note, scrape } from './support.js';

const TAIL = 'subscription { events(from: BEGINNING) { id } }';
const named = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}`, {}]));

test('a SQLite project that is locked at the start costs the others nothing, and comes back', async () => {
  const store = join(tempDir(), 'events.db');
  await (await startServer({ store, projects: { other: {} } })).close();
  // The default project is no different from the others in this.
  const holder = new Database(store).exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
  const { url, project, publish } = await startServer({ store, projects: { other: {} } });
  expect(await project('other').publish([note('a')])).toMatchObject([{ status: 'STORED' }]);
  await expect(publish([note('a')])).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
  expect((await post(url, '{ headCursor }')).status).toBe(503);
  expect(await Promise.all(['', '/p/default', '/p/other'].map((path) => health(url + path)))).toEqual([
    [200, 'degraded'],
    [503, 'unavailable'],
    [200, 'ok'],
  ]);
  expect(await scrape(url)).toMatchObject({
    'eventail_store_up{project="default"}': 0,
    'eventail_store_up{project="other"}': 1,
  });
  expect(await query(`${url}/p/other`, '{ projects }')).toEqual({ projects: ['default', 'other'] });
  // An EventSource would give up for good on a 503.
  const stream = subscribeSse(url, TAIL);
  await expect.poll(() => stream.completed && stream.errors[0].extensions.code).toBe('STORE_UNAVAILABLE');

  const client = createClient({ url });
  onTestFinished(() => client.close());
  const live = client.iterate(TAIL);
  client.publish(note('waited'));
  holder.close();
  expect((await live.next()).value).toEqual({ events: { id: 'waited' } });
  expect(await health(url)).toEqual([200, 'ok']);
});

test.skipIf(process.platform !== 'linux')(
  'SQLite projects share one lock process, and still keep a second server out',
  async () => {
    const children = () =>
      readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').split(' ').filter(Boolean);
    const before = children();
    const store = join(tempDir(), 'events.db');
    const server = await startServer({ store, projects: named(5) });
    expect(children()).toHaveLength(before.length + 1);
    const p4 = `${store}-projects/p4.db`;
    await expect(startServer({ projects: { x: { store: p4 } } })).rejects.toThrow(
      /project "x".*another Eventail server/,
    );
    const bystander = await startServer({ store: join(tempDir(), 'events.db') });
    await server.project('p4').publish([note('a')]);
    await server.close();
    const next = await startServer({ store: p4 });
    expect(await idsIn(next.url)).toEqual(['a']);
    await Promise.all([next.close(), bystander.close()]);
    expect(children()).toEqual(before);
  },
);

describe.skipIf(NO_POSTGRES)('projects on PostgreSQL', () => {
  test('one whose database is silent at the start comes back, and its password is in no log or error', async () => {
    const network = await startNetwork(await createDatabase());
    network.silence();
    const address = new URL(network.url);
    address.password ||= 'hunter2';
    const log = captureLog();
    const { url } = await startServer({
      logLevel: 'info',
      projects: { far: { store: `${address}?timeout=2` } },
    });
    const refusal = await post(`${url}/p/far`, '{ headCursor }');
    expect(refusal).toMatchObject({
      status: 503,
      errors: [{ message: expect.stringContaining('"far" is down') }],
    });
    await expect.poll(() => log.join()).toMatch(/"project":"far".*did not answer within the timeout/);
    network.silent = false;
    await expect.poll(() => health(`${url}/p/far`)).toEqual([200, 'ok']);
    expect(JSON.stringify([log, refusal])).not.toContain(address.password);
  });

  test('neither a start nor a shutdown waits for a database that stays silent', async () => {
    const network = await startNetwork(await createDatabase());
    network.silence();
    const server = await startServer({ projects: { far: { store: `${network.url}?timeout=3600` } } });
    expect(await health(server.url)).toEqual([200, 'degraded']);
    await server.close();
  });

  test('the start fails if a database does not exist, if two URLs lead to one store, or if no project opens', async () => {
    const store = await createDatabase();
    await expect(startServer({ projects: { a: { store: `${store}x` } } })).rejects.toThrow(
      /project "a".*database does not exist/,
    );
    await expect(startServer({ store, projects: { a: { store: `${store}?timeout=9` } } })).rejects.toThrow(
      /Its store is that of the project/,
    );
    const network = await startNetwork(store);
    network.silence();
    await expect(startServer({ store: `${network.url}?timeout=1`, projects: { a: {} } })).rejects.toThrow(
      /project "default".*did not answer/,
    );
  });

  test('writes go on while more projects wait for a lock than there are shared connections', async () => {
    const store = await createDatabase();
    const projects = named(12);
    const server = await startServer({ store: `${store}?timeout=3600`, projects });
    const holder = new pg.Client(store);
    await holder.connect();
    onTestFinished(() => holder.end());
    const tables = Object.keys(projects).map((name) => `eventail_${name}.eventail_log`);
    await holder.query(`BEGIN; LOCK ${tables.join()}`);
    const stuck = Object.keys(projects).map((name) => server.project(name).publish([note('a')]));
    const waiting =
      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    await expect.poll(async () => (await sql(store, waiting)).length).toBe(12);
    expect(await server.publish([note('a')])).toMatchObject([{ status: 'STORED' }]);
    await holder.query('COMMIT');
    expect((await Promise.all(stuck)).flat().map(({ status }) => status)).toEqual(Array(12).fill('STORED'));
  });

  test('thirty projects rest on a few connections, and each hears of what another server writes', async () => {
    const store = await createDatabase();
    const projects = named(30);
    const near = await startServer({ store: `${store}?application_name=near&timeout=3600`, projects });
    const far = await startServer({ store, projects });
    const names = ['p0', 'p17', 'p29'];
    const inboxes = names.map((name) => subscribeWs(`${near.url}/p/${name}`, TAIL));
    await expect.poll(() => near.subscriptionCount).toBe(3);
    for (const name of names) await far.project(name).publish([note(name)]);
    await expect.poll(() => inboxes.map(({ items }) => items)).toEqual(names.map((id) => [{ id }]));
    const open =
      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'near'";
    await expect.poll(async () => (await sql(store, open)).length).toBeLessThanOrEqual(9);
  });

  test('two stores of one database keep their projects of the same name apart', async () => {
    const store = await createDatabase();
    await sql(store, 'CREATE SCHEMA team');
    const projects = { staging: {} };
    const one = await startServer({ store, projects });
    const two = await startServer({ store: `${store}?options=-csearch_path%3Dteam`, projects });
    await one.project('staging').publish([note('one')]);
    await two.project('staging').publish([note('two')]);
    expect([await idsIn(`${one.url}/p/staging`), await idsIn(`${two.url}/p/staging`)]).toEqual([
      ['one'],
      ['two'],
    ]);
    const schemas = await sql(
      store,
      "SELECT schemaname FROM pg_tables WHERE tablename = 'eventail_log' ORDER BY 1",
    );
    expect(schemas.map(({ schemaname }) => schemaname)).toEqual([
      'eventail_staging',
      'public',
      'team',
      'team_staging',
    ]);
  });
});
