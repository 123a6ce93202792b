import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createServer } from '../../src/index.js';
import { checkStore } from '../../src/server/check-store.js';
import { SMALL, serverWithStore, stopClock } from '../store/history/support.js';
import { publish, query } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';
import { sendSpans, spansFrom } from '../support/traces.js';

const span = spansFrom();
const SPANS = [
  span(1, 0, [0, 9], { 'acme.is': 'bot', 'acme.who': 'ada', 'llm.heard': 'Any tea?' }),
  span(2, 1, [1, 8], { 'acme.is': 'think', 'acme.engine': 'gpt-4o', 'acme.n1': 1000, 'acme.n2': 100 }),
];

const acme = (more) => ({
  recognizes: (each) => each.scope === 'acme',
  kind: (each) => ({ bot: 'agent', think: 'model' })[each.get('acme.is')],
  sources: { model: ['acme.engine'], user: ['acme.who'], input: ['llm.heard'] },
  usage: { input: ['acme.n1'], output: ['acme.n2'] },
  ...more,
});

const RUNS = `{ runs { nodes { title labels unreadLibraries usage { inputTokens } } } runStats { usage { cost } }
  calls: spanStats(filter: { kind: [MODEL] }) { count } found: runs(filter: { text: "any tea" }) { totalCount } }`;
const answer = (run, cost, count) => ({
  runs: { nodes: [run] },
  runStats: { usage: { cost } },
  calls: { count },
  found: { totalCount: count },
});
const READ = answer(
  { title: 'Any tea?', labels: { user: 'ada' }, unreadLibraries: [], usage: { inputTokens: 1000 } },
  0.0035,
  1,
);
const UNREAD = answer(
  { title: null, labels: {}, unreadLibraries: ['acme'], usage: { inputTokens: null } },
  null,
  0,
);

test("a project reads spans by its own conventions, and not by another's", async () => {
  const { url } = await startServer({
    conventions: [acme()],
    projects: { heir: {}, plain: { conventions: [] } },
  });
  for (const [path, expected] of [
    ['', READ],
    ['/p/heir', READ],
    ['/p/plain', UNREAD],
  ]) {
    await sendSpans(url + path, SPANS, 'acme');
    expect(await query(url + path, RUNS), path).toEqual(expected);
  }
  const { events } = await query(url, '{ events { nodes { type } } }');
  expect(events.nodes.map(({ type }) => type)).toContain('model_response');
});

test.each([
  ['recent', false],
  ['evicted and sealed', true],
])('%s runs are read again when the conventions change', async (_name, putsAway) => {
  const store = join(tempDir(), 'events.db');
  const passTime = stopClock();
  const readBy = async (conventions, spans) => {
    const server = await serverWithStore({ store, conventions }, { ...SMALL, indexSegmentEvents: 2 });
    if (spans) await sendSpans(server.url, spans, 'acme');
    if (putsAway) {
      passTime();
      await publish(server.url, [{ type: 'note' }]);
      await server.store.evictor.evict();
      await server.store.seal();
      expect(server.store.model.eviction.segments).not.toEqual([]);
    }
    const data = await query(server.url, RUNS);
    await server.close();
    return data;
  };
  expect(await readBy([], SPANS)).toEqual(UNREAD);
  expect(await readBy([acme()])).toEqual(READ);
  expect((await checkStore(store, false)).rebuilt).toMatchObject({ facts: 0, indexSegments: 0 });
  const swapped = await readBy([acme({ usage: { input: ['acme.n2'] } })]);
  expect(swapped.runs.nodes[0].usage).toEqual({ inputTokens: 100 });
  expect(await readBy([])).toEqual(UNREAD);
});

test('a function that throws, or gives no kind, loses no span', async () => {
  const fails = () => {
    throw new Error('no');
  };
  const careless = {
    recognizes: () => true,
    kind: () => 'LLM',
    sources: { user: [fails] },
    responseUsage: fails,
    metadata: fails,
  };
  const { url } = await startServer({ conventions: [{ recognizes: fails }, careless, acme()] });
  await sendSpans(url, SPANS, 'acme');
  expect(await query(url, RUNS)).toEqual(READ);
});

test.each([
  [{ sources: {} }, /conventions.0.recognizes.*must be a function/],
  [acme({ sources: { modle: ['m'] } }), /conventions.0.sources.*modle/],
  [acme({ usage: { input: 'acme.n1' } }), /conventions.0.usage.input/],
])('a wrong convention is refused by its place', async (convention, message) => {
  await expect(createServer({ store: 'memory', port: 0, conventions: [convention] })).rejects.toThrow(
    message,
  );
});
