import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { inspect, promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { openLog } from '../../../src/log/open-log.js';
import { Connector } from '../../../src/log/postgres/connector.js';
import { parseUrl } from '../../../src/log/postgres/url.js';
import { NO_POSTGRES, POSTGRES_BIN, sql } from '../../support/postgres.js';
import { tempDir } from '../../support/servers.js';
import { createLab, freePort, PASSWORD } from './tls-cluster.js';

const MODES = ['', 'disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const HOW = `SELECT CASE WHEN ssl THEN 'tls' ELSE 'clear' END AS how FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;

async function byPsql(url) {
  try {
    return (await promisify(execFile)(join(POSTGRES_BIN, 'psql'), ['-XAtwc', HOW, url])).stdout.trim();
  } catch (error) {
    // It exits with 2 when it cannot connect.
    if (error.code === 2) return 'refused';
    throw error;
  }
}

async function byEventail(url) {
  const connector = new Connector(parseUrl(url));
  try {
    const client = await connector.connect().catch(() => undefined);
    return client ? (await client.query(HOW)).rows[0].how : 'refused';
  } finally {
    connector.close();
  }
}

async function expectLikePsql(url, outcome = undefined) {
  const [ours, theirs] = await Promise.all([byEventail(url), byPsql(url)]);
  expect(ours, url).toBe(theirs);
  if (outcome) expect(ours, url).toBe(outcome);
  return ours;
}

describe.skipIf(NO_POSTGRES)('connecting to PostgreSQL', () => {
  let lab: Awaited<ReturnType<typeof createLab>>;
  const servers = {};
  const file = (name) => join(lab.dir, name);
  const urlOf = (user, addresses, query = {}) =>
    `postgres://${user}:${PASSWORD}@${addresses}/postgres?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;
  const at = (server, user, query = {}) => urlOf(user, servers[server].address, query);

  /** Copies files into `~/.postgresql`. */
  function install(files) {
    const folder = join(process.env.HOME, '.postgresql');
    mkdirSync(folder, { recursive: true });
    for (const [name, source] of Object.entries(files)) {
      copyFileSync(file(source), join(folder, name));
      chmodSync(join(folder, name), 0o600);
    }
    return folder;
  }

  beforeAll(async () => {
    lab = await createLab();
    servers.none = await lab.start({});
    for (const certificate of ['right', 'misnamed', 'common-name'])
      servers[certificate] = await lab.start({ certificate });
  }, 60_000);
  afterAll(() => lab?.remove());
  beforeEach(() => void vi.stubEnv('HOME', tempDir()));
  afterEach(() => vi.unstubAllEnvs());

  // The outcomes are in the order of MODES: with TLS, in the clear, or refused.
  it.each([
    ['none', 'anyhow', '', 'cccc---'],
    ['none', 'anyhow', 'ca.crt', 'cccc---'],
    ['right', 'anyhow', '', 'TccTT--'],
    ['right', 'anyhow', 'ca.crt', 'TccTTTT'],
    ['right', 'anyhow', 'other.crt', 'cccc---'],
    ['right', 'secure', '', 'T-TTT--'],
    ['right', 'secure', 'ca.crt', 'T-TTTTT'],
    ['right', 'secure', 'other.crt', '-------'],
    ['right', 'plain', 'ca.crt', 'cccc---'],
    ['right', 'client', 'ca.crt', '-------'],
    ['misnamed', 'anyhow', 'ca.crt', 'TccTTT-'],
    ['common-name', 'anyhow', 'ca.crt', 'TccTTTT'],
  ])(
    'each sslmode does as in psql: certificate %s, user %s, root %j',
    async (server, user, root, expected) => {
      let outcomes = '';
      for (const sslmode of MODES) {
        const outcome = await expectLikePsql(at(server, user, { sslmode, sslrootcert: root && file(root) }));
        outcomes += { tls: 'T', clear: 'c', refused: '-' }[outcome];
      }
      expect(outcomes).toBe(expected);
    },
  );

  it('reads the variables and the default files as psql does', async () => {
    vi.stubEnv('PGSSLMODE', 'disable');
    await expectLikePsql(at('right', 'anyhow'), 'clear');
    await expectLikePsql(at('right', 'anyhow', { sslmode: 'require' }), 'tls');
    vi.stubEnv('PGSSLMODE', 'verify-full');
    install({ 'root.crt': 'other.crt' });
    await expectLikePsql(at('right', 'anyhow', { sslmode: 'require' }), 'refused');
    install({ 'root.crt': 'ca.crt', 'postgresql.crt': 'client.crt', 'postgresql.key': 'client.key' });
    await expectLikePsql(at('right', 'client'), 'tls');
    await expectLikePsql(at('misnamed', 'client'), 'refused');
    vi.stubEnv('PGSSLROOTCERT', file('other.crt'));
    await expectLikePsql(at('right', 'client'), 'refused');
  });

  it('shows the client certificate that the URL names', async () => {
    const sslkey = join(install({ key: 'client.key' }), 'key');
    await expectLikePsql(at('right', 'client', { sslcert: file('client.crt'), sslkey }), 'tls');
  });

  it.each([
    ['right', 'anyhow', 'tls'],
    ['right', 'bare', 'refused'],
    ['right', 'admin', 'refused'],
    ['none', 'anyhow', 'refused'],
  ])('channel_binding=require does as in psql: certificate %s, user %s', async (server, user, outcome) => {
    await expectLikePsql(at(server, user, { channel_binding: 'require' }), outcome);
  });

  it('says what to mend, and never shows the password', async () => {
    const sslrootcert = file('ca.crt');
    for (const [url, remedy] of [
      [at('none', 'anyhow', { sslmode: 'require' }), /Switch ssl on there/],
      [at('right', 'anyhow', { sslmode: 'verify-ca' }), /Name its file in sslrootcert/],
      [at('right', 'anyhow', { sslmode: 'verify-full' }), /Name the right one in sslrootcert/],
      [at('right', 'secure', { sslrootcert: file('other.crt') }), /Name the right one in sslrootcert/],
      [at('misnamed', 'anyhow', { sslmode: 'verify-full', sslrootcert }), /for another host/],
      [at('right', 'secure', { sslmode: 'disable' }), /may demand another sslmode/],
      [at('right', 'secure').replace(PASSWORD, `${PASSWORD}x`), /password is wrong/],
      [at('right', 'anyhow', { sslmode: PASSWORD }), /sslmode must be one of disable, allow/],
      [at('right', 'anyhow', { sslrootcert: PASSWORD }), /file for sslrootcert cannot be read/],
      [at('right', 'client', { sslcert: file('client.crt') }), /Name the file in sslkey/],
      [at('right', 'client', { sslcert: file('client.crt'), sslkey: file('ca.key') }), /must fit/],
      [at('right', 'bare', { channel_binding: 'require' }), /needs TLS and a scram/],
      [at('right', 'anyhow', { target_session_attrs: 'standby' }), /one of any, primary, read-write/],
    ]) {
      const error = await openLog(url).catch((error) => error);
      expect(error.message).toMatch(remedy);
      expect(inspect(error, { depth: 9, showHidden: true })).not.toContain(PASSWORD);
    }
  });

  it('passes over hosts that are down, silent or standbys, and follows a failover', async () => {
    const primary = await lab.start({ certificate: 'right' });
    const standby = await lab.start({ standby: true });
    const silent = createServer((socket) => socket.resume());
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void silent.close());
    const hosts = `127.0.0.1:${await freePort()},${standby.address},${primary.address}`;
    // Only the primary has TLS, so the outcome tells which host answered.
    for (const target_session_attrs of ['read-write', 'primary']) {
      await expectLikePsql(urlOf('anyhow', hosts, { target_session_attrs }), 'tls');
    }
    const lists = { host: '127.0.0.1,127.0.0.1', port: `${standby.port},${primary.port}` };
    await expectLikePsql(urlOf('anyhow', '', { ...lists, target_session_attrs: 'primary' }), 'tls');
    expect(
      await byEventail(
        urlOf('anyhow', `127.0.0.1:${silent.address().port},${primary.address}`, { timeout: 3 }),
      ),
    ).toBe('tls');
    await expect(openLog(urlOf('anyhow', standby.address))).rejects.toThrow(/is a standby/);

    const connector = new Connector(parseUrl(urlOf('anyhow', hosts)));
    onTestFinished(() => connector.close());
    expect((await connector.connect()).port).toBe(primary.port);
    await primary.stop();
    await sql(urlOf('admin', standby.address), 'SELECT pg_promote()');
    expect((await connector.connect()).port).toBe(standby.port);
  });

  it('encrypts every connection of a store whose URL has no sslmode', async () => {
    const log = await openLog(at('right', 'anyhow'));
    onTestFinished(() => log.close());
    await new Promise((resolve) => log.follow(resolve));
    await log.append(async () => ({ entries: [{ header: '0', body: '"text"' }] }));
    expect(await log.readBodies([1])).toEqual(['"text"']);
    // One listens. Reads and writes that do not overlap share the other.
    const ours = `SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'eventail'`;
    await expect.poll(() => sql(at('right', 'admin'), ours)).toEqual(Array(2).fill({ ssl: true }));
  });
});
