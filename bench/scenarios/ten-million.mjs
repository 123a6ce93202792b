import { median } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { atMost, duration, figure, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { ANALYSES, LOOKUPS, timeQuery } from '../load/queries.mjs';
import { measureStart, storeOf } from '../stores/stores.mjs';
import { timeByName, timeDuckDb } from './scale/by-name.mjs';

async function measure(store) {
  const start = await measureStart(store);
  const server = await startEventail(`server-${store.events}`, store.path);
  // The first statistics wait for all spans.
  await timeQuery(server, store, ANALYSES[0]);
  const queries = [];
  for (const lookup of LOOKUPS) {
    const times = [];
    while (times.length < size(101, 11)) times.push(await timeQuery(server, store, lookup));
    queries.push(median(times));
  }
  for (const analysis of ANALYSES) queries.push(await timeQuery(server, store, analysis));
  const byName = await timeByName(server);
  const rss = await server.call('rss');
  await server.stop();
  return { ...start, queries, byName, rss };
}

export default async function tenMillion() {
  const stores = [await storeOf(size(1_000_000, 40_000)), await storeOf(size(10_000_000, 80_000))];
  const [small, large] = [await measure(stores[0]), await measure(stores[1])];
  const row = (name, read, format, target) => {
    const ratio = read(large) / read(small);
    return [
      name,
      format(read(small)),
      format(read(large)),
      ...(target ? atMost(ratio, target) : reported(ratio)),
    ];
  };

  heading(`${whole(stores[1].events)} events`, "The server started and answered under Node's default heap.");
  table(
    ['measure', ...stores.map(({ events }) => `${whole(events)} events`), 'ratio'],
    [
      row('heap and buffers per event', ({ bytes }) => bytes, figure),
      row('start-up until ready', ({ readyMs }) => readyMs, duration, 1.5),
      row('resident memory after the queries', ({ rss }) => rss, megabytes),
      ...[...LOOKUPS, ...ANALYSES].map(({ name }, index) =>
        row(name, ({ queries }) => queries[index], duration),
      ),
    ],
  );
  const duckDbMs = await timeDuckDb(large.byName.groups);
  const spans = large.byName.groups.reduce((sum, { stats }) => sum + stats.count, 0);
  table(
    ['work', 'Eventail', 'DuckDB, one thread', 'ratio'],
    [
      [
        `statistics by name with percentiles, ${whole(spans)} spans`,
        duration(large.byName.ms),
        duration(duckDbMs),
        ...atMost(large.byName.ms / duckDbMs, 2),
      ],
    ],
  );
}
