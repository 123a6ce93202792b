import { once } from 'node:events';
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { createClient } from '../../../src/client/index.js';
import { createEventail, RedactionMiddleware } from '../../../src/index.js';
import { post, publish, query, subscribeWs, TRANSPORTS } from '../../support/clients.js';
import { STORES } from '../../support/postgres.js';
import { startServer, tempDir } from '../../support/servers.js';
import { bearer, codeOf, createKey, mint, OWNER, startOwned } from '../keys/support.js';
import { idsIn, note } from './support.js';

const TAIL = 'subscription ($after: Cursor) { events(after: $after, from: BEGINNING) { id } }';
const projects = { staging: {}, 'team-2': {} };
const projectsOf = async (url, headers) => (await query(url, '{ projects }', {}, headers)).projects;

for (const { name, skip, create } of STORES) {
  describe.skipIf(skip)(`projects on ${name}`, () => {
    test('each has its own events, in every route and transport', async () => {
      const server = await startServer({ store: await create(), projects });
      const [top, staging] = [server.url, `${server.url}/p/staging`];
      const inboxes = TRANSPORTS.map(({ subscribe }) => [top, staging].map((url) => subscribe(url, TAIL)));
      await publish(top, [note('same'), note('top')]);
      await publish(staging, [note('same', { details: { other: true } })]);
      await fetch(`${staging}/events`, { method: 'POST', body: JSON.stringify(note('line')) });
      await server.project('staging').publish([note('direct')]);

      const wanted = [
        ['same', 'top'],
        ['same', 'line', 'direct'],
      ];
      expect([await idsIn(top), await idsIn(staging)]).toEqual(wanted);
      for (const pair of inboxes)
        await expect.poll(() => pair.map(({ items }) => items.map(({ id }) => id))).toEqual(wanted);
      expect((await (await fetch(`${staging}/events`)).text()).trim().split('\n')).toHaveLength(3);
      expect(await idsIn(`${top}/p/default`)).toEqual(wanted[0]);
      expect(await idsIn(`${top}/p/team-2`)).toEqual([]);
      await query(staging, 'mutation { deleteRun(id: "r") }');
      expect([await idsIn(top), await idsIn(staging)]).toEqual([wanted[0], []]);
    });

    test('a cursor, a scoped token and a key are worthless in another project', async () => {
      const { url } = await startOwned({ store: await create(), projects });
      const [staging, other] = [`${url}/p/staging`, `${url}/p/team-2`];
      const cursors = [];
      for (const each of [staging, other])
        cursors.push((await publish(each, [note('a')], OWNER)).results[0].event.cursor);
      const after = 'query ($after: Cursor) { events(after: $after) { totalCount } }';
      expect(codeOf(await post(staging, after, { after: cursors[0] }, OWNER))).toBeUndefined();
      expect(codeOf(await post(other, after, { after: cursors[0] }, OWNER))).toBe('UNKNOWN_CURSOR');

      const key = await createKey(staging, 'app', ['READ', 'MINT']);
      for (const token of [key, (await mint(staging, key)).token]) {
        expect(await idsIn(staging, bearer(token))).toEqual(['a']);
        for (const each of [other, `${url}/p/default`])
          expect((await post(each, '{ headCursor }', {}, bearer(token))).status).toBe(401);
      }
    });

    test.skipIf(name === 'memory')(
      'a project is found again after a restart, and alone by its store',
      async () => {
        const store = await create();
        const first = await startServer({ store, projects });
        await first.project('team-2').publish([note('kept')]);
        await first.close();
        const second = await startServer({ store, projects });
        expect([await idsIn(second.url), await idsIn(`${second.url}/p/team-2`)]).toEqual([[], ['kept']]);
        await second.close();
        const own = name === 'SQLite' ? `${store}-projects/team-2.db` : `${store}?project=team-2`;
        expect(await idsIn((await startServer({ store: own })).url)).toEqual(['kept']);
      },
    );
  });
}

