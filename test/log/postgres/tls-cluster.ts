import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { POSTGRES_BIN } from '../../support/postgres.js';

export const PASSWORD = 'hunter2';

/** Each user is let in by another kind of line. */
const HBA = `
  host      all anyhow 127.0.0.1/32 scram-sha-256
  hostssl   all secure 127.0.0.1/32 scram-sha-256
  hostnossl all plain  127.0.0.1/32 scram-sha-256
  host      all bare   127.0.0.1/32 password
  host      all admin  127.0.0.1/32 trust`;
const HBA_WITH_CERT = `${HBA}\nhostssl all client 127.0.0.1/32 cert`;

export async function freePort() {
  const finder = createServer();
  await once(finder.listen(0, '127.0.0.1'), 'listening');
  const { port } = finder.address();
  await once(finder.close(), 'close');
  return port;
}

/** A folder with two authorities, certificates that the first has signed, and clusters that use them. */
export async function createLab() {
  const dir = mkdtempSync(join(tmpdir(), 'eventail-tls-'));
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  // PostgreSQL does not run as root.
  const options = { cwd: dir, ...(process.getuid() === 0 && { uid: id('-u'), gid: id('-g') }) };
  chmodSync(dir, 0o777);
  const run = (program, args) => promisify(execFile)(program, args.split(' '), options);
  const certify = (name, subject, more = '') =>
    run(
      'openssl',
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -out ${name}.crt -subj /CN=${subject}${more}`,
    );
  const signed = ' -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE';
  await Promise.all([certify('ca', 'ca'), certify('other', 'other')]);
  await Promise.all([
    certify('right', 'db', `${signed} -addext subjectAltName=IP:127.0.0.1`),
    certify('common-name', '127.0.0.1', signed),
    certify('misnamed', 'db', `${signed} -addext subjectAltName=DNS:db.invalid`),
    certify('client', 'client', signed),
    run(join(POSTGRES_BIN, 'initdb'), '-D template -U admin -E UTF8 --no-locale --no-sync'),
  ]);
  const users = ['anyhow', 'secure', 'plain', 'bare', 'client'];
  execFileSync(join(POSTGRES_BIN, 'postgres'), ['--single', '-F', '-D', 'template', 'postgres'], {
    ...options,
    input: users.map((user) => `CREATE USER ${user} SUPERUSER PASSWORD '${PASSWORD}'\n`).join(''),
    stdio: 'pipe',
  });
  const stops = [];
  return {
    dir,
    /** Starts a cluster with TLS if `certificate` names one. */
    async start({ certificate = undefined, standby = false }) {
      const port = await freePort();
      await run('cp', `-a template ${port}`);
      writeFileSync(join(dir, `${port}`, 'pg_hba.conf'), certificate ? HBA_WITH_CERT : HBA);
      if (standby) writeFileSync(join(dir, `${port}`, 'standby.signal'), '', { mode: 0o666 });
      if (standby) chmodSync(join(dir, `${port}`, 'standby.signal'), 0o666);
      const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off'];
      if (certificate) {
        settings.push(
          'ssl=on',
          'ssl_ca_file=../ca.crt',
          `ssl_cert_file=../${certificate}.crt`,
          `ssl_key_file=../${certificate}.key`,
        );
      }
      const args = ['-D', port, '-p', port, ...settings.flatMap((setting) => ['-c', setting])];
      const child = spawn(join(POSTGRES_BIN, 'postgres'), args, options);
      const exited = once(child, 'close');
      const stop = () => {
        child.kill('SIGQUIT');
        return exited;
      };
      stops.push(stop);
      let output = '';
      await new Promise((resolve, reject) => {
        child.stderr.on('data', (text) => {
          output = output.slice(-2000) + text;
          if (output.includes('ready to accept')) resolve();
        });
        exited.then(() => reject(new Error(`PostgreSQL did not start: ${output}`)));
      });
      return { address: `127.0.0.1:${port}`, port, stop };
    },
    async remove() {
      await Promise.all(stops.map((stop) => stop()));
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
