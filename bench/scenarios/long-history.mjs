import { copyFileSync, rmSync } from 'node:fs';
import { newStorePath } from '../harness/folder.mjs';
import { median, timed } from '../harness/measure.mjs';
import {
  atLeast,
  atMost,
  duration,
  figure,
  heading,
  megabytes,
  reported,
  table,
  whole,
} from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { RARE_PHRASES } from '../load/conversations.mjs';
import { graphql } from '../load/http.mjs';
import { publishBesideSealing } from './history/ingest.mjs';
import {
  besideDelivery,
  COLD,
  eraseBesideDelivery,
  LOOKUPS,
  lookUp,
  replay,
  SEARCHES,
  search,
  serve,
  streamed,
} from './history/measures.mjs';

const QUERIES = {
  'the newest 50 runs': '{ runs(first: 50) { totalCount nodes { id title status } } }',
  'the runs that have a phrase with a rare word': `{ runs(filter: { text: "${RARE_PHRASES.rareWord}" }) { nodes { id } } }`,
  'statistics of all spans by name': '{ spanStatsBy(groupBy: [NAME]) { stats { durationMs { p95 } } } }',
  'cost by user': '{ runStatsBy(labels: ["user"]) { stats { usage { totalTokens } } } }',
};

/** How many events are replayed, and how many are published and sealed or are expired beside live delivery. */
const replayed = () => size(1_000_000, 20_000);
const moved = () => size(250_000, 20_000);

/** Adds to a store until it has about so many events. Its samples are from what was added. */
async function grow(store, events) {
  const server = await serve(store.path);
  let sent;
  const ms = await timed(async () => {
    const shape = { ...streamed(events - store.events), rare: store.events === 0, sealing: true };
    sent = await server.call('fill', shape);
    await server.call('seal');
  });
  return {
    path: store.path,
    events: store.events + sent.events,
    bytes: store.bytes + sent.bytes,
    samples: sent.samples,
    fillRate: (sent.events / ms) * 1000,
    disk: await server.stop(),
  };
}

/** The median of five starts. All but the first follow a `kill -9`. */
async function startUp(path) {
  const times = [];
  while (times.length < 5) {
    const server = await serve(path);
    times.push(server.readyMs);
    await server.kill();
  }
  return median(times);
}

async function upkeep(server, samples) {
  const erasing = await eraseBesideDelivery(server, samples.slice(-5));
  const expiring = await besideDelivery(server, () => server.call('expire', moved()));
  await server.call('fill', { ...streamed(moved()), rare: false });
  return { erasing, expiring, sealing: await besideDelivery(server, () => server.call('seal')) };
}

/** It works on a copy, so that the store can go on growing. */
async function measure(store) {
  console.error(`(measuring ${whole(store.events)} events)`);
  const path = newStorePath();
  copyFileSync(store.path, path);
  const readyMs = await startUp(path);
  let server = await serve(path, { limits: COLD });
  await server.call('settle');
  const rss = await server.call('rss');
  const lookups = await lookUp(server, store.samples);
  await server.stop();
  server = await serve(path);
  await server.call('settle');
  const [searches, queries] = [await search(server), []];
  for (const document of Object.values(QUERIES)) queries.push(await timed(() => graphql(server, document)));
  const replayRate = await replay(server, store.events, replayed());
  const beside = await upkeep(server, store.samples);
  const ingest = await publishBesideSealing(server);
  await server.stop();
  rmSync(path);
  return { ...store, readyMs, rss, lookups, searches, queries, replayRate, beside, ingest };
}

function report(stores) {
  const [small, large] = [stores[0], stores.at(-1)];
  const row = (name, read, format, target) => {
    const ratio = read(large) / read(small);
    return [
      name,
      ...stores.map((each) => format(read(each))),
      ...(target ? atMost(ratio, target) : reported(ratio)),
    ];
  };
  /** For a target that is no ratio of two sizes. */
  const bounded = (name, read, check) => [
    name,
    ...stores.map((each) => check(read(each))[0]),
    ...check(read(large)),
  ];
  const further = (large.rss - small.rss) / (large.events - small.events);
  heading(
    'A long history',
    'Streamed conversations, sealed and evicted as they arrive. Lookups have no cache.',
  );
  table(
    ['measure', ...stores.map(({ events }) => `${whole(events)} events`), 'the largest against the smallest'],
    [
      row('events published, sealed and evicted a second', ({ fillRate }) => fillRate, figure),
      row('sent', ({ bytes }) => bytes, megabytes),
      row('disk', ({ disk }) => disk, megabytes),
      row('start-up', ({ readyMs }) => readyMs, duration, 1.5),
      [
        'resident memory, and that for each further event',
        ...stores.map(({ rss }) => megabytes(rss)),
        ...atMost(further, 30, (bytes) => `${figure(bytes)} B`),
      ],
      ...Object.keys(LOOKUPS).map((name, at) => row(name, ({ lookups }) => lookups[at], duration, 1.5)),
      ...SEARCHES.map((name, at) => row(name, ({ searches }) => searches[at], duration)),
      ...Object.keys(QUERIES).map((name, at) => row(name, ({ queries }) => queries[at], duration)),
      row('replay from the beginning, events/s', ({ replayRate }) => replayRate, figure),
      row('erasing 5 runs, one by one', ({ beside }) => beside.erasing.ms, duration),
      ...Object.keys(large.beside).map((work) =>
        bounded(
          `the longest live delay while ${work}`,
          ({ beside }) => beside[work].longest,
          (ms) => atMost(ms, 50, duration),
        ),
      ),
      bounded(
        'ingest while sealing, against stock Yoga',
        ({ ingest }) => ingest.sealing / ingest.peer,
        (ratio) => atLeast(ratio, 0.6),
      ),
    ],
  );
}

/** Grows one store, and measures it at 1 and 10 million events, and then at each of the `further` sizes. */
export default async function longHistory(further = []) {
  let store = { path: newStorePath(), events: 0, bytes: 0 };
  const measured = [];
  for (const events of [size(1_000_000, 20_000), size(10_000_000, 200_000), ...further]) {
    store = await grow(store, events);
    measured.push(await measure(store));
  }
  report(measured);
}
