import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SqliteMetaStore } from '../../../src/log/sqlite/sqlite-meta-store.js';
import { post, publish, query } from '../../support/clients.js';
import { startServer, tempDir } from '../../support/servers.js';
import {
  bearer,
  CREATE_KEY,
  codeOf,
  createKey,
  listKeys,
  mint,
  OWNER,
  revokeKey,
  startOwned,
  statusOf,
  TOKEN,
} from './support.js';

const ACCESS = '{ access { kind can keyName } }';
const PUBLISH = 'mutation ($event: EventInput!) { publish(event: $event) { status event { id } } }';

test('a key is made, listed, used and revoked, and its name is then free', async () => {
  const { url } = await startOwned();
  const key = await createKey(url, 'b', ['READ', 'PUBLISH', 'READ'], {
    labels: { env: 'prod' },
    seconds: 60,
  });
  await createKey(url, 'a', ['SCORE']);
  expect(key).toMatch(/^evk_default_[\da-f]{48}$/);
  const [a, b] = await listKeys(url);
  expect(a).toMatchObject({ name: 'a', can: ['SCORE'], labels: {}, expiresAt: null, lastUsedAt: null });
  expect(b).toMatchObject({ name: 'b', can: ['PUBLISH', 'READ'], labels: { env: 'prod' } });
  expect(Date.parse(b.expiresAt) - Date.parse(b.createdAt)).toBeCloseTo(60_000, -3);
  expect((await query(url, ACCESS, {}, bearer(key))).access).toEqual({
    kind: 'KEY',
    can: ['PUBLISH', 'READ'],
    keyName: 'b',
  });

  expect([await revokeKey(url, 'b'), await revokeKey(url, 'b')]).toEqual([true, false]);
  const next = await createKey(url, 'b', ['READ']);
  expect([await statusOf(url, key), await statusOf(url, next)]).toEqual([401, 200]);
});

test('of two who make a key of one name at once, one succeeds', async () => {
  const { url } = await startOwned();
  const answers = await Promise.all(
    [1, 2].map(() => post(url, CREATE_KEY, { name: 'a', can: ['READ'] }, OWNER)),
  );
  expect(answers.map(codeOf).sort()).toEqual(['BAD_USER_INPUT', undefined]);
  expect(await listKeys(url)).toHaveLength(1);
});

test.each([
  [{ name: '' }, 'name has 1 to 64'],
  [{ name: 'two words' }, 'name has 1 to 64'],
  [{ name: 'a\u0000' }, 'name has 1 to 64'],
  [{ name: `evk_default_${'a'.repeat(48)}` }, 'name has 1 to 64'],
  [{ can: [] }, 'at least one permission'],
  [{ seconds: 0 }, 'at least 1, not 0'],
  [{ labels: { env: ' ' } }, 'label "env" needs'],
  [{ labels: { env: 'x'.repeat(257) } }, 'label "env" needs'],
  [{ labels: { otel: 'x' } }, "Eventail's own"],
  [{ labels: Object.fromEntries(Array.from({ length: 17 }, (_, at) => [`k${at}`, 'v'])) }, 'at most 16'],
])('%j is refused, and makes no key', async (given, problem) => {
  const { url } = await startOwned();
  const { errors } = await post(url, CREATE_KEY, { name: 'a', can: ['READ'], ...given }, OWNER);
  expect(errors).toMatchObject([
    { message: expect.stringContaining(problem), extensions: { code: 'BAD_USER_INPUT' } },
  ]);
  expect(errors[0].message).not.toContain('aaaa');
  expect(await listKeys(url)).toEqual([]);
});

test('a server without a token makes no key, but holds one that it has to its rights', async () => {
  const store = join(tempDir(), 'events.db');
  const owned = await startOwned({ store });
  const key = await createKey(owned.url, 'reader', ['READ']);
  await owned.close();
  const { url } = await startServer({ store });
  expect((await post(url, CREATE_KEY, { name: 'a', can: ['READ'] })).errors[0].message).toContain('--token');
  expect((await post(url, PUBLISH, { event: { type: 'x' } }, bearer(key))).status).toBe(403);
});

test("a key cannot become the server's own token", async () => {
  const token = `evk_default_${'a'.repeat(48)}`;
  await expect(startServer({ token })).rejects.toThrow(/^Bad options\. token: is a key, [a-z ]+\.$/);
});

