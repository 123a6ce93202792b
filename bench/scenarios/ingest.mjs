import assert from 'node:assert/strict';
import { startReleased } from '../harness/contenders.mjs';
import { interleave, medians, throughput } from '../harness/measure.mjs';
import { startEventail, startServer } from '../harness/processes.mjs';
import { RELEASE } from '../harness/released.mjs';
import { atLeast, figure, heading, reported, table, times } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { EventSource } from '../load/events.mjs';
import { graphql } from '../load/http.mjs';
import { postLines, publishBatch, publishFor, publishOne } from '../load/publish.mjs';
import { postTraces, TRACE_EVENTS, TraceSource } from '../load/traces.mjs';

const CASES = [
  { name: '`publishBatch` of 100', send: publishBatch, batch: 100, publishers: 1, target: 0.6 },
  { name: '`publishBatch` of 100', send: publishBatch, batch: 100, publishers: 8, target: 0.6 },
  { name: '`POST /events` of 100', send: postLines, peerSend: publishBatch, batch: 100, publishers: 8 },
  { name: '`publish`', send: publishOne, batch: 1, publishers: 1 },
  { name: '`publish`', send: publishOne, batch: 1, publishers: 32 },
  {
    name: `OTLP of ${TRACE_EVENTS / 2} recorded spans`,
    send: postTraces,
    peerSend: null,
    Source: TraceSource,
    batch: TRACE_EVENTS,
    publishers: 4,
  },
];

async function compare({ name, send, peerSend = send, Source = EventSource, batch, publishers, target }) {
  const contenders = [
    { send, server: await startEventail(`${send.name}-${publishers}`) },
    { send, server: await startReleased() },
    ...(peerSend ? [{ send: peerSend, server: await startServer('yoga-array') }] : []),
  ].map((each) => ({ ...each, sources: Array.from({ length: publishers }, () => new Source()) }));
  const samples = await interleave(contenders, (contender) =>
    throughput(contender.server, () => publishFor(size(1500, 300), contender, batch)),
  );
  for (const { server, sources } of contenders) {
    const { events } = await graphql(server, '{ events { totalCount } }');
    const sent = sources.reduce((sum, { count }) => sum + count, 0);
    assert.equal(events.totalCount, sent);
    await server.stop();
  }
  const results = samples.map(medians);
  const [eventail, released, yoga] = results.map(({ rate }) => rate);
  const [perCpu, releasedPerCpu] = results.map(({ rate, serverCpu }) => rate / serverCpu);
  const ratio = target ? atLeast(eventail / yoga, target) : reported(eventail / yoga);
  return [
    name,
    publishers,
    figure(eventail),
    times(eventail / released),
    times(perCpu / releasedPerCpu),
    ...(peerSend ? [figure(yoga), ...ratio] : ['', '', '', '']),
  ];
}

export default async function ingest() {
  const rows = [];
  for (const each of CASES) rows.push(await compare(each));
  heading(
    'Durable ingest',
    'Eventail syncs each commit to disk; stock Yoga appends to an array. `POST /events` is set against its `publishBatch`.',
  );
  table(
    [
      'request',
      'publishers',
      'Eventail, events/s',
      `against ${RELEASE}`,
      'by CPU time',
      'stock Yoga, events/s',
      'against it',
    ],
    rows,
  );
}
