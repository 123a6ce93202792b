import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { runOf } from '../ingest/ag-ui/support.js';
import { langfuseTrace } from '../ingest/exports/support.js';
import { COPIES, latestRun, request, span, spanId, TRACE } from '../ingest/otlp/support.js';
import { writeFolder } from '../ingest/sessions/support.js';
import { postEvents, readFixture, stored, tempFile, toLines } from '../ingest/support.js';
import { query } from '../support/clients.js';
import { fixture, runCli, startServer, tempDir } from '../support/servers.js';

const importTo = (url, ...args) => runCli(['import', '--url', url, ...args]);
const countsOf = ({ stdout }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => line.match(/\d+(?= (?:stored|duplicates|dropped|rejected))/g).map(Number));

test("reads Jaeger's JSON, as the API's answer or as one trace, and a bad span costs only itself", async () => {
  const { url } = await startServer();
  const [trace] = JSON.parse(readFixture('jaeger.json')).data;
  trace.spans[0].startTime = 'soon';
  const result = await importTo(url, fixture('jaeger.json'), tempFile(JSON.stringify(trace, null, 2)));
  expect(countsOf(result)).toEqual([
    [6, 0, 0, 0],
    [0, 4, 0, 1],
  ]);
  expect(result.stderr).toContain(':1: Span 1: "startTime" must be whole microseconds');
  expect(await latestRun(url)).toMatchObject({
    id: '00000000000000005b8efff798038103',
    title: 'Where is my order?',
    threadId: 'c1',
    usage: { totalTokens: 45 },
    spans: [
      { kind: 'AGENT', name: 'clerk', status: 'SUCCEEDED', durationMs: 10 },
      { kind: 'MODEL', name: 'm1', depth: 1 },
      { kind: 'TOOL', name: 'lookup', status: 'FAILED', error: 'No such order', durationMs: 1.5 },
    ],
  });
  const { otel } = (await stored(url))[0].metadata;
  expect(otel).toMatchObject({
    kind: 'CLIENT',
    scope: { name: 'shop' },
    resource: { attributes: { 'service.name': 'shop' } },
  });
  expect(Object.keys(otel.attributes).filter((key) => !key.startsWith('gen_ai.'))).toEqual([]);
});

test("reads a collector's file of traces, logs and metrics, with events among them", async () => {
  const { url } = await startServer();
  const log = (eventName) => ({
    traceId: TRACE,
    spanId: spanId(1),
    timeUnixNano: '1751474840400000000',
    eventName,
  });
  const logs = {
    resourceLogs: [{ scopeLogs: [{ logRecords: ['gen_ai.choice', 'gen_ai.choice', 'other'].map(log) }] }],
  };
  const path = tempFile(
    toLines([
      request([COPIES.open]),
      { type: 'step', id: 's' },
      request([COPIES.whole]),
      logs,
      logs,
      { resourceMetrics: [] },
    ]),
  );
  const result = await importTo(url, path, path, '--thread-id', 't', '--agent-name', 'a');
  expect(countsOf(result)).toEqual([
    [5, 3, 2, 0],
    [0, 8, 2, 0],
  ]);
  expect(result).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/log records were not kept.*\n.*metrics were not kept/),
  });
  expect(await stored(url)).toMatchObject(Array(5).fill({ thread_id: 't', agent_name: 'a' }));
});

test('keeps a long trace in one request for its thread, and divides it if the server says so', async () => {
  const children = Array.from({ length: 2100 }, (_, index) =>
    span(index + 2, {}, { parentSpanId: spanId(1) }),
  );
  const path = tempFile(JSON.stringify(request([...children, span(1, { 'session.id': 's' })])));
  const [usual, small] = [await startServer(), await startServer({ limits: { requestBytes: 200_000 } })];
  for (const { url } of [usual, small])
    expect(countsOf(await importTo(url, path))).toEqual([[4202, 0, 0, 0]]);
  expect(await query(usual.url, '{ events(filter: { threadId: "s" }) { totalCount } }')).toEqual({
    events: { totalCount: 4202 },
  });
});

