import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { compileSearch } from '../../../src/conventions/index.js';
import { fold } from '../../../src/events/text/fold.js';
import { Check } from '../../../src/store/history/check.js';
import { awkwardWord, encoded } from '../../support/awkward-text.js';
import { OLD_STORES } from '../../support/old-stores.js';
import { seeded } from '../../support/random.js';
import { fixture } from '../../support/servers.js';
import { openStore, SMALL, stopClock } from './support.js';

const SIZES = { ...SMALL, indexSegmentEvents: 3 };

async function runsWith(store, text) {
  const { items } = await store.run(store.model.runs.rank({ text }, 'NEWEST', 1000, null));
  return items.map(({ item }) => item.id).sort();
}

async function eventsWith(store, text) {
  const selection = { filter: compileSearch({ text }), order: 'RECEIVED', head: store.model.head };
  return (await store.run(store.model.events.find(selection, {}, Infinity))).map(({ id }) => id);
}

/** A run that says a text as a tool's result, in a traced prompt, or in deltas that are cut anywhere. */
function saying(random, runId, text, prompt) {
  const stored = encoded(random, text);
  const cuts = [0, ...Array.from({ length: 6 }, () => random.below(stored.length)).sort((a, b) => a - b)];
  const messages = [{ role: 'system', parts: [{ type: 'text', content: prompt + stored }] }];
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.input.messages': JSON.stringify(messages) };
  const said = random.pick([
    [{ type: 'tool_complete', details: { result: prompt + stored } }],
    [{ type: 'tool_complete', details: { result: stored } }],
    [{ type: 'model_request', metadata: { otel: { span_id: 's', attributes } } }],
    cuts.map((cut, at) => ({ type: 'text_delta', details: { content: stored.slice(cut, cuts[at + 1]) } })),
  ]);
  return [{ type: 'agent_start' }, ...said, { type: 'agent_complete' }].map((event, at) => ({
    ...event,
    id: `${runId} ${at}`,
    runId,
    timestamp: 1_767_225_600 + at,
  }));
}

test.each([1, 2])(
  'a search finds what was said, and the same once it is sealed and evicted (seed %i)',
  async (seed) => {
    const [random, later] = [seeded(seed), stopClock()];
    // Prompts repeat each other's beginnings, so that bodies are cut into pieces anywhere.
    const common = encoded(random, awkwardWord(random, 300));
    const texts = Array.from({ length: 40 }, () => ` ${awkwardWord(random, 24)} `);
    const events = texts.flatMap((text, at) =>
      saying(random, `r${at}`, text, common.slice(0, random.below(900))),
    );
    const [hot, cold] = [await openStore('memory'), await openStore('memory', SIZES)];
    for (const store of [hot, cold]) await store.publish([...events, { type: 'note' }]);
    later();
    await cold.evictor.evict();
    await cold.seal();
    expect(cold.model.size.hotEvents).toBeLessThan(events.length / 4);
    expect(cold.history.catalog.through).toBe(events.length);
    for (const [at, text] of texts.entries()) {
      const start = random.below(text.length - 4);
      const part = text.slice(start, start + 1 + random.below(12));
      const asked = random.pick([part, part.toUpperCase(), part.normalize('NFD')]);
      if (!fold(asked)) continue;
      const found = await runsWith(cold, asked);
      // Half of a surrogate pair is no text that anybody sees.
      const naive = texts.flatMap((each, run) =>
        asked.isWellFormed() && fold(each).includes(fold(asked)) ? `r${run}` : [],
      );
      expect(found, `run ${at}: ${JSON.stringify(asked)}`).toEqual(expect.arrayContaining(naive));
      expect(found).toEqual(await runsWith(hot, asked));
      expect(await eventsWith(cold, asked)).toEqual(await eventsWith(hot, asked));
    }
  },
);

/** A run that streams a text four characters at a time. */
const streaming = (runId, text, agentName = 'clerk') =>
  [
    { type: 'agent_start' },
    ...text.match(/.{1,4}/g).map((content) => ({ type: 'text_delta', details: { content } })),
    { type: 'agent_end' },
  ].map((event) => ({ ...event, runId, agentName }));

