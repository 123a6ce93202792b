import { expect, test } from 'vitest';
import { runTask } from '../../../src/event-system/task.js';
import { caseless } from '../../../src/events/filter.js';
import { BodyPack, BodyPacker } from '../../../src/store/history/body-pack.js';
import {
  bodiesWith,
  filterOf,
  gramsOf,
  hasGrams,
  storedForm,
} from '../../../src/store/history/text-filter.js';
import { seeded } from '../../support/random.js';

function pack(bodies) {
  const packer = new BodyPacker();
  for (const body of bodies) runTask(packer.add(Buffer.from(body)));
  return new BodyPack(packer.finish());
}

// Among them are letters whose lower case is longer, is ASCII, or depends on their place in a word.
const LETTERS = [...'abcXYZ 019"\\\n\u0000\u001fİKΣςßé漢🦊𐐀', '\ud83e'];

/** Texts that are mostly made of stretches of the earlier ones, cut anywhere. */
function repetitiveTexts(random, count) {
  const texts = [];
  while (texts.length < count) {
    const parts = Array.from({ length: random.below(6) }, () => {
      const earlier = random.chance(0.7) && random.pick(texts);
      const from = random.below(earlier?.length || 1);
      if (earlier) return earlier.slice(from, from + random.below(3000));
      return Array.from({ length: random.below(random.pick([4, 60, 600])) }, () => random.pick(LETTERS)).join(
        '',
      );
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

test('a filter never rules out a text that a body has, in any case and across any pieces', () => {
  const random = seeded(5);
  for (let round = 0; round < 40; round++) {
    const texts = repetitiveTexts(random, 12).concat(round ? [] : `${'é漢🦊'.repeat(9000)}end`);
    const record = pack(texts.map((text) => JSON.stringify([{ text }])));
    const filter = runTask(filterOf(record));
    const needles = (length, step) =>
      texts
        .map(caseless)
        .flatMap((text, body) =>
          Array.from({ length: Math.ceil(text.length / step) }, (_, at) => ({
            body,
            needle: storedForm(text.substr(at * step, length)),
          })),
        )
        .filter(({ needle }) => needle !== null);
    expect(needles(5, 1).filter(({ needle }) => !hasGrams(filter, gramsOf(needle)))).toEqual([]);
    const isMissed = ({ body, needle }) => !runTask(bodiesWith(record, needle)).includes(body);
    expect(needles(random.pick([9, 90]), round ? 53 : 997).filter(isMissed)).toEqual([]);
    expect(hasGrams(filter, gramsOf('a phrase that no body has'))).toBe(false);
    expect(runTask(bodiesWith(record, 'a phrase that no body has'))).toEqual([]);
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
      expect(runTask(bodiesWith(record, text))).toEqual(expect.arrayContaining(having));
    }
  const found = runTask(bodiesWith(record, messages[20].slice(0, 30)));
  expect(found).toContain(20);
  expect(found.length).toBeLessThan(10);
});
