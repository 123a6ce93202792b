import { expect, test } from 'vitest';
import { fold } from '../../src/events/text/fold.js';
import { Probe, skeletonOf } from '../../src/events/text/skeleton.js';
import { passesFilter, SkeletonFilterWriter } from '../../src/events/text/skeleton-filter.js';
import { seeded } from '../support/random.js';

const WORDS =
  'a I of to the and bill send order is late Straße 注文 が заказ قيد internationalisation 42 —'.split(' ');

function filterOf(text, room) {
  const writer = new SkeletonFilterWriter();
  writer.add(skeletonOf(text));
  return writer.finish(room);
}

const passes = (filter, text) => passesFilter(filter, new Probe(fold(text)));

test.each([0, 200, 10_000])('every part of a text passes its filter, with room for %i bytes', (room) => {
  const random = seeded(room);
  const text = Array.from(
    { length: 300 },
    () => random.pick(WORDS) + random.pick([' ', ' ', '  ', '\n', ', ']),
  ).join('');
  const filter = filterOf(text, room);
  const missed = [];
  for (let start = 0; start < text.length; start++) {
    const part = text.slice(start, start + 1 + random.below(40));
    if (!passes(filter, part)) missed.push(part);
  }
  expect(missed).toEqual([]);
});

test('most phrases of words that a text has in another order do not pass', () => {
  const random = seeded(1);
  const word = () =>
    Array.from({ length: 3 + random.below(4) }, () => random.pick([...'etaoinshr'])).join('');
  const words = Array.from({ length: 200 }, word);
  const phrase = (count) => Array.from({ length: count }, () => random.pick(words)).join(' ');
  const text = phrase(10_000);
  const filter = filterOf(text, text.length);
  const absent = Array.from({ length: 300 }, () => phrase(3)).filter((each) => !text.includes(each));
  expect(absent.length).toBeGreaterThan(280);
  expect(absent.filter((each) => passes(filter, each)).length).toBeLessThan(absent.length / 10);
});
