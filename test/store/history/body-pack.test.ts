import { expect, test } from 'vitest';
import { runTask } from '../../../src/event-system/task.js';
import { hasText } from '../../../src/events/text/contains.js';
import { fold } from '../../../src/events/text/fold.js';
import { Probe, skeletonOf } from '../../../src/events/text/skeleton.js';
import { passesFilter } from '../../../src/events/text/skeleton-filter.js';
import { BodyPack, BodyPacker } from '../../../src/log/body-pack.js';
import { bodiesWith, filterOf } from '../../../src/store/history/text-filter.js';
import { awkwardText, readings } from '../../support/awkward-text.js';
import { seeded } from '../../support/random.js';

function pack(bodies) {
  const packer = new BodyPacker();
  for (const body of bodies) packer.add(Buffer.from(body));
  return new BodyPack(packer.finish());
}

/** Texts that are mostly made of stretches of the earlier ones, cut anywhere. */
function repetitiveTexts(random, count) {
  const texts = [];
  while (texts.length < count) {
    const parts = Array.from({ length: random.below(6) }, () => {
      const earlier = random.chance(0.7) && random.pick(texts);
      const from = random.below(earlier?.length || 1);
      if (earlier) return earlier.slice(from, from + random.below(3000));
      return awkwardText(random, random.below(random.pick([4, 40, 300])));
    });
    texts.push(parts.join(''));
  }
  return texts;
}

test.each([1, 2, 3])('a pack gives back every body (seed %i)', (seed) => {
  const texts = [...repetitiveTexts(seeded(seed), 300), 'x'.repeat(200_000), 'xy'.repeat(100_000)];
  const bodies = [...texts, ...texts].map((text) => JSON.stringify([text]));
  const packed = pack(bodies);
  expect(bodies.map((_, index) => packed.text(index))).toEqual(bodies);
  expect(packed.pool.length).toBeLessThan(Buffer.byteLength(bodies.join('')) / 2);
});

test('a conversation is stored about once, whatever stands before it in each prompt', () => {
  const random = seeded(4);
  const messages = Array.from({ length: 100 }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: Array.from({ length: 150 }, () => random.below(1e9).toString(36)).join(' '),
  }));
  const prompts = messages.map((_, at) => JSON.stringify({ at, messages: messages.slice(at >> 2, at + 1) }));
  expect(pack(prompts).pool.length).toBeLessThan(JSON.stringify(messages).length * 1.2);
});

test.each([1, 2, 3])(
  'nothing rules out a text that a body has, however it is spelled and cut (seed %i)',
  (seed) => {
    const random = seeded(seed);
    const absent = new Probe('a phrase that no body has');
    let [asked, ruledOut] = [0, 0];
    for (let round = 0; round < 10; round++) {
      const texts = repetitiveTexts(random, 10).concat(round ? [] : `${'é漢🦊\\u00fc'.repeat(5000)}end`);
      const record = pack(texts.map((text) => JSON.stringify([{ text }])));
      const filter = runTask(filterOf(record));
      for (const [body, text] of texts.entries()) {
        const skeleton = skeletonOf(text);
        for (const reading of readings(text).map(fold)) {
          for (let at = random.below(9); at < Math.min(reading.length, 3000); at += 1 + random.below(16)) {
            const needle = fold(reading.substr(at, random.pick([2, 5, 9, 90])));
            if (!needle || !reading.includes(needle)) continue;
            const probe = new Probe(needle);
            const isLookedFor = asked++ % 16 === 0;
            const isMissed =
              !probe.isIn(skeleton) ||
              !passesFilter(filter, probe) ||
              (isLookedFor && !runTask(bodiesWith(record, probe)).includes(body));
            if (isMissed) expect.unreachable(`${JSON.stringify(needle)} is ruled out in round ${round}`);
          }
        }
      }
      if (!passesFilter(filter, absent) && runTask(bodiesWith(record, absent)).length === 0) ruledOut++;
    }
    expect(asked).toBeGreaterThan(1000);
    expect(ruledOut).toBeGreaterThan(5);
  },
);

test('the halves of a surrogate pair meet across an invisible character', () => {
  const text = '\\ud83e\\u200d\\udd8a';
  expect([hasText(text, '🦊'), new Probe('🦊').isIn(skeletonOf(text))]).toEqual([true, true]);
});

test.each([
  ['a run of invisible characters', `Lovel${'\u200b'.repeat(3000)}ace`],
  ['an escape whose backslash is escaped by its number', 'Lovel\\u005cu0061ce'],
  ['many levels of JSON', `Lovel${'\\'.repeat(64)}u0061ce`],
])('a text is found across %s', (_, text) => {
  expect(hasText(text, 'lovelace')).toBe(true);
  const probe = new Probe('lovelace');
  // The padding moves the text over the end of a block.
  for (const padding of [0, 4080, 4090]) {
    const record = pack([JSON.stringify([`${'.'.repeat(padding)}${text}`])]);
    expect(passesFilter(runTask(filterOf(record)), probe)).toBe(true);
    expect(runTask(bodiesWith(record, probe))).toEqual([0]);
  }
});

test('a text is found wherever it lies across the messages of a prompt, and far bodies are ruled out', () => {
  const random = seeded(6);
  const messages = Array.from({ length: 30 }, () =>
    Array.from({ length: 12 + random.below(300) }, () => random.below(1e9).toString(36)).join(' '),
  );
  const prompts = messages.map(() =>
    Array.from({ length: 6 }, () => random.pick(messages.slice(0, 8))).join(''),
  );
  const bodies = [...messages, ...prompts];
  const record = pack(bodies);
  for (const before of messages.slice(0, 8))
    for (const after of messages.slice(0, 8)) {
      const text = before.slice(-1 - random.below(12)) + after.slice(0, 12);
      const having = [...bodies.keys()].filter((at) => bodies[at].includes(text));
      expect(runTask(bodiesWith(record, new Probe(text)))).toEqual(expect.arrayContaining(having));
    }
  const found = runTask(bodiesWith(record, new Probe(messages[20].slice(0, 30))));
  expect(found).toContain(20);
  expect(found.length).toBeLessThan(10);
});