test('a key outlives a restart and a change of the token, and no file or log line holds it', async () => {
  const logged = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => logged.mockRestore());
  const dir = tempDir();
  const options = { store: join(dir, 'events.db'), logLevel: 'debug', redact: true };
  const first = await startOwned(options);
  const key = await createKey(first.url, 'agent', ['PUBLISH']);
  const refusals = [
    await post(first.url, '{ headCursor }', {}, bearer(key)),
    await post(first.url, ACCESS, {}, bearer(`${key}0`)),
    await post(first.url, ACCESS, {}, bearer(key.replace('default', 'other'))),
    await post(first.url, `mutation { revokeKey(name: "${key}") }`, {}, OWNER),
    await (
      await fetch(`${first.url}/graphql?access_token=${key}`, { headers: { accept: 'text/event-stream' } })
    ).text(),
  ];
  await publish(first.url, [{ type: 'note', details: { output: `KEY is ${key}` } }], OWNER);
  const files = readdirSync(dir).map((name) => readFileSync(join(dir, name), 'latin1'));
  await first.close();

  expect(files.join()).toContain('key-name/agent');
  expect(logged.mock.calls.length).toBeGreaterThan(0);
  expect(JSON.stringify([files, logged.mock.calls, refusals])).not.toContain(key.slice(-48, -24));
  expect(await statusOf((await startServer({ ...options, token: 'another' })).url, key)).toBe(200);
});

test('many requests cost a few reads and one write, and lastUsedAt follows a minute later', async () => {
  const { url } = await startOwned({ store: join(tempDir(), 'events.db') });
  const key = await createKey(url, 'agent', ['PUBLISH']);
  const [read, update] = ['read', 'update'].map((name) => vi.spyOn(SqliteMetaStore.prototype, name));
  onTestFinished(() => vi.restoreAllMocks());
  const began = Date.now();
  for (let count = 0; count < 100; count++) await statusOf(url, key);
  const lastUsed = async () => Date.parse((await listKeys(url))[0].lastUsedAt);
  await expect.poll(lastUsed).toBeGreaterThanOrEqual(began);
  expect(update).toHaveBeenCalledTimes(1);
  expect(read.mock.calls.length).toBeLessThanOrEqual(3 + (Date.now() - began) / 1000);

  const later = Date.now() + 61_000;
  vi.spyOn(Date, 'now').mockReturnValue(later);
  await statusOf(url, key);
  await expect.poll(lastUsed).toBe(later);
});

describe('a scoped token', () => {
  test('has no permission that its key lacks, and no longer a life', async () => {
    const { url } = await startOwned();
    const key = await createKey(url, 'backend', ['MINT', 'READ'], { seconds: 100 });
    await expect(mint(url, key, 'canScore: true')).rejects.toThrow('permission SCORE');
    await expect(mint(url, await createKey(url, 'blind', ['MINT']))).rejects.toThrow('permission READ');
    const { token, expiresAt } = await mint(url, key, 'expiresInSeconds: 1000');
    expect(Date.parse(expiresAt)).toBeLessThanOrEqual(Date.parse((await listKeys(url))[0].expiresAt));
    expect((await query(url, ACCESS, {}, bearer(token))).access).toEqual({
      kind: 'SCOPED_TOKEN',
      can: ['READ'],
      keyName: null,
    });
  });

  test('does not come back to life with a new key of the same name', async () => {
    const { url } = await startOwned();
    const { token } = await mint(url, await createKey(url, 'backend', ['MINT', 'READ']));
    const owners = await mint(url, TOKEN);
    await revokeKey(url, 'backend');
    await createKey(url, 'backend', ['MINT', 'READ']);
    expect(codeOf(await post(url, ACCESS, {}, bearer(token)))).toBe('TOKEN_EXPIRED');
    expect(await statusOf(url, owners.token)).toBe(200);
  });
});

test('a PUBLISH key is told what became of its events, and nothing of those that are stored', async () => {
  const server = await startOwned();
  const { url } = server;
  const stored = {
    id: 'e',
    type: 'note',
    timestamp: 1.7e12,
    runId: 'private-run',
    details: { a: 'private' },
  };
  await server.publish([stored]);
  const headers = bearer(await createKey(url, 'agent', ['PUBLISH']));
  expect((await query(url, PUBLISH, { event: stored }, headers)).publish).toEqual({
    status: 'DUPLICATE',
    event: { id: 'e' },
  });
  const conflicts = [
    await post(url, PUBLISH, { event: { id: 'e', type: 'other' } }, headers),
    await (
      await fetch(`${url}/events`, { method: 'POST', headers, body: '{"id":"e","type":"other"}' })
    ).json(),
  ].map((answer) => JSON.stringify(answer));
  for (const text of conflicts) {
    expect(text).toContain('stored already');
    expect(text).not.toMatch(/private|note/);
  }
  for (const field of ['cursor', 'receivedAt', 'threadId', 'metadata', 'run { id }', 'parent { id }']) {
    const document = PUBLISH.replace('event { id }', `event { ${field} }`);
    expect((await post(url, document, { event: stored }, headers)).status, field).toBe(403);
  }
});
