import { describe, expect, it } from 'vitest';
import { post, publish, query, subscribeWs } from '../support/clients.js';
import { bytesOnDisk } from '../support/disk.js';
import { DURABLE_STORES, sql } from '../support/postgres.js';
import { startServer } from '../support/servers.js';

/** Four runs of a user, whose name is in each place that can hold text. */
function runsOf(user) {
  const run = (name, events) =>
    events.map((event, index) => ({ runId: `${user}-${name}`, id: `${user}-${name}-${index}`, ...event }));
  const tool = { type: 'tool_start', details: { tool_name: 'ask', arguments: `${user} `.repeat(5000) } };
  const start = (more) => ({ type: 'agent_start', details: { message: `I am ${user}` }, ...more });
  return [
    run('chat', [
      start({ threadId: `thread-${user}`, metadata: { user, [`key-${user}`]: `value-${user}` } }),
      tool,
      { type: 'text_delta', details: { content: `Hello ${user}` } },
      { type: 'run_score', details: { name: `score-${user}`, value: 0, comment: `Says ${user}` } },
    ]),
    // A delegate that does not name the user, and one of its own that names another.
    run('delegate', [start({ parentEventId: `${user}-chat-1` }), tool]),
    run('inner', [
      start({ parentEventId: `${user}-delegate-1`, metadata: { user: 'service' } }),
      { type: 'error', details: { error: `No ${user}` } },
    ]),
    // The label comes on a later event, in a thread that others use too.
    run('late', [start({ threadId: 'shared' }), { type: 'agent_complete', metadata: { user } }]),
  ].flat();
}

async function everythingOn(url) {
  const data = await query(
    url,
    `{
      events { nodes { id runId threadId details metadata } }
      runs { nodes { id title answer error labels scores { name comment } } }
      threads { nodes { id title labels runs { nodes { id } } } }
      spans { nodes { name text arguments input { text } } }
      labelKeys
      labelValues(key: "user") { value }
      runStatsBy(labels: ["user"]) { labels stats { scores { name } } }
      spanStatsBy(groupBy: [NAME], labels: ["user"]) { labels }
      errorPatterns { pattern }
    }`,
  );
  return JSON.stringify(data) + (await (await fetch(`${url}/events`)).text());
}

const ERASE = `mutation ($filter: RunFilter!, $dryRun: Boolean! = false) {
  eraseRuns(filter: $filter, dryRun: $dryRun) { runs events }
}`;
const usersIn = async (text) => [...new Set((await text).match(/zebra|heron/g))].sort();

for (const { name, skip, create } of DURABLE_STORES) {
  describe.skipIf(skip)(`on ${name}`, () => {
    it("an erased user's text and labels are in no answer, on no server, and nowhere in the store", async () => {
      const store = await create();
      const servers = [await startServer({ store })];
      if (name === 'PostgreSQL') servers.push(await startServer({ store }));
      const [first, last] = [servers[0], servers.at(-1)];
      const stored = async () =>
        name === 'SQLite'
          ? bytesOnDisk(store).toString('latin1')
          : (await sql(store, 'SELECT header, body FROM eventail_rows')).flatMap(Object.values).join();
      const places = [
        stored,
        ...servers.map(
          ({ url }) =>
            () =>
              everythingOn(url),
        ),
      ];
      const others = runsOf('heron');
      const events = runsOf('zebra').flatMap((event, index) => [event, others[index]]);
      expect((await publish(first.url, events)).stored).toBe(20);
      for (const place of places) await expect.poll(() => usersIn(place())).toEqual(['heron', 'zebra']);
      const erased = subscribeWs(first.url, 'subscription { runErased }');
      await expect.poll(() => first.subscriptionCount).toBe(1);

      const filter = { labels: { user: 'zebra' } };
      for (const dryRun of [true, false])
        expect((await query(last.url, ERASE, { filter, dryRun })).eraseRuns).toEqual({ runs: 4, events: 10 });
      await expect
        .poll(() => erased.items.toSorted())
        .toEqual(['zebra-chat', 'zebra-delegate', 'zebra-inner', 'zebra-late']);
      for (const place of places) expect(await usersIn(place())).toEqual(['heron']);

      // A score that was on its way does not bring a run back.
      await publish(first.url, [
        { type: 'run_score', runId: 'zebra-chat', details: { name: 'late', value: 1 } },
      ]);
      await first.close();
      const { url } = await startServer({ store });
      for (const text of [everythingOn(url), stored()]) expect(await usersIn(text)).toEqual(['heron']);
      expect((await query(url, '{ events { totalCount } }')).events.totalCount).toBe(10);
    });
  });
}

it('refuses a filter with anything blank in it, and erases nothing', async () => {
  const server = await startServer();
  await server.publish(runsOf('zebra'));
  const blanks = [
    { labels: {} },
    { labels: { user: '' } },
    { labels: { user: null } },
    { labels: null },
    { threadId: '' },
    { text: '' },
    { status: [] },
    { metadata: {} },
    { score: { name: '' } },
    { score: { name: 'score-zebra', min: null } },
    { minCost: null },
  ];
  for (const filter of [{}, ...blanks, ...blanks.map((blank) => ({ isRoot: true, ...blank }))]) {
    const { errors } = await post(server.url, ERASE, { filter });
    expect(errors?.[0].extensions.code, JSON.stringify(filter)).toBe('BAD_USER_INPUT');
  }
  expect((await query(server.url, '{ runs { totalCount } }')).runs.totalCount).toBe(4);
});
