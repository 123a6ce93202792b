import { once } from 'node:events';
import { join } from 'node:path';
import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose';
import { expect, test } from 'vitest';
import WebSocket from 'ws';
import { post, subscribeSse, subscribeWs } from '../../support/clients.js';
import { startServer, tempDir } from '../../support/servers.js';
import { bearer, CREATE, codeOf, idsOf, startApp, WRITER } from './support.js';

const RUNS = '{ runs { nodes { id } } }';
const EVENTS = 'subscription ($after: Cursor) { events(after: $after) { id cursor } }';
const step = (id, runId, more = {}) => ({ id, type: 'step', runId, ...more });

/** The answers to a token over HTTP, SSE and websocket. */
async function refusalsOf(url, token) {
  const http = await post(url, RUNS, undefined, bearer(token));
  const streams = [subscribeSse(url, EVENTS, {}, bearer(token)), subscribeWs(url, EVENTS, {}, bearer(token))];
  await expect.poll(() => streams.every(({ errors }) => errors)).toBe(true);
  return [http.status, codeOf(http), codeOf(streams[0]), streams[1].errors.code];
}

test('a run must match all of a scope, and its delegates come with it', async () => {
  const app = await startApp();
  await app.publish([
    step('a', 'a', { threadId: 't', metadata: { user: 'ann' } }),
    { type: 'agent_start', runId: 'helper', parentEventId: 'a', threadId: 'other' },
    step('b', 'b', { threadId: 't', metadata: { user: 'bob' } }),
    step('c', 'c', { metadata: { user: 'ann' } }),
    step('runless', null, { threadId: 't', metadata: { user: 'ann' } }),
  ]);
  const runsOf = async (scope) => idsOf((await (await app.holder(scope)).query(RUNS)).runs.nodes).sort();
  expect(await runsOf({ threadId: 't' })).toEqual(['a', 'b', 'helper']);
  expect(await runsOf({ labels: { user: 'ann' } })).toEqual(['a', 'c', 'helper']);
  expect(await runsOf({ threadId: 't', labels: { user: 'ann' } })).toEqual(['a', 'helper']);
  expect(await runsOf({ runId: 'helper' })).toEqual(['helper']);
  expect(await runsOf({ runId: 'b', labels: { user: 'ann' } })).toEqual([]);
  expect(await (await app.holder({ threadId: 't' })).query('{ event(id: "runless") { id } }')).toEqual({
    event: null,
  });
});

test("a user whose name imitates the digest of another's long name sees only their own runs", async () => {
  const app = await startApp();
  const long = 'x'.repeat(300);
  await app.publish([step('a', 'long', { metadata: { user: long } })]);
  const { user: imitation } = (await app.query('{ run(id: "long") { labels } }')).run.labels;
  await app.publish([step('b', 'imitation', { metadata: { user: imitation } })]);
  for (const [user, id] of [
    [long, 'long'],
    [imitation, 'imitation'],
  ]) {
    const holder = await app.holder({ labels: { user } });
    expect((await holder.query(RUNS)).runs.nodes).toEqual([{ id }]);
  }
});

test.each([
  ['scope: {}', 'scope'],
  ['scope: { runId: "r", threadId: null }', 'scope.threadId'],
  ['scope: { threadId: "" }', 'scope.threadId'],
  ['scope: { runId: "r", labels: {} }', 'scope.labels'],
  ['scope: { labels: { user: "" } }', 'scope.labels.user'],
  ['scope: { labels: { org: "o" }, threadId: $unset }', '$unset'],
  ['scope: { runId: "r" }, expiresInSeconds: 86401', 'expiresInSeconds'],
  ['scope: { runId: "r" }, expiresInSeconds: 0', 'expiresInSeconds'],
])('createToken(%s) is refused', async (args, cause) => {
  const { url } = await startApp();
  const document = `mutation ${args.includes('$') ? '($unset: ID)' : ''} { createToken(${args}) { token } }`;
  const answer = await post(url, document, {}, WRITER);
  expect([codeOf(answer), answer.errors[0].message]).toEqual([
    'BAD_USER_INPUT',
    expect.stringContaining(`"${cause}"`),
  ]);
});

