import { describe, expect, test } from 'vitest';
import { FINISH, START } from '../../ingest/ag-ui/support.js';
import { seeded } from '../../support/random.js';
import { PLACES, startAppAt, turn } from './evicting-app.js';
import { idsOf, WRITER } from './support.js';

const USERS = ['ann', 'bob', 'cat'];
/** A shared conversation, in which each turn names the end of the one before. */
const ROOM = USERS.flatMap((user, at) =>
  turn(
    user,
    {
      threadId: 'room',
      parentEventId: at > 0 ? `${USERS[at - 1]} end` : null,
      timestamp: 1.7e9 + at * 2,
      metadata: at === 0 ? { user, plan: 'gold' } : { user },
    },
    { timestamp: 1.7e9 + at * 2 + 1, details: { total_tokens: 10 } },
  ),
);
const RUNS =
  '{ runs { nodes { id previousRun { id } parentRun { id } childRuns { id } labels totalUsage { totalTokens } } } }';
const linksOf = ({ runs }) =>
  Object.fromEntries(
    runs.nodes.map(({ id, previousRun, parentRun }) => [
      id,
      { previous: previousRun?.id, parent: parentRun?.id },
    ]),
  );

async function postAgUi(app, events) {
  const body = events.map((event) => JSON.stringify(event)).join('\n');
  const response = await fetch(`${app.url}/events`, { method: 'POST', headers: WRITER, body });
  expect(await response.json()).toMatchObject({ rejected: 0 });
}

describe.each(PLACES)('%s', (place) => {
  test.each([1, 2, 3])(
    'a run that names an end follows that run, in any order of arrival (seed %i)',
    async (seed) => {
      const app = await startAppAt(place);
      const random = seeded(seed);
      for (const user of random.shuffle([...USERS])) {
        await app.publish(random.shuffle(ROOM.filter(({ runId }) => runId === user)));
        await app.settle();
      }
      const alone = { parentRun: null, childRuns: [], totalUsage: { totalTokens: 10 } };
      expect((await app.query(RUNS)).runs.nodes).toEqual([
        { ...alone, id: 'cat', previousRun: { id: 'bob' }, labels: { user: 'cat' } },
        { ...alone, id: 'bob', previousRun: { id: 'ann' }, labels: { user: 'bob' } },
        { ...alone, id: 'ann', previousRun: null, labels: { user: 'ann', plan: 'gold' } },
      ]);
      expect(await app.query('{ thread(id: "room") { runCount } runStats { count } }')).toEqual({
        thread: { runCount: 3 },
        runStats: { count: 3 },
      });
    },
  );

  test('it is neither scoped nor erased with the other', async () => {
    const app = await startAppAt(place);
    await app.publish(ROOM);
    await app.settle();
    for (const scope of [{ labels: { user: 'bob' } }, { runId: 'bob' }])
      expect(linksOf(await (await app.holder(scope)).query(RUNS))).toEqual({ bob: {} });
    const member = await app.holder({ threadId: 'room' });
    expect(linksOf(await member.query(RUNS)).cat).toEqual({ previous: 'bob' });

    const { eraseRuns } = await app.query(
      'mutation { eraseRuns(filter: { labels: { user: "ann" } }) { runs } }',
    );
    expect(eraseRuns.runs).toBe(1);
    expect(linksOf(await app.query(RUNS))).toEqual({ bob: {}, cat: { previous: 'bob' } });
  });

  test('chains of events lead from turn to turn', async () => {
    const app = await startAppAt(place);
    await app.publish(ROOM.slice(0, 4));
    await app.settle();
    await app.publish(ROOM.slice(4));
    const document = `{
      chain(eventId: "cat end") { complete events { id } }
      start: event(id: "bob start") { parent { id } }
      end: event(id: "ann end") { children { totalCount nodes { id } } }
      first: event(id: "ann start") { descendants { totalCount nodes { id } } }
    }`;
    for (const reader of [app, await app.holder({ threadId: 'room' })]) {
      const { chain, start, end, first } = await reader.query(document);
      expect([chain.complete, idsOf(chain.events)]).toEqual([true, idsOf(ROOM)]);
      expect(start.parent.id).toBe('ann end');
      expect(end.children).toEqual({ totalCount: 1, nodes: [{ id: 'bob start' }] });
      expect([first.descendants.totalCount, idsOf(first.descendants.nodes)]).toEqual([
        5,
        idsOf(ROOM.slice(1)),
      ]);
      await app.settle();
    }
  });

  test('a chain that goes round through several turns ends', async () => {
    const app = await startAppAt(place);
    await app.publish([...turn('a', { parentEventId: 'b end' }), ...turn('b', { parentEventId: 'a end' })]);
    await app.settle();
    expect(
      await app.query('{ event(id: "a start") { chain { length complete } descendants { totalCount } } }'),
    ).toEqual({ event: { chain: { length: 4, complete: false }, descendants: { totalCount: 3 } } });
  });

  test('only the first link decides', async () => {
    const app = await startAppAt(place);
    await app.publish([...turn('earlier'), ...turn('other')]);
    await app.settle();
    const [start, end] = turn('later', { parentEventId: 'earlier end' });
    const tool = { runId: 'later', type: 'tool_start', id: 'tool', parentEventId: 'other start' };
    await app.publish([start, tool, { runId: 'later', type: 'tool_complete', parentEventId: 'tool' }, end]);
    await app.settle();
    expect(linksOf(await app.query(RUNS)).later).toEqual({ previous: 'earlier' });
  });

  const at = (second, event) => ({ ...event, timestamp: 1.7e12 + second * 1000 });
  const branch = (runId, second, threadId = 't') => [
    at(second, { ...START, runId, threadId, parentRunId: 'r' }),
    at(second + 1, { ...FINISH, runId, threadId }),
  ];
  const REQUESTS = [
    [at(0, START), at(5, FINISH)],
    branch('helper', 2),
    branch('edit', 7),
    branch('elsewhere', 9, 'u'),
  ];

  test.each([
    ['in order', REQUESTS],
    ['in reverse', REQUESTS.toReversed()],
    ['with its end last', [[REQUESTS[0][0]], ...REQUESTS.slice(1), [REQUESTS[0][1]]]],
  ])('an AG-UI run follows a run of its thread that had ended, sent %s', async (order, requests) => {
    const app = await startAppAt(place);
    for (const events of requests) {
      await postAgUi(app, events);
      if (order !== 'with its end last') await app.settle();
    }
    const expected = { r: {}, helper: { parent: 'r' }, edit: { previous: 'r' }, elsewhere: { parent: 'r' } };
    expect(linksOf(await app.query(RUNS))).toEqual(expected);
    await app.settle();
    // Each comes back from the cold index while the other is in memory, or is not.
    for (const runId of ['edit', 'r']) {
      await app.publish([{ type: 'run_score', runId, details: { name: 'good', value: 1 } }]);
      expect(linksOf(await app.query(RUNS))).toEqual(expected);
    }
  });
});

test('a long conversation of linked turns is evicted turn by turn', async () => {
  const app = await startAppAt('in the cold index');
  const linked = (n) => turn(`${n}`, { threadId: 'long', parentEventId: n > 0 ? `${n - 1} end` : null });
  await app.publish(Array.from({ length: 30 }, (_, n) => linked(n)).flat());
  await app.settle();
  await app.publish(linked(30));
  // The new turn, the one that it names, and the note.
  expect(app.store.model.size.hotEvents).toBe(5);
});