test('reads a saved AG-UI stream in small requests, also after a bad line is mended', async () => {
  const { url } = await startServer({ limits: { batchEvents: 8 } });
  const text = readFixture('ag-ui/wire.sse');
  const broken = tempFile(text.replace('"delta":"good."', '"delta":good.'));
  const result = await importTo(url, broken, fixture('ag-ui/wire.sse'), fixture('ag-ui/wire.sse'));
  expect(countsOf(result)).toEqual([
    [39, 0, 0, 1],
    [1, 39, 0, 0],
    [0, 40, 0, 0],
  ]);
  expect(result.stderr).toContain(`${broken}:53: This is not valid JSON`);
  expect(await runOf(url, 'resume')).toMatchObject({
    title: 'Book me a train there.',
    answer: 'Booked for 09:39.',
  });
});

test("makes one run of the files of Chimera's event log, named as a folder or one by one", async () => {
  const { url } = await startServer();
  const copy = join(tempDir(), 'copy');
  cpSync(fixture('chimera-saved/eventlog'), copy, { recursive: true });
  writeFileSync(join(copy, 'event-000002-00000002.json'), '{\n  "idx": 2,\n');
  const files = readdirSync(copy)
    .reverse()
    .map((name) => join(copy, name));
  const result = await importTo(url, fixture('chimera-saved/eventlog'), ...files);
  expect(countsOf(result)).toEqual([
    [2, 0, 0, 0],
    [0, 2, 0, 1],
  ]);
  expect(result.stderr).toContain(`${files[0]}:1: This is not valid JSON`);
  expect(
    (await query(url, '{ runs { nodes { title status error durationMs usage { cost } } } }')).runs.nodes,
  ).toEqual([
    {
      title: 'Fix the test',
      status: 'FAILED',
      error: 'Max steps reached',
      durationMs: 42_250,
      usage: { cost: 0.03 },
    },
  ]);
});

test("makes a run of a session in Chimera's export", async () => {
  const { url } = await startServer();
  const path = fixture('chimera-saved/export.jsonl');
  expect(countsOf(await importTo(url, path, path))).toEqual([
    [9, 0, 0, 0],
    [0, 9, 0, 0],
  ]);
  expect(await latestRun(url)).toMatchObject({
    id: 's-1',
    title: 'Fix the test',
    status: 'SUCCEEDED',
    usage: { totalTokens: 45, cost: 0.03 },
    spans: [{ durationMs: 4750 }, { name: 'm1' }, { name: 'bash', status: 'FAILED', durationMs: 1250.001 }],
  });
});

test('refuses a file of another kind with what it looks like, and stores nothing of it', async () => {
  const { url } = await startServer();
  const twice = (record) => toLines([record, record]);
  const files = [
    ['console exporter', `{\n  resource: {},\n  traceId: '${TRACE}',\n  name: 'chat',\n}\n`.repeat(2)],
    ['a part of a Langfuse export', twice({ id: '1', name: 'chat', observations: [] })],
    ['a part of a LangSmith export', twice({ run_type: 'llm', inputs: {} })],
    ['Zipkin', JSON.stringify([[{ traceId: '1', id: '2', localEndpoint: {} }]])],
    ['spans that lack', twice({ span_id: '1', name: 'chat' })],
    ['CSV', 'id,name,input\n1,chat,Hi\n2,chat,Ho\n'],
    ['log view', JSON.stringify([{ id: '1', type: 'GENERATION', startTime: '2026-01-01', depth: 0 }])],
    [
      'download of a session',
      JSON.stringify({ bookmarked: false, traces: [{ scores: langfuseTrace().scores }] }),
    ],
    ['chat messages', twice({ messages: [{ role: 'user', content: 'Hi' }] })],
    ['claude -p', toLines([{ type: 'system', subtype: 'init', session_id: 's' }, { type: 'error' }])],
    ['codex exec', toLines([{ type: 'thread.started', thread_id: 't' }, { type: 'turn.started' }])],
    ['package.json', JSON.stringify({ name: 'shop', version: '1.0.0', type: 'module' })],
    [
      'JSON with the keys "city", "people"',
      toLines([{ city: 'Porto', people: 1 }, { city: 'Faro' }, { type: 'town' }]),
    ],
    ['JSON that holds 1', '[1, 2, 3]'],
    ['text that is not JSON', '# Notes\n\nBuy milk.\n'],
    ['does not end in .gz', gzipSync('{"type":"step"}')],
    ['Parquet', Buffer.from('PAR1\x15\x04\xff\xfe', 'latin1')],
  ];
  const { code, stdout, stderr } = await importTo(url, ...files.map(([, text]) => tempFile(text)));
  expect(stderr.trim().split('\n')).toEqual(
    files.map(([name]) => expect.stringMatching(`looks like .*${name}.* It reads .*OTLP JSON`)),
  );
  expect([code, stdout, await stored(url)]).toEqual([1, '', []]);
});

