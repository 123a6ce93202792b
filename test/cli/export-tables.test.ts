import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { EventsEndpoint } from '../../src/cli/events-endpoint.js';
import { FORMATS } from '../../src/cli/tables/formats.js';
import { TABLES } from '../../src/cli/tables/tables.js';
import { parseLines, tempFile } from '../ingest/support.js';
import { PRICES, runMaker } from '../schema/questions/random-runs.js';
import { query } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { script } from '../support/samples.js';
import { runCli, startServer, tempDir } from '../support/servers.js';

const MEASURES = {
  input_tokens: 'inputTokens',
  output_tokens: 'outputTokens',
  total_tokens: 'totalTokens',
  cached_input_tokens: 'cachedInputTokens',
  cost: 'cost',
  estimated_cost: 'estimatedCost',
};
const STATS = `count failed unpriced durationMs { sum } usage { ${Object.values(MEASURES)} }`;

const sum = (rows, column) => rows.reduce((total, row) => total + (row[column] ?? 0), 0);

async function bytesOf(chunks) {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

async function rowsOf({ url }, table, options = {}) {
  const all = { filter: {}, full: false, labelKeys: [], ...options };
  return parseLines(String(await bytesOf(FORMATS.jsonl(TABLES[table](new EventsEndpoint({ url }), all)))));
}

function tableWith(columns, ...batches) {
  return { columns: Object.entries(columns).map(([name, type]) => ({ name, type })), batches };
}

function expectSums(rows, stats, prefix = '') {
  for (const [column, measure] of Object.entries(MEASURES))
    expect(sum(rows, prefix + column), column).toBeCloseTo(stats.usage[measure] ?? 0, 9);
  expect(sum(rows, 'duration_ms')).toBeCloseTo(stats.durationMs?.sum ?? 0, 3);
  expect(rows.filter(({ status }) => status)).toHaveLength(stats.count);
  expect(rows.filter(({ status }) => status === 'FAILED')).toHaveLength(stats.failed);
}

/** Usage that no span has as its own, and an agent that reports less than its calls are estimated at. */
const UNTIDY = [
  ...script([['model_response', { model: 'small', input_tokens: 70 }]], 'loose'),
  ...script(
    [
      ['agent_start'],
      ['model_request', { model: 'small' }],
      ['model_response', { input_tokens: 1_000_000 }],
      ['agent_complete', { cost: 0.5, input_tokens: 1_000_300 }],
    ],
    'reported',
  ),
].map(({ id, ...event }) => event);

test.each([
  ['the default limits', {}],
  ['pages of three', { pageSize: 3 }],
])('the sums of the tables are the statistics, with %s', async (_, limits) => {
  const server = await startServer({ prices: tempFile(JSON.stringify(PRICES)), limits });
  const maker = runMaker(seeded(7));
  await server.publish([...Array.from({ length: 60 }, () => maker.run()).flat(), ...UNTIDY]);
  const stats = await query(
    server.url,
    `{ runStats { ${STATS} } spanStats { ${STATS} } ann: spanStats(filter: { labels: { user: "ann" } }) { ${STATS} } }`,
  );
  expect(stats.runStats.usage.estimatedCost).toBeGreaterThan(0);

  const runs = await rowsOf(server, 'runs');
  expectSums(
    runs.filter((run) => run.parent_run_id === null),
    stats.runStats,
    'inclusive_',
  );
  expect(sum(runs, 'cost')).toBeCloseTo(stats.runStats.usage.cost, 9);
  expect(sum(runs, 'unpriced')).toBe(stats.runStats.unpriced);

  const spans = await rowsOf(server, 'spans');
  expectSums(spans, stats.spanStats);
  expectSums(await rowsOf(server, 'spans', { filter: { labels: { user: 'ann' } } }), stats.ann);
  const byId = new Map(spans.map((span) => [span.span_id, span]));
  for (const span of spans.filter(({ depth }) => depth > 0))
    expect(byId.get(span.parent_span_id)).toMatchObject({ run_id: span.run_id, depth: span.depth - 1 });
  expect(spans.filter(({ run_id }) => run_id === 'loose')).toMatchObject([
    { span_id: null, input_tokens: 70 },
  ]);
  expect(spans.filter(({ run_id }) => run_id === 'reported')).toMatchObject([
    { kind: 'MODEL', input_tokens: 1_000_000, cost: 2, estimated_cost: 2 },
    { kind: 'AGENT', input_tokens: 300, cost: -1.5, inclusive_cost: 0.5, inclusive_estimated_cost: null },
  ]);
});

const PORTO = [
  ...script([
    ['run_start', { message: 'Plan a day in Porto ☀' }, { metadata: { user: 'ann' }, threadId: 't' }],
    ['tool_start', { tool_name: 'weather', arguments: { city: 'Porto' } }],
    ['tool_complete', { tool_name: 'weather', result: 'Clear' }],
    ['model_request', { model: 'gpt-4o', messages: [{ role: 'user', content: 'Hi' }] }],
    ['model_response', { input_tokens: 1_000_000 }],
    ['run_complete', { response: 'Walk,\n"slowly".' }],
    ['run_score', { name: 'thumbs', value: -1, comment: '=1+1' }],
  ]),
  { type: 'agent_start', runId: 'other', timestamp: '1969-07-20T20:17:40.000001Z' },
];

test('writes the format that the file is named for, with the filters of runs', async () => {
  const server = await startServer();
  await server.publish(PORTO);
  const dir = tempDir();
  const exported = async (...args) => {
    const cli = await runCli(['export', '--url', server.url, '--table', ...args], { cwd: dir });
    expect(cli).toMatchObject({ code: 0, stderr: '' });
    return cli.stdout;
  };
  const [spans] = await Promise.all([
    exported('spans', '--run-id', 'r', '--full'),
    exported('runs', '--full', '--label-column', 'user', '-o', 'runs.parquet'),
    exported('scores', '--label', 'user=ann', '--columns', 'run_id,value,comment,labels', '-o', 'scores.CSV'),
  ]);

  expect(parseLines(spans)).toMatchObject([
    { name: 'weather', arguments: { city: 'Porto' }, result: 'Clear', cost: null, thread_id: 't' },
    { name: 'gpt-4o', input: [{ role: 'user', parts: [{ text: 'Hi' }] }], estimated_cost: 2.5 },
    { kind: 'RUN', cost: null, inclusive_cost: 2.5, duration_ms: 5000 },
  ]);
  expect(readFileSync(join(dir, 'scores.CSV'), 'utf8')).toBe(
    '\ufeff"run_id","value","comment","labels"\n"r",-1,"\'=1+1","{""user"":""ann""}"\n',
  );
  const file = await asyncBufferFromFile(join(dir, 'runs.parquet'));
  const parsers = { timestampFromMicroseconds: (micros) => micros };
  expect(await parquetReadObjects({ file, parsers })).toMatchObject([
    {
      request: 'Plan a day in Porto ☀',
      answer: 'Walk,\n"slowly".',
      label_user: 'ann',
      scores: '{"thumbs":-1}',
      input_tokens: 1_000_000n,
      estimated_cost: 2.5,
    },
    { run_id: 'other', started_at: -14_182_939_999_999n, ended_at: null, label_user: null, cost: null },
  ]);
});

test('says so if spans lie in no run', async () => {
  const server = await startServer();
  await server.publish([...PORTO, { type: 'tool_start' }]);
  expect(await runCli(['export', '--url', server.url, '--table', 'spans'])).toMatchObject({
    code: 0,
    stderr: 'eventail: Spans that lie in no run are not in the table. The store has 1.\n',
  });
});

test.each([
  [['--label', 'user=ann'], 'Filters and columns need --table.'],
  [['-o', 'runs.parquet'], 'For parquet, add --table'],
  [['--table', 'runs', '-o', 'runs.xlsx'], 'The ending of "runs.xlsx" names no format.'],
  [['--table', 'runs', '--columns', 'costs'], 'There is no column "costs". The columns are run_id, '],
  [['--table', 'runs', '--token', 'wrong', '-o', 'kept.csv'], 'token'],
])('refuses %j, and leaves files as they were', async (args, message) => {
  const { url } = await startServer({ token: 'right' });
  const cwd = tempDir();
  writeFileSync(join(cwd, 'kept.csv'), 'before');
  expect(await runCli(['export', '--url', url, ...args], { cwd })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(cwd)).toEqual(['kept.csv']);
  expect(readFileSync(join(cwd, 'kept.csv'), 'utf8')).toBe('before');
});

test('no text in a CSV is a formula, whichever separator reads it', async () => {
  const formulas = ['=1+1', '+SUM(A1)', "-2+cmd|'/c calc'!A0", '@SUM(A1)', '\uff1d1+1'];
  const before = ['', ' ', '\t', '\r', '\n', '\u00a0', 'a;', 'a; ', 'a;"', 'a\t', 'a\n', 'a\r\n'];
  const texts = before.flatMap((start) => formulas.map((formula) => start + formula));
  const table = tableWith({ '=name': 'text', json: 'json' }, [...texts.map((text) => [text, { text }])]);
  const file = String(await bytesOf(FORMATS.csv(table)));

  const cells = parse(file, { bom: true });
  expect(cells).toHaveLength(texts.length + 1);
  expect(cells.slice(1).map(([text]) => text.replaceAll("'", ''))).toEqual(
    texts.map((text) => text.replaceAll("'", '')),
  );
  const misread = file.split(/[;\t\r\n]/).map((cell) => cell.replace(/^[ "]+/, ''));
  expect([...cells.flat(), ...misread].filter((cell) => /^\s*[=+\-@\uff1d]/.test(cell))).toEqual([]);
});

test('a CSV keeps harmless text, negative numbers, and empty text apart from null', async () => {
  const rows = [
    ['Buy:\n- milk\n- tea; a=b', -0.5],
    ['', null],
    [null, 1e-7],
  ];
  const file = await bytesOf(FORMATS.csv(tableWith({ text: 'text', number: 'number' }, rows)));
  expect(String(file)).toBe('\ufeff"text","number"\n"Buy:\n- milk\n- tea; a=b",-0.5\n"",\n,1e-7\n');
});

test('Parquet is written a row group at a time, and an empty table keeps its columns', async () => {
  let made = 0;
  function* batches() {
    for (; made < 40; made++) yield [[made, 'x'.repeat(1_000_000)]];
  }
  const columns = { n: 'integer', text: 'text' };
  const [chunks, madeAt] = [[], []];
  for await (const chunk of FORMATS.parquet({ ...tableWith(columns), batches: batches() })) {
    chunks.push(chunk);
    madeAt.push(made);
  }
  expect(madeAt).toEqual([15, 31, 40]);
  const rows = await parquetReadObjects({
    file: new Uint8Array(Buffer.concat(chunks)).buffer,
    columns: ['n'],
  });
  expect(rows.map(({ n }) => Number(n))).toEqual([...Array(40).keys()]);

  const empty = new Uint8Array(await bytesOf(FORMATS.parquet(tableWith(columns)))).buffer;
  expect(await parquetMetadataAsync(empty)).toMatchObject({
    num_rows: 0n,
    schema: [{}, { name: 'n' }, { name: 'text' }],
  });
  expect(String(await bytesOf(FORMATS.csv(tableWith(columns))))).toBe('\ufeff"n","text"\n');
});

test('pages shrink until large content fits into an answer', async () => {
  const server = await startServer({ limits: { responseBytes: 300_000 } });
  const call = (runId) => [
    { runId, type: 'tool_start', details: { tool_name: 'read' } },
    { runId, type: 'tool_complete', details: { tool_name: 'read', result: 'word '.repeat(10_000) } },
  ];
  await server.publish([...'aaaaaaaabbbbbbbbcdef'].flatMap(call));
  const rows = await rowsOf(server, 'spans', { columns: ['result'] });
  expect(rows.map(({ result }) => result.length)).toEqual(Array(20).fill(50_000));
});

test('an export outlasts a restart of its server, and repeats no run whose start moves', async () => {
  const store = join(tempDir(), 'store.db');
  const first = await startServer({ store, limits: { pageSize: 2 } });
  const start = (runId, second) => ({ runId, type: 'note', timestamp: 1_767_225_600 + second });
  await first.publish([...'abcdefghij'].map((runId, index) => start(runId, 100 - index)));
  const options = { filter: {}, labelKeys: [], columns: ['run_id'] };
  const ids = [];
  for await (const rows of TABLES.runs(new EventsEndpoint({ url: first.url }), options).batches) {
    if (ids.length === 0) {
      await first.publish([start('a', 0)]);
      await first.close();
      await startServer({ store, port: Number(new URL(first.url).port), limits: { pageSize: 2 } });
    }
    ids.push(...rows.flat());
  }
  expect(ids.join('')).toBe('abcdefghij');
});

test('says so if a table or the column of a label is empty', async () => {
  const server = await startServer();
  await server.publish([{ runId: 'r', type: 'note', metadata: { user: 'ann' } }]);
  const remarks = async (...flags) =>
    (await runCli(['export', '--url', server.url, '--table', 'runs', ...flags])).stderr;
  expect(await remarks('--label-column', 'user', '--label-column', 'usr')).toBe(
    'eventail: The column label_usr is empty: none of these runs has that label.\n',
  );
  expect(await remarks('--score', 'thumps')).toBe('eventail: Nothing matches, so the table has no rows.\n');
});
