import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { compileSearch, READING_VERSION } from '../../../src/conventions/index.js';
import { openLog } from '../../../src/log/open-log.js';
import { SIZES } from '../../../src/store/history/sizes.js';
import { query } from '../../support/clients.js';
import { inPostgres, OLD_STORES } from '../../support/old-stores.js';
import { DURABLE_STORES, NO_POSTGRES, sql } from '../../support/postgres.js';
import { seeded } from '../../support/random.js';
import { fixture } from '../../support/servers.js';
import { storedText } from '../../support/stored-text.js';
import { openStore, SMALL, serverWithStore } from './support.js';

const words = (random, count) =>
  Array.from({ length: count }, () => random.below(1e9).toString(36)).join(' ');
const find = (store, filter) =>
  store.run(
    store.model.events.find(
      { filter: compileSearch(filter), order: 'RECEIVED', head: store.model.head },
      {},
      Infinity,
    ),
  );
const blocksOf = (store) => store.history.catalog.live.flatMap(({ blocks }) => blocks);

test('a slow conversation, sealed after each turn, ends up stored only a few times', async () => {
  const [store, random] = [await openStore('memory', { ...SIZES, leastBytes: 1 }), seeded(1)];
  const messages = [];
  for (let turn = 0; turn < 100; turn++) {
    messages.push({ role: 'user', content: words(random, 150) });
    const ids = { runId: `turn ${turn}`, threadId: 'chat' };
    await store.publish([
      { type: 'model_request', ...ids, details: { messages } },
      { type: 'note', ...ids },
    ]);
    await store.seal();
  }
  const stored = blocksOf(store).reduce((sum, { packBytes }) => sum + packBytes, 0);
  expect(stored).toBeLessThan(JSON.stringify(messages).length * 4);
  expect((await store.bodies.read([{ position: 199, bodyBytes: 1 }]))[0].details).toEqual({ messages });
});

test.each([
  ['from the first turn on', (turn) => (turn === 0 ? 3 : 0)],
  ['one after another', (turn) => (turn < 10 ? 1 : 0)],
])('photos that outgrow a block are stored once in a conversation that has them %s', async (_, photosIn) => {
  const sizes = { ...SIZES, leastBytes: 1, blockBytes: 10_000, mostBlockBytes: 40_000 };
  const [store, random] = [await openStore('memory', sizes), seeded(5)];
  const messages = [];
  const turns = Array.from({ length: 20 }, (_, turn) => {
    for (let photo = 0; photo < photosIn(turn); photo++) messages.push({ photo: words(random, 2500) });
    messages.push({ role: 'user', content: words(random, 30) });
    const details = { messages: [...messages] };
    return { type: 'model_request', runId: `turn ${turn}`, threadId: 'chat', details };
  });
  await store.publish([...turns, { type: 'note' }]);
  await store.seal();

  expect(store.history.catalog.through).toBe(20);
  const stored = blocksOf(store).reduce((sum, { packBytes }) => sum + packBytes, 0);
  expect(stored).toBeLessThan(JSON.stringify(messages).length * 1.1);
  const bodies = await store.history.readBodies(turns.map((_, turn) => turn + 1));
  expect(bodies.map((text) => store.bodies.decode(text).details)).toEqual(turns.map((turn) => turn.details));
});

test.each([
  ['taken in if its threads go on', () => 'chat', 1],
  ['left as it is if they do not', (round) => `chat ${round}`, 2],
])('a segment that is not small is %s', async (_, threadOf, segments) => {
  const sizes = { ...SIZES, leastBytes: 1, segmentBytes: 100_000 };
  const [store, text] = [await openStore('memory', sizes), words(seeded(7), 3000)];
  for (const round of [1, 2]) {
    const event = { type: 'note', runId: `turn ${round}`, threadId: threadOf(round), details: { text } };
    await store.publish([event, { type: 'note' }]);
    await store.seal();
  }
  expect(store.history.catalog.live).toHaveLength(segments);
  expect((await store.history.read(0, 9)).map(({ position }) => position)).toEqual([1, 2, 3, 4]);
});

