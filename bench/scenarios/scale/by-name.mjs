import assert from 'node:assert/strict';
import { DuckDBInstance } from '@duckdb/node-api';
import { median, timed } from '../../harness/measure.mjs';
import { graphql } from '../../load/http.mjs';

const QUERY = `{ spanStatsBy(groupBy: [NAME]) {
  name stats { count failed durationMs { mean p50 p95 p99 max } usage { totalTokens cost } } } }`;

const SQL = `SELECT name, count(*), count(*) FILTER (failed), avg(duration), quantile_disc(duration, [0.5, 0.95, 0.99]),
  max(duration), sum(tokens), sum(cost) FROM spans GROUP BY name`;

async function medianTime(work) {
  const times = [];
  while (times.length < 3) times.push(await timed(work));
  return median(times);
}

export async function timeByName(server) {
  let groups;
  const ms = await medianTime(async () => {
    groups = (await graphql(server, QUERY)).spanStatsBy;
  });
  return { ms, groups };
}

/** The same figures over a table in memory that has as many spans of each name, in random order, with random values. */
export async function timeDuckDb(groups) {
  const connection = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
  await connection.run(
    'CREATE TABLE made (name TEXT, failed BOOLEAN, duration BIGINT, tokens INTEGER, cost DOUBLE)',
  );
  for (const { name, stats } of groups) {
    const usage = stats.usage.totalTokens === null ? 'NULL, NULL' : 'random() * 5000, random()';
    await connection.run(
      `INSERT INTO made SELECT $1, random() < 0.05, random() * 5e6, ${usage} FROM range(${stats.count})`,
      [name],
    );
  }
  await connection.run('CREATE TABLE spans AS FROM made ORDER BY random()');
  const ms = await medianTime(async () =>
    assert.equal((await connection.runAndReadAll(SQL)).getRows().length, groups.length),
  );
  connection.closeSync();
  return ms;
}
