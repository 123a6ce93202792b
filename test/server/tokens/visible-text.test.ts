import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tempDir } from '../../support/servers.js';
import { PLACES, startAppAt } from './evicting-app.js';
import { startApp } from './support.js';
import {
  ALL_TEXT,
  agent,
  chat,
  GUARDRAIL,
  INTERNAL,
  LIVE_EVENTS,
  STREAMED,
  send,
  spansOf,
  tool,
} from './traced-calls.js';

const TRACE = 'c'.repeat(32);

const STARTS = {
  run: ['run_start', 'run_complete', 'result'],
  agent: ['agent_start', 'agent_complete', 'response'],
  model: ['model_request', 'model_response', 'response'],
  tool: ['tool_start', 'tool_complete', 'result'],
  node: ['operation_start', 'operation_complete', 'response'],
};

/** The events of a tree: a span's kind, what it says, and its children. A child that is a string is streamed. */
function eventsOf(tree, parentEventId = null, ids = { next: 0 }) {
  const event = (type, details, parent) => ({
    id: `e${ids.next++}`,
    runId: 'r',
    type,
    details,
    parentEventId: parent,
  });
  if (typeof tree === 'string') return [event('text_delta', { content: tree }, parentEventId)];
  const [kind, { ask, say, name, end, ...details }, ...children] = tree;
  const [startType, endType, answerKey] = STARTS[kind];
  const start = { ...event(startType, { message: ask, ...details }, parentEventId), agentName: name };
  const inner = children.flatMap((child) => eventsOf(child, start.id, ids));
  return [start, ...inner, event(endType, { [answerKey]: say, ...end }, start.id)];
}

const quiet = (ask, say, more) => ['agent', { ask, say, ...more }, ['model', { ask, say }]];
const streamed = (ask, say, more) => ['agent', { ask, say, ...more }, ['model', { ask, say }, say]];
const FAILS = { end: { success: false, error: 'It broke.' } };
const [Q, A, S] = ['Where is it?', 'On its way', 'SECRET'];

// biome-ignore format: a table reads best with one case a line
const PUBLISHED = [
  ['one agent that does not stream', quiet(Q, A), Q, A],
  ['the only call of a run', ['run', {}, quiet(Q, A)], Q, A],
  ['a guard, a streamed reply and a note', ['run', {}, quiet(S, S), streamed(Q, A), quiet(S, S)], Q, A],
  ['several calls, of which none streams', ['run', {}, quiet(S, S), quiet(S, S)], null, null],
  ['internal calls beside the only other', ['run', {}, streamed(S, S, { internal: true }), quiet(Q, A)], Q, A],
  ['a declared request and answer', ['run', { ask: Q, say: A }, quiet(S, S)], Q, A],
  ['a declared request, and a reply to a longer prompt', ['run', { ask: Q }, streamed(S, A)], Q, A],
  ['a run that fails after its call', ['run', FAILS, quiet(Q, S)], Q, null],
  ['an answer that a guardrail blocked', ['agent', { ask: Q, ...FAILS }, ['model', { say: S }]], Q, null],
  ['streamed text before a failure', ['agent', { ask: Q, ...FAILS }, ['model', {}, A]], Q, A],
  ['a model call with no agent around it', ['run', {}, ['model', { ask: S, say: S }, S]], null, null],
  ['a model call beside an agent', ['run', {}, quiet(S, S), ['model', { ask: S, say: S }]], null, null],
  ['an agent inside the agent', ['agent', { ask: Q, say: A }, quiet(S, S), ['model', { say: A }]], Q, A],
  ["a graph's nodes", ['agent', { ask: Q, say: A }, ['node', { say: S }, ['model', { ask: S, say: S }]]], Q, A],
  ['an end that is internal', ['agent', { ask: Q, say: A }, ['model', { say: S, end: { internal: true } }]], Q, A],
  ['an agent in a tool', ['agent', { ask: Q, say: A }, ['tool', { say: S }, streamed(S, S)]], Q, A],
  ['a hand-over', ['run', {}, ['agent', { ask: Q }, ['tool', { tool_name: 'handoff_to_b' }]], quiet(undefined, A, { name: 'b' })], Q, A],
  ['a note after a hand-over to another', ['run', {}, ['agent', { ask: S }, ['tool', { tool_name: 'handoff_to_b' }]], quiet(S, S, { name: 'c' })], null, null],
];

