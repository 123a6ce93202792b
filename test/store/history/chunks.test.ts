import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileSearch } from '../../../src/conventions/index.js';
import { ScopedView } from '../../../src/event-system/index.js';
import { T0 } from '../../support/samples.js';
import { tempDir } from '../../support/servers.js';
import { CUT_SMALL } from './long-work.js';
import { openStore } from './support.js';

const CALLS = 300;

/** Tool calls, a second apart. Those with the numbers 7 and 290 get no end. */
const calls = (runId, more = () => ({})) =>
  Array.from({ length: CALLS }, (_, n) => {
    const event = (id, type, offset) => ({
      id: `${id} ${n}`,
      type,
      runId,
      agentName: 'ada',
      timestamp: T0 + n + offset,
      details: { call_id: `c${n}`, ...(type === 'tool_start' && { tool_name: 'ls' }) },
      ...more(n),
    });
    return [
      event('start', 'tool_start', 0),
      ...(n === 7 || n === 290 ? [] : [event('end', 'tool_complete', 0.5)]),
    ];
  }).flat();

async function evicted(events, path = join(tempDir(), 'events.db')) {
  const store = await openStore(path, CUT_SMALL);
  await store.publish(events);
  await store.evictor.evict();
  expect(store.model.size.hotEvents).toBeLessThan(20);
  return store;
}

test.each([null, 'endless'])(
  'an end finds a start that has left memory, and reloads one chunk (run %s)',
  async (runId) => {
    const path = join(tempDir(), 'events.db');
    await (await evicted(calls(runId), path)).close();
    const store = await openStore(path, CUT_SMALL);
    const { hotEvents } = store.model.size;
    expect(hotEvents).toBeLessThan(20);
    const end = {
      type: 'tool_complete',
      runId,
      agentName: 'ada',
      timestamp: T0 + 1007,
      details: { call_id: 'c7' },
    };
    await store.publish([end]);
    expect(await store.run(store.model.spans.get('start 7'))).toMatchObject({
      status: 'SUCCEEDED',
      duration: 1e9,
    });
    expect(store.model.size.hotEvents - hotEvents).toBeLessThan(2 * CUT_SMALL.chunkEvents);
    const filter = compileSearch({ toolName: 'ls' });
    const count = store.model.events.count({ filter, order: 'RECEIVED', head: store.model.head });
    expect(await store.run(count)).toBe(2 * CALLS - 1);
  },
);

test.each([null, 'endless'])('a late event reloads only the chunk at its time (run %s)', async (runId) => {
  const store = await evicted(calls(runId).filter(({ id }) => id !== 'start 7'));
  const { hotEvents } = store.model.size;
  const [{ event }] = await store.publish([
    { type: 'note', runId, agentName: 'ada', timestamp: T0 + 100.25 },
  ]);
  expect((await store.run(store.model.spans.of(event))).start.id).toBe('start 100');
  expect(store.model.size.hotEvents - hotEvents).toBeLessThan(2 * CUT_SMALL.chunkEvents);
});

test('erasing by a label finds a value that only a chunk has, and leaves no chunk behind', async () => {
  const users = { 0: 'ann', 1: 'bo', 150: 'cy' };
  const path = join(tempDir(), 'events.db');
  const store = await evicted(
    calls('endless', (n) => users[n] && { metadata: { user: users[n] } }),
    path,
  );
  expect(await store.eraseRuns({ labels: { user: 'cy' } }, false)).toEqual({
    runs: 1,
    events: 2 * CALLS - 2,
  });
  expect(store.model.eviction.segments).toEqual([]);
  await store.close();
  expect((await openStore(path, CUT_SMALL)).model.size.events).toBe(0);
});

test('text that waits for the end of a run is delivered, hidden, once the run is long', async () => {
  const store = await openStore('memory', CUT_SMALL);
  const event = (id, type, details) => ({ id, type, runId: 'endless', details, timestamp: T0 - 1 });
  await store.publish([event('agent', 'agent_start', {}), event('response', 'step', { content: 'A draft' })]);
  const responses = () => {
    const { events } = new ScopedView(store.model, { scope: { runId: 'endless' }, reveal: [] });
    const selection = {
      filter: compileSearch({ types: ['step'] }),
      order: 'RECEIVED',
      head: store.model.head,
    };
    return store.run(events.find(selection, {}, 10));
  };
  expect(await responses()).toEqual([]);
  await store.publish(calls('endless'));
  expect(await responses()).toMatchObject([
    { id: 'response', dueAt: CUT_SMALL.longRunEvents, hidesText: true },
  ]);
});
