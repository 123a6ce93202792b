import { expect, test } from 'vitest';
import { compileFilter } from '../../../src/events/filter.js';
import { openHub } from '../../live/support.js';
import { seeded } from '../../support/random.js';
import { randomEvents } from '../../support/random-events.js';
import { T0 } from '../../support/samples.js';
import { marksOf, otlp, traceOf } from './marked-runs.js';
import { ALL, idsOf, startApp } from './support.js';

const EVENTS =
  'subscription ($after: Cursor, $from: StartAt! = NOW) { events(after: $after, from: $from) { id cursor } }';
const PAGE = `query ($after: Cursor, $before: Cursor, $first: Int, $last: Int) {
  events(after: $after, before: $before, first: $first, last: $last) { nodes { id cursor } }
}`;
const TRACE = 'a'.repeat(32);

test.each([[{ threadId: 'shared' }], [{ labels: { user: 'ann' } }]])(
  'a page that follows %j ends up with the whole of a trace whose root comes last',
  async (scope) => {
    const app = await startApp();
    const holder = await app.holder(scope);
    const live = [holder.ws(EVENTS), holder.sse(EVENTS)];
    const runs = holder.ws('subscription { runUpdated { id title status eventCount } }');
    const spans = holder.ws(`subscription { spanUpdated(runId: "${TRACE}") { id } }`);
    await expect.poll(() => app.server.subscriptionCount).toBe(4);
    const trace = traceOf(TRACE, 'ann', marksOf(''), 'hello', 1);
    for (const span of trace.slice(0, -1)) await app.traces(otlp([span]));
    await app.publish([
      { id: 'between', type: 'step', runId: 'r', threadId: 'shared', metadata: { user: 'ann' } },
    ]);
    await expect.poll(() => live.map(({ items }) => idsOf(items))).toEqual([['between'], ['between']]);
    expect(spans.items).toEqual([]);
    await app.traces(otlp(trace.slice(-1)));

    const whole = idsOf(
      (await app.query(`{ events(filter: { runId: "${TRACE}" }) { nodes { id } } }`)).events.nodes,
    );
    await expect
      .poll(() => live.map(({ items }) => idsOf(items)))
      .toEqual(Array(2).fill(['between', ...whole]));
    await expect
      .poll(() => runs.items.at(-1))
      .toEqual({ id: TRACE, title: 'hello', status: 'SUCCEEDED', eventCount: 10 });
    await expect.poll(() => new Set(idsOf(spans.items)).size).toBe(5);
    for (const [index, { cursor }] of live[0].items.slice(0, -1).entries()) {
      const resumed = holder.ws(EVENTS, { after: cursor });
      await expect.poll(() => resumed.items).toEqual(live[0].items.slice(index + 1));
    }
  },
);

/** Runs whose thread, user and parent are told by any one of their events, in any order of arrival. */
function lateRuns(random) {
  const events = Array.from({ length: 12 }, (_, run) => {
    const length = random.chance(0.1) ? 300 : 2 + random.below(6);
    const own = Array.from({ length }, (_, index) => ({
      id: `${run}.${index}`,
      type: index === 0 ? 'agent_start' : 'step',
      runId: `r${run}`,
      timestamp: T0 + run + index / 1000,
    }));
    if (run > 0 && random.chance(0.4)) own[0].parentEventId = `${random.below(run)}.1`;
    // A delegate that named another user later would leave the scope, and take delivered events with it.
    const [threadId, user] = own[0].parentEventId
      ? ['t', 'ann']
      : [random.pick(['t', 'u']), random.pick(['ann', 'bob'])];
    for (let times = random.below(3); times > 0; times--) random.pick(own).threadId = threadId;
    for (let times = random.below(3); times > 0; times--) random.pick(own).metadata = { user };
    return own;
  });
  return random.shuffle(events.flat());
}

const SCOPES = [
  { threadId: 't' },
  { labels: { user: 'ann' } },
  { runId: 'r0' },
  { threadId: 't', labels: { user: 'ann' } },
];

/** The ids of a scope's runs, worked out from what the write token sees. */
async function runsIn(app, { runId, ...filter }) {
  const { runs } = await app.query(`query ($filter: RunFilter) { runs(filter: $filter) { nodes { id } } }`, {
    filter: { id: runId, ...filter },
  });
  const all = (await app.query('{ runs { nodes { id childRuns { id } } } }')).runs.nodes;
  const ids = new Set(idsOf(runs.nodes));
  for (const id of ids) for (const child of all.find((run) => run.id === id).childRuns) ids.add(child.id);
  return ids;
}

