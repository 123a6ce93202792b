import { expect, test } from 'vitest';
import { post, query, subscribeWs } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';

const start = (runId, second, more = {}) => ({
  id: runId,
  type: 'agent_start',
  runId,
  timestamp: T0 + second,
  ...more,
});
const ids = ({ nodes }) => nodes.map(({ id }) => id);
const INFO = 'nodes { id } totalCount pageInfo { hasNextPage hasPreviousPage startCursor endCursor }';

test("a thread's runs page in both directions, without their delegates", async () => {
  const server = await startServer();
  const turns = ['a', 'b', 'c', 'd'].map((id, second) => start(id, second, { threadId: 't' }));
  await server.publish([...turns, start('delegate', 1.5, { threadId: 't', parentEventId: 'b' })]);
  const page = async (args) =>
    (await query(server.url, `{ thread(id: "t") { runs(${args}) { ${INFO} } } }`)).thread.runs;
  const last = await page('last: 3');
  expect([ids(last), last.totalCount]).toEqual([['b', 'c', 'd'], 4]);
  expect(last.pageInfo).toMatchObject({ hasNextPage: false, hasPreviousPage: true });
  const first = await page(`last: 3, before: "${last.pageInfo.startCursor}"`);
  expect([ids(first), first.pageInfo]).toMatchObject([['a'], { hasNextPage: true, hasPreviousPage: false }]);
  const between = await page(`after: "${first.pageInfo.endCursor}", before: "${last.pageInfo.endCursor}"`);
  expect([ids(between), between.pageInfo]).toMatchObject([
    ['b', 'c'],
    { hasNextPage: true, hasPreviousPage: true },
  ]);
});

test('many threads page by their latest activity, as few do', async () => {
  const server = await startServer();
  const metadata = (n) => ({ half: n % 2, few: n % 1000 });
  await server.publish(
    Array.from({ length: 3000 }, (_, n) => start(`r${n}`, n, { threadId: `t${n}`, metadata: metadata(n) })),
  );
  await server.publish([{ type: 'step', runId: 'r1', timestamp: T0 + 5000 }]);
  for (const [labels, expected, totalCount] of [
    ['{}', ['t1', 't2999', 't2998'], 3000],
    ['{ half: "1" }', ['t1', 't2999', 't2997'], 1500],
    ['{ few: "1" }', ['t1', 't2001', 't1001'], 3],
  ]) {
    const page = async (args) =>
      (await query(server.url, `{ threads(filter: { labels: ${labels} }, ${args}) { ${INFO} } }`)).threads;
    const first = await page('first: 2');
    const next = await page(`first: 1, after: "${first.pageInfo.endCursor}"`);
    expect([...ids(first), ...ids(next)]).toEqual(expected);
    expect([first.pageInfo.hasPreviousPage, next.pageInfo.hasPreviousPage, next.totalCount]).toEqual([
      false,
      true,
      totalCount,
    ]);
  }
});

test('runs that delegate to one another in a circle are counted once', async () => {
  const server = await startServer();
  const end = (runId) => ({ type: 'agent_end', runId, details: { total_cost: 1 } });
  await server.publish([
    start('a', 0, { parentEventId: 'b', metadata: { user: 'u' } }),
    start('b', 1, { parentEventId: 'a' }),
    end('a'),
    end('b'),
  ]);
  expect(
    await query(
      server.url,
      '{ runStats { count usage { cost } } runs(filter: { labels: { user: "u" } }) { totalCount } }',
    ),
  ).toEqual({
    runStats: { count: 1, usage: { cost: 2 } },
    runs: { totalCount: 2 },
  });
});

test('a token in a delegate concerns no run above it, and its usage concerns them all', async () => {
  const server = await startServer();
  await server.publish([
    start('a', 0),
    start('b', 1, { parentEventId: 'a' }),
    start('c', 2, { parentEventId: 'b' }),
  ]);
  const inbox = subscribeWs(server.url, 'subscription { runUpdated { id } }');
  await expect.poll(() => server.subscriptionCount).toBe(1);
  await server.publish([{ type: 'text_delta', runId: 'c', details: { content: 'x' } }]);
  await expect.poll(() => inbox.items).toEqual([{ id: 'c' }]);
  await server.publish([{ type: 'step_cost', runId: 'c', details: { cost: 1 } }]);
  await expect.poll(() => inbox.items.map(({ id }) => id)).toEqual(['c', 'c', 'b', 'a']);
});

