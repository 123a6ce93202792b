import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { newStorePath } from '../harness/folder.mjs';
import { timed } from '../harness/measure.mjs';
import { startProcess } from '../harness/processes.mjs';
import { folderOf } from '../harness/released.mjs';
import { atMost, duration, figure, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { graphql, post } from '../load/http.mjs';

const HEAP = ['--max-old-space-size=512', '--expose-gc'];
const BATCH = 4800;
/** What a server may hold in memory before large writes wait for eviction. */
const MOST_HOT_EVENTS = 500_000;
const TOKENS = 10;

/** Each shape has a first event, a tool call whose end comes after all others, and a cycle of events that repeats. */
const MODEL = [
  { type: 'model_request', details: { model: 'large' } },
  { type: 'model_response', details: { model: 'large', input_tokens: TOKENS } },
];
const TOOL = [
  { type: 'tool_start', details: { tool_name: 'search' } },
  { type: 'tool_complete', details: { tool_name: 'search' } },
];
const SHAPES = {
  bus: {
    name: 'events without a run',
    cycle: [{ type: 'agent_start' }, ...MODEL, ...TOOL, { type: 'agent_complete' }],
  },
  run: { name: 'one endless run', runId: 'endless', cycle: [...MODEL, ...TOOL] },
};

async function start(store) {
  const server = await startProcess('servers/eventail.mjs', { flags: HEAP, profileAs: 'endless' });
  let port;
  const readyMs = await timed(async () => {
    port = await server.call('listen', folderOf(false), store);
  });
  return { ...server, port, readyMs };
}

async function measure({ name, runId, cycle }) {
  const count = size(2084, 60) * BATCH;
  const store = newStorePath();
  let server = await start(store);
  const line = (event) => JSON.stringify({ runId, agentName: 'worker', ...event });
  const send = (lines) => post(server, '/events', lines);
  const slow = { details: { call_id: 'slow', tool_name: 'wait' } };
  await send(
    [
      { type: runId ? 'agent_start' : 'note' },
      { ...slow, id: 'slow', type: 'tool_start', agentName: 'waiter' },
      // A later open call of the same agent lets the first leave memory.
      { type: 'tool_start', agentName: 'waiter' },
    ]
      .map(line)
      .join('\n'),
  );
  const began = Date.now();
  const batch = Array.from({ length: BATCH }, (_, at) => line(cycle[at % cycle.length])).join('\n');
  let mostHot = 0;
  for (let sent = 0; sent < count; sent += BATCH) {
    await send(batch);
    mostHot = Math.max(mostHot, await server.call('hotEvents'));
  }
  const { user, system } = await server.call('cpuUsage');
  const bytes = await server.call('liveBytes');

  await server.kill();
  server = await start(store);
  const hotAtStart = await server.call('hotEvents');
  const lateMs = await timed(async () => {
    const timestamp = began / 1000 + 1;
    await send(
      [line({ ...slow, type: 'tool_complete', agentName: 'waiter' }), line({ type: 'note', timestamp })].join(
        '\n',
      ),
    );
    assert.deepEqual(await graphql(server, '{ span(id: "slow") { status } }'), {
      span: { status: 'SUCCEEDED' },
    });
  });
  const hotAfterLate = await server.call('hotEvents');
  const calls = count / cycle.length;
  const statsMs = await timed(async () => {
    const query =
      '{ events { totalCount } spanStats(filter: { kind: [MODEL] }) { succeeded usage { inputTokens } } }';
    assert.deepEqual(await graphql(server, query), {
      events: { totalCount: count + 5 },
      spanStats: { succeeded: calls, usage: { inputTokens: calls * TOKENS } },
    });
  });
  if (runId) {
    const { run } = await graphql(server, `{ run(id: "${runId}") { eventCount usage { inputTokens } } }`);
    assert.deepEqual(run, { eventCount: count + 5, usage: { inputTokens: calls * TOKENS } });
  }
  const rss = await server.call('rss');
  await server.stop();
  rmSync(dirname(store), { recursive: true });

  heading(`${whole(count)} events: ${name}`, 'Default limits, and a heap of 512 MB.');
  table(
    ['measure', 'value'],
    [
      ['most events in memory', ...atMost(mostHot, MOST_HOT_EVENTS + BATCH, whole)],
      ['heap and buffers at the end', ...reported(bytes, megabytes)],
      ['µs of CPU for each event', ...reported((user + system) / count, figure)],
      ['start after `kill -9`', ...reported(server.readyMs, duration)],
      ['events in memory after it', ...atMost(hotAtStart, MOST_HOT_EVENTS, whole)],
      ['a late event and a late end, until the span is read', ...reported(lateMs, duration)],
      ['events that they reloaded', ...atMost(hotAfterLate - hotAtStart, 65_536, whole)],
      ['`spanStats` over all', ...reported(statsMs, duration)],
      ['resident memory after that', ...reported(rss, megabytes)],
    ],
  );
}

export default async function endless() {
  for (const key of process.env.BENCH_CASES?.split(',') ?? Object.keys(SHAPES)) await measure(SHAPES[key]);
}
