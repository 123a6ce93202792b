import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { afterAll, onTestFinished } from 'vitest';
import { tempDir } from './servers.js';

const DEBIAN = '/usr/lib/postgresql';
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];

/** The folder of PostgreSQL's programs. */
export const POSTGRES_BIN = [
  ...process.env.PATH.split(delimiter),
  ...versions.map((version) => join(DEBIAN, version, 'bin')),
].find((dir) => ['initdb', 'postgres', 'pg_dump', 'pg_restore'].every((name) => existsSync(join(dir, name))));

/** For `describe.skipIf`. In CI nothing is skipped. */
export const NO_POSTGRES = !POSTGRES_BIN && !process.env.EVENTAIL_TEST_ALL;
if (NO_POSTGRES) console.warn('Skipping PostgreSQL tests: its server programs (initdb) are not installed.');

/** Runs one statement on a connection of its own, and returns the rows. */
export async function sql(url, text, values = undefined) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** PostgreSQL does not run as root. */
function account() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

/** A throw-away cluster on loopback. Its defaults are the worst for us: a crash loses recent commits. */
async function launchCluster() {
  if (!POSTGRES_BIN) throw new Error('PostgreSQL is not installed: initdb was not found.');
  const dir = mkdtempSync(join(tmpdir(), 'eventail-pg-'));
  const options = { ...account(), cwd: dir };
  if (options.uid) chownSync(dir, options.uid, options.gid);
  const password = randomUUID();
  writeFileSync(join(dir, 'password'), password, { mode: 0o644 });
  const flags = '-D data -U eventail -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync';
  await promisify(execFile)(join(POSTGRES_BIN, 'initdb'), flags.split(' '), options);
  const finder = createServer();
  const port = await listen(finder);
  await once(finder.close(), 'close');
  const settings = [
    'listen_addresses=127.0.0.1',
    'unix_socket_directories=',
    'synchronous_commit=off',
    'wal_writer_delay=10s',
    'default_transaction_isolation=serializable',
  ];
  let child: ReturnType<typeof spawn>;
  let exited: Promise<unknown>;
  const cluster = {
    url: `postgres://eventail:${password}@127.0.0.1:${port}/postgres`,
    async start() {
      const args = ['-D', 'data', '-p', port, ...settings.flatMap((setting) => ['-c', setting])];
      child = spawn(join(POSTGRES_BIN, 'postgres'), args, options);
      exited = once(child, 'close');
      let output = '';
      await new Promise((resolve, reject) => {
        child.stderr.on('data', (text) => {
          output = output.slice(-2000) + text;
          if (output.includes('ready to accept connections')) resolve();
        });
        exited.then(() => reject(new Error(`PostgreSQL did not start: ${output}`)));
      });
    },
    /** Every process exits at once and writes nothing more, so the next start has to recover. */
    async crash() {
      child.kill('SIGQUIT');
      await exited;
    },
    async remove() {
      await cluster.crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
  await cluster.start();
  return cluster;
}

/** A cluster for one test, which may crash it. */
export async function startCluster() {
  const cluster = await launchCluster();
  onTestFinished(() => cluster.remove());
  return cluster;
}

let shared: ReturnType<typeof launchCluster> | undefined;
afterAll(async () => (await shared)?.remove());

/** The URL of a new, empty database: in the cluster that `.ci/run` started, else in one for this file. */
export async function createDatabase(clauses = '') {
  if (!process.env.EVENTAIL_TEST_POSTGRES) shared ??= launchCluster();
  const admin = process.env.EVENTAIL_TEST_POSTGRES || (await shared).url;
  const name = `test_${randomUUID().slice(0, 8)}`;
  await sql(admin, `CREATE DATABASE ${name} TEMPLATE template0 ${clauses}`);
  return Object.assign(new URL(admin), { pathname: name }).href;
}

/** For suites that must hold on every store that outlives its server. `create` gives a `--store` value. */
export const DURABLE_STORES = [
  { name: 'SQLite', skip: false, create: async () => join(tempDir(), 'events.db') },
  { name: 'PostgreSQL', skip: NO_POSTGRES, create: () => createDatabase() },
];

export const STORES = [{ name: 'memory', skip: false, create: async () => 'memory' }, ...DURABLE_STORES];

/**
 * A network between a server and its database, at `url`. `onSend(link, bytes)` sees what the server sends before
 * it is passed on. A link that is `silent` drops all, even a close; one that is `deaf` is cut at the next answer.
 */
export async function startNetwork(database) {
  const { hostname, port } = new URL(database);
  const links = new Set();
  const network = {
    links,
    /** Whether new links are silent from the start. */
    silent: false,
    onSend(_link, _bytes) {},
    silence() {
      network.silent = true;
      for (const link of links) link.silent = true;
    },
  };
  const proxy = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const far = connect({ host: hostname, port, noDelay: true });
    const link = {
      silent: network.silent,
      deaf: false,
      listens: false,
      cut() {
        links.delete(link);
        near.destroy();
        far.destroy();
      },
    };
    links.add(link);
    near.on('data', (bytes) => {
      link.listens ||= bytes.includes('LISTEN ');
      network.onSend(link, bytes);
      if (!link.silent) far.write(bytes);
    });
    far.on('data', (bytes) => {
      if (link.deaf) link.cut();
      else if (!link.silent) near.write(bytes);
    });
    near.on('end', () => link.silent || far.end());
    far.on('end', () => link.silent || near.end());
    for (const socket of [near, far]) socket.on('error', () => link.silent || link.cut());
  });
  const url = Object.assign(new URL(database), { port: await listen(proxy) }).href;
  onTestFinished(() => {
    proxy.close();
    for (const link of links) link.cut();
  });
  return Object.assign(network, { url });
}