test.each([1, 2, 3, 4, 5, 6])(
  'live delivery, replay and pages agree, and give whole runs (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const app = await startApp();
    const pages = [];
    for (const scope of SCOPES) {
      const holder = await app.holder(scope);
      pages.push({
        scope,
        holder,
        live: holder.ws(EVENTS),
        runs: holder.ws('subscription { runUpdated { id eventCount } }'),
      });
    }
    await expect.poll(() => app.server.subscriptionCount).toBe(SCOPES.length * 2);
    const events = lateRuns(random);
    for (const rest = [...events]; rest.length > 0; )
      await app.publish(rest.splice(0, 1 + random.below(events.length / 15)));

    for (const { scope, holder, live, runs } of pages) {
      const ids = await runsIn(app, scope);
      const due = events.filter(({ runId }) => ids.has(runId));
      await expect.poll(() => idsOf(live.items).sort()).toEqual(idsOf(due).sort());
      const counts = Object.fromEntries(
        [...ids].map((id) => [id, due.filter(({ runId }) => runId === id).length]),
      );
      await expect
        .poll(() => Object.fromEntries(runs.items.map(({ id, eventCount }) => [id, eventCount])))
        .toEqual(counts);
      const cursors = live.items.map(({ cursor }) => cursor);
      expect(cursors).toEqual([...new Set(cursors)].sort());
      const replay = holder.sse(EVENTS, { from: 'BEGINNING' });
      await expect.poll(() => replay.items).toEqual(live.items);
      for (let round = 0; round < 8 && due.length > 0; round++) {
        const at = random.below(due.length);
        const after = await holder.query(PAGE, { after: cursors[at], first: 5 });
        const before = await holder.query(PAGE, { before: cursors[at], last: 5 });
        expect([...before.events.nodes, live.items[at], ...after.events.nodes]).toEqual(
          live.items.slice(Math.max(0, at - 5), at + 6),
        );
      }
    }
  },
);

test('a member of a shared group that fills up in the middle of a late run goes on where it was', async () => {
  const { hub, subscribe, publish } = await openHub();
  const topic = {
    filter: compileFilter(null),
    grant: { scope: { threadId: 't' }, reveal: [], canScore: false },
  };
  const [quick, slow] = [subscribe({}, topic), subscribe({}, topic)];
  await expect.poll(() => hub.groupCount).toBe(1);
  slow.send = ({ results }) => Object.assign(slow, { full: true }).got.push(...results);
  const ids = [...(await publish(700, { runId: 'r' })), ...(await publish(1, { runId: 'r', threadId: 't' }))];
  await expect.poll(() => quick.got).toEqual(ids);
  expect(slow.got.length).toBeLessThan(ids.length);
  await expect.poll(() => Object.assign(slow, { full: false }).drain() ?? slow.got).toEqual(ids);
});

const EVERYTHING = `{
  events(first: 1000) { totalCount nodes { id details parent { id } chain { length complete } span { id }
    children { totalCount } descendants { nodes { id } } } }
  byTime: events(orderBy: TIMESTAMP, last: 7, filter: { text: "alpha" }) { nodes { id } pageInfo { hasPreviousPage } }
  runs(orderBy: COSTLIEST) { totalCount nodes { id title answer status error labels errorCount totalUsage { cost }
    parentRun { id } parentSpan { id } childRuns { id } thread { startedAt lastActivityAt runCount } } }
  roots: runs(filter: { isRoot: true, labels: { env: "dev" } }) { nodes { id } }
  spans(orderBy: SLOWEST, first: 1000) { nodes { id status parent { id } childRuns { id } } }
  threads { nodes { id labels errorCount usage { cost } runs { nodes { id } } } }
  runStats { count usage { cost } } spanStatsBy(groupBy: [NAME]) { name stats { count usage { cost } } }
  errorPatterns { pattern count } agents { name eventCount lastSeenAt } eventTypes { type count }
  labelKeys labelValues(key: "env") { value runCount }
}`;

/** Ann's unruly runs, and Bob's. His share her threads, and his events that start no span are children of hers. */
function twoUsers(random) {
  const mine = randomEvents(random, 150, { runs: ['a', 'b', 'c'] });
  const theirs = randomEvents(random, 150, { runs: ['x', 'y', null] }).map((event, index) => ({
    ...event,
    id: `other${index}`,
    parentEventId: ['step', 'error', 'my_own'].includes(event.type) ? event.parentEventId : null,
    metadata: { ...event.metadata, user: 'bob', secret: 'of bob' },
  }));
  for (const event of mine) event.metadata.user = 'ann';
  return [mine, theirs];
}

test.each([1, 2, 3, 4, 5, 6])(
  "a token's answers do not change when other users' runs are added (seed %i)",
  async (seed) => {
    const random = seeded(seed);
    const [mine, theirs] = twoUsers(random);
    const [alone, among] = [await startApp(), await startApp()];
    await alone.publish(mine);
    await among.publish(
      mine.flatMap((event, index) => (random.chance(0.5) ? [event, theirs[index]] : [theirs[index], event])),
    );
    const ask = async (app) =>
      (await app.holder({ labels: { user: 'ann' } }, { reveal: ALL })).query(EVERYTHING);
    const answer = await ask(alone);
    expect(await ask(among)).toEqual(answer);
    // With nobody else in the store and nothing hidden, the view is the store.
    expect(answer).toEqual(await alone.query(EVERYTHING));
  },
);