test.each([
  ['hot', { ...SMALL, indexSegmentEvents: 10 ** 6 }],
  ['cold', SMALL],
])('a search of %s runs finds names and streamed phrases, and passes over the rest', async (_, sizes) => {
  const store = await openStore('memory', sizes);
  const others = Array.from({ length: 60 }, (_, at) =>
    streaming(`other ${at}`, 'the bill is here, so send it late'),
  );
  await store.publish([
    ...streaming('wanted', 'please send the bill late'),
    ...streaming('ticket-48151', 'nothing', 'Auditor'),
    ...others.flat(),
    { type: 'note' },
  ]);
  await store.evictor.evict();
  await store.seal();
  const found = async (search) =>
    (await store.run(store.model.runs.rank({ search }, 'NEWEST', 100, null))).items.map(
      ({ item }) => item.id,
    );
  expect(await found('nd the bill la')).toEqual(['wanted']);
  expect([await found('KET-4815'), await found('auditor')]).toEqual([['ticket-48151'], ['ticket-48151']]);
  expect(await found('text_delt')).toHaveLength(62);

  const reading = vi.spyOn(store.bodies, 'read');
  expect(await found('send the late bill')).toEqual([]);
  // Only the newest few hundred events are read before filters are asked.
  expect(reading.mock.calls.flatMap(([refs]) => refs).length).toBeLessThan(300);

  await store.publish([{ type: 'text_delta', runId: 'wanted', details: { content: 'one more' } }]);
  await store.publish([
    { type: 'text_delta', runId: 'wanted', details: { content: ' word' } },
    { type: 'note' },
  ]);
  await store.seal();
  expect(await found('one more word')).toEqual(['wanted']);
});

const OLD_TEXTS = {
  a: 'HAUPTSTRASSE in istanbul',
  b: 'Jürgen Müller',
  c: '한국어 café',
  d: 'plain words',
  e: 'grosse renée',
};

async function openOldStore() {
  const [, , create] = OLD_STORES.find(([name]) => name === 'SQLite');
  const store = await openStore(await create(readFileSync(fixture('format-2/search.sql'), 'utf8')), SIZES);
  await store.evictor.evict();
  return store;
}

async function expectAllFound(store) {
  for (const [run, text] of Object.entries(OLD_TEXTS)) expect(await runsWith(store, text)).toEqual([run]);
}

async function recordsOpenedBy(store, text) {
  const opening = vi.spyOn(store.history.blocks, 'packOf');
  await (await store.bodies.prefilterFor(text)).lookAt(1)();
  const { length } = opening.mock.calls;
  opening.mockRestore();
  return length;
}

test.each([
  ['sealing', (store) => store.seal()],
  ['a check', (store) => new Check(store.history, false).run()],
])("an earlier release's filters rule nothing out, until %s makes them anew", async (_, renew) => {
  const store = await openOldStore();
  await expectAllFound(store);
  expect(await recordsOpenedBy(store, 'a phrase that no run has')).toBe(5);
  await renew(store);
  await expectAllFound(store);
  expect(await recordsOpenedBy(store, 'a phrase that no run has')).toBe(0);
  const report = await new Check(store.history, false).run();
  expect(report).toMatchObject({ rebuilt: { filters: 0 }, damaged: [] });
});

test('a record that is erased while its filter is made anew stays erased', async () => {
  const store = await openOldStore();
  const { blocks } = store.history;
  const inflate = blocks.inflate.bind(blocks);
  vi.spyOn(blocks, 'inflate').mockImplementationOnce(async (...given) => {
    const bytes = await inflate(...given);
    await store.eraseRuns({ text: OLD_TEXTS.a }, false);
    return bytes;
  });
  await store.seal();
  expect(store.history.catalog.live.flatMap((segment) => segment.blocks)).toHaveLength(4);
  expect(await runsWith(store, OLD_TEXTS.a)).toEqual([]);
  expect(await new Check(store.history, false).run()).toMatchObject({ rebuilt: { filters: 0 }, damaged: [] });
});
