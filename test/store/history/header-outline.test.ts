import { expect, test } from 'vitest';
import { encodeHeader, encodeTombstone } from '../../../src/store/entry-codec.js';
import { outlineOf } from '../../../src/store/history/header-outline.js';
import { awkwardText } from '../../support/awkward-text.js';
import { seeded } from '../../support/random.js';

test('an outline has the size, run and thread of any header', () => {
  const random = seeded(1);
  const text = () => random.pick(['a', '",1,2,3,"', 'b\\', '{"thread":"x"}', `c${awkwardText(random, 9)}`]);
  const maybe = (make) => (random.chance(0.5) ? make() : null);
  const quoted = (id) => (id ? JSON.stringify(id) : undefined);
  for (let round = 0; round < 2000; round++) {
    const header = {
      id: text(),
      type: text(),
      timestamp: random.pick([-1, 0, 1.5, 1798890874953714]),
      receivedAt: 1798890874953714,
      bodyBytes: random.below(1e7),
      agentName: maybe(text),
      runId: maybe(text),
      threadId: maybe(text),
      parentEventId: maybe(text),
      name: maybe(text),
      extra: maybe(() => ({ labels: [['thread', text()]], thread: maybe(text) ?? undefined })),
    };
    expect(outlineOf(encodeHeader(header))).toEqual({
      bodyBytes: header.bodyBytes,
      run: quoted(header.runId),
      thread: quoted(header.threadId ?? header.extra?.thread),
    });
  }
});

test('a tombstone has no body and no run', () => {
  const tombstone = encodeTombstone({ runs: [1, 2, 3, 4, 5], runlessThrough: 0, expiredThrough: 0 });
  expect(outlineOf(tombstone)).toEqual({ bodyBytes: 0 });
});
