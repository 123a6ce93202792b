import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { newStorePath } from '../harness/folder.mjs';
import { interleave, median, timed } from '../harness/measure.mjs';
import { startProcess } from '../harness/processes.mjs';
import { atMost, duration, figure, heading, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { graphql } from '../load/http.mjs';
import { requestLabel, THREAD_RUNS, USERS } from '../load/labelled-runs.mjs';
import { COLD, serve } from './history/measures.mjs';

const PAGE = 20;
const QUERY = `query ($filter: RunFilter) {
  runs(filter: $filter, first: ${PAGE}) { nodes { id title status durationMs labels totalUsage { cost } } }
}`;

/** Each list's name, its filter in a store of so many runs, and the length of its first page. */
const LISTS = [
  ['newest', () => ({}), PAGE],
  ['by a common label', () => ({ labels: { user: `user-${randomInt(USERS)}` } }), PAGE],
  ['by a label that one run has', (runs) => ({ labels: { request: requestLabel(randomInt(runs)) } }), 1],
  ['by thread', (runs) => ({ threadId: `thread-${randomInt(runs / THREAD_RUNS)}` }), PAGE],
  ['by status', () => ({ status: ['FAILED'] }), PAGE],
];

async function build(runs, values) {
  const path = newStorePath();
  const worker = await startProcess('stores/labelled-worker.mjs', { flags: ['--expose-gc'] });
  const costs = await worker.call('build', path, runs, values);
  await worker.stop();
  return { path, runs, ...costs };
}

function timePage(server, filter, length) {
  return timed(async () => {
    const { runs } = await graphql(server, QUERY, JSON.stringify({ filter }));
    assert.equal(runs.nodes.length, length, `A wrong page for ${JSON.stringify(filter)}`);
  });
}

async function pages(stores, title, limits) {
  const contenders = [];
  for (const { path, runs } of stores) {
    const server = await serve(path, { limits, label: `run-lists-${runs}${limits === COLD ? '-cold' : ''}` });
    // Statistics wait for all runs, so no work of start-up is left afterwards.
    assert.equal((await graphql(server, '{ runStats { count } }')).runStats.count, runs);
    contenders.push({ server, runs });
  }
  const rows = [];
  for (const [name, filterIn, length] of LISTS) {
    const samples = await interleave(contenders, async ({ server, runs }) => {
      const times = [];
      while (times.length < size(100, 30)) times.push(await timePage(server, filterIn(runs), length));
      return times;
    });
    const [small, large] = samples.map((rounds) => median(rounds.flat()));
    rows.push([name, duration(small), duration(large), ...atMost(large / small, 1.5)]);
  }
  for (const { server } of contenders) await server.stop();
  heading(title, `The first ${PAGE} runs of a list, one request at a time over HTTP.`);
  table(['list', ...stores.map(({ runs }) => `${whole(runs)} runs`), 'ratio'], rows);
}

export default async function runLists() {
  const [few, many] = [size(100_000, 4000), size(1_000_000, 20_000)];
  const distinct = await build(many, many);
  const stores = [await build(few, few), distinct];
  await pages(stores, 'A page of runs', {});
  // The default cache holds the lists of the smaller store, and not those of the larger.
  await pages(stores, 'A page of runs, with no cache', COLD);

  const ten = await build(many, 10);
  const row = (name, measure, unit) => [
    name,
    ...[ten, distinct].map((store) => `${figure(store[measure])} ${unit}`),
    ...atMost(distinct[measure] / ten[measure], 1.1),
  ];
  heading('Many values of a label', `What each of ${whole(many)} runs takes to store and index.`);
  table(
    ['for each run', '10 values', `${whole(many)} values`, 'ratio'],
    [row('CPU time', 'microseconds', 'µs'), row('memory', 'bytes', 'bytes')],
  );
}