test('conversations whose rows are too many to hold as they are still become one segment', async () => {
  const sizes = { ...SIZES, leastBytes: 1, segmentBytes: 100_000 };
  const [store, random] = [await openStore('memory', sizes), seeded(8)];
  const texts = ['a', 'b', 'c'].map(() => words(random, 3000));
  const events = Array.from({ length: 90 }, (_, at) => ({
    type: 'note',
    runId: `r${at % 3}`,
    details: { at, text: texts[at % 3] },
  }));
  await store.publish([...events, { type: 'note' }]);
  await store.seal();
  expect(store.history.catalog.live).toMatchObject([{ first: 1, last: 90 }]);
  const bodies = await store.history.readBodies(events.map((_, at) => at + 1));
  expect(bodies.map((text) => JSON.parse(text)[0])).toEqual(events.map(({ details }) => details));
});

test('large bodies that repeat nothing still end a block in the middle of a run', async () => {
  const sizes = { ...SIZES, leastBytes: 1, blockBytes: 10_000, mostBlockBytes: 40_000 };
  const [store, random] = [await openStore('memory', sizes), seeded(6)];
  const note = () => ({ type: 'note', runId: 'r', details: { photo: words(random, 7500) } });
  await store.publish(Array.from({ length: 9 }, note));
  await store.seal();
  expect(blocksOf(store).map(({ entries }) => entries)).toEqual([2, 2, 2, 2]);
});

test('a replay of many interleaved runs inflates each record once, and a search only those that may match', async () => {
  const log = await openLog('memory');
  const [store, random] = [
    await openStore(null, { ...SMALL, segmentPositions: 1000, segmentBytes: 1e6 }, log),
    seeded(2),
  ];
  const events = Array.from({ length: 3000 }, (_, at) => ({
    type: 'note',
    runId: `r${at % 50}`,
    details: { text: at === 1234 ? 'The Needle in it' : words(random, 20) },
  }));
  await store.publish(events);
  await store.seal();
  const bodies = new Set(blocksOf(store).map((record) => record.bodies));
  const inflatedBy = async (work) => {
    const fresh = await openStore(null, SMALL, log);
    const reads = vi.spyOn(log, 'readBlobs');
    await work(fresh);
    const inflated = reads.mock.calls.flat(2).filter((id) => bodies.has(id));
    reads.mockRestore();
    return inflated.length;
  };

  expect(bodies.size).toBeGreaterThan(100);
  const replay = async (fresh) => {
    for (const [at, event] of (await find(fresh, {})).entries())
      expect((await fresh.bodies.read([event]))[0].details).toEqual(events[at].details);
  };
  expect(await inflatedBy(replay)).toBe(bodies.size);
  const search = async (fresh) =>
    expect(await find(fresh, { text: 'the NEEDLE in' })).toMatchObject([{ position: 1235 }]);
  expect(await inflatedBy(search)).toBe(1);
  const searchRuns = async (fresh) =>
    expect(await fresh.run(fresh.model.runs.withDelegates({ text: 'the NEEDLE in' }))).toMatchObject([
      { id: 'r34' },
    ]);
  expect(await inflatedBy(searchRuns)).toBeLessThan(bodies.size / 4);
});

test('a segment of text that does not repeat is cut to what the cache can hold', async () => {
  const [store, random] = [await openStore('memory'), seeded(3)];
  await store.publish(
    Array.from({ length: 150 }, (_, at) => ({
      type: 'note',
      runId: `r${at % 30}`,
      details: { text: words(random, 400) },
    })),
  );
  await store.seal();
  const { live, through } = store.history.catalog;
  const sizes = live.map(({ blocks }) => blocks.reduce((sum, { packBytes }) => sum + packBytes, 0));
  expect(through).toBe(149);
  expect(Math.max(...sizes)).toBeLessThan(SMALL.segmentBytes * 1.1);
});

