import { newStorePath } from '../harness/folder.mjs';
import { FIRST_RELEASE } from '../harness/released.mjs';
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

async function sealed(shape) {
  const server = await serve(newStorePath());
  const { bytes } = await server.call('fill', shape);
  await server.call('seal');
  return { bytes, disk: await server.stop() };
}

async function disk() {
  const count = size(200, 10);
  const [together, short, long] = [
    await sealed({ count, atOnce: count }),
    await sealed({ count: 2 }),
    await sealed({ count: 2, turns: size(300, 60) }),
  ];
  const row = (name, { bytes, disk }, cells) => [
    name,
    megabytes(bytes),
    `${figure(disk / 1e6)} MB`,
    ...cells,
  ];
  heading('Sealed conversations', 'Each prompt repeats its conversation. Answers are not streamed.');
  table(
    ['conversations', 'sent', 'on disk', 'ratio'],
    [
      row(
        `${count} of 30 turns, all at once: sent against disk`,
        together,
        atLeast(together.bytes / together.disk, 25),
      ),
      row(
        `2 of ${size(300, 60)} turns: disk against that of 30 turns`,
        long,
        atMost(long.disk / short.disk, 12),
      ),
    ],
  );
}

/** The first release fills a store. This one upgrades it, seals it and erases from it. */
async function upgraded() {
  const path = newStorePath();
  let server = await serve(path, { released: FIRST_RELEASE });
  const { events, bytes, samples } = await server.call('fill', streamed(size(1_000_000, 20_000)));
  await server.stop();
  server = await serve(path, { released: FIRST_RELEASE });
  const old = { readyMs: server.readyMs, search: await search(server), replay: await replay(server, events) };
  old.disk = await server.stop();

  server = await serve(path, { limits: COLD });
  const upgradeMs = server.readyMs;
  await server.call('settle');
  const live = await lookUp(server, samples);
  const sealing = await besideDelivery(server, () => server.call('seal'));
  const cold = await lookUp(server, samples);
  const disk = await server.stop();

  server = await serve(path);
  await server.call('settle');
  const now = { readyMs: server.readyMs, search: await search(server), replay: await replay(server, events) };
  const erasing = await eraseBesideDelivery(server, samples.slice(-20));
  const expiring = await besideDelivery(server, () => server.call('expire', Math.floor(events / 2)));
  await server.stop();

  heading(
    'Sealed history',
    `${whole(events)} events of streamed conversations, ${megabytes(bytes)} as sent. ${FIRST_RELEASE} wrote the store, and its first start here took ${duration(upgradeMs)}.`,
  );
  const faster = (name, at) => [
    name,
    duration(old.search[at]),
    duration(now.search[at]),
    ...reported(old.search[at] / now.search[at]),
  ];
  table(
    ['measure', FIRST_RELEASE, 'sealed', 'better by'],
    [
      ['disk', megabytes(old.disk), megabytes(disk), ...reported(old.disk / disk)],
      ['start-up', duration(old.readyMs), duration(now.readyMs), ...reported(old.readyMs / now.readyMs)],
      ...SEARCHES.map(faster),
      ['replay, events/s', figure(old.replay), figure(now.replay), ...atLeast(now.replay / old.replay, 0.5)],
    ],
  );
  table(
    ['with no cache', 'from rows', 'sealed', 'ratio'],
    Object.keys(LOOKUPS).map((name, at) => [
      name,
      duration(live[at]),
      duration(cold[at]),
      ...atMost(cold[at] / live[at], 20),
    ]),
  );
  const beside = {
    'sealing it all': sealing,
    'erasing 20 runs, one by one': erasing,
    'expiring half': expiring,
  };
  table(
    ['work', 'time', 'live delivery, p50', 'longest'],
    Object.entries(beside).map(([name, { ms, median, longest }]) => [
      name,
      duration(ms),
      duration(median),
      ...atMost(longest, 50, duration),
    ]),
  );
}

async function ingest() {
  const server = await serve(newStorePath());
  const { alone, sealing, peer } = await publishBesideSealing(server);
  await server.stop();
  heading(
    'Ingest while sealing',
    `Batches of 100 from 8 publishers. Stock Yoga appends ${figure(peer)} events a second to an array.`,
  );
  table(
    ['Eventail', 'events/s', 'against stock Yoga'],
    [
      ['not sealing', figure(alone), ...reported(alone / peer)],
      ['sealing', figure(sealing), ...atLeast(sealing / peer, 0.6)],
    ],
  );
}

export default async function history() {
  await disk();
  await upgraded();
  await ingest();
}
