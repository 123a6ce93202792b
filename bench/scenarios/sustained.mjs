import assert from 'node:assert/strict';
import { interleave, timed } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { RELEASE } from '../harness/released.mjs';
import { atLeast, atMost, figure, heading, percent, table } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { AGENT_SPANS, agentTraces } from '../load/agent-traces.mjs';
import { EventSource } from '../load/events.mjs';
import { graphql, post } from '../load/http.mjs';
import { toProtobuf } from '../load/otlp-protobuf.mjs';
import { PUBLISH_BATCH } from '../load/publish.mjs';
import { TRACE_EVENTS, TraceSource } from '../load/traces.mjs';

const PUBLISHERS = 4;
/** The compiler's threads are busy for some seconds, which is no part of the sustained cost. */
const WARM_UP_ROUNDS = 3;
const DAY_MS = 86_400_000;

// Each kind of work makes the requests of one publisher for one round, and says how many spans or events they hold.

function conversationTraces() {
  return { requests: [...agentTraces(Date.now() - DAY_MS)], count: AGENT_SPANS };
}

function recordedTraces() {
  const [source, length] = [new TraceSource(), size(20, 10)];
  return {
    requests: Array.from({ length }, () => JSON.parse(source.take())),
    count: (length * TRACE_EVENTS) / 2,
  };
}

function batches() {
  const [source, length] = [new EventSource(), size(70, 25)];
  const batch = () => ({
    query: PUBLISH_BATCH,
    variables: { events: source.take(100).map((text) => JSON.parse(text)) },
  });
  return { requests: Array.from({ length }, batch), count: length * 100 };
}

const JSON_FORM = { type: 'application/json', encode: (request) => Buffer.from(JSON.stringify(request)) };
const PROTOBUF = { type: 'application/x-protobuf', encode: toProtobuf };
const OTLP = { path: '/v1/traces', unit: 'spans', eventsEach: 2, targets: { rate: 2, cpu: 0.55 } };
const GRAPHQL = { path: '/graphql', unit: 'events', eventsEach: 1, targets: { rate: 1.5, cpu: 0.7 } };

const CASES = {
  protobuf: { name: 'OTLP protobuf, conversations', make: conversationTraces, ...OTLP, ...PROTOBUF },
  json: { name: 'OTLP JSON, conversations', make: conversationTraces, ...OTLP, ...JSON_FORM },
  'recorded-protobuf': { name: 'OTLP protobuf, recorded spans', make: recordedTraces, ...OTLP, ...PROTOBUF },
  'recorded-json': { name: 'OTLP JSON, recorded spans', make: recordedTraces, ...OTLP, ...JSON_FORM },
  batches: { name: '`publishBatch` of 100', make: batches, ...GRAPHQL, ...JSON_FORM },
};

async function cpuMicros(server) {
  const { user, system } = await server.call('cpuUsage');
  return user + system;
}

/** Sends one round's requests, and waits until the server has done all that they cause. */
async function ingest(server, { path, type }, loads) {
  const before = await cpuMicros(server);
  const ms = await timed(async () => {
    await Promise.all(
      loads.map(async ({ requests }) => {
        for (const body of requests) await post(server, path, body, type);
      }),
    );
    await server.call('finishWork');
  });
  return { ms, cpu: (await cpuMicros(server)) - before, count: loads.length * loads[0].count };
}

async function compare(key, work) {
  const servers = [await startEventail(key), await startEventail('', undefined, { released: true })];
  for (const server of servers) await server.call('evictSooner');
  const makeLoad = () => {
    const { requests, count } = work.make();
    return { requests: requests.map(work.encode), count };
  };
  // Both servers get the same bytes, which are made while neither is timed.
  const contenders = servers.map((server) => ({ server, waiting: [], sent: 0 }));
  const nextRound = async (contender) => {
    if (contender.waiting.length === 0) {
      const loads = Array.from({ length: PUBLISHERS }, makeLoad);
      for (const { waiting } of contenders) waiting.push(loads);
    }
    const sample = await ingest(contender.server, work, contender.waiting.shift());
    contender.sent += sample.count * work.eventsEach;
    return sample;
  };
  for (let round = 0; round < size(WARM_UP_ROUNDS, 1); round++) {
    for (const contender of contenders) await nextRound(contender);
  }
  const samples = await interleave(contenders, nextRound, { warmUp: false, rest: () => 0 });
  const evicted = [];
  for (const { server, sent } of contenders) {
    const { events } = await graphql(server, '{ events { totalCount } }');
    assert.equal(events.totalCount, sent);
    evicted.push(1 - (await server.call('hotEvents')) / sent);
    await server.stop();
  }
  // Totals, since sealing and eviction fall unevenly on the rounds.
  const [ours, theirs] = samples.map((each) => {
    const total = (field) => each.reduce((sum, sample) => sum + sample[field], 0);
    return { rate: (total('count') / total('ms')) * 1000, cpu: total('cpu') / total('count') };
  });
  const row = (measure, field, judge) => [
    `${work.name}: ${measure}`,
    figure(ours[field]),
    figure(theirs[field]),
    ...judge(ours[field] / theirs[field], work.targets[field]),
  ];
  return [
    row(`${work.unit}/s`, 'rate', atLeast),
    row('µs of CPU each', 'cpu', atMost),
    [`${work.name}: evicted`, ...evicted.map(percent), '', '', ''],
  ];
}

export default async function sustained() {
  const keys = process.env.BENCH_CASES?.split(',') ?? Object.keys(CASES);
  const unknown = keys.find((key) => !(key in CASES));
  if (unknown) throw new Error(`BENCH_CASES may name ${Object.keys(CASES).join(', ')}, but not ${unknown}.`);
  const rows = [];
  for (const key of keys) rows.push(...(await compare(key, CASES[key])));
  heading(
    'Sustained ingest',
    `${PUBLISHERS} publishers. The time and the CPU of all threads include working out spans, evicting and sealing.`,
  );
  table(['work', 'Eventail', RELEASE, 'ratio'], rows);
}