test("a key or a scoped token leads to its project from the server's own paths", async () => {
  const { url } = await startOwned({ projects });
  const key = await createKey(`${url}/p/staging`, 'app', ['PUBLISH', 'READ', 'MINT']);
  const span = {
    traceId: 'a'.repeat(32),
    spanId: 'b'.repeat(16),
    name: 'work',
    startTimeUnixNano: '1700000000000000000',
    endTimeUnixNano: '1700000001000000000',
  };
  const exported = await fetch(`${url}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'x-api-key': key },
    body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] }),
  });
  expect(exported.status).toBe(200);
  const client = createClient({ url, token: key });
  onTestFinished(() => client.close());
  const live = client.iterate('subscription { events { id } }');
  client.publish(note('mine'));
  expect((await live.next()).value).toEqual({ events: { id: 'mine' } });
  expect(await idsIn(`${url}/p/staging`, OWNER)).toHaveLength(3);
  expect(await idsIn(url, OWNER)).toEqual([]);

  const { token } = await mint(url, key);
  for (const { subscribe } of TRANSPORTS) {
    const inbox = subscribe(url, TAIL, {}, bearer(token));
    await expect.poll(() => inbox.errors ?? inbox.items).toEqual([{ id: 'mine' }]);
  }
});

test("a copy of a store, as another project, takes none of the original's keys and tokens", async () => {
  const [store, copy] = [join(tempDir(), 'events.db'), join(tempDir(), 'copy.db')];
  const original = await startOwned({ store });
  const key = await createKey(original.url, 'app', ['READ', 'MINT']);
  const tokens = [key, (await mint(original.url, key)).token];
  await original.close();
  copyFileSync(store, copy);
  const { url } = await startOwned({ store, projects: { copy: { store: copy } } });
  for (const token of tokens) {
    const statusAt = async (path) => (await post(url + path, '{ headCursor }', {}, bearer(token))).status;
    expect([await statusAt(''), await statusAt('/p/copy')]).toEqual([200, 401]);
  }
});

test('an unknown project is 404, and creates nothing', async () => {
  const dir = tempDir();
  const server = await startServer({ store: join(dir, 'events.db'), projects });
  const files = () => readdirSync(dir, { recursive: true }).sort();
  const before = files();
  const body = JSON.stringify(note('a'));
  for (const name of ['typo', 'Staging', 'constructor', '..%2Fx'])
    for (const path of ['', '/', '/graphql', '/events', '/v1/traces', '/healthz'])
      expect((await fetch(`${server.url}/p/${name}${path}`, { method: 'POST', body })).status).toBe(404);
  const key = await createKey(`${(await startOwned({ projects: { far: {} } })).url}/p/far`, 'app', [
    'PUBLISH',
  ]);
  const byKey = await fetch(`${server.url}/events`, { method: 'POST', body, headers: bearer(key) });
  expect([byKey.status, (await byKey.json()).errors[0].message]).toEqual([
    404,
    'This server has no project "far".',
  ]);
  const [error] = await once(new WebSocket(`${server.url.replace('http', 'ws')}/p/typo/graphql`), 'error');
  expect(error.message).toContain('404');
  for (const name of ['typo', undefined]) expect(() => server.project(name)).toThrow('has no project');
  expect([files(), await idsIn(server.url)]).toEqual([before, []]);
});

test('the read token and the sign-in hold only where they are given, and `projects` lists what a caller may read', async () => {
  const asked = new Set();
  const authenticate = ({ headers }, { project }) => {
    asked.add(project);
    if (headers.cookie === 'user') return { scope: { runId: 'r' } };
    return headers.cookie?.includes(project) ? { can: ['READ'] } : null;
  };
  const { url } = await startOwned({
    readToken: 'reader',
    authenticate,
    projects: { staging: { authenticate, readToken: 'reader' }, billing: {} },
  });
  const staging = `${url}/p/staging`;
  const [reads, writes] = [
    await createKey(staging, 'r', ['READ']),
    await createKey(staging, 'w', ['PUBLISH']),
  ];
  const everywhere = { cookie: 'default staging billing' };
  expect(await projectsOf(url, OWNER)).toEqual(['default', 'staging', 'billing']);
  expect(await projectsOf(staging, bearer('reader'))).toEqual(['default', 'staging']);
  expect(await projectsOf(url, everywhere)).toEqual(['default', 'staging']);
  expect(await projectsOf(staging, { cookie: 'staging' })).toEqual(['staging']);
  expect(await projectsOf(staging, { cookie: 'user' })).toEqual(['staging']);
  expect(await projectsOf(url, { ...everywhere, ...bearer(reads) })).toEqual(['staging']);
  expect(await projectsOf(url, bearer(writes))).toEqual([]);
  const overSocket = subscribeWs(url, '{ projects }', {}, bearer('reader'));
  await expect.poll(() => overSocket.items).toEqual([['default', 'staging']]);
  for (const headers of [bearer('reader'), everywhere, {}])
    expect((await post(`${url}/p/billing`, '{ projects }', {}, headers)).status).toBe(401);
  expect([...asked].sort()).toEqual(['default', 'staging']);
});

test('no project is open once any has a token or a sign-in', async () => {
  const { url } = await startServer({ projects: { a: { readToken: 'reader' }, b: {} } });
  for (const path of ['', '/p/a', '/p/b'])
    expect((await post(url + path, '{ headCursor }')).status).toBe(401);
});

test('a project takes over what is hidden, but not the handlers or the retention', async () => {
  const heard = [];
  const server = await startServer({
    redact: true,
    only: ['note'],
    retain: '0.1s',
    handlers: { '*': ({ id }) => heard.push(id) },
    projects: { alike: {}, own: { redact: false, only: ['*'], retain: '0.1s' } },
  });
  const events = (id) => [note(id, { details: { password: 'hunter2' } }), { type: 'other' }];
  const stored = {};
  for (const name of ['alike', 'own', 'default']) {
    const { bus, publish } = server.project(name);
    stored[name] = [];
    bus.subscribe('*', ({ details }) => stored[name].push(details.password === 'hunter2'));
    await publish(events(name));
  }
  expect(stored).toEqual({ alike: [false], own: [true, false], default: [false] });
  expect(heard).toEqual(['default']);
  for (const path of ['', '/p/own']) await expect.poll(() => idsIn(server.url + path)).toEqual([]);
  expect(await idsIn(`${server.url}/p/alike`)).toEqual(['alike']);
});

test("a shared redaction middleware follows each project's streams apart", async () => {
  const server = await startServer({ middleware: [new RedactionMiddleware()], projects });
  const delta = (content) => [{ type: 'text_delta', runId: 'r', details: { content } }];
  await server.publish(delta('The key is sk-proj-abcdefghij'));
  await server.project('staging').publish(delta('Hello. '));
  await server.publish(delta('klmnopqrstuvwxyz0123456789ABCDEFGH'));
  const textIn = async (path) =>
    JSON.stringify(await query(server.url + path, '{ events { nodes { details } } }'));
  expect(await textIn('')).not.toContain('0123456789');
  expect(await textIn('/p/staging')).toContain('Hello. ');
});

test("resolvers and plugins are told the project, and no plugin answers with another's result", async () => {
  const seen = [];
  const cache = {
    onExecute({ args, setResultAndStopExecution }) {
      seen.push(args.contextValue.project);
      if (seen.length > 1) setResultAndStopExecution({ data: { here: 'default' } });
    },
  };
  const extend = (builder) =>
    builder.queryField('here', (t) => t.string({ resolve: (_, __, { project }) => project }));
  const { url } = await startServer({ plugins: [cache], extend, projects });
  expect(await query(`${url}/p/staging`, '{ here }')).toEqual({ here: 'staging' });
  expect(codeOf(await post(`${url}/p/staging`, '{ here }'))).toBe('FORBIDDEN');
  expect(seen).toEqual(['staging', 'staging']);
});

test('the limits on subscriptions and on the index hold for all projects together', async () => {
  const server = await startServer({ limits: { subscriptions: 1, indexBytes: 300_000 }, projects });
  subscribeWs(server.url, TAIL);
  await expect.poll(() => server.subscriptionCount).toBe(1);
  const second = subscribeWs(`${server.url}/p/staging`, TAIL);
  await expect.poll(() => second.errors?.[0].extensions.limit).toBe('subscriptions');

  const large = [note('large', { details: { text: 'x'.repeat(100_000) } })];
  await server.publish(large);
  await expect(server.project('staging').publish(large)).rejects.toMatchObject({ limit: 'indexBytes' });
  await query(server.url, 'mutation { deleteRun(id: "r") }');
  expect(await server.project('staging').publish(large)).toMatchObject([{ status: 'STORED' }]);
});

test.each([
  ['', 418],
  ['/eventail', 404],
])('mounted at %j, it leaves the app its own paths', async (basePath, statusOfUnknown) => {
  const eventail = await createEventail({ store: 'memory', basePath, projects });
  const app = createHttpServer((request, response) =>
    eventail.handleRequest(request, response, () => response.writeHead(418).end()),
  );
  await once(app.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => eventail.close().then(() => app.close()));
  const url = `http://127.0.0.1:${app.address().port}${basePath}`;
  await eventail.project('staging').publish([note('a')]);
  expect(await idsIn(`${url}/p/staging`)).toEqual(['a']);
  expect((await fetch(`${url}/p/shoes/`)).status).toBe(statusOfUnknown);
  const bare = await fetch(`${url}/p/staging?x=1`, { redirect: 'manual' });
  expect([bare.status, bare.headers.get('location')]).toEqual([308, `${basePath}/p/staging/?x=1`]);
});

test.each([
  [{ Staging: {} }, /projects\.Staging: a name has up to 40 lower-case/],
  [{ default: {} }, /projects\.default: the default project's options go at the top/],
  [{ a: { retain: 'soon' } }, /projects\.a\.retain: must be a number and a unit/],
  [{ a: { port: 1 } }, /projects\.a: Unrecognized key: "port"/],
  [{ a: 'postgres://me:hunter2@db/events' }, /projects\.a: .*expected object/],
  [{ a: { timeZone: 'Mars/Olympus' } }, /project "a".*Mars\/Olympus/],
  [{ a: { prices: 'missing.json' } }, /project "a".*missing\.json/],
  [{ a: { readToken: 'owner-token' } }, /project "a": The read token must differ/],
  [{ a: { store: 'postgress://me:hunter2@db/events' } }, /project "a": The store must be/],
  [{ a: { store: 'postgres://me:hunter2/x@db/events' } }, /project "a".*malformed/],
  [{ a: { store: 'x.db' }, b: { store: './x.db' } }, /project "b": Its store is that of the project "a"/],
])('the projects %j stop the start', async (projects, reason) => {
  const error = await startOwned({ projects }).catch((error) => error);
  expect(error.message).toMatch(reason);
  expect(error.message).not.toContain('hunter2');
});

test('a start that fails for one project lets go of the stores of the others', async () => {
  const [store, foreign] = [join(tempDir(), 'events.db'), join(tempDir(), 'notes.txt')];
  writeFileSync(foreign, 'This is no database. '.repeat(99));
  await expect(startServer({ store, projects: { a: {}, b: { store: foreign } } })).rejects.toThrow(
    /project "b".*not a database/,
  );
  await startServer({ store, projects: { a: {} } });
});
