import { describe, expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { createDatabase, DURABLE_STORES, NO_POSTGRES } from '../support/postgres.js';
import { startServer } from '../support/servers.js';

const body = 'z7'.repeat(12);
const [BEGIN, END] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`);
const PIECES = [
  'a sk-',
  body,
  body,
  body,
  ' {"token": 1',
  '2',
  `} ${BEGIN}\nz`,
  `\n${body}\n--`,
  `${END.slice(2)} b`,
];
const REDACTED = `a sk-[REDACTED] {"token": "[REDACTED]"} ${BEGIN}[REDACTED]${END} b`;

/** Each piece of one model call, with a piece of another call's text between. */
const requests = PIECES.map((piece, index) => [
  ...(index === 0 ? ['a', 'b'].map((id) => ({ id, type: 'model_request', runId: 'r' })) : []),
  { type: 'text_delta', runId: 'r', parentEventId: 'a', details: { content: piece } },
  { type: 'text_delta', runId: 'r', parentEventId: 'b', details: { content: 'x' } },
]);

async function expectHidden({ url }) {
  const { spans } = await query(url, '{ spans { nodes { text } } }');
  expect(spans.nodes.map(({ text }) => text).sort()).toEqual([REDACTED, 'x'.repeat(PIECES.length)]);
}

describe('a secret that is split over deltas is hidden', () => {
  for (const { name, skip, create } of DURABLE_STORES) {
    test.skipIf(skip)(`with a restart after each, on ${name}`, async () => {
      const options = { store: await create(), redact: true };
      for (const events of requests) {
        const server = await startServer(options);
        await server.publish(events);
        await server.close();
      }
      await expectHidden(await startServer(options));
    });
  }

  test.skipIf(NO_POSTGRES)('when two servers take turns', async () => {
    const options = { store: await createDatabase(), redact: true };
    const servers = [await startServer(options), await startServer(options)];
    for (const [index, events] of requests.entries()) await servers[index % 2].publish(events);
    await expectHidden(servers[(requests.length - 1) % 2]);
  });
});
