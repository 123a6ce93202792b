import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../support/servers.js';
import { ALL, startApp } from './support.js';

const ANN = { labels: { user: 'ann' } };
const EVERYTHING = `{
  runs { nodes { id title answer } } threads { nodes { title } }
  events(first: 1000) { nodes { details summary formatted } }
  spans(first: 1000) { nodes { name text arguments result input { text } output { text } start { details } end { details } } }
}`;
const SEARCH = `query ($text: String) {
  events(first: 1, filter: { text: $text }) { totalCount nodes { id } }
  byText: runs(filter: { text: $text }) { totalCount } bySearch: runs(filter: { search: $text }) { totalCount }
}`;

const event = (id, parentEventId, type, details, runId = 'outer') => ({
  id,
  parentEventId,
  type,
  details,
  runId,
  threadId: 't',
  metadata: { user: 'ann' },
});

/** A planner that is still at work, whose tool asks an expert. */
const consultation = (expertsRun) => [
  event('planner', null, 'agent_start', { message: 'Plan my trip' }),
  event('said', 'planner', 'text_delta', { content: 'Let me ask.' }),
  event('tool', 'planner', 'tool_start', { tool_name: 'ask_expert', arguments: { q: 'secret question' } }),
  {
    ...event('expert', 'tool', 'agent_start', { message: 'secret question' }, expertsRun),
    agentName: 'expert',
  },
  ...[
    ['call', 'expert', 'model_request', { messages: [{ role: 'user', content: 'secret question' }] }],
    ['thought', 'call', 'reasoning_delta', { content: 'secret thought' }],
    ...Array.from({ length: 40 }, (_, at) => [
      `piece${at}`,
      'call',
      'text_delta',
      { content: 'secret word' },
    ]),
    ['called', 'call', 'model_response', { response: 'secret answer' }],
    ['step', 'expert', 'step', { content: 'secret answer' }],
    ['answered', 'expert', 'agent_complete', { response: 'secret answer' }],
  ].map((parts) => event(...parts, expertsRun)),
  event('more', 'planner', 'text_delta', { content: ' One word.' }),
];

test.each(['outer', 'delegate'])(
  'what is said inside a tool, in the run %s, takes TOOL_DATA',
  async (expertsRun) => {
    // On disk, so that live events are delivered from the cache of bodies.
    const app = await startApp({ store: join(tempDir(), 'events.db') });
    const holder = await app.holder(ANN);
    const live = holder.ws(
      'subscription { events(from: BEGINNING) { id details span { text } run { answer } } }',
    );
    for (const each of consultation(expertsRun)) await app.publish([each]);
    await expect.poll(() => live.items.at(-1)?.id).toBe('more');
    expect(JSON.stringify(live.items)).not.toContain('secret');

    for (const reveal of [[], ALL.filter((kind) => kind !== 'TOOL_DATA')]) {
      const { query } = await app.holder(ANN, { reveal });
      const shown = await query(EVERYTHING);
      expect(JSON.stringify(shown)).not.toContain('secret');
      expect(shown.runs.nodes).toContainEqual({ id: 'outer', title: 'Plan my trip', answer: ' One word.' });
      expect(shown.spans.nodes.map(({ name }) => name)).toEqual(
        expect.arrayContaining(['expert', 'ask_expert']),
      );
      expect(shown.spans.nodes.at(-1).text).toBe('Let me ask. One word.');
      const none = { totalCount: 0 };
      expect(await query(SEARCH, { text: 'secret' })).toEqual({
        events: { ...none, nodes: [] },
        byText: none,
        bySearch: none,
      });
      // The match lies behind more than a page of hidden ones.
      expect((await query(SEARCH, { text: 'word' })).events).toEqual({
        totalCount: 1,
        nodes: [{ id: 'more' }],
      });
    }
    const { query } = await app.holder(ANN, { reveal: ['TOOL_DATA'] });
    expect((await query('{ span(id: "call") { text } }')).span.text).toBe('secret word'.repeat(40));
  },
);

test('a token for the delegate alone sees its conversation', async () => {
  const app = await startApp();
  await app.publish(consultation('delegate'));
  const { runs } = await (await app.holder({ runId: 'delegate' })).query(EVERYTHING);
  expect(runs.nodes).toEqual([{ id: 'delegate', title: 'secret question', answer: 'secret answer' }]);
});

test('an agent that was handed the turn is heard, and so is one that talks while its tool runs', async () => {
  const app = await startApp();
  await app.publish([
    event('planner', null, 'agent_start', {}),
    event('tool', null, 'tool_call', { tool_name: 'search' }),
    event('aside', null, 'text_delta', { content: 'Searching.' }),
    event('expert', 'planner', 'agent_start', {}, 'delegate'),
    event('said', 'expert', 'text_delta', { content: 'Hello.' }, 'delegate'),
  ]);
  const { query } = await app.holder(ANN);
  const { events } = await query('{ events(filter: { types: ["text_delta"] }) { nodes { details } } }');
  expect(events.nodes.map(({ details }) => details.content)).toEqual(['Searching.', 'Hello.']);
});

test('a delegate is delivered once, though an earlier span takes over its link', async () => {
  const app = await startApp();
  const holder = await app.holder({ runId: 'outer' });
  const document = 'subscription { events(from: BEGINNING) { id } }';
  const live = holder.ws(document);
  const ids = ['tool', 'later', 'earlier', 'last'];
  for (const each of [
    event('tool', null, 'tool_start', {}),
    event('later', 'tool', 'agent_start', {}, 'delegate'),
    { ...event('earlier', 'tool', 'agent_start', {}, 'delegate'), timestamp: '2020-01-01T00:00:00Z' },
    event('last', null, 'step', {}),
  ]) {
    await app.publish([each]);
    await expect.poll(() => live.items.at(-1)?.id).toBe(each.id);
  }
  expect(live.items.map(({ id }) => id)).toEqual(ids);
  const replay = holder.sse(document);
  await expect.poll(() => replay.items.map(({ id }) => id)).toEqual(ids);
});
