import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { DuckDBInstance } from '@duckdb/node-api';
import { newStorePath } from '../harness/folder.mjs';
import { timed } from '../harness/measure.mjs';
import { profilerFlags } from '../harness/processes.mjs';
import { CLI } from '../harness/released.mjs';
import { duration, figure, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { settings, size } from '../harness/settings.mjs';
import { agentRun, simulatedClock } from '../load/agent-runs.mjs';
import { graphql } from '../load/http.mjs';
import { postLines } from '../load/publish.mjs';
import { serve } from './history/measures.mjs';

/** An export that kept its rows would not fit into this heap. */
const HEAP = '--max-old-space-size=160';
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
const STATS = 'count failed durationMs { sum } usage { inputTokens outputTokens cost estimatedCost }';

/** A run with a label and a score. Its calls to the large model are estimated, and every fifth run has a delegate. */
function scoredRun(now, index) {
  const events = [...agentRun(now)];
  const [start] = events;
  start.metadata = { user: `user-${index % 50}` };
  if (index % 5 === 0) {
    const delegate = [...agentRun(now, { turns: 1 })];
    delegate[0].parentEventId = events.find(({ type }) => type === 'tool_call').id;
    events.push(...delegate);
  }
  for (const { details } of events)
    if (details.model === 'large') Object.assign(details, { model: 'gpt-4o', cost: undefined });
  const details = { name: 'grade', value: (index % 7) / 6 };
  return [...events, { type: 'run_score', runId: start.runId, timestamp: now(), details }];
}

async function fill(server, runs) {
  const now = simulatedClock();
  for (let first = 0; first < runs; first += 100) {
    const events = Array.from({ length: 100 }, (_, index) => scoredRun(now, first + index)).flat();
    await postLines(
      server,
      events.map((event) => JSON.stringify(event)),
    );
  }
}

async function exportTable({ port }, name, path) {
  const flags = [HEAP, '--import', PRINT_PEAK, ...(settings.profile ? profilerFlags(name) : [])];
  const args = [...flags, CLI, 'export', '--url', `http://127.0.0.1:${port}`, '--table', name, '-o', path];
  let peak;
  const ms = await timed(async () => {
    peak = Number((await promisify(execFile)(process.execPath, args)).stdout) * 1024;
  });
  return { ms, peak };
}

/** Fails unless DuckDB's sums over the files are the server's statistics. Returns how many rows each table has. */
async function checkSums(server, duck, pathOf) {
  const select = async (sql) => (await duck.runAndReadAll(sql)).getRows()[0].map(Number);
  const agree = async (sql, expected) => {
    for (const [index, value] of (await select(sql)).entries())
      assert.ok(
        Math.abs(value - expected[index]) <= expected[index] * 1e-9,
        `${sql}: ${value} is not ${expected[index]}`,
      );
  };
  const sums = (prefix) =>
    `count(status), count(*) FILTER (status = 'FAILED'), sum(duration_ms), ${['input_tokens', 'output_tokens', 'cost', 'estimated_cost'].map((name) => `sum(${prefix}${name})`)}`;
  const figures = ({ count, failed, durationMs, usage }) => [
    count,
    failed,
    durationMs.sum,
    ...Object.values(usage),
  ];
  const { runStats, spanStats, models } = await graphql(
    server,
    `{ runStats { ${STATS} scores { count mean } } spanStats { ${STATS} }
       models: spanStats(filter: { kind: [MODEL], labels: { user: "user-5" } }) { ${STATS} } }`,
  );
  const [runs, spans, scores] = ['runs', 'spans', 'scores'].map((name) => `'${pathOf(name)}'`);
  await agree(`SELECT ${sums('inclusive_')} FROM ${runs} WHERE parent_run_id IS NULL`, figures(runStats));
  await agree(`SELECT sum(cost) FROM ${runs}`, [runStats.usage.cost]);
  await agree(`SELECT ${sums('')} FROM ${spans}`, figures(spanStats));
  await agree(
    `SELECT ${sums('')} FROM ${spans} WHERE kind = 'MODEL' AND (labels->>'user') = 'user-5'`,
    figures(models),
  );
  await agree(`SELECT sum(epoch_us(ended_at) - epoch_us(started_at)) / 1000 FROM ${spans}`, [
    spanStats.durationMs.sum,
  ]);
  await agree(`SELECT count(*), avg(value) FROM ${scores}`, Object.values(runStats.scores[0]));
  const count = async (file) => (await select(`SELECT count(*) FROM ${file}`))[0];
  return { runs: await count(runs), spans: await count(spans), scores: await count(scores) };
}

export default async function tables() {
  const duck = await (await DuckDBInstance.create()).connect();
  const rows = [];
  for (const runs of [size(1000, 200), size(20_000, 5000)]) {
    const store = newStorePath();
    const server = await serve(store, { label: `tables-${runs}` });
    await fill(server, runs);
    await server.call('seal');
    const pathOf = (name) => join(dirname(store), `${name}.parquet`);
    const results = {};
    for (const name of ['runs', 'spans', 'scores'])
      results[name] = await exportTable(server, name, pathOf(name));
    const counts = await checkSums(server, duck, pathOf);
    for (const [name, { ms, peak }] of Object.entries(results)) {
      const file = `${figure(statSync(pathOf(name)).size / 1e6)} MB`;
      const rate = reported((counts[name] / ms) * 1000, figure);
      rows.push([
        `${name} of ${whole(runs)} runs`,
        whole(counts[name]),
        duration(ms),
        file,
        megabytes(peak),
        ...rate,
      ]);
    }
    await server.stop();
  }
  heading(
    'Tables',
    "`eventail export --table` to Parquet, with the command's start. DuckDB's sums over each file equal `runStats` and `spanStats`.",
  );
  table(['table', 'rows', 'time', 'file', "the command's peak memory", 'rows/s'], rows);
}