test('only the write token mints, and a server without one says why it cannot', async () => {
  const scope = { runId: 'r' };
  const open = await post((await startServer()).url, CREATE, { scope });
  expect(open.errors[0].message).toMatch(/no token of its own.*--token/);
  const app = await startApp({ readToken: 'read-token' });
  expect(codeOf(await post(app.url, CREATE, { scope }, bearer('read-token')))).toBe('FORBIDDEN');
});

test('a token that is altered, unsigned, signed with the write token or from another store is refused', async () => {
  const [app, other] = [await startApp(), await startApp()];
  const { token } = await app.holder({ threadId: 't' });
  const [header, , signature] = token.split('.');
  const claims = { ...decodeJwt(token), grant: { scope: { threadId: 'u' }, reveal: [], canScore: false } };
  const spareBits = String.fromCharCode(token.charCodeAt(token.length - 1) + 1);
  const forged = [
    [header, Buffer.from(JSON.stringify(claims)).toString('base64url'), signature].join('.'),
    token.slice(0, -1) + spareBits,
    new UnsecuredJWT(claims).encode(),
    new UnsecuredJWT(claims).encode() + signature,
    await new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from('write-token')),
    (await other.holder({ threadId: 't' })).token,
  ];
  for (const each of forged)
    expect(await refusalsOf(app.url, each)).toEqual([401, 'UNAUTHENTICATED', 'UNAUTHENTICATED', 4401]);
  expect((await post(app.url, RUNS, undefined, bearer(token))).status).toBe(200);
});

test('a token outlives a restart, and not a change of the write token', async () => {
  const store = join(tempDir(), 'events.db');
  const first = await startApp({ store });
  const { headers } = await first.holder({ threadId: 't' });
  await first.server.close();
  for (const [token, status] of [
    ['write-token', 200],
    ['another', 401],
  ]) {
    const server = await startServer({ store, token });
    expect((await post(server.url, RUNS, undefined, headers)).status).toBe(status);
    await server.close();
  }
});

test('at expiry every transport says that a new token will help, and with one nothing is missed', async () => {
  const app = await startApp();
  const holder = await app.holder({ threadId: 't' }, { seconds: 3 });
  const [ws, sse] = [holder.ws(EVENTS), holder.sse(EVENTS)];
  await expect.poll(() => app.server.subscriptionCount).toBe(2);
  await app.publish([step('before', 'r', { threadId: 't' })]);
  await expect.poll(() => ws.errors && sse.errors, { timeout: 10_000 }).toBeTruthy();
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(holder.expiresAt));
  expect([ws.errors.code, ws.errors.reason, codeOf(sse)]).toEqual([4403, 'TOKEN_EXPIRED', 'TOKEN_EXPIRED']);
  await expect.poll(() => app.server.subscriptionCount).toBe(0);
  expect(await refusalsOf(app.url, holder.token)).toEqual([401, 'TOKEN_EXPIRED', 'TOKEN_EXPIRED', 4403]);

  await app.publish([step('after', 'r')]);
  const renewed = (await app.holder({ threadId: 't' })).ws(EVENTS, { after: ws.items[0].cursor });
  await expect.poll(() => idsOf([...ws.items, ...renewed.items])).toEqual(['before', 'after']);
});

test('an EventSource gives a scoped token in the URL, where no other token counts', async () => {
  const app = await startApp();
  await app.publish([step('mine', 'a'), step('theirs', 'b')]);
  const { token } = await app.holder({ runId: 'a' }, { seconds: 2 });
  const open = (access_token, accept = 'text/event-stream') => {
    const query = 'subscription { events(from: BEGINNING) { id } }';
    return fetch(`${app.url}/graphql?${new URLSearchParams({ query, access_token })}`, {
      headers: { accept },
    });
  };
  const stream = await open(token);
  expect((await open(token, 'application/json')).status).toBe(401);
  expect((await open('write-token')).status).toBe(401);
  const text = await stream.text();
  expect(text.match(/"id":"\w+"/g)).toEqual(['"id":"mine"']);
  // The last id stays a cursor.
  expect(text).toMatch(/"mine"}}}\n\nevent: next\ndata: .*TOKEN_EXPIRED/);
});

