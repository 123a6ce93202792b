import { join } from 'node:path';
import { expect, test } from 'vitest';
import { T0 } from '../../support/samples.js';
import { tempDir } from '../../support/servers.js';
import { CUT_SMALL } from './long-work.js';
import { drain, openStore } from './support.js';

const PIECES = Array.from({ length: 150 }, (_, n) => `<${n}>`);
const AGENTS = ['ada', 'bo'];

const delta = (agentName, content) => ({ type: 'text_delta', agentName, details: { content } });
const timed = (events, from = 0) =>
  events.map((event, at) => ({ ...event, runId: 'endless', timestamp: T0 + from + at }));

async function cut(events, mostHot = 20) {
  const store = await openStore(join(tempDir(), 'events.db'), CUT_SMALL);
  await store.publish(timed(events));
  await store.evictor.evict();
  expect(store.model.size.hotEvents).toBeLessThan(mostHot);
  return store;
}

async function finds(store, text) {
  const { items } = await store.run(store.model.runs.rank({ text }, 'NEWEST', 1, null));
  return items.length === 1;
}

test.each([
  ['in no span', []],
  ['in a model call', [{ type: 'model_request', agentName: 'ada' }]],
])('a search finds a text that is streamed across chunks, %s', async (_, starts) => {
  const store = await cut([...starts, ...PIECES.map((piece) => delta('ada', piece))]);
  const missed = [];
  for (let at = 0; at + 1 < PIECES.length; at++) {
    const text = PIECES[at] + PIECES[at + 1];
    if (!(await finds(store, text))) missed.push(text);
  }
  expect(missed).toEqual([]);
  expect(await finds(store, PIECES.join(''))).toBe(true);
  expect(await finds(store, '<70><72>')).toBe(false);
});

test('it keeps the streams of two spans apart', async () => {
  const starts = AGENTS.map((agentName) => ({ type: 'agent_start', agentName }));
  const store = await cut([
    ...starts,
    ...PIECES.flatMap((piece) => AGENTS.map((agent) => delta(agent, agent + piece))),
  ]);
  for (const agent of AGENTS)
    expect(await finds(store, PIECES.map((piece) => agent + piece).join(''))).toBe(true);
  expect(await finds(store, 'ada<70>bo<70>')).toBe(false);
});

test.each([
  ['behind', -200],
  ['ahead', 200],
])("it finds both streams though one agent's clock is %s, so that their chunks overlap", async (_, skew) => {
  const store = await openStore(join(tempDir(), 'events.db'), CUT_SMALL);
  const starts = AGENTS.map((agentName) => ({ type: 'agent_start', agentName }));
  await store.publish(timed(starts, -1000));
  for (let from = 0; from < PIECES.length; from += 30) {
    for (const agent of AGENTS) {
      const deltas = PIECES.slice(from, from + 30).map((piece) => delta(agent, agent + piece));
      await store.publish(timed(deltas, from * 10 + (agent === 'bo' ? skew : 0)));
      await store.evictor.evict();
    }
  }
  expect(store.model.size.hotEvents).toBeLessThan(100);
  for (const agent of AGENTS)
    expect(await finds(store, PIECES.map((piece) => agent + piece).join('')), agent).toBe(true);
});

test('a subscriber is sent the run once a new delta completes a text that began in a chunk', async () => {
  const store = await cut(PIECES.map((piece) => delta('ada', piece)));
  const watch = store.model.runs.watch({ text: `${PIECES.slice(100).join('')}end` }, 0, () => {});
  expect(await drain(store, watch)).toEqual([]);
  await store.publish(timed([delta('ada', 'end')], PIECES.length));
  expect(await drain(store, watch)).toMatchObject([{ id: 'endless' }]);
  watch.close();
});

const tool = (type, id) => ({ type, agentName: 'ada', details: { tool_name: 'ls', call_id: id } });

test.each([
  ['a tool', []],
  [
    'a tool that streams',
    [
      { ...tool('tool_start', 'last'), id: 'last' },
      { ...delta('ada', 'inside'), parentEventId: 'last' },
      tool('tool_complete', 'last'),
    ],
  ],
  [
    'internal work that streams',
    [
      { type: 'model_request', agentName: 'ada', details: { internal: true } },
      delta('ada', 'note'),
      { type: 'model_response', agentName: 'ada' },
    ],
  ],
])('the answer of a cut run is its last message, though %s has followed', async (_, later) => {
  const turns = PIECES.slice(0, 50).flatMap((piece) => [
    delta('ada', piece),
    delta('ada', '.'),
    tool('tool_start', piece),
    tool('tool_complete', piece),
  ]);
  const store = await cut([{ type: 'agent_start', agentName: 'ada' }, ...turns, ...later]);
  const { runs } = store.model;
  const { items } = await store.run(runs.rank({}, 'NEWEST', 1, null));
  expect(await store.run(runs.answer(items[0].item))).toBe('<49>.');
});

test("the answer of a cut run begins after its agent's last tool, though another agent has worked since", async () => {
  const turns = (agentName) =>
    PIECES.slice(0, 30)
      .flatMap((piece) => [delta(agentName, piece), tool('tool_start', piece), tool('tool_complete', piece)])
      .map((event) => ({ ...event, agentName }));
  const starts = AGENTS.map((agentName) => ({ type: 'agent_start', agentName }));
  const store = await cut([...starts, ...AGENTS.flatMap(turns)], 30);
  await store.publish(timed([delta('ada', 'Done.')], 1000));
  const { runs } = store.model;
  const { items } = await store.run(runs.rank({}, 'NEWEST', 1, null));
  expect(await store.run(runs.answer(items[0].item))).toBe('Done.');
});
