import { expect, onTestFinished, test } from 'vitest';
import { EventBus } from '../../src/bus/event-bus.js';
import { DEFAULT_LIMITS } from '../../src/core/limits.js';
import { ReadModel } from '../../src/event-system/index.js';
import { runTask } from '../../src/event-system/task.js';
import { compileFilter } from '../../src/events/filter.js';
import { openLog } from '../../src/log/open-log.js';
import { decodeEntry } from '../../src/store/entry-codec.js';
import { Store } from '../../src/store/store.js';

const LONG = 6000;

async function open(log) {
  const store = await Store.open({
    log,
    bus: new EventBus(),
    limits: DEFAULT_LIMITS,
    onMiddlewareError() {},
  });
  onTestFinished(() => store.drain());
  return store;
}

/** A long run, and a short one that it delegated to. */
async function fill() {
  const log = await openLog('memory');
  const store = await open(log);
  await store.publish([
    ...Array.from({ length: LONG }, (_, at) => ({
      id: `long-${at}`,
      type: at % 2 ? 'tool_error' : 'tool_call',
      runId: 'long',
      agentName: 'ada',
      parentEventId: at % 2 ? `long-${at - 1}` : null,
      details: { tool_name: 'ls', error: 'Denied' },
    })),
    { id: 'child', type: 'agent_start', runId: 'short', parentEventId: 'long-2' },
  ]);
  return { log, store };
}

const finish = (task) => runTask(task, () => null);

test('a long run is hidden from every question before its rows are freed', async () => {
  const { log } = await fill();
  const headers = (await log.read(0, LONG + 1)).map(({ position, header }) => decodeEntry(position, header));
  const all = { filter: compileFilter({}), order: 'RECEIVED', head: LONG + 3 };
  const questions = [
    ({ events }) => events.find(all, {}, 10),
    ({ events }) => events.count(all),
    ({ events }) => events.withIds(['long-0', 'long-1', 'long-4']),
    ({ events }) => events.at([1, 2, 3]),
    ({ events }) => events.chain(finish(events.get('child'))),
    ({ events }) => events.types(),
    ({ events }) => events.agents(),
    ({ runs }) => runs.rank({ isRoot: true }, 'NEWEST', 10, null),
    ({ spans }) => spans.rank({}, 'NEWEST', 10, null),
  ];
  for (const ask of questions) {
    const [hidden, without] = [headers, headers.slice(LONG)].map((given) => {
      const model = new ReadModel();
      for (const header of given) model.add(header);
      finish(model.updateSpans());
      model.erase(LONG + 2, [1], 0);
      // The ids of the run and of its events are free again at once.
      model.add({ ...headers[0], position: LONG + 3 });
      return model;
    });
    const answerOf = (model) => JSON.stringify(finish(ask(model)));
    expect(hidden.size.events).toBeGreaterThan(without.size.events);
    expect(answerOf(hidden)).toBe(answerOf(without));
    finish(hidden.erasing.clear());
    expect(answerOf(hidden)).toBe(answerOf(without));
    expect(hidden.size).toEqual(without.size);
    const cleared = hidden.erasing.takeCleared();
    expect([cleared.length, cleared.at(-1).position]).toEqual([LONG, 1]);
  }
});

test('a removal that was interrupted shows nothing of its run, and the next start finishes it', async () => {
  const { log, store } = await fill();
  const append = log.append.bind(log);
  let commits = 0;
  log.append = (decide) => (++commits > 2 ? Promise.reject(new Error('The disk is gone.')) : append(decide));
  await expect(store.deleteRun('long')).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
  expect(await store.bodies.read([{ position: 1, bodyBytes: 1 }])).toEqual([null]);
  await store.drain();
  expect((await log.read(0, LONG)).length).toBeGreaterThan(LONG / 2);

  log.append = append;
  const next = await open(log);
  expect([next.run(next.model.runs.get('long')), next.eraser.remover.pending]).toEqual([null, true]);
  await expect.poll(() => next.eraser.remover.pending, { timeout: 10_000 }).toBe(false);
  expect((await log.read(0, LONG)).map(({ position }) => position)).toEqual([LONG + 1, LONG + 2]);
});
