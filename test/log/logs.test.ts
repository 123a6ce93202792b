import { setImmediate } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { idsOf } from '../../src/log/log.js';
import { openLog } from '../../src/log/open-log.js';
import { STORES } from '../support/postgres.js';

async function open(store) {
  const log = await openLog(store);
  onTestFinished(() => log.close());
  return log;
}

const entry = (name) => ({ header: JSON.stringify([name]), body: JSON.stringify({ of: name }) });
const append = (log, names, erase = undefined) =>
  log.append(async () => ({ entries: names.map(entry), erase }));
const positions = async (log, after = 0, limit = 100) =>
  (await log.read(after, limit)).map((e) => e.position);

async function headOf(log) {
  let found: number;
  await log.append(async (head) => {
    found = head;
    return { entries: [] };
  });
  return found;
}

for (const { name, skip, create } of STORES) {
  describe.skipIf(skip)(`the ${name} log`, () => {
    it('begins empty, with an id of its own', async () => {
      const [log, other] = [await open(await create()), await open(await create())];
      expect(log.id).toMatch(/^[\da-f]{8}$/);
      expect(log.id).not.toBe(other.id);
      expect(log.secret).toHaveLength(32);
      expect(log.secret).not.toEqual(other.secret);
      expect(await headOf(log)).toBe(0);
      expect(await log.read(0, 10)).toEqual([]);
    });

    it('puts and removes blobs in the commit that drops rows', async () => {
      const log = await open(await create());
      await append(log, ['a', 'b', 'c', 'd']);
      const [part, manifest] = [7, idsOf('manifest')[0] + 7].map((id) => ({
        id,
        bytes: Buffer.alloc(70_000, id % 251),
      }));
      await log.append(async () => ({
        entries: [],
        dropThrough: 2,
        blobs: { put: [part, manifest], remove: [] },
      }));
      expect([await positions(log), await log.listBlobs('manifest')]).toEqual([[3, 4], [manifest.id]]);
      await log.append(async () => ({ entries: [], blobs: { put: [], remove: [manifest.id] } }));
      const [gone, kept] = await log.readBlobs([manifest.id, part.id]);
      expect([gone, kept.equals(part.bytes), await headOf(log)]).toEqual([null, true, 4]);
    });

    it('numbers entries without gaps, and reads ranges and bodies', async () => {
      const log = await open(await create());
      await append(log, ['a', 'b']);
      await append(log, []);
      await log.probe();
      await append(log, ['c', 'd', 'e']);
      expect(await headOf(log)).toBe(5);
      expect(await log.read(1, 2)).toEqual([
        { position: 2, header: '["b"]' },
        { position: 3, header: '["c"]' },
      ]);
      expect(await positions(log, 3)).toEqual([4, 5]);
      expect(await positions(log, 5)).toEqual([]);
      expect(await log.readBodies([4, 9, 1, 4])).toEqual(['{"of":"d"}', null, '{"of":"a"}', '{"of":"d"}']);
      expect(await log.readBodies([])).toEqual([]);
    });

    it('gives back any JSON text, of any size', async () => {
      const log = await open(await create());
      const texts = ['a\u0000b', '\ud83e', '🦊 é 中', `'; --\\x00 $1 {"`, '', 'é'.repeat(3_000_000), 'last'];
      await append(log, texts);
      expect((await log.read(0, 10)).map(({ header }) => JSON.parse(header)[0])).toEqual(texts);
      const bodies = await log.readBodies(texts.map((_, index) => index + 1));
      expect(bodies.map((body) => JSON.parse(body).of)).toEqual(texts);
    });

    it('shows none of a large commit until it shows all, and none if it fails', async () => {
      const log = await open(await create());
      const entries = Array(100).fill({ header: '0', body: `"${'x'.repeat(300_000)}"` });
      const seen = new Set();
      let appending = true;
      const reading = (async () => {
        for (; appending; await setImmediate()) seen.add((await log.read(0, 1000)).length);
      })();
      if (name !== 'memory') {
        // No back end can store a missing header, so the commit fails at its last row.
        const failing = [...entries, { ...entries[0], header: null }];
        await expect(log.append(async () => ({ entries: failing }))).rejects.toThrow();
        expect(await log.readBodies([1])).toEqual([null]);
      }
      await log.append(async () => ({ entries }));
      appending = false;
      await reading;
      expect([...seen.add((await log.read(0, 1000)).length)]).toEqual([0, 100]);
    });

    it('lets `decide` read, and commits nothing if it throws', async () => {
      const log = await open(await create());
      await append(log, ['a']);
      const refusal = new Error('no');
      const attempt = log.append(async (head) => {
        expect(await log.readBodies([head])).toEqual(['{"of":"a"}']);
        throw refusal;
      });
      await expect(attempt).rejects.toBe(refusal);
      await append(log, ['b']);
      expect(await positions(log)).toEqual([1, 2]);
    });

    it('erases, fills a page across the gaps, and never uses a position again', async () => {
      const log = await open(await create());
      await append(log, ['a', 'b', 'c', 'd', 'e']);
      await append(log, ['tombstone'], [1, 2, 4, 5]);
      expect(await positions(log, 0, 2)).toEqual([3, 6]);
      expect(await log.readBodies([2, 3, 5])).toEqual([null, '{"of":"c"}', null]);
      await append(log, ['f']);
      expect(await positions(log)).toEqual([3, 6, 7]);
    });

    it('rewrites headers, but no body, and brings no erased entry back', async () => {
      const log = await open(await create());
      await append(log, ['a', 'b', 'c']);
      await append(log, ['tombstone'], [2]);
      const long = JSON.stringify('🦊'.repeat(5000));
      await log.rewriteHeaders([]);
      await log.rewriteHeaders(
        [3, 2, 1, 9].map((position) => ({ position, header: position === 3 ? long : '0' })),
      );
      expect(await log.read(0, 10)).toEqual([
        { position: 1, header: '0' },
        { position: 3, header: long },
        { position: 4, header: '["tombstone"]' },
      ]);
      expect(await log.readBodies([1, 2, 3])).toEqual(['{"of":"a"}', null, '{"of":"c"}']);
      expect(await headOf(log)).toBe(4);
    });

    it('appends, rewrites and erases 25,000 entries in one commit each', async () => {
      const log = await open(await create());
      const all = Array.from({ length: 25_000 }, (_, index) => index + 1);
      await append(log, all);
      expect(await positions(log, 0, 30_000)).toEqual(all);
      const rewritten = all.map((position) => ({ position, header: `${-position}` }));
      await log.rewriteHeaders(rewritten);
      expect(await log.read(0, 30_000)).toEqual(rewritten);
      await append(log, ['tombstone'], all);
      expect(await positions(log)).toEqual([25_001]);
    });

    it.skipIf(name === 'memory')('is the same when it is opened again', async () => {
      const store = await create();
      const first = await open(store);
      await append(first, ['a', 'b', 'c']);
      await append(first, ['tombstone'], [2, 3]);
      await first.rewriteHeaders([{ position: 1, header: '"new"' }]);
      await first.close();
      const second = await open(store);
      await append(second, ['d']);
      expect([second.id, second.secret]).toEqual([first.id, first.secret]);
      expect(await second.read(0, 1)).toEqual([{ position: 1, header: '"new"' }]);
      expect(await positions(second)).toEqual([1, 4, 5]);
      expect(await second.readBodies([1, 5])).toEqual(['{"of":"a"}', '{"of":"d"}']);
    });
  });
}
