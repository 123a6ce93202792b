import { expect, it } from 'vitest';
import { eventKey, KeyFilter, Keys, KeysWriter } from '../../../src/event-system/cold/keys.js';

function keysOf(prefix, count) {
  const hashes = Array.from({ length: count }, (_, at) => eventKey(`${prefix}-${at}`));
  const writer = new KeysWriter();
  for (const hash of hashes) writer.add(hash);
  return { hashes, keys: new Keys(writer.finish()) };
}

it.each([10_000, 1_000_000])(
  'a filter with room for %i keys has all that were added, and few others',
  (room) => {
    const filter = new KeyFilter(room);
    const before = filter.room;
    const [some, none, one, later] = [keysOf('a', 6000), keysOf('b', 0), keysOf('c', 1), keysOf('d', 3000)];
    Array.from(filter.add([some.keys, none.keys, one.keys]));
    Array.from(filter.add([later.keys]));

    expect(
      [some, one, later].flatMap(({ hashes }) => hashes).filter((hash) => !filter.mayHave(hash)),
    ).toEqual([]);
    expect(keysOf('e', 5000).hashes.filter((hash) => filter.mayHave(hash)).length).toBeLessThan(50);
    expect(filter.room).toBe(before - 9001);
  },
);
