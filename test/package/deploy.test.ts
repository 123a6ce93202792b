// No container engine or service manager is used. Each file's command is run with its environment, on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { publish, query } from '../support/clients.js';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { tempDir } from '../support/servers.js';
import { installPacked, link, manifest, needsOf, ROOT, readyUrl, run } from './support.js';

const TOKEN = 'a-token-that-is-long-enough';
const OWNER = { authorization: `Bearer ${TOKEN}` };
const LOOPBACK = { EVENTAIL_HOST: '127.0.0.1', EVENTAIL_PORT: '0' };

const dockerfile = readFileSync(join(ROOT, 'Dockerfile'), 'utf8');
const valueIn = (text, start) => new RegExp(`^${start}(.*)`, 'm').exec(text)[1];
const pairsOf = (text) => Object.fromEntries(text.split(' ').map((pair) => pair.split('=')));

/** The last stage's files, under a folder that stands for `/`. */
function image() {
  const root = tempDir();
  const app = join(root, 'app');
  for (const [, from, to] of dockerfile.matchAll(/^COPY --from=build \/app\/(\S+) (\S+)/gm)) {
    if (from === 'node_modules') link(app, needsOf(manifest));
    else cpSync(join(ROOT, from), join(app, to), { recursive: true });
  }
  const [name] = JSON.parse(valueIn(dockerfile, 'ENTRYPOINT '));
  const program = new RegExp(`ln -s (\\S+) /usr/local/bin/${name} `).exec(dockerfile)[1];
  const env = pairsOf(valueIn(dockerfile, 'ENV '));
  return {
    command: [join(root, program), ...JSON.parse(valueIn(dockerfile, 'CMD '))],
    env: { ...env, EVENTAIL_STORE: join(tempDir(), 'events.db') },
    cwd: app,
  };
}

async function start({ command: [program, ...args], env, cwd }) {
  const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, ...env, ...LOOPBACK } });
  const exited = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (text) => (output[stream] += text));
  return { url: await readyUrl(output), stop: async () => child.kill('SIGTERM') && (await exited)[0] };
}

async function expectToKeepEvents(service) {
  const first = await start(service);
  await publish(first.url, [{ id: 'kept', type: 'step' }], OWNER);
  expect(await first.stop()).toBe(0);
  const { url } = await start(service);
  expect(await query(url, '{ events { nodes { id } } }', {}, OWNER)).toEqual({
    events: { nodes: [{ id: 'kept' }] },
  });
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  expect(await (await fetch(url)).text()).toContain('<title>Eventail');
}

test('the image keeps its events across a restart', async () => {
  const { env, ...service } = image();
  await expectToKeepEvents({ ...service, env: { ...env, EVENTAIL_TOKEN: TOKEN } });
});

test('the image does not start without a token', async () => {
  const { command, env, cwd } = image();
  const starting = run(command[0], command.slice(1), { cwd, env: { PATH: process.env.PATH, ...env } });
  await expect(starting).rejects.toThrow(/token/);
});

test("the image's health check passes only while the server runs", async () => {
  const { env, ...service } = image();
  const { url, stop } = await start({ ...service, env: { ...env, EVENTAIL_TOKEN: TOKEN } });
  const [, ...args] = JSON.parse(valueIn(dockerfile, 'HEALTHCHECK .* CMD '));
  const check = () => run(process.execPath, args, { env: { EVENTAIL_PORT: new URL(url).port } });
  await expect(check()).resolves.toBe('');
  await stop();
  await expect(check()).rejects.toThrow('ECONNREFUSED');
});

test.skipIf(NO_POSTGRES)("Compose's settings reach a database with a password", async () => {
  const database = new URL(await createDatabase());
  const secrets = { EVENTAIL_TOKEN: TOKEN, POSTGRES_PASSWORD: database.password };
  const text = readFileSync(join(ROOT, 'deploy/compose.yaml'), 'utf8');
  const { eventail, postgres } = parse(
    text.replace(/\$\{(\w+):.*\}/g, (_, name) => `"${secrets[name]}"`),
  ).services;
  const store = new URL(eventail.environment.EVENTAIL_STORE);
  const user = postgres.environment.POSTGRES_USER;
  // PostgreSQL's image names its database after that user.
  expect([store.hostname, store.username, store.pathname]).toEqual(['postgres', user, `/${user}`]);
  Object.assign(store, { host: database.host, pathname: database.pathname });
  const { env, ...service } = image();
  await expectToKeepEvents({
    ...service,
    env: { ...env, ...eventail.environment, EVENTAIL_STORE: store.href },
  });
});

test("the systemd unit's command keeps its events across a restart", async () => {
  const project = tempDir();
  const installed = await installPacked(project);
  const unit = readFileSync(join(installed, 'deploy/eventail.service'), 'utf8');
  const [program, ...args] = valueIn(unit, 'ExecStart=/opt/eventail/node_modules/.bin/').split(' ');
  const env = pairsOf(valueIn(unit, 'Environment='));
  const store = env.EVENTAIL_STORE.replace(`/var/lib/${valueIn(unit, 'StateDirectory=')}`, tempDir());
  expect(store).not.toBe(env.EVENTAIL_STORE);
  await expectToKeepEvents({
    command: [join(installed, manifest.bin[program]), ...args],
    env: { ...env, EVENTAIL_STORE: store, EVENTAIL_TOKEN: TOKEN },
    cwd: '/',
  });
});
