import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SseUnwrapper } from '../../src/ingest/jsonl/sse-unwrapper.js';

test.each([
  [
    '\n: ping\r\nevent: message\r\nid: 1\r\ndata: {"a":\r\ndata:"data: x"}\r\n\r\ndata: [DONE]\n\ndata: {}',
    '\n\r\n\r\n\r\n{"a":\r\n"data: x"}\r\n\r\n\n\n{}',
  ],
  ['HTTP/1.1 200 OK\ncontent-type: text/event-stream\n\ndata: {"type":"RAW"}\n', '\n\n\n{"type":"RAW"}\n'],
  ['data: {}', '{}'],
  ['data: {}\n> data: {"type":"RAW"}', '{}\n> data: {"type":"RAW"}'],
  ['{"type":"a"}\ndata: {"type":"b"}', '{"type":"a"}\ndata: {"type":"b"}'],
  ['42', '42'],
])('%j reads the same in chunks of any size', (text, expected) => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 100 }), (size) => {
      const unwrapper = new SseUnwrapper();
      const chunks = text.match(new RegExp(`.{1,${size}}`, 'gs')).map((chunk) => unwrapper.push(chunk));
      expect((chunks.join('') + unwrapper.end()).trimEnd()).toBe(expected.trimEnd());
    }),
    { seed: 13 },
  );
});
