import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { newStorePath } from '../harness/folder.mjs';
import { interleave, median, quantile, timed } from '../harness/measure.mjs';
import { connect, POSTGRES, withDatabase } from '../harness/postgres.mjs';
import { startProcess, stopAll } from '../harness/processes.mjs';
import { atMost, duration, figure, heading, percent, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { EventSource } from '../load/events.mjs';
import { graphql } from '../load/http.mjs';
import { publishBatch, publishFor, publishOne } from '../load/publish.mjs';

const IDLE_PROJECTS = 100;
/** Longer than a PostgreSQL store's heartbeat. */
const IDLE_MS = 6000;

const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;

async function start(store, projects) {
  const server = await startProcess('servers/eventail-projects.mjs', { flags: ['--expose-gc'] });
  return { ...server, port: await server.call('listen', { store, projects }) };
}

async function countConnections(store) {
  const client = await connect(store);
  const { rowCount } = await client.query(
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'eventail'",
  );
  await client.end();
  return rowCount;
}

/** A server whose projects have each taken 50 events and answered a query, and have then been left alone. */
async function idleFootprint(store, count) {
  const names = Array.from({ length: count }, (_, index) => `p${index}`);
  const server = await start(store, Object.fromEntries(names.map((name) => [name, {}])));
  for (const project of ['default', ...names]) {
    await publishBatch({ ...server, project }, new EventSource().take(50));
    const { runStats } = await graphql({ ...server, project }, '{ runStats { count } }');
    assert.ok(runStats.count > 0);
  }
  const before = await server.call('cpuUsage');
  const ms = await timed(() => sleep(size(IDLE_MS, 1000)));
  const after = await server.call('cpuUsage');
  const cpu = (after.user + after.system - before.user - before.system) / 1000 / ms;
  const connections = store.startsWith('postgres') ? await countConnections(store) : null;
  const footprint = await server.call('footprint');
  await server.stop();
  return { ...footprint, cpu, connections };
}

async function idleRows(name, store) {
  const [alone, many] = [await idleFootprint(store, 0), await idleFootprint(store, IDLE_PROJECTS)];
  const each = (key) => (many[key] - alone[key]) / IDLE_PROJECTS;
  return [
    [name, 'resident memory of each, child processes included', ...atMost(each('resident'), 3e6, megabytes)],
    [name, 'live heap of each', ...reported(each('live'), megabytes)],
    [name, 'further processes', ...atMost(many.processes - alone.processes, 0, whole)],
    [name, 'share of a core, for all', ...reported(many.cpu, percent)],
    ...(many.connections === null
      ? []
      : [[name, 'connections, for all', ...atMost(many.connections, 9, whole)]]),
  ];
}

/** Times single writes to the default project, while four publishers keep trying the project `other`. */
async function writesBeside(server, isTroubled) {
  let isOver = false;
  const keepTrying = async () => {
    for (const source = new EventSource(); !isOver; await sleep(20)) {
      const isStored = await publishOne({ ...server, project: 'other' }, source.take(1)).then(
        () => true,
        () => false,
      );
      // One that waited for the lock is stored when that is given up.
      assert.ok(isOver || isStored !== isTroubled);
    }
  };
  const others = Array.from({ length: 4 }, keepTrying);
  const samples = [];
  const source = new EventSource();
  for (const end = performance.now() + size(1000, 300); performance.now() < end; )
    samples.push(await timed(() => publishOne(server, source.take(1))));
  isOver = true;
  return { samples, others: Promise.all(others) };
}

/** @param trouble Begins the trouble, and returns the function that ends it. */
async function troubleRow(name, calm, troubled, trouble) {
  const rounds = await interleave(
    [false, true],
    async (isTroubled) => {
      const end = isTroubled ? await trouble() : undefined;
      const { samples, others } = await writesBeside(isTroubled ? troubled : calm, isTroubled);
      await end?.();
      await others;
      return samples;
    },
    { rest: () => 0 },
  );
  const [before, during] = rounds.map((samples) => samples.flat());
  const slowest = (samples) => duration(Math.max(...samples));
  return [
    name,
    slowest(before),
    slowest(during),
    ...atMost(quantile(during, 0.95) / quantile(before, 0.95), 1.5),
  ];
}

async function sqliteTroubleRows() {
  const store = newStorePath();
  const server = await start(store, { other: {} });
  const silent = createServer((socket) => socket.on('error', () => {}).resume());
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const url = `postgres://127.0.0.1:${silent.address().port}/events?timeout=1`;
  const cutOff = await start(newStorePath(), { other: { store: url } });
  const lock = () => {
    const db = new Database(`${store}-projects/other.db`).exec('BEGIN IMMEDIATE');
    return () => db.close();
  };
  const rows = [
    await troubleRow('another program holds its SQLite lock', server, server, lock),
    await troubleRow('its database has been silent since the start', server, cutOff, () => {}),
  ];
  await stopAll();
  silent.close();
  return rows;
}

async function postgresTroubleRow(store) {
  const server = await start(store, { other: {} });
  const row = await troubleRow(
    'its PostgreSQL tables are locked, in the same database',
    server,
    server,
    async () => {
      const client = await connect(store);
      await client.query('BEGIN; LOCK eventail_other.eventail_log, eventail_other.eventail_rows');
      return () => client.end();
    },
  );
  await server.stop();
  return row;
}

/** Two servers list the project `both`, and each also lists one of its own. */
async function spreadRows(store) {
  const servers = [await start(store, { both: {}, a: {} }), await start(store, { both: {}, b: {} })];
  const rows = [];
  for (const [batch, send] of [
    [100, publishBatch],
    [1, publishOne],
  ]) {
    const contenders = [
      ['both', 'both'],
      ['a', 'b'],
    ].map((names) =>
      servers.map((server, at) => ({
        server: { ...server, project: names[at] },
        send,
        sources: Array.from({ length: 4 }, () => new EventSource()),
      })),
    );
    const rates = await interleave(contenders, async (pair) => {
      const started = performance.now();
      const counts = await Promise.all(pair.map((each) => publishFor(size(1500, 500), each, batch)));
      return ((counts[0] + counts[1]) / (performance.now() - started)) * 1000;
    });
    const [onOne, onTwo] = rates.map(median);
    rows.push([
      batch === 1 ? 'single events' : `batches of ${batch}`,
      figure(onOne),
      figure(onTwo),
      ...reported(onTwo / onOne),
    ]);
  }
  await stopAll();
  return rows;
}

export default async function projects() {
  const idle = await idleRows('SQLite', newStorePath());
  if (POSTGRES) idle.push(...(await withDatabase((store) => idleRows('PostgreSQL', store))));
  heading(
    'Idle projects',
    `What ${IDLE_PROJECTS} projects add to a server. Each has stored 50 events and answered a query.`,
  );
  table(['store', 'measure', 'value'], idle);

  const trouble = await sqliteTroubleRows();
  if (POSTGRES) trouble.push(await withDatabase(postgresTroubleRow));
  heading(
    "Writes beside another project's trouble",
    'Single events, against the same while the other project works.',
  );
  table(
    ['the other project', 'slowest write without', 'with the trouble', 'p95 with, against without'],
    trouble,
  );

  if (!POSTGRES) return console.log('\nSet BENCH_POSTGRES to measure PostgreSQL, and two servers.');
  const spread = await withDatabase(spreadRows);
  heading(
    'Two servers',
    'Each has four publishers, and both use one PostgreSQL database on the same machine.',
  );
  table(['requests', 'on one project, events/s', 'on two projects', 'two against one'], spread);
}
