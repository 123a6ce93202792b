import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { startReleased } from '../harness/contenders.mjs';
import { median, timed } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { RELEASE } from '../harness/released.mjs';
import { atLeast, duration, heading, table } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { agentTraces } from '../load/agent-traces.mjs';
import { graphql } from '../load/http.mjs';
import { labelledRun } from '../load/labelled-runs.mjs';
import { publishBatch } from '../load/publish.mjs';
import { postTraces, TraceSource } from '../load/traces.mjs';

const PAGE = 50;
const QUERY = `query ($after: Cursor) {
  runs(first: ${PAGE}, after: $after) { nodes { id title answer } pageInfo { endCursor } }
}`;
/** The first pages of a list only warm the servers up. */
const WARM_UP_PAGES = 2;
/** The release refuses a page whose photos are much larger. */
const PHOTO_BYTES = 200_000;
const YEAR_MS = 365 * 86_400_000;

function* recorded() {
  for (const source = new TraceSource(); ; ) yield source.take();
}

function* chats() {
  for (let startMs = Date.now() - 3 * 86_400_000; ; startMs += 100_000)
    for (const request of agentTraces(startMs)) yield JSON.stringify(request);
}

function* photos() {
  const said = (role, ...parts) => JSON.stringify([{ role, parts }]);
  for (let index = 0; ; index++) {
    const photo = {
      type: 'blob',
      mime_type: 'image/jpeg',
      content: randomBytes(PHOTO_BYTES).toString('base64'),
    };
    const attributes = Object.entries({
      'gen_ai.operation.name': 'chat',
      'gen_ai.input.messages': said('user', { type: 'text', content: `Read receipt ${index}` }, photo),
      'gen_ai.output.messages': said('assistant', { type: 'text', content: `It is for ${index} EUR.` }),
    }).map(([key, stringValue]) => ({ key, value: { stringValue } }));
    const [traceId, spanId] = [16, 8].map((bytes) => randomBytes(bytes).toString('hex'));
    const [startTimeUnixNano, endTimeUnixNano] = [0, 900].map((ms) => `${Date.now() - 60_000 + ms}000000`);
    const span = { traceId, spanId, name: 'chat', startTimeUnixNano, endTimeUnixNano, attributes };
    yield JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] });
  }
}

/** Each kind of trace: its name, its requests, and how many pages of it are read. */
const TRACES = [
  ['recordings of three frameworks', recorded, 17],
  ['chat agents, 50 kB a run', chats, 13],
  [`a photo of ${PHOTO_BYTES / 1000} kB in each run`, photos, 7],
];

/** Both servers read each page in turn, and must agree. Returns each one's median time. */
async function readPages(servers, pages, repeats) {
  const readers = servers.map((server) => ({ server, after: null, times: [] }));
  for (let page = 0; page < pages; page++) {
    for (const reader of page % 2 === 0 ? readers : readers.toReversed()) {
      const variables = JSON.stringify({ after: reader.after });
      for (let left = page < WARM_UP_PAGES ? repeats : 1; left > 0; left--) {
        const ms = await timed(async () => {
          reader.runs = (await graphql(reader.server, QUERY, variables)).runs;
        });
        if (page >= WARM_UP_PAGES) reader.times.push(ms);
      }
      reader.after = reader.runs.pageInfo.endCursor;
    }
    const [ours, theirs] = readers.map(({ runs }) => runs.nodes);
    assert.equal(ours.length, PAGE);
    assert(ours.some(({ title, answer }) => title && answer));
    assert.deepEqual(ours, theirs);
  }
  return readers.map(({ times }) => median(times));
}

/** Later events, of runs that began long before the traces, make those leave memory. */
async function evictAll(server) {
  for (let done = 0; done < 3000; done += 500) {
    const events = Array.from({ length: 500 }, (_, index) => labelledRun(done + index, 10)).flat();
    await publishBatch(
      server,
      events.map((event) => JSON.stringify({ ...event, timestamp: event.timestamp - YEAR_MS })),
    );
  }
  await server.call('evictSooner');
  await server.call('finishWork');
  assert((await server.call('hotEvents')) <= 6000, 'Some traces are still in memory.');
}

async function measure([name, requests, fullPages]) {
  const pages = size(fullPages, WARM_UP_PAGES + 1);
  const servers = [await startEventail('run-pages'), await startReleased()];
  for (const request of requests()) {
    for (const server of servers) await postTraces(server, request);
    if ((await graphql(servers[0], '{ runs { totalCount } }')).runs.totalCount >= pages * PAGE) break;
  }
  for (const server of servers) await server.call('finishWork');
  const rows = [];
  for (const place of ['hot', 'cold']) {
    if (place === 'cold') for (const server of servers) await evictAll(server);
    for (const [reading, repeats] of [
      ['first', requests === photos ? 5 : size(100, 3)],
      ['again', 1],
    ]) {
      const [ours, theirs] = await readPages(servers, pages, repeats);
      rows.push([name, place, reading, duration(ours), duration(theirs), ...atLeast(theirs / ours, 3)]);
    }
  }
  for (const server of servers) await server.stop();
  return rows;
}

export default async function runPages() {
  const rows = [];
  for (const traces of TRACES) rows.push(...(await measure(traces)));
  heading(
    'A page of runs with titles and answers',
    `The median of pages of ${PAGE} runs, over HTTP. Hot runs are in memory, and cold ones have been evicted.`,
  );
  table(['traces', 'runs', 'reading', 'Eventail', RELEASE, 'faster by'], rows);
}
