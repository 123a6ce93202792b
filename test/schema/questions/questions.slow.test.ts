import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { connect, query, subscribeWith } from '../../support/clients.js';
import { seeded } from '../../support/random.js';
import { startServer, tempDir } from '../../support/servers.js';
import { checkAnswers, plain, RUN, shown } from './answers.js';
import { matches, runsOf, sum } from './naive-runs.js';
import { PRICES, runMaker } from './random-runs.js';

const SEEDS = Array.from({ length: Number(process.env.EVENTAIL_TEST_SEEDS ?? 4) }, (_, seed) => seed + 1);

/** A list of runs for each filter, kept current by `runUpdated` alone. */
function liveLists(filters) {
  const lists = filters.map((filter) => ({ filter, states: new Map() }));
  let inboxes = [];
  return {
    async follow(server, after) {
      const client = connect(server.url);
      const document = `subscription ($filter: RunFilter, $after: Cursor) {
        runUpdated(filter: $filter, after: $after) ${RUN}
      }`;
      inboxes = lists.map(({ filter }) => subscribeWith(client, document, { filter, after }));
      await expect.poll(() => server.subscriptionCount).toBe(lists.length);
    },
    stop() {
      for (const inbox of inboxes) inbox.stop();
    },
    /** Each list has every matching run as it is now, and no other run in a state that matches. */
    async check(runs) {
      for (const [index, { filter, states }] of lists.entries()) {
        const listed = () => {
          for (const state of plain(inboxes[index].items.splice(0))) states.set(state.id, state);
          const seen = runs.filter(({ id }) => states.has(id));
          return seen
            .filter((run) => matches({ ...run, ...states.get(run.id) }, filter))
            .map(({ id }) => states.get(id));
        };
        const expected = runs.filter((run) => matches(run, filter)).map(shown);
        await expect.poll(listed, { message: JSON.stringify(filter) }).toEqual(expected);
      }
    },
  };
}

it.each(SEEDS)(
  'answers as the naive model does, across arrival order, restarts and erasing (seed %d)',
  async (seed) => {
    const random = seeded(seed);
    const make = runMaker(random);
    const folder = tempDir();
    const options = { store: join(folder, 'events.db'), prices: join(folder, 'prices.json') };
    writeFileSync(options.prices, JSON.stringify(PRICES));
    let server = await startServer(options);
    let events = [];
    const live = liveLists(make.filters().concat(make.filters()));
    const head = async () => (await query(server.url, '{ headCursor }')).headCursor;

    async function publishSome() {
      const roots = runsOf(events).filter(({ parentRun }) => !parentRun);
      const late = roots.filter(() => random.chance(0.7)).map(make.late);
      const fresh = Array.from({ length: 12 }, () => make.run()).flat();
      const arriving = random.shuffle([...late, ...fresh], random.pick([0, 10, 10_000]));
      events.push(...arriving);
      while (arriving.length > 0) {
        const results = await server.publish(arriving.splice(0, 1 + random.below(40)));
        expect(results.filter(({ status }) => status !== 'STORED')).toEqual([]);
        // Reading between arrivals leaves state behind, which later events must correct.
        if (random.chance(0.3)) await query(server.url, '{ runStats { count } threads { totalCount } }');
      }
    }

    async function eraseSome() {
      const runs = runsOf(events);
      const familyOf = (filter) =>
        new Set(runs.filter((run) => matches(run, filter)).flatMap(({ family }) => family));
      const fits = (filter) => familyOf(filter).size > 0 && familyOf(filter).size < runs.length / 2;
      const filter = random.pick(make.filters().filter(fits));
      const gone = [...familyOf(filter)];
      const counts = { runs: gone.length, events: sum(gone.map((run) => run.events.length)) };
      const before = server.subscriptionCount;
      const erased = subscribeWith(connect(server.url), 'subscription { runErased }');
      await expect.poll(() => server.subscriptionCount).toBe(before + 1);
      const document = `mutation ($filter: RunFilter!, $dryRun: Boolean!) {
      eraseRuns(filter: $filter, dryRun: $dryRun) { runs events }
    }`;
      for (const dryRun of [true, false])
        expect((await query(server.url, document, { filter, dryRun })).eraseRuns).toEqual(counts);
      await expect.poll(() => erased.items.toSorted()).toEqual(gone.map(({ id }) => id).sort());
      erased.stop();
      events = events.filter(({ runId }) => !gone.some(({ id }) => id === runId));
    }

    async function check() {
      const runs = runsOf(events);
      await live.check(runs);
      await checkAnswers(server.url, runs, make.filters(), random);
    }

    await live.follow(server, await head());
    for (const step of [publishSome, publishSome, eraseSome]) {
      await step();
      await check();
    }
    // The lists miss some events and a restart, and then resume from their cursor.
    const cursor = await head();
    live.stop();
    await publishSome();
    await server.close();
    server = await startServer(options);
    await live.follow(server, cursor);
    await check();
    for (const step of [eraseSome, publishSome]) {
      await step();
      await check();
    }
  },
  120_000,
);