test('it cannot publish, erase, mint, export or read metrics, whatever it was granted', async () => {
  const app = await startApp();
  await app.publish([step('a', 'a')]);
  const holder = await app.holder({ runId: 'a' }, { reveal: ['METADATA'], canScore: true });
  for (const field of [
    'publish(event: { type: "step", runId: "a" }) { status }',
    'publishBatch(events: [{ type: "step", runId: "a" }]) { stored }',
    'deleteRun(id: "a")',
    'eraseRuns(filter: { id: "a" }, dryRun: true) { runs }',
    'createToken(scope: { runId: "a" }) { token }',
    'scoreRun(runId: "a", name: "n", value: 1) { name } ... on Mutation { deleteRun(id: "a") }',
  ]) {
    const answer = await holder.post(`mutation { ${field} }`);
    expect([answer.status, codeOf(answer)], field).toEqual([403, 'FORBIDDEN']);
    const socket = holder.ws(`mutation { ${field} }`);
    await expect.poll(() => codeOf(socket)).toBe('FORBIDDEN');
  }
  for (const [method, path] of [
    ['GET', 'events'],
    ['GET', 'metrics'],
    ['POST', 'events'],
    ['POST', 'v1/traces'],
    ['POST', 'v1/logs'],
  ])
    expect((await fetch(`${app.url}/${path}`, { method, headers: holder.headers })).status, path).toBe(403);
  expect(await app.query('{ events { totalCount } }')).toEqual({ events: { totalCount: 1 } });
});

test('with canScore it scores its own runs, within limits, and sees no score but those of holders', async () => {
  const app = await startApp();
  await app.publish([step('a', 'a'), step('b', 'b')]);
  await app.query('mutation { scoreRun(runId: "a", name: "risk", value: 9, comment: "rude") { name } }');
  const SCORE =
    'mutation ($id: ID!, $comment: String) { scoreRun(runId: $id, name: "thumbs", value: 1, comment: $comment) { comment } }';
  expect(codeOf(await (await app.holder({ runId: 'a' })).post(SCORE, { id: 'a' }))).toBe('FORBIDDEN');

  const holder = await app.holder({ runId: 'a' }, { canScore: true });
  expect(await holder.query(SCORE, { id: 'a', comment: 'good' })).toEqual({ scoreRun: { comment: 'good' } });
  const SCORES = '{ run(id: "a") { scores { name comment } } }';
  expect((await holder.query(SCORES)).run.scores).toEqual([{ name: 'thumbs', comment: 'good' }]);
  expect((await app.query(SCORES)).run.scores).toHaveLength(2);

  const refusal = async (id) => (await holder.post(SCORE, { id })).errors[0].message.replace(`"${id}"`, '');
  expect(await refusal('b')).toBe(await refusal('none'));
  expect(codeOf(await holder.post(SCORE, { id: 'a', comment: 'x'.repeat(2001) }))).toBe('BAD_USER_INPUT');
  await app.publish(Array(98).fill({ type: 'run_score', runId: 'a', details: { name: 'n', value: 1 } }));
  expect(codeOf(await holder.post(SCORE, { id: 'a' }))).toBe('LIMIT_EXCEEDED');
});

test('a large request or message of a holder is refused', async () => {
  const app = await startApp();
  const holder = await app.holder({ runId: 'a' });
  const variables = { padding: 'x'.repeat(400_000) };
  expect((await holder.post(RUNS, variables)).errors[0].extensions.limit).toBe('requestBytes');
  const socket = new WebSocket(`${app.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'connection_init', payload: holder.headers }));
  await once(socket, 'message');
  socket
    .on('error', () => {})
    .send(JSON.stringify({ id: '1', type: 'subscribe', payload: { query: RUNS, variables } }));
  // A reset may overtake the close frame.
  expect([4400, 1006]).toContain((await once(socket, 'close'))[0]);
});
