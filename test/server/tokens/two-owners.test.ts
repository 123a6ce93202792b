import { describe, expect, test, vi } from 'vitest';
import { PLACES, startAppAt, turn } from './evicting-app.js';
import { ALL, idsOf } from './support.js';

const of = (user, more = {}) => ({ metadata: { user }, ...more });
const under = (parent, more = {}) => ({ parentEventId: `${parent} start`, ...more });
const costing = (cost, more = {}) => ({ details: { total_tokens: cost, total_cost: cost, ...more } });

async function runsSeen(app, scope) {
  const { runs, events } = await (await app.holder(scope)).query(
    '{ runs { nodes { id } } events { nodes { runId } } }',
  );
  const ids = idsOf(runs.nodes).sort();
  expect([...new Set(events.nodes.map(({ runId }) => runId))].sort()).toEqual(ids);
  return ids;
}

const erasable = async (app, filter) =>
  (
    await app.query('mutation ($filter: RunFilter!) { eraseRuns(filter: $filter, dryRun: true) { runs } }', {
      filter,
    })
  ).eraseRuns.runs;

describe.each(PLACES)('%s', (place) => {
  test.each([
    ['in one commit', (events) => [events]],
    ['one by one', (events) => events.map((event) => [event])],
    ['the last first', (events) => events.toReversed().map((event) => [event])],
  ])("a run with two values for a scope's label is in no such scope, sent %s", async (_, commits) => {
    const app = await startAppAt(place);
    const shared = turn(
      'shared',
      { timestamp: 1.7e9, metadata: { user: 'ann', org: 'acme' } },
      { timestamp: 1.7e9 + 1, metadata: { user: 'bob', org: 'acme' } },
    );
    for (const events of commits(shared)) await app.publish(events);
    await app.publish([
      ...turn('below', under('shared')),
      ...turn('own', { metadata: { user: 'ann', step: 1 } }, { metadata: { user: 'ann', step: 2 } }),
    ]);
    await app.settle();
    expect(await runsSeen(app, { labels: { user: 'ann' } })).toEqual(['own']);
    expect(await runsSeen(app, { labels: { user: 'bob' } })).toEqual([]);
    expect(await runsSeen(app, { runId: 'shared', labels: { user: 'ann' } })).toEqual([]);
    for (const scope of [{ labels: { org: 'acme' } }, { runId: 'shared' }])
      expect(await runsSeen(app, scope)).toEqual(['below', 'shared']);
  });

  test('a run that names two threads is in the scope of neither', async () => {
    const app = await startAppAt(place);
    await app.publish([
      ...turn('both', of('ann', { threadId: 'a' }), { threadId: 'b' }),
      ...turn('one', of('ann', { threadId: 'a' })),
      ...turn('helper', under('one', { threadId: 'its own' })),
    ]);
    await app.settle();
    expect(await runsSeen(app, { threadId: 'a' })).toEqual(['helper', 'one']);
    expect(await runsSeen(app, { threadId: 'b' })).toEqual([]);
    expect(await runsSeen(app, { labels: { user: 'ann' } })).toEqual(['both', 'helper', 'one']);
    expect(await erasable(app, { threadId: 'b' })).toBe(1);
  });

  test("nothing of another user's delegate shows through its parent", async () => {
    const failed = { success: false, error: 'Down' };
    const parent = turn('top', of('ann', { threadId: 't' }), costing(1, failed));
    const [mine, cheaper] = [turn('mine', under('top'), costing(2)), turn('second', of('ann'), costing(5))];
    const foreign = [
      ...turn('theirs', of('bob', under('top', { threadId: 't' })), costing(40, failed)),
      ...turn('deeper', under('theirs'), costing(80, { success: false, error: 'Also' })),
    ];
    const document = `{
      run(id: "top") {
        childRuns { id } totalErrorCount totalUnpriced totalUsage { cost }
        spans { nodes { childRuns { id } } }
      }
      thread(id: "t") { runCount errorCount unpriced usage { cost } }
      runStats { count usage { cost } }
      spanStats(filter: { rootRunId: "top" }) { count usage { cost } }
      costly: runs(filter: { minCost: 4 }) { nodes { id } }
      ranked: runs(orderBy: COSTLIEST_IN_TOTAL) { nodes { id } }
      event(id: "top start") { descendants { totalCount } }
      labelValues(key: "user") { value }
    }`;
    const answers = [];
    for (const others of [[], foreign]) {
      const app = await startAppAt(place);
      await app.publish([...parent, ...mine, ...cheaper, ...others]);
      await app.settle();
      answers.push(await (await app.holder({ labels: { user: 'ann' } }, { reveal: ALL })).query(document));
      if (others.length > 0)
        expect(await runsSeen(app, { labels: { user: 'bob' } })).toEqual(['deeper', 'theirs']);
    }
    expect(answers[0].run).toMatchObject({ totalErrorCount: 1, totalUsage: { cost: 3 } });
    expect(answers[1]).toEqual(answers[0]);
  });

  test('unpriced calls are counted only for a token that is shown usage', async () => {
    const app = await startAppAt(place);
    await app.publish([
      { runId: 'r', type: 'model_request', threadId: 't', details: { model: 'our-own' } },
      { runId: 'r', type: 'model_response', details: { input_tokens: 5 } },
    ]);
    await app.settle();
    const document = '{ thread(id: "t") { unpriced } run(id: "r") { unpriced totalUnpriced } }';
    for (const [reveal, count] of [
      [['USAGE'], 1],
      [[], 0],
    ])
      expect(await (await app.holder({ threadId: 't' }, { reveal })).query(document)).toEqual({
        thread: { unpriced: count },
        run: { unpriced: count, totalUnpriced: count },
      });
  });

  test("erasing by a label matches any of a run's values", async () => {
    const app = await startAppAt(place);
    const users = Array.from({ length: 100 }, (_, n) => ({ runId: 'job', type: 'note', ...of(`user ${n}`) }));
    await app.publish([
      ...turn('job', { metadata: { org: 'acme' } }),
      ...users,
      ...turn('helper', under('job', { metadata: { task: 'mail' } })),
      ...turn('other', of('user 1')),
    ]);
    await app.settle();
    expect(await erasable(app, { labels: { user: 'user 1' } })).toBe(3);
    expect(await erasable(app, { labels: { user: 'user 57', org: 'acme' } })).toBe(2);
    expect(await erasable(app, { labels: { user: 'user 57', task: 'mail' } })).toBe(1);
    expect(await erasable(app, { labels: { user: 'user 57', org: 'other' } })).toBe(0);
    expect(await erasable(app, { labels: { user: 'user 57' }, status: ['FAILED'] })).toBe(0);
    expect(await erasable(app, { labels: { user: 'nobody' } })).toBe(0);
    await app.query('mutation { eraseRuns(filter: { labels: { user: "user 99" } }) { runs } }');
    expect(idsOf((await app.query('{ runs { nodes { id } } }')).runs.nodes)).toEqual(['other']);
  });

  test('runErased gives a token only the ids of its own runs', async () => {
    const app = await startAppAt(place);
    await app.publish([
      ...turn('top', of('ann')),
      ...turn('mine', under('top')),
      ...turn('theirs', of('bob', under('top'))),
      ...turn('shared', of('ann'), of('bob')),
      ...turn('last', of('ann')),
    ]);
    await app.settle();
    const erased = (await app.holder({ labels: { user: 'ann' } })).ws('subscription { runErased }');
    await vi.waitFor(() => expect(app.server.subscriptionCount).toBe(1));
    for (const id of ['shared', 'top', 'last'])
      await app.query('mutation ($id: ID!) { eraseRuns(filter: { id: $id }) { runs } }', { id });
    await vi.waitFor(() => expect(erased.items).toContain('last'));
    expect(erased.items.toSorted()).toEqual(['last', 'mine', 'top']);
  });
});

test.each([{ labels: { user: 'ann' } }, { threadId: 't', labels: { user: 'ann' } }])(
  'a subscriber of %j gets nothing of a second owner',
  async (scope) => {
    const app = await startAppAt('in memory');
    const holder = await app.holder(scope);
    const events = holder.ws('subscription { events { id } }');
    await vi.waitFor(() => expect(app.server.subscriptionCount).toBe(1));
    const ann = of('ann', { threadId: 't' });
    const [start, end] = turn('shared', ann, of('bob'));
    await app.publish([start, ...turn('top', ann)]);
    await vi.waitFor(() => expect(events.items).toHaveLength(3));
    const later = [...turn('theirs', of('bob', under('top'))), ...turn('deeper', under('theirs'))];
    for (const event of [end, ...turn('below', under('shared')), ...later, ...turn('last', ann)])
      await app.publish([event]);
    await vi.waitFor(() => expect(idsOf(events.items)).toContain('last end'));
    expect(idsOf(events.items)).toEqual(['shared start', 'top start', 'top end', 'last start', 'last end']);
  },
);
