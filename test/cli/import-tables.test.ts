import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { langfuseTrace, RUN } from '../ingest/exports/support.js';
import { codexSession, runsOf, writeFolder } from '../ingest/sessions/support.js';
import { stored, tempFile, toLines } from '../ingest/support.js';
import { fixture, runCli, startServer } from '../support/servers.js';

async function importAll(...paths) {
  const { url } = await startServer();
  return { url, ...(await runCli(['import', '--url', url, ...paths])), runs: await runsOf(url) };
}

/** As Langfuse writes a table. */
function csvOf(rows, lineEnd = '\n') {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const cell = (value) =>
    `"${(typeof value === 'string' ? value : JSON.stringify(value)).replaceAll('"', '""')}"`;
  const lines = [columns, ...rows.map((row) => columns.map((name) => row[name] ?? ''))];
  return lines.map((cells) => cells.map(cell).join(',') + lineEnd).join('');
}

test.each([
  ['phoenix.csv', { labels: { user: 'ann', plan: 'pro', 'tag:vip': 'true' } }],
  ['phoenix.parquet', { labels: { user: 'ann', plan: 'pro', 'tag:vip': 'true' } }],
  ['langsmith.csv', { cost: 0.5, scores: [{ value: 0.8 }], labels: { 'tag:vip': 'true' } }],
  ['langsmith.parquet', { cost: 0.5, scores: [{ value: 0.8 }], labels: { 'tag:vip': 'true' } }],
])('reads %s, with its lists and its microseconds', async (name, more) => {
  const { url, runs, code } = await importAll(fixture(`tables/${name}`));
  const spans = [expect.stringContaining('clerk'), ...RUN.spans.slice(1)];
  expect([code, runs]).toMatchObject([0, [{ ...RUN, ...more, spans }]]);
  expect((await stored(url))[0].timestamp).toContain('10:00:00.123456');
});

test("reads a folder of Langfuse's tables in any line ends, and passes over other tables", async () => {
  const { observations, scores, ...trace } = langfuseTrace();
  observations[2].output = 'It ships\n"today".';
  const folder = writeFolder({
    'observations/1.csv.gz': gzipSync(csvOf(observations)),
    'traces.csv': `\uFEFF${csvOf([{ ...trace, liked: [1] }], '\r\n\r\n')}`,
    'scores.csv': csvOf(scores, '\r'),
    'prices.csv': 'type,price\nstep,1\n',
    'broken.parquet': 'PAR1',
  });
  const { runs, stderr, code } = await importAll(folder);
  expect(runs).toMatchObject([
    {
      ...RUN,
      answer: 'It ships\n"today".',
      cost: 0.5,
      labels: { plan: 'pro', 'tag:beta': 'true' },
      spans: expect.arrayContaining(RUN.spans),
    },
  ]);
  expect(runs[0].scores.map(({ name, value }) => `${name} ${value}`).sort()).toEqual([
    'helpful 0.8',
    'liked 1',
  ]);
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/1 score with no number.*\n.*2 files of other kinds[^\n]*\n$/),
  ]);
});

test('says that a table of traces has no model calls', async () => {
  const { observations: _, scores: __, ...trace } = langfuseTrace();
  const { runs, stderr } = await importAll(tempFile(csvOf([trace]), 'traces.csv'));
  expect([runs.length, stderr]).toEqual([1, expect.stringContaining('These are traces only')]);
});

test('a bad row, or a last one that is cut off, costs only itself', async () => {
  const [header, ...rows] = csvOf(langfuseTrace().observations).trim().split('\n');
  const text = [header, '"one","two"', rows[0], rows[1], rows[2].slice(0, 25)].join('\n');
  const { stdout, stderr } = await importAll(tempFile(text, 'a.csv'));
  expect(stdout).toContain('4 stored, 0 duplicates, 0 dropped, 2 rejected');
  expect(stderr).toMatch(/a.csv:2: This row does not have.*\n.*a.csv:5: This row does not have/);
});

test('refuses a table that is no export, and stores nothing of it', async () => {
  const { url, stderr, code } = await importAll(
    tempFile('type,price\nstep,1\n', 'prices.csv'),
    tempFile(readFileSync(fixture('tables/phoenix.parquet')).subarray(0, 500), 'cut.parquet'),
  );
  expect(stderr).toMatch(/a table with the columns "type", "price".*\n.*cannot be read as a table/);
  expect([code, await stored(url)]).toEqual([1, []]);
});

test('reads a session that Codex has compressed, and says if it is cut off', async () => {
  const text = Buffer.from(toLines(codexSession().lines));
  // A Zstandard frame with one block, which is stored as it is.
  const header = Buffer.from('28b52ffd0050000000', 'hex');
  header.writeUIntLE(text.length * 8 + 1, 6, 3);
  const packed = Buffer.concat([header, text]);
  const { runs, stderr } = await importAll(
    writeFolder({ 'rollout-1.jsonl.zst': packed, 'rollout-2.jsonl.zst': packed.subarray(0, 100) }),
  );
  expect(runs.map(({ title }) => title)).toEqual(['Run the tests.', 'Thanks.']);
  expect(stderr).toMatch(/^.*rollout-2.jsonl.zst: This cannot be unpacked.*\n$/);
});
