import { expect, onTestFinished, test } from 'vitest';
import { openLog } from '../../src/log/open-log.js';
import { DURABLE_STORES } from '../support/postgres.js';
import { seeded } from '../support/random.js';
import { inStore, storedText } from '../support/stored-text.js';

async function open(store) {
  const log = await openLog(store);
  onTestFinished(() => log.close());
  return log;
}

const words = (random, count) =>
  Array.from({ length: count }, () => random.below(1e9).toString(36)).join(' ');
const entryOf = (text) => ({ header: '[]', body: JSON.stringify(text) });

for (const { name, skip, create } of DURABLE_STORES) {
  test.skipIf(skip)(`on ${name}, a commit is one row, which has a repeated prompt once`, async () => {
    const store = await create();
    const [log, prompt] = [await open(store), words(seeded(1), 2000)];
    await log.append(async () => ({ entries: Array.from({ length: 100 }, (_, at) => entryOf(at + prompt)) }));
    await log.close();
    const rows = await inStore(store, 'SELECT length(body) AS bytes FROM $rows');
    expect(rows).toHaveLength(1);
    expect(rows[0].bytes).toBeLessThan(prompt.length * 1.3);
  });

  test.skipIf(skip)(
    `on ${name}, text that entries share goes with the last of them, and no sooner`,
    async () => {
      const store = await create();
      const [log, shared] = [await open(store), `<shared> ${words(seeded(2), 100)}`];
      const entries = [`<first> ${shared}`, 'kept', `${shared} <second>`, 'kept too'].map(entryOf);
      await log.append(async () => ({ entries }));
      const erase = async (position) => {
        await log.append(async () => ({ entries: [entryOf(null)], erase: [position] }));
        return new Set((await storedText(store)).match(/<(first|shared|second)>/g));
      };
      expect(await erase(1)).toEqual(new Set(['<shared>', '<second>']));
      expect(await log.readBodies([1, 3])).toEqual([null, entries[2].body]);
      expect(await erase(3)).toEqual(new Set());
      expect(await log.readBodies([2, 3, 4])).toEqual([entries[1].body, null, entries[3].body]);
    },
  );

  test.skipIf(skip).each([1, 2])(`a ${name} log answers as a memory log does (seed %i)`, async (seed) => {
    const random = seeded(seed);
    const logs = [await open('memory'), await open(await create())];
    const both = async (work) => {
      const [expected, found] = await Promise.all(logs.map(work));
      expect(found).toEqual(expected);
    };
    const prompt = words(random, 500);
    const bodies = [
      () => `é🦊 ${words(random, 2)}`,
      () => words(random, 300),
      () => prompt.slice(random.below(900)) + words(random, 3),
      () => (random.chance(0.05) ? '中'.repeat(262_140 + random.below(5)) : ''),
    ];
    let [head, dropThrough] = [0, 0];
    const somePositions = (most) =>
      Array.from({ length: random.below(most) }, () => 1 + random.below(head + 3));
    for (let round = 0; round < 25; round++) {
      const entries = Array.from({ length: 1 + random.below(random.pick([1, 4, 40, 600])) }, (_, at) => ({
        header: JSON.stringify([`ü ${head + at}`]),
        body: JSON.stringify(random.pick(bodies)()),
      }));
      const erase = [...new Set(somePositions(100))].filter((at) => at <= head).sort((a, b) => a - b);
      if (random.chance(0.2)) dropThrough += random.below(head - dropThrough + 1);
      for (const log of logs) await log.append(async () => ({ entries, erase, dropThrough }));
      head += entries.length;
      const renewed = somePositions(9).map((position) => ({ position, header: `"new ${position}"` }));
      for (const log of logs) await log.rewriteHeaders(renewed);

      const [after, limit, positions] = [random.below(head), 1 + random.below(500), somePositions(200)];
      await both((log) => log.read(after, limit));
      await both((log) => log.readHeaders(positions));
      await both((log) => log.readBodies(positions));
    }
    await both((log) => log.read(0, head + 1));
    await both((log) => log.readBodies(Array.from({ length: head }, (_, at) => at + 1)));
  });
}
