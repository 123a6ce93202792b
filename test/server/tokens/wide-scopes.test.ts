import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createClient, watchRun, watchThread } from '../../../src/client/index.js';
import { MUCH_MEMORY, ScopedView, Wait } from '../../../src/event-system/index.js';
import { drain } from '../../store/history/support.js';
import { PLACES, startAppAt, turn } from './evicting-app.js';
import { idsOf } from './support.js';

const ACME = { labels: { org: 'acme' } };
const turns = (count) =>
  Array.from({ length: count }, (_, n) =>
    turn(`${n}`, { threadId: `thread ${Math.floor(n / 5)}`, metadata: ACME.labels }),
  ).flat();
const viewOf = (app, scope) => new ScopedView(app.store.model, { scope, reveal: [], canScore: false });

test('a view looks at the runs of its thread, and not at the rest of its scope', async () => {
  const app = await startAppAt('in memory');
  await app.publish(turns(200));
  const client = createClient({ url: app.url, token: (await app.holder(ACME)).token });
  onTestFinished(() => client.close());
  const links = vi.spyOn(app.store.model.runs, 'links');
  const [thread, run, absent] = [
    watchThread(client, 'thread 1'),
    watchRun(client, '7'),
    watchRun(client, 'new'),
  ];
  for (const view of [thread, run, absent]) view.subscribe(() => {});
  await vi.waitFor(() => {
    expect([thread, run, absent].map((view) => view.getSnapshot().status)).toEqual([
      'ready',
      'ready',
      'absent',
    ]);
  }, 10_000);
  await app.publish(turn('new', { threadId: 'thread 1', metadata: ACME.labels }));
  await vi.waitFor(() => {
    expect([thread.getSnapshot().turns.length, absent.getSnapshot().status]).toEqual([6, 'ready']);
  }, 10_000);
  expect([...new Set(links.mock.calls.map(([id]) => id))].sort()).toEqual(['5', '6', '7', '8', '9', 'new']);
});

test('only a few walks through a wide scope are under way at once', async () => {
  const app = await startAppAt('in memory');
  await app.publish(turns(600).slice(0, 600));
  await app.publish(turns(600).slice(600));
  let [underWay, most] = [0, 0];
  function* counted(task) {
    let isLarge = false;
    for (let step = task.next(); ; ) {
      if (step.done) {
        underWay -= Number(isLarge);
        return step.value;
      }
      const given = yield step.value;
      if (step.value === MUCH_MEMORY && !isLarge) {
        isLarge = true;
        most = Math.max(most, ++underWay);
        yield new Wait(() => new Promise(setImmediate));
      }
      step = task.next(given);
    }
  }
  const walks = Array.from({ length: 20 }, () => app.store.run(counted(viewOf(app, ACME).runs.stats({}))));
  expect(new Set((await Promise.all(walks)).map(({ count }) => count))).toEqual(new Set([600]));
  expect(most).toBe(4);
});

test('a watch of more runs than it remembers still gives one that leaves its filter, once', async () => {
  const app = await startAppAt('in memory');
  const starts = turns(4200).filter(({ type }) => type === 'agent_start');
  for (let from = 0; from < starts.length; from += 600) await app.publish(starts.slice(from, from + 600));
  const watch = viewOf(app, ACME).runs.watch({ status: ['RUNNING'] }, null, () => {});
  expect(await drain(app.store, watch)).toEqual([]);
  await app.publish([turn('7')[1]]);
  expect(await drain(app.store, watch)).toMatchObject([{ id: '7', status: 'SUCCEEDED' }]);
  await app.publish([{ runId: '7', type: 'note' }]);
  expect(await drain(app.store, watch)).toEqual([]);
});

describe.each(PLACES)('%s', (place) => {
  test.each([{ labels: { user: 'ann' } }, { runId: 'inner' }])(
    'runs outside %j do not make a watch give one inside again',
    async (scope) => {
      const app = await startAppAt(place);
      await app.publish([
        ...turn('outer', { metadata: { user: 'bob' } }),
        ...turn('inner', { parentEventId: 'outer start', metadata: { user: 'ann' } }),
        ...turn('helper', { parentEventId: 'inner start' }),
      ]);
      await app.settle();
      const cursor = app.store.model.head;
      const watch = (after) => viewOf(app, scope).runs.watch({}, after, () => {});
      const live = watch(null);
      expect(await drain(app.store, live)).toEqual([]);
      await app.publish([{ runId: 'outer', type: 'note', metadata: { secret: 'x' } }]);
      if (scope.labels)
        await app.publish(turn('theirs', { parentEventId: 'inner start', metadata: { user: 'cat' } }));
      await app.settle();
      for (const each of [live, watch(cursor)]) expect(await drain(app.store, each)).toEqual([]);

      await app.publish([{ runId: 'helper', type: 'step_cost', details: { total_tokens: 5 } }]);
      await app.settle();
      for (const each of [live, watch(cursor)])
        expect(new Set(idsOf(await drain(app.store, each)))).toEqual(new Set(['helper', 'inner']));
    },
  );

  test("another user's delegate does not make a watch give a span again", async () => {
    const app = await startAppAt(place);
    await app.publish(turn('top', { metadata: { user: 'ann' } }));
    await app.settle();
    const watch = viewOf(app, { labels: { user: 'ann' } }).spans.watch('top', () => {});
    const delegate = (id, user) => app.publish(turn(id, { parentEventId: 'top start', metadata: { user } }));
    await delegate('first', 'ann');
    expect(await drain(app.store, watch)).toHaveLength(1);
    await delegate('theirs', 'bob');
    expect(await drain(app.store, watch)).toEqual([]);
    await delegate('second', 'ann');
    expect(await drain(app.store, watch)).toHaveLength(1);
  });

  test('a watch gives a run again when its delegate leaves the scope', async () => {
    const app = await startAppAt(place);
    await app.publish([
      ...turn('top', { metadata: { user: 'ann' } }),
      ...turn('helper', { parentEventId: 'top start' }),
    ]);
    await app.settle();
    const watch = viewOf(app, { labels: { user: 'ann' } }).runs.watch({}, null, () => {});
    await drain(app.store, watch);
    await app.publish([{ runId: 'helper', type: 'note', metadata: { user: 'bob' } }]);
    expect(idsOf(await drain(app.store, watch))).toEqual(['top']);
  });

  test('erasing a delegate sends its parent again, and not its siblings', async () => {
    const app = await startAppAt(place);
    await app.publish(
      ['top', 'a', 'b'].flatMap((id) => turn(id, id === 'top' ? {} : { parentEventId: 'top start' })),
    );
    await app.settle();
    const watch = app.store.model.runs.watch({}, null, () => {});
    await drain(app.store, watch);
    await app.store.deleteRun('a');
    expect(idsOf(await drain(app.store, watch))).toEqual(['top']);
  });
});
