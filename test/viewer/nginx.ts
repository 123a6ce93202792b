import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { tempDir } from '../support/servers.js';

const NGINX = [...process.env.PATH.split(delimiter), '/usr/sbin']
  .map((dir) => join(dir, 'nginx'))
  .find(existsSync);

/** For `describe.skipIf`. In CI nothing is skipped. */
export const NO_NGINX = !NGINX && !process.env.EVENTAIL_TEST_ALL;

async function freePort() {
  const finder = createServer().listen(0, '127.0.0.1');
  await once(finder, 'listening');
  const { port } = finder.address();
  await once(finder.close(), 'close');
  return port;
}

async function accepts(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

/** nginx with TLS, as docs/operations.md sets it up, but under a path. It uses the first server that is up. */
export async function startNginx([first, ...others]) {
  const [dir, port] = [tempDir(), await freePort()];
  const certificate =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=127.0.0.1';
  await promisify(execFile)('openssl', certificate.split(' '), { cwd: dir });
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${name};`,
  );
  writeFileSync(
    join(dir, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporary.join(' ')}
      map $http_upgrade $connection_upgrade { default upgrade; '' ''; }
      upstream eventail { server 127.0.0.1:${first.port}; ${others.map((each) => `server 127.0.0.1:${each.port} backup;`).join(' ')} }
      server {
        listen 127.0.0.1:${port} ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        location /tools/agents/ {
          proxy_pass http://eventail/;
          proxy_http_version 1.1;
          proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection $connection_upgrade;
          proxy_buffering off;
        }
      }
    }`,
  );
  const nginx = spawn(NGINX, ['-p', dir, '-c', join(dir, 'nginx.conf'), '-e', 'error.log'], {
    stdio: 'inherit',
  });
  const exited = once(nginx, 'close');
  onTestFinished(() => nginx.kill('SIGKILL') && exited);
  await expect.poll(() => accepts(port)).toBe(true);
  return `https://127.0.0.1:${port}/tools/agents/`;
}