for (const { name, skip, create } of DURABLE_STORES) {
  test.skipIf(skip)(`an erased run's text and labels are nowhere in a sealed ${name} store`, async () => {
    const [path, random] = [await create(), seeded(4)];
    const store = await openStore(path);
    const live = ['a', 'b', 'c', 'd', 'e', 'f'];
    for (let round = 0; round < 15; round++) {
      await store.publish(
        Array.from({ length: 70 }, () => {
          const mark = `<${random.pick(live)}>`;
          const details = {
            text: `${mark} ${words(random, 3)} `.repeat(1 + random.below(random.pick([3, 30, 300]))),
          };
          return {
            type: 'note',
            runId: `run ${mark}`,
            threadId: 'shared',
            details,
            metadata: { user: `user ${mark}` },
          };
        }),
      );
      await store.seal(store.model.head - random.below(40));
      const [erased] = live.splice(random.below(live.length), 1, `number ${round}`);
      const marks = [`run <${erased}>`, `user <${erased}>`, `"text":"<${erased}> `];
      const found = async () => {
        const text = await storedText(path);
        return marks.filter((mark) => text.includes(mark));
      };
      expect(await found()).toEqual(marks);
      await store.deleteRun(`run <${erased}>`);
      expect(await found(), `round ${round}`).toEqual([]);
    }
  });
}

const DUMP = gunzipSync(readFileSync(fixture('format-1/recordings.sql.gz'))).toString();
const EVERYTHING = `{ headCursor runs { nodes { id title answer status usage { inputTokens } } }
  events(first: 1000) { nodes { id cursor timestamp receivedAt details metadata } } }`;

for (const [name, skip, create] of OLD_STORES) {
  test.skipIf(skip)(`a ${name} store of format 1 is sealed with its cursors and retries intact`, async () => {
    const store = await create(DUMP);
    const first = await serverWithStore({ store });
    const before = await query(first.url, EVERYTHING);
    await first.store.seal();
    expect(first.store.history.catalog.through).toBe(first.store.model.head - 1);
    await first.close();

    const server = await serverWithStore({ store });
    expect(await query(server.url, EVERYTHING)).toEqual(before);
    const exported = await (await fetch(`${server.url}/events`)).text();
    const again = await (await fetch(`${server.url}/events`, { method: 'POST', body: exported })).json();
    expect(again).toMatchObject({ stored: 0, duplicates: server.store.model.size.events });
  });
}

test.skipIf(NO_POSTGRES)(
  'a server of format 1 that is still running can read and write no entries',
  async () => {
    const url = await inPostgres(readFileSync(fixture('format-1/store.sql'), 'utf8'));
    await (await openLog(url)).close();
    await expect(sql(url, 'SELECT position, body FROM eventail_entries')).rejects.toThrow('does not exist');
  },
);

test('sealed headers that an earlier release read are read anew, and saved', async () => {
  const log = await openLog('memory');
  const old = await openStore(null, SMALL, log);
  await old.publish(
    Array.from({ length: 500 }, (_, at) => ({
      type: 'tool_error',
      runId: `r${at % 7}`,
      details: { tool_name: 'ls' },
    })),
  );
  const rows = await log.read(0, 500);
  // As format 1 would have it, if it had known nothing of the tool.
  await log.rewriteHeaders(
    rows.map(({ position, header }) => ({
      position,
      header: JSON.stringify(JSON.parse(header.slice(header.indexOf('['))).slice(0, 9)),
    })),
  );
  await old.seal();
  expect((await old.history.read(0, 1))[0].header).not.toContain(`${READING_VERSION}[`);

  const store = await openStore(null, SMALL, log);
  expect(await find(store, { toolName: 'ls' })).toHaveLength(500);
  expect(await store.history.read(0, 500)).toEqual(rows);
});