// biome-ignore format: as above
const TRACED = [
  ['an agent in a request', [{}, [agent(Q, A), [chat(Q, A)]]], Q, A],
  ['an agent that records nothing itself', [{}, [agent(), [{}, [chat(Q, A)]]]], Q, A],
  ['model calls with no agent', [{}, [chat(S, S)], [chat(S, S)]], null, null],
  ['two agents that do not stream', [{}, [agent(S, S)], [agent(S, S)]], null, null],
  ['a guard beside an agent that streams', [{}, [agent(S, S)], [agent(Q, A), [chat(Q, A, STREAMED)]]], Q, A],
  ["a guardrail's agent", [agent(), [GUARDRAIL, [agent(S, S), [chat(S, S)]]], [chat(Q, A)]], Q, A],
  ['a blocked answer', [agent(null, null, { fails: true }), [chat(Q, S)], [GUARDRAIL]], Q, null],
  ['a span that is marked internal', [{}, [agent(Q, A)], [INTERNAL, [agent(S, S, STREAMED)]]], Q, A],
  ['what the root declares', [{ 'eventail.request': Q, 'eventail.answer': A }, [agent(S, S)], [chat(S, S)]], Q, A],
  ['an agent in a tool', [agent(Q, A), [tool('ask'), [agent(S, S), [chat(S, S, STREAMED)]]]], Q, A],
  ['a transfer', [agent(), [chat(Q)], [tool('transfer_to_agent')], [agent(), [chat(S, A)]]], Q, A],
  ['an agent that fails in a request that does not', [{}, [agent(Q, null, { fails: true }), [chat(Q, S)]]], Q, null],
];

/** Stores a run piece by piece, and checks what its user reads at each step, live and afterwards. */
async function check(app, runId, pieces, store, request, answer) {
  const holder = await app.holder({ runId });
  const live = holder.ws(LIVE_EVENTS);
  for (const piece of pieces) {
    await store(piece);
    const seen = await holder.query(ALL_TEXT);
    expect(JSON.stringify(seen)).not.toContain(S);
    expect([seen.found, seen.foundRuns]).toEqual([{ totalCount: 0 }, { totalCount: 0 }]);
    await expect.poll(() => live.items).toEqual(seen.events.nodes);
    expect(seen.events.totalCount).toBe(live.items.length);
  }
  await app.settle();
  const { runs, events, byTime } = await holder.query(ALL_TEXT);
  expect(runs.nodes).toMatchObject([{ title: request, request, answer }]);
  expect(events.nodes).toEqual(live.items);
  expect(events.nodes).toHaveLength(byTime.nodes.length);
  if (answer) expect(JSON.stringify(live.items)).toContain(answer);
}

describe.each(PLACES)('%s, a token reads only the request and the answer of', (place) => {
  test.each(PUBLISHED)('%s', async (_, tree, request, answer) => {
    const app = await startAppAt(place);
    await check(app, 'r', eventsOf(tree), (event) => app.publish([event]), request, answer);
  });

  test.each(TRACED)('a trace with %s', async (_, tree, request, answer) => {
    const app = await startAppAt(place);
    await check(app, TRACE, spansOf(TRACE, tree), (span) => send(app, [span]), request, answer);
  });
});

test('streamed words come at once, and the text of a call that does not stream when the run has ended', async () => {
  // On disk, so that live events are delivered from the cache of bodies.
  const app = await startApp({ store: join(tempDir(), 'events.db') });
  const holder = await app.holder({ runId: 'r' });
  const live = holder.ws('subscription { events(from: BEGINNING) { id details } }');
  const events = eventsOf(['run', {}, quiet(S, S), ['agent', { ask: Q }, ['model', {}, 'On ', 'its way']]]);
  for (const event of events.slice(0, 9)) await app.publish([event]);
  await expect.poll(() => live.items.map(({ id }) => id)).toEqual(['e0', 'e2', 'e6', 'e5', 'e7', 'e8']);
  expect(live.items.slice(3).map(({ details }) => details)).toEqual([
    { message: Q },
    { content: 'On ' },
    { content: 'its way' },
  ]);

  await app.publish(events.slice(9));
  await expect
    .poll(() => live.items.slice(6).map(({ id }) => id))
    .toEqual(['e9', 'e10', 'e1', 'e3', 'e4', 'e11']);
  expect(JSON.stringify(live.items)).not.toContain(S);
});

