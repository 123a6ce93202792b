import { newStorePath } from '../harness/folder.mjs';
import { timed } from '../harness/measure.mjs';
import { atMost, duration, figure, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { COLD, LOOKUPS, lookUp, search, serve, streamed } from './history/measures.mjs';

async function measure(count) {
  const path = newStorePath();
  let server = await serve(path);
  let sent;
  const fillMs = await timed(async () => {
    sent = await server.call('fill', streamed(count));
    await server.call('seal');
  });
  const disk = await server.stop();
  server = await serve(path, { limits: COLD });
  await server.call('settle');
  const rss = await server.call('rss');
  const measured = { lookups: await lookUp(server, sent.samples), search: await search(server) };
  await server.stop();
  return { ...sent, ...measured, fillMs, disk, rss, readyMs: server.readyMs };
}

export default async function longHistory() {
  const stores = [await measure(size(1_000_000, 20_000)), await measure(size(10_000_000, 60_000))];
  const [small, large] = stores;
  const row = (name, read, format, target) => {
    const ratio = read(large) / read(small);
    return [
      name,
      ...stores.map((each) => format(read(each))),
      ...(target ? atMost(ratio, target) : reported(ratio)),
    ];
  };
  const further = (large.rss - small.rss) / (large.events - small.events);
  heading('A long history', 'Streamed conversations, sealed as they arrive, and then read with no cache.');
  table(
    ['measure', ...stores.map(({ events }) => `${whole(events)} events`), 'ratio'],
    [
      row('events published and sealed a second', ({ events, fillMs }) => (events / fillMs) * 1000, figure),
      row('disk', ({ disk }) => disk, megabytes),
      row('start-up', ({ readyMs }) => readyMs, duration, 1.5),
      [
        'resident memory, and that for each further event',
        ...stores.map(({ rss }) => megabytes(rss)),
        ...atMost(further, 30, (bytes) => `${figure(bytes)} B`),
      ],
      ...Object.keys(LOOKUPS).map((name, at) => row(name, ({ lookups }) => lookups[at], duration, 1.5)),
      row('search for a phrase with a rare word', ({ search }) => search[0], duration),
      row('search for a rare phrase of common words', ({ search }) => search[1], duration),
    ],
  );
}
