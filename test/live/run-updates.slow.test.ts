import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { query, subscribeWs, TRANSPORTS } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { startServer } from '../support/servers.js';

const RUNS =
  'subscription ($filter: RunFilter, $after: Cursor) { runUpdated(filter: $filter, after: $after) { id status } }';
const lines = (inbox) => inbox.items.map((item) => Object.values(item).join(' '));
const latest = (items) => Object.fromEntries(items.map((item) => [item.id, item]));
const event = (type, runId) => ({ type, runId });

describe.each(TRANSPORTS)('over $name', ({ subscribe }) => {
  test('a run that leaves the filter is sent once more, even if it was only queried before', async () => {
    const server = await startServer();
    await server.publish([
      event('agent_start', 'old'),
      event('agent_start', 'done'),
      event('agent_complete', 'done'),
    ]);
    const { headCursor } = await query(server.url, '{ headCursor }');
    const inbox = subscribe(server.url, RUNS, { filter: { status: ['RUNNING'] }, after: headCursor });
    await server.publish([event('agent_start', 'new')]);
    await expect.poll(() => lines(inbox)).toEqual(['new RUNNING']);
    await server.publish([event('step', 'done'), event('agent_complete', 'old')]);
    await expect.poll(() => lines(inbox)).toEqual(['new RUNNING', 'old SUCCEEDED']);
    await server.publish([event('step', 'old'), event('error', 'new')]);
    await expect.poll(() => lines(inbox)).toEqual(['new RUNNING', 'old SUCCEEDED', 'new FAILED']);
  });

  test('with a cursor, the runs changed since come first', async () => {
    const server = await startServer();
    await server.publish([event('agent_start', 'same'), event('agent_start', 'changed')]);
    const { headCursor } = await query(server.url, '{ headCursor }');
    await server.publish([event('agent_complete', 'changed'), event('agent_start', 'new')]);
    const inbox = subscribe(server.url, RUNS, { filter: { status: ['RUNNING'] }, after: headCursor });
    await expect.poll(() => lines(inbox)).toEqual(['changed SUCCEEDED', 'new RUNNING']);
  });
});

test.each([1, 2, 3, 4])('what a UI builds from updates ends up equal to a query: seed %i', async (seed) => {
  const random = seeded(seed);
  const server = await startServer();
  const run =
    'id status title errorCount eventCount usage { cost } totalUsage { inputTokens } parentRun { id } childRuns { id }';
  const span =
    'id name status depth agentName durationMs text parent { id } usage { totalTokens } childRuns { id }';
  const rest = random.shuffle(randomEvents(random, 400, { runs: ['r1', 'r1', 'r2', `r${seed}`, 'r5'] }), 15);
  await server.publish(rest.splice(0, 10));
  const start = await query(server.url, `{ runs { headCursor nodes { ${run} } } }`);
  const runs = subscribeWs(
    server.url,
    `subscription { runUpdated(after: "${start.runs.headCursor}") { ${run} } }`,
  );
  const spans = subscribeWs(server.url, `subscription { spanUpdated(runId: "r1") { ${span} } }`);
  while (rest.length > 0) {
    await server.publish(rest.splice(0, 1 + random.below(8)));
    const state = await query(
      server.url,
      `{ runs { nodes { ${run} } } run(id: "r1") { spans(first: 1000) { nodes { ${span} } } } }`,
    );
    await expect.poll(() => latest([...start.runs.nodes, ...runs.items])).toEqual(latest(state.runs.nodes));
    await expect.poll(() => latest(spans.items)).toEqual(latest(state.run?.spans.nodes ?? []));
  }
});

test('an hour of silence is announced like any other change, also for a span in a run that has failed', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setInterval'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const server = await startServer();
  const runs = subscribeWs(server.url, RUNS, { filter: { id: 'r' } });
  const spans = subscribeWs(server.url, 'subscription { spanUpdated(runId: "failed") { kind status } }');
  await expect.poll(() => server.subscriptionCount).toBe(2);
  await server.publish([
    event('agent_start', 'r'),
    ...['agent_start', 'error', 'tool_call'].map((type) => event(type, 'failed')),
  ]);
  await expect
    .poll(() => [...lines(runs), ...lines(spans)])
    .toEqual(['r RUNNING', 'AGENT FAILED', 'TOOL RUNNING']);
  vi.setSystemTime(Date.now() + 3_600_000);
  vi.advanceTimersByTime(30_000);
  await expect
    .poll(() => [lines(runs).at(-1), lines(spans).at(-1)])
    .toEqual(['r ABANDONED', 'TOOL ABANDONED']);
});
