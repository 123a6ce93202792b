import { describe, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { connect, post, subscribeSse, subscribeWith } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const RUNS = '{ runs { nodes { id } } }';
const PUBLISH = 'mutation { publish(event: { type: "x" }) { status event { id } } }';
const MINT = 'mutation { createToken(scope: { runId: "a" }) { token } }';

/** The test's sign-in: the cookie is the identity itself. */
const authenticate = async ({ headers }) => JSON.parse(headers.cookie ?? 'null');
const as = (identity) => ({ cookie: JSON.stringify(identity) });
const READER = as({ can: ['READ'] });

async function start(options = {}) {
  const server = await startServer({ authenticate, ...options });
  await server.publish(['a', 'b'].map((runId) => ({ type: 'run_start', runId })));
  return server;
}

/** A websocket whose upgrade request has these headers, as a browser's has its cookies. */
function subscribeWs(url, document, variables, headers) {
  class WithHeaders extends WebSocket {
    constructor(address, protocol) {
      super(address, protocol, { headers });
    }
  }
  return subscribeWith(connect(url, { webSocketImpl: WithHeaders }), document, variables);
}

async function closeCode(url, headers) {
  const box = subscribeWs(url, RUNS, undefined, headers);
  await expect.poll(() => box.errors, { timeout: 15_000 }).toBeDefined();
  return box.errors.code;
}

const ROUTES = [
  ['GET', '/events', 'READ'],
  ['GET', '/metrics', 'READ'],
  ['POST', '/events', 'PUBLISH', '{"type":"x"}'],
  ['POST', '/v1/traces', 'PUBLISH', '{"resourceSpans":[]}'],
  ['POST', '/v1/logs?report', 'PUBLISH', '{"resourceLogs":[]}'],
  ['POST', `/v2/traces/${'1'.repeat(32)}/spans/${'1'.repeat(16)}/images`, 'PUBLISH', '{"image_name":"a"}'],
];

test.each(ROUTES)('%s %s needs a sign-in with %s', async (method, path, permission, body) => {
  const { url } = await start();
  const others = ['PUBLISH', 'READ', 'SCORE', 'CONTROL', 'MINT', 'ERASE'].filter(
    (name) => name !== permission,
  );
  const statuses = [];
  for (const identity of [null, { can: others }, { scope: { runId: 'a' } }, { can: [permission] }]) {
    const headers = { 'content-type': 'application/json', ...as(identity) };
    statuses.push((await fetch(url + path, { method, body, headers })).status);
  }
  expect(statuses).toEqual([401, 403, 403, 200]);
});

test.each([
  [RUNS, ['READ']],
  [PUBLISH, ['PUBLISH']],
  [
    'mutation { ...F } fragment F on Mutation { publish(event: { type: "x", runId: "b" }) { event { run { id } } } }',
    ['PUBLISH', 'READ'],
  ],
  ['mutation { scoreRun(runId: "a", name: "n", value: 1) { value } }', ['SCORE']],
  [MINT, ['MINT', 'READ']],
  ['mutation { createToken(scope: { runId: "a" }, canScore: true) { token } }', ['MINT', 'READ', 'SCORE']],
  ['mutation { deleteRun(id: "a") }', ['ERASE']],
  ['mutation { eraseRuns(filter: { id: "a" }, dryRun: true) { __typename } }', ['ERASE', 'READ']],
  ['mutation { own }', ['PUBLISH', 'READ', 'SCORE', 'CONTROL', 'MINT', 'ERASE']],
  ['mutation { ownForReaders }', ['READ']],
])('%s needs just %j', async (document, needed) => {
  const extend = (builder) =>
    builder.mutationFields((t) => ({
      own: t.boolean({ resolve: () => true }),
      ownForReaders: t.boolean({ extensions: { permission: 'READ' }, resolve: () => true }),
    }));
  const { url } = await start({ token: 'secret', extend });
  for (const lacking of needed) {
    const { errors } = await post(
      url,
      document,
      undefined,
      as({ can: needed.filter((name) => name !== lacking) }),
    );
    expect(errors[0].extensions.code).toBe('FORBIDDEN');
  }
  expect((await post(url, document, undefined, as({ can: needed }))).errors).toBeUndefined();
});

test.each([
  ['websocket', subscribeWs],
  ['SSE', subscribeSse],
])('a scope holds over %s', async (_, subscribe) => {
  const server = await start();
  const boxes = ['a', 'b'].map((runId) =>
    subscribe(server.url, 'subscription { events { runId } }', undefined, as({ scope: { runId } })),
  );
  await expect.poll(() => server.subscriptionCount).toBe(2);
  await server.publish(['a', 'b', 'a'].map((runId) => ({ type: 'run_end', runId })));
  await expect
    .poll(() => boxes.map(({ items }) => items.map(({ runId }) => runId).join()))
    .toEqual(['a,a', 'b']);
});

test('a scope holds for a query, with the allow-list', async () => {
  const { url } = await start();
  const headers = as({ scope: { runId: 'a' } });
  expect((await post(url, RUNS, undefined, headers)).data.runs.nodes).toEqual([{ id: 'a' }]);
  expect((await post(url, PUBLISH, undefined, headers)).status).toBe(403);
});

test('nothing is open, and a bearer token is judged by itself', async () => {
  const { url } = await start({ token: 'secret' });
  const status = async (headers) => (await post(url, RUNS, undefined, headers)).status;
  expect(await status({})).toBe(401);
  expect(await closeCode(url, {})).toBe(4401);
  expect(await status({ authorization: 'Bearer secret' })).toBe(200);
  expect(await status({ authorization: 'Bearer wrong', ...READER })).toBe(401);
  expect(await status({ authorization: 'Basic YTpi', ...READER })).toBe(200);
});

describe('cookies', () => {
  test.each([{ origin: 'http://localhost:1' }, { origin: 'null' }, { 'sec-fetch-site': 'cross-site' }])(
    'do not count with %j',
    async (source) => {
      const { url } = await start();
      const headers = { ...source, ...READER };
      const response = await fetch(`${url}/events`, { headers });
      expect([response.status, response.headers.get('access-control-allow-credentials')]).toEqual([
        403,
        null,
      ]);
      expect((await post(url, RUNS, undefined, headers)).status).toBe(403);
      const box = subscribeWs(url, RUNS, undefined, headers);
      await expect.poll(() => box.errors).toBeDefined();
      expect(box.results).toEqual([]);
    },
  );

  test("count from the server's own origin and from a listed one", async () => {
    const { url } = await start({ allowOrigins: ['https://app.example.com'] });
    for (const origin of [url, 'https://app.example.com']) {
      const { status, headers } = await fetch(`${url}/graphql?query={headCursor}`, {
        headers: { origin, ...READER },
      });
      expect([status, headers.get('access-control-allow-credentials'), headers.get('cache-control')]).toEqual(
        [200, 'true', 'private'],
      );
    }
  });
});

test.each([
  true,
  {},
  { can: ['ADMIN'] },
  { can: ['READ'], scope: { runId: 'a' } },
  { scope: {} },
  { scope: { labels: {} } },
  { scope: { labels: { user: undefined } } },
  { scope: { runId: 'a', threadId: undefined } },
  { scope: { threadId: ' ' } },
])('an answer of %o lets nobody in', async (answer) => {
  const { url } = await start({ authenticate: () => answer });
  expect(await post(url, RUNS)).toMatchObject({
    status: 500,
    errors: [{ message: expect.stringContaining('sign-in') }],
  });
});

test.each([
  ['throws', () => JSON.parse('private')],
  ['hangs', () => new Promise(() => {})],
])('one that %s lets nobody in, and others go on', { timeout: 30_000 }, async (_, broken) => {
  const { url } = await start({
    authenticate: (request) => (request.headers.cookie ? authenticate(request) : broken()),
  });
  const refusals = Promise.all([post(url, RUNS), closeCode(url, {})]);
  expect((await post(url, RUNS, undefined, READER)).status).toBe(200);
  const errors = [
    { message: 'The sign-in could not be checked. Try again.', extensions: { code: 'STORE_UNAVAILABLE' } },
  ];
  expect(await refusals).toEqual([{ status: 503, errors }, 1013]);
});

test.each([
  ['websocket', subscribeWs],
  ['event stream', subscribeSse],
])('an open %s ends within a minute of a sign-out or a change of rights', async (_, subscribe) => {
  const sessions = { stays: { can: ['READ'] }, leaves: { can: ['READ'] }, demoted: { can: ['READ'] } };
  const server = await start({ authenticate: ({ headers }) => sessions[headers.cookie] });
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const [stays, leaves, demoted] = Object.keys(sessions).map((cookie) =>
    subscribe(server.url, 'subscription { events { type } }', undefined, { cookie }),
  );
  await expect.poll(() => server.subscriptionCount).toBe(3);

  Object.assign(sessions, { leaves: null, demoted: { scope: { runId: 'a' } } });
  vi.advanceTimersByTime(60_000);
  await expect.poll(() => server.subscriptionCount).toBe(1);
  await server.publish([{ type: 'note', runId: 'b' }]);
  await expect.poll(() => stays.items).toEqual([{ type: 'note' }]);
  await expect.poll(() => leaves.errors && demoted.errors).toBeDefined();
  expect([leaves.items, demoted.items]).toEqual([[], []]);
});
