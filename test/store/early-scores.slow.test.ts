import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MOST_AWAITED_RUNS } from '../../src/store/commit-plan.js';
import { codeOf, idsOf, startApp } from '../server/tokens/support.js';
import { query, subscribeWs } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';
import { openStore, runs, serverWithStore, stopClock } from './history/support.js';

const _HOUR = 3600_000;
const score = (runId, more = {}) => ({
  type: 'run_score',
  runId,
  details: { name: 'grounded', value: 1 },
  ...more,
});
const RUN = [
  { id: 'start', type: 'agent_start', timestamp: '2026-01-01T00:00:01Z', metadata: { user: 'dan' } },
  { id: 'end', type: 'agent_complete', timestamp: '2026-01-01T00:00:03Z', parentEventId: 'start' },
].map((event) => ({ ...event, runId: 'r', threadId: 't' }));
const SCORE_RUN =
  'mutation ($id: ID!) { scoreRun(runId: $id, name: "thumbs", value: 0) { value event { run { id } } } }';
const RUNS = `{
  run(id: "r") { status startedAt durationMs threadId labels scores { name } }
  runs { totalCount } runStats { count scores { count } } threads { totalCount } labelKeys spans { totalCount }
}`;

test('a score waits for its run through a restart, and until then there is no run', async () => {
  const store = join(tempDir(), 'events.db');
  const first = await startServer({ store });
  const nothing = await query(first.url, RUNS);
  const { headCursor } = await query(first.url, '{ headCursor }');
  const early = score('r', {
    timestamp: '2020-01-01T00:00:00Z',
    threadId: 'other',
    metadata: { user: 'eve' },
  });
  expect(await first.publish([early])).toMatchObject([{ status: 'STORED' }]);
  expect(await query(first.url, SCORE_RUN, { id: 'r' })).toEqual({
    scoreRun: { value: 0, event: { run: null } },
  });
  await first.close();

  const server = await serverWithStore({ store });
  const updates = subscribeWs(
    server.url,
    `subscription { runUpdated(after: "${headCursor}") { eventCount } }`,
  );
  await expect.poll(() => server.subscriptionCount).toBe(1);
  await server.publish([score('r')]);
  expect([await query(server.url, RUNS), server.store.model.size.runs]).toEqual([nothing, 0]);
  await server.publish(RUN);
  await expect.poll(() => updates.items).toEqual([{ eventCount: 5 }]);
  expect(await query(server.url, RUNS)).toMatchObject({
    run: {
      status: 'SUCCEEDED',
      startedAt: '2026-01-01T00:00:01.000000Z',
      durationMs: 2000,
      threadId: 't',
      labels: { user: 'dan' },
      scores: [{ name: 'grounded' }, { name: 'thumbs' }],
    },
    runStats: { count: 1, scores: [{ count: 1 }, { count: 1 }] },
  });
});

test('it is evicted only with its run, and erased with it', async () => {
  const wait = stopClock();
  const store = await openStore(join(tempDir(), 'events.db'));
  await store.publish([score('r'), score('never', { parentEventId: 'start 0' }), ...runs(30)]);
  wait();
  await store.evictor.evict();
  await store.publish([...RUN, ...runs(30, 30)]);
  wait();
  await store.evictor.evict();
  expect(store.model.writing.mayBeCold({ runId: 'r' })).toBe(true);
  expect(await store.run(store.model.runs.links('r'))).toMatchObject({ firstPosition: 1, arrivedAt: 123 });
  expect(await store.eraseRuns({ labels: { user: 'dan' } }, false)).toEqual({ runs: 1, events: 3 });
  expect(await store.deleteRun('never')).toBe(1);
  expect(store.model.size).toMatchObject({ runs: 60, events: 240 });
});

test('retention erases it like any event, and a run that has come keeps its own', async () => {
  const store = await openStore('memory');
  const erasures = store.model.runs.watchErasures(() => {}, null);
  await store.publish([score('never'), score('r'), score('young'), ...RUN]);
  expect(await store.expire(2)).toBe(1);
  expect([store.model.size.events, erasures.pending]).toEqual([4, false]);
});

test('only so many runs are waited for', async () => {
  const store = await openStore('memory');
  for (let from = 1; from < MOST_AWAITED_RUNS; from += 10_000) {
    const length = Math.min(10_000, MOST_AWAITED_RUNS - from);
    await store.publish(Array.from({ length }, (_, at) => score(`${from + at}`)));
  }
  const outcomes = await store.publish([score('last'), score('refused'), score('1'), ...RUN, score('r')]);
  expect(outcomes.map(({ code }) => code)).toEqual([null, 'LIMIT_EXCEEDED', null, null, null, null]);
});

test.each([{ runId: 'r' }, { threadId: 't' }, { labels: { user: 'dan' } }])(
  'a token for %o learns nothing of a waiting score, and gets it live once the run is there',
  async (scope) => {
    const app = await startApp();
    const holder = await app.holder(scope, { canScore: true, reveal: ['METADATA'] });
    const live = holder.ws('subscription { events { id } }');
    await expect.poll(() => app.server.subscriptionCount).toBe(1);
    const refusal = async (id) =>
      JSON.stringify(await holder.post(SCORE_RUN, { id })).replace(`\\"${id}\\"`, '');
    expect(codeOf(await holder.post(SCORE_RUN, { id: 'r' }))).toBe('BAD_USER_INPUT');
    const unknown = await refusal('r');
    await app.publish([score('r', { id: 'early', threadId: 't' }), { type: 'note', runId: 'foreign' }]);
    expect([await refusal('r'), await refusal('foreign')]).toEqual([unknown, unknown]);
    const stored = async () => idsOf((await holder.query('{ events { nodes { id } } }')).events.nodes);
    expect(await stored()).toEqual([]);

    await app.publish(RUN);
    expect(await stored()).toEqual(['early', 'start', 'end']);
    await expect.poll(() => idsOf(live.items)).toEqual(['early', 'start', 'end']);
  },
);