test('a run that passes a duration while it is silent is announced', async () => {
  const server = await startServer();
  const inbox = subscribeWs(
    server.url,
    'subscription { runUpdated(filter: { minDurationMs: 600 }) { id status } }',
  );
  await expect.poll(() => server.subscriptionCount).toBe(1);
  await server.publish(['agent_start', 'agent_complete'].map((type) => ({ type, runId: 'quick' })));
  await server.publish([{ type: 'agent_start', runId: 'slow' }]);
  await expect.poll(() => inbox.items).toEqual([{ id: 'slow', status: 'RUNNING' }]);
});

test('a score changes nothing else of its run, and makes none', async () => {
  const server = await startServer();
  await server.publish([{ type: 'step', runId: 'r', threadId: 't', timestamp: T0 }]);
  const state = '{ run(id: "r") { status startedAt endedAt durationMs thread { lastActivityAt } } }';
  const before = await query(server.url, state);
  for (const value of [0, 1])
    await query(
      server.url,
      `mutation { scoreRun(runId: "r", name: "thumbs", value: ${value}, comment: "Why") { value } }`,
    );
  expect(await query(server.url, state)).toEqual(before);
  expect((await query(server.url, '{ run(id: "r") { scores { name value comment } } }')).run.scores).toEqual([
    { name: 'thumbs', value: 1, comment: 'Why' },
  ]);
  await query(server.url, 'mutation { deleteRun(id: "r") }');
  const { errors } = await post(
    server.url,
    'mutation { scoreRun(runId: "r", name: "thumbs", value: 1) { value } }',
  );
  expect(errors).toMatchObject([
    { message: expect.stringContaining('"r" has been erased'), extensions: { code: 'BAD_USER_INPUT' } },
  ]);
  expect(await query(server.url, '{ events { totalCount } }')).toEqual({ events: { totalCount: 0 } });
});

test.each([
  '{}',
  '{ threadId: "" }',
  '{ threadId: " " }',
  '{ isRoot: true, threadId: null }',
  '{ isRoot: true, threadId: $unset }',
  '{ isRoot: true, status: [] }',
  '{ labels: {} }',
  '{ isRoot: true, labels: { user: "" } }',
  '{ isRoot: true, labels: { user: null } }',
  '{ isRoot: true, labels: { user: $unset } }',
  '{ isRoot: true, metadata: {} }',
  '{ score: { name: "" } }',
])('eraseRuns refuses the filter %s', async (filter) => {
  const server = await startServer();
  await server.publish([start('r', 0)]);
  const variables = filter.includes('$') ? '($unset: ID)' : '';
  const { errors } = await post(
    server.url,
    `mutation ${variables} { eraseRuns(filter: ${filter}) { runs } }`,
  );
  expect(errors).toMatchObject([
    { message: expect.stringContaining('is blank'), extensions: { code: 'BAD_USER_INPUT' } },
  ]);
  expect(await query(server.url, '{ runs { totalCount } }')).toEqual({ runs: { totalCount: 1 } });
});

test('threads page alike when a filter leaves few of many', async () => {
  const server = await startServer();
  const agentName = (n) => ([5, 6, 300, 1190].includes(n) ? 'rare' : 'common');
  await server.publish(
    Array.from({ length: 1200 }, (_, n) => start(`r${n}`, n, { threadId: `t${n}`, agentName: agentName(n) })),
  );
  const document = `query ($after: Cursor) { threads(filter: { agentName: "rare" }, first: 3, after: $after) { ${INFO} } }`;
  const { threads: first } = await query(server.url, document);
  const { threads: second } = await query(server.url, document, { after: first.pageInfo.endCursor });
  expect([ids(first), ids(second)]).toEqual([['t1190', 't300', 't6'], ['t5']]);
  expect([first.pageInfo, second.pageInfo]).toMatchObject([
    { hasNextPage: true, hasPreviousPage: false },
    { hasNextPage: false, hasPreviousPage: true },
  ]);
});
