import { newStorePath } from '../harness/folder.mjs';
import { median, timed } from '../harness/measure.mjs';
import { atMost, duration, figure, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { RARE_PHRASES } from '../load/conversations.mjs';
import { graphql } from '../load/http.mjs';
import { besideDelivery, COLD, LOOKUPS, lookUp, search, serve, streamed } from './history/measures.mjs';

const QUERIES = {
  'the newest 50 runs': '{ runs(first: 50) { totalCount nodes { id title status } } }',
  'the runs that have a phrase with a rare word': `{ runs(filter: { text: "${RARE_PHRASES.rareWord}" }) { nodes { id } } }`,
  'statistics of all spans by name': '{ spanStatsBy(groupBy: [NAME]) { stats { durationMs { p95 } } } }',
  'cost by user': '{ runStatsBy(labels: ["user"]) { stats { usage { totalTokens } } } }',
};

async function fill(count) {
  const path = newStorePath();
  const server = await serve(path);
  let sent;
  const fillMs = await timed(async () => {
    sent = await server.call('fill', { ...streamed(count), sealing: true });
    await server.call('seal');
  });
  return { ...sent, path, fillMs, disk: await server.stop() };
}

/** The median of three starts. All but the first follow a `kill -9`. */
async function startUp(path) {
  const times = [];
  while (times.length < 3) {
    const server = await serve(path);
    times.push(server.readyMs);
    await server.kill();
  }
  return median(times);
}

export async function measure(store) {
  const { path, samples } = store;
  const readyMs = await startUp(path);
  let server = await serve(path, { limits: COLD });
  await server.call('settle');
  const rss = await server.call('rss');
  const lookups = await lookUp(server, samples);
  await server.stop();
  server = await serve(path);
  await server.call('settle');
  const [searches, queries] = [await search(server), []];
  for (const document of Object.values(QUERIES)) queries.push(await timed(() => graphql(server, document)));
  const erasing = await besideDelivery(server, async () => {
    for (const { runId } of samples.slice(100, 105))
      await graphql(server, `mutation { deleteRun(id: "${runId}") }`);
  });
  await server.stop();
  return { ...store, readyMs, rss, lookups, searches, queries, erasing };
}

export function report(small, large) {
  const stores = [small, large];
  const row = (name, read, format, target) => {
    const ratio = read(large) / read(small);
    return [
      name,
      ...stores.map((each) => format(read(each))),
      ...(target ? atMost(ratio, target) : reported(ratio)),
    ];
  };
  const further = (large.rss - small.rss) / (large.events - small.events);
  heading(
    'A long history',
    'Streamed conversations, sealed and shelved as they arrive. Lookups have no cache.',
  );
  table(
    ['measure', ...stores.map(({ events }) => `${whole(events)} events`), 'ratio'],
    [
      row(
        'events published, sealed and shelved a second',
        ({ events, fillMs }) => (events / fillMs) * 1000,
        figure,
      ),
      row('sent', ({ bytes }) => bytes, megabytes),
      row('disk', ({ disk }) => disk, megabytes),
      row('start-up', ({ readyMs }) => readyMs, duration, 1.5),
      [
        'resident memory, and that for each further event',
        ...stores.map(({ rss }) => megabytes(rss)),
        ...atMost(further, 30, (bytes) => `${figure(bytes)} B`),
      ],
      ...Object.keys(LOOKUPS).map((name, at) => row(name, ({ lookups }) => lookups[at], duration, 1.5)),
      row('search for a phrase with a rare word', ({ searches }) => searches[0], duration),
      row('search for a rare phrase of common words', ({ searches }) => searches[1], duration),
      ...Object.keys(QUERIES).map((name, at) => row(name, ({ queries }) => queries[at], duration)),
      row('erasing 5 runs, one by one', ({ erasing }) => erasing.ms, duration),
      [
        'the longest live delay meanwhile',
        ...stores.map(({ erasing }) => duration(erasing.longest)),
        ...atMost(large.erasing.longest, 50, duration),
      ],
    ],
  );
}

export default async function longHistory(events = 10_000_000) {
  const stores = [await fill(size(1_000_000, 20_000)), await fill(size(events, 200_000))];
  report(await measure(stores[0]), await measure(stores[1]));
}
