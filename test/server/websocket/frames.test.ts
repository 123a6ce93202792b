import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { Receiver } from 'ws';
import { Opening, writeBatch } from '../../../src/server/websocket/frames.js';

const IDS = [
  '1',
  '2',
  'abcdef',
  'ghijkl',
  'abcdefg',
  'é\u007f😀',
  '😀é\u007f',
  '"\\',
  '\ud800',
  'x'.repeat(256),
  'y'.repeat(256),
];

test.each([['takes all at once'], ['holds the buffer']])(
  'each operation gets a shared batch under its own id, from a socket that %s',
  (kind) => {
    const payloads = ['', 'ü'.repeat(100), 'z'.repeat(70_000)].map((text) => ({ data: { text } }));
    const batch = { results: payloads.map((payload) => JSON.stringify(payload)), encoded: {} };
    const holds = kind === 'holds the buffer';
    const written = IDS.map((id) => {
      let bytes: Buffer;
      const socket = new Writable({
        write(chunk, _, done) {
          bytes = holds ? chunk : Buffer.from(chunk);
          if (!holds) done();
        },
      });
      expect(writeBatch(socket, new Opening(JSON.stringify(id)), batch)).toBe(!holds);
      return bytes;
    });
    for (const [index, id] of IDS.entries()) {
      const messages = [];
      new Receiver().on('message', (data) => messages.push(JSON.parse(data))).write(written[index]);
      expect(messages).toEqual(payloads.map((payload) => ({ id, type: 'next', payload })));
    }
  },
);