test('describes a record without a type among events', async () => {
  const { url } = await startServer();
  const result = await importTo(url, tempFile(toLines([{ exported_by: 'me' }, { type: 'step' }])));
  expect(countsOf(result)).toEqual([[1, 0, 0, 1]]);
  expect(result.stderr).toMatch(
    /:1: This is no event, since it has no "type". It is JSON with the keys "exported_by"/,
  );
});

test('reads a .gz file as the file in it, and says if it is cut off', async () => {
  const { url } = await startServer();
  const packed = gzipSync(readFixture('jaeger.json'));
  const [whole, cut] = [tempFile(packed, 'a.json.gz'), tempFile(packed.subarray(0, 100), 'b.json.gz')];
  const result = await importTo(url, whole, fixture('jaeger.json'), cut);
  expect(countsOf(result)).toEqual([
    [6, 0, 0, 0],
    [0, 6, 0, 0],
  ]);
  expect(result).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${cut}: This cannot be unpacked, and may be cut off`),
  });
});

test('reads what it knows in a folder and below, and passes over the rest', async () => {
  const { url } = await startServer();
  const folder = writeFolder({
    'a.jsonl': toLines([{ type: 'step', id: 'a' }]),
    'deep/er/traces.json.gz': gzipSync(readFixture('jaeger.json')),
    'own-types.json': '{"type": "town"}',
    'notes.md': '# Notes',
    'node_modules/x/events.jsonl': toLines([{ type: 'step', id: 'b' }]),
  });
  expect(await importTo(url, folder)).toEqual({
    code: 0,
    stdout: `${folder}: 7 stored, 0 duplicates, 0 dropped, 0 rejected\n`,
    stderr: `${folder}: Passed over 2 files of other kinds, such as ${join(folder, 'notes.md')}.\n`,
  });
  expect(await importTo(url, writeFolder({ 'settings.json': '{}' }))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/has no file that Eventail reads.*settings.json/),
  });
});

test('abandons at once an imported run that was left open long ago, and no other', async () => {
  const { url } = await startServer();
  const start = (runId, timestamp) => ({ type: 'agent_start', id: runId, runId, timestamp });
  const [longAgo, lately] = ['2025-03-01T10:00:00Z', new Date().toISOString()];
  await postEvents(url, toLines([start('wrong clock', longAgo)]));
  await importTo(
    url,
    tempFile(toLines([start('old', longAgo), start('new', lately), request([COPIES.open])])),
  );
  const statuses = async () => {
    const { runs } = await query(url, '{ runs { nodes { id status spans { nodes { status } } } } }');
    return Object.fromEntries(
      runs.nodes.map(({ id, status, spans }) => [id, `${status} ${spans.nodes[0].status}`]),
    );
  };
  expect(await statuses()).toEqual({
    old: 'ABANDONED ABANDONED',
    [TRACE]: 'ABANDONED ABANDONED',
    new: 'RUNNING RUNNING',
    'wrong clock': 'RUNNING RUNNING',
  });
  await postEvents(url, toLines([{ type: 'step', runId: 'old' }]));
  expect((await statuses()).old).toBe('RUNNING RUNNING');
});

test('stores a file with no known type, and says so', async () => {
  const { url } = await startServer();
  expect(await importTo(url, tempFile('{"type":"ToolUse"}\n{"type":"Done"}'))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 stored'),
    stderr: expect.stringMatching(/^.*No event has a type that Eventail knows: the first is "ToolUse".*\n$/),
  });
});