test('pages of any size, in either direction, give the order of the subscription', async () => {
  const app = await startApp();
  await app.publish(eventsOf(['run', {}, quiet(S, S), streamed(Q, A), quiet(S, S)]));
  const holder = await app.holder({ runId: 'r' });
  const { events } = await holder.query('{ events { nodes { id cursor } } }');
  const cursors = events.nodes.map(({ cursor }) => cursor);
  expect(cursors).toEqual(cursors.toSorted());
  for (const [at, cursor] of cursors.entries()) {
    const { next, back } = await holder.query(
      `query ($cursor: Cursor) {
        next: events(after: $cursor, first: 3) { nodes { id cursor } }
        back: events(before: $cursor, last: 2) { nodes { id cursor } }
      }`,
      { cursor },
    );
    expect(next.nodes).toEqual(events.nodes.slice(at + 1, at + 4));
    expect(back.nodes).toEqual(events.nodes.slice(Math.max(0, at - 2), at));
  }
});

test('spanUpdated sends a span again when its text can be shown', async () => {
  const app = await startApp();
  const live = (await app.holder({ runId: 'r' })).ws(
    'subscription { spanUpdated(runId: "r") { kind status text } }',
  );
  const events = eventsOf(['run', {}, quiet(Q, A)]);
  await app.publish(events.slice(0, -1));
  await expect.poll(() => live.items).toContainEqual({ kind: 'MODEL', status: 'SUCCEEDED', text: null });
  await app.publish(events.slice(-1));
  await expect.poll(() => live.items).toContainEqual({ kind: 'MODEL', status: 'SUCCEEDED', text: A });
});

test('full rights and PROMPTS get the best guess, but never what is internal', async () => {
  const app = await startApp();
  const internal = quiet(S, S, { internal: true });
  await app.publish(eventsOf(['run', {}, internal, quiet(Q, 'Routed'), quiet('Answer it', A), internal]));
  const document = '{ run(id: "r") { request answer } }';
  const withPrompts = await app.holder({ runId: 'r' }, { reveal: ['PROMPTS'] });
  for (const reader of [app, withPrompts])
    expect((await reader.query(document)).run).toEqual({ request: Q, answer: A });
});

test("without PROMPTS, an agent's input is the request alone", async () => {
  const app = await startApp();
  const messages = [
    { role: 'user', content: S },
    { role: 'assistant', content: S },
    { role: 'user', content: Q.repeat(20) },
  ];
  await app.publish(eventsOf(['agent', { messages }]));
  const seen = await (await app.holder({ runId: 'r' })).query(ALL_TEXT);
  expect(JSON.stringify(seen)).not.toContain(S);
  expect(seen.runs.nodes[0]).toMatchObject({ request: Q.repeat(20), title: `${Q.repeat(10)}…` });
});

test('the calls of a run that was stored without a RUN span are judged together', async () => {
  const app = await startApp();
  const ids = { next: 0 };
  await app.publish([quiet(S, S), streamed(Q, A), quiet(S, S)].flatMap((tree) => eventsOf(tree, null, ids)));
  const seen = await (await app.holder({ runId: 'r' })).query(ALL_TEXT);
  expect(JSON.stringify(seen)).not.toContain(S);
  expect(seen.runs.nodes).toMatchObject([{ title: Q, answer: A }]);
});

test('an agent whose parent is never exported is shown after a quiet hour, and what it declares at once', async () => {
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const app = await startApp();
  const declaring = 'd'.repeat(32);
  const ann = { 'user.id': 'ann' };
  await send(app, spansOf(TRACE, [{}, [agent(Q, A, ann)]]).slice(0, -1));
  await send(
    app,
    spansOf(declaring, [{}, [agent(S, S, { ...ann, 'eventail.request': Q, 'eventail.answer': A })]]).slice(
      0,
      -1,
    ),
  );
  const read = async () => (await app.holder({ labels: { user: 'ann' } })).query(ALL_TEXT);

  const early = await read();
  expect(early.runs.nodes).toContainEqual({ id: TRACE, title: null, request: null, answer: null });
  expect(early.runs.nodes).toContainEqual({ id: declaring, title: Q, request: Q, answer: A });
  expect(early.events.nodes.map(({ details }) => details)).toEqual([
    { declared_request: Q },
    { declared_answer: A },
  ]);
  vi.setSystemTime(Date.now() + 3601_000);
  const late = await read();
  expect(late.runs.nodes).toContainEqual({ id: TRACE, title: Q, request: Q, answer: A });
  expect(JSON.stringify(late)).not.toContain(S);
});
