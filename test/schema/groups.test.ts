import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const DAY = '2026-03-29T';

/** A run with one model call, which costs this much or has no price. */
function run(runId, { user = undefined, cost = undefined, at = '12:00:00Z', parent = undefined }) {
  const base = { runId, timestamp: DAY + at, metadata: user ? { user } : {} };
  const model = { model: `model-${user}` };
  return [
    { ...base, id: runId, type: 'agent_start', parentEventId: parent },
    { ...base, id: `${runId}-call`, type: 'model_request', parentEventId: runId, details: model },
    {
      ...base,
      type: 'model_response',
      parentEventId: `${runId}-call`,
      details: { ...model, input_tokens: 5, cost },
    },
    { ...base, type: 'agent_complete', parentEventId: runId },
  ];
}

async function serverWith(runs, options = undefined) {
  const server = await startServer(options);
  for (let from = 0; from < runs.length; from += 1000)
    await server.publish(runs.slice(from, from + 1000).flat());
  return (document) => query(server.url, document);
}

test('keeps the first groups by a figure, and the runs without the label besides', async () => {
  const ask = await serverWith([
    ...['a', 'b', 'c'].map((id) => run(id, { user: 'busy', cost: 1 })),
    run('d', { user: 'rich', cost: 9 }),
    run('e', { user: 'unknown' }),
    run('f', { cost: 20 }),
  ]);
  const answer = await ask(`{
    byCost: runStatsBy(labels: ["user"], orderBy: COST, first: 2) { labels }
    byCount: runStatsBy(labels: ["user"], first: 1) { labels }
    all: runStatsBy(labels: ["user"], orderBy: COST) { labels }
    models: spanStatsBy(filter: { kind: [MODEL] }, groupBy: [NAME], orderBy: COST, first: 2) { name }
  }`);
  const users = (groups) => groups.map(({ labels }) => labels.user ?? null);
  expect(users(answer.byCost)).toEqual([null, 'rich', 'busy']);
  expect(users(answer.byCount)).toEqual(['busy', null]);
  expect(users(answer.all)).toEqual([null, 'rich', 'busy', 'unknown']);
  expect(answer.models).toEqual([{ name: 'model-undefined' }, { name: 'model-rich' }]);
});

test('ranks more groups than an answer could hold, up to a limit that it names', async () => {
  const users = (count) => Array.from({ length: count }, (_, i) => run(`r${i}`, { user: `u${i}`, cost: i }));
  const options = { limits: { queryCost: 6000 } };
  const top = (args) =>
    `{ runStatsBy(labels: ["user"], orderBy: COST ${args}) { labels stats { count failed } } }`;
  const ask = await serverWith(users(600), options);
  await expect(ask(top(''))).rejects.toThrow('too many fields');
  expect((await ask(top('first: 1'))).runStatsBy).toMatchObject([{ labels: { user: 'u599' } }]);
  await expect((await serverWith(users(3001), options))(top('first: 1'))).rejects.toThrow('over 3000 groups');
});

test('groups by stretches of any length, such as a local day of 23 hours', async () => {
  const times = ['00:30:00+02:00', '00:00:00+01:00', '23:59:59+02:00', '22:00:00Z', '23:59:59Z'];
  const ask = await serverWith(times.map((at) => run(at, { at })));
  const starts = 'bucketStarts: ["2026-03-29T00:00:00+01:00", "2026-03-30T00:00:00+02:00"]';
  const { runs, spans } = await ask(`{
    runs: runStatsBy(${starts}) { bucketStart stats { count } }
    spans: spanStatsBy(filter: { kind: [MODEL] }, groupBy: [TIME], ${starts}) { bucketStart stats { count } }
  }`);
  expect(runs.map(({ bucketStart, stats }) => [bucketStart?.slice(0, 13), stats.count])).toEqual([
    [undefined, 1],
    ['2026-03-28T23', 2],
    ['2026-03-29T22', 2],
  ]);
  expect(spans).toEqual(runs);
  await expect(ask(`{ runStatsBy(${starts}, bucketSeconds: 5) { bucketStart } }`)).rejects.toThrow(
    'not both',
  );
  await expect(
    ask(`{ runStatsBy(bucketStarts: ["${DAY}02:00:00Z", "${DAY}01:00:00Z"]) { bucketStart } }`),
  ).rejects.toThrow('later than');
});

test('a run is priced only if no model call of it or of its delegates lacks a price', async () => {
  const ask = await serverWith([
    run('priced', { cost: 1 }),
    run('unpriced', {}),
    run('partly', { cost: 1 }),
    run('delegate', { parent: 'partly' }),
    [{ runId: 'free', type: 'agent_start' }],
  ]);
  const ids = async (isPriced) =>
    (await ask(`{ runs(filter: { isRoot: true, isPriced: ${isPriced} }) { nodes { id } } }`)).runs.nodes
      .map(({ id }) => id)
      .sort();
  expect(await ids(true)).toEqual(['priced']);
  expect(await ids(false)).toEqual(['free', 'partly', 'unpriced']);
});
