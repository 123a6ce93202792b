import { expect, test } from 'vitest';
import { contentHash, identify, isRetry } from '../../src/store/retries.js';
import { startServer, tempDir } from '../support/servers.js';

async function send({ url }, parameters, event = { id: '1', type: 'step' }) {
  const response = await fetch(`${url}/events?${parameters}`, {
    method: 'POST',
    body: JSON.stringify(event),
  });
  const { stored, duplicates, errors } = await response.json();
  if (errors.length > 0) return /is stored already/.test(JSON.stringify(errors)) ? 'conflict' : errors;
  return stored ? 'stored' : duplicates && 'duplicate';
}

test.each(['runId', 'agentName', 'threadId'])(
  'an id that is sent again under another %s conflicts',
  async (name) => {
    const server = await startServer();
    const outcomes = [];
    for (const value of ['a', 'b', '', 'a']) outcomes.push(await send(server, `${name}=${value}`));
    expect(outcomes).toEqual(['stored', 'conflict', 'conflict', 'duplicate']);
    const bare = { id: '2', type: 'step', timestamp: '2026-01-01T00:00:00Z' };
    expect([await send(server, '', bare), await send(server, `${name}=a`, bare)]).toEqual([
      'stored',
      'conflict',
    ]);
  },
);

test('a default that the event does not use plays no part', async () => {
  const server = await startServer();
  const event = { id: '1', type: 'step', runId: 'own', timestamp: '2026-01-01T00:00:00Z' };
  await send(server, 'runId=a&timeZone=Asia/Tokyo', event);
  expect(await send(server, 'runId=b&timeZone=Europe/Paris', event)).toBe('duplicate');
});

test('a time without a zone conflicts when it is sent again in another zone', async () => {
  const server = await startServer();
  const outcomes = [];
  for (const zone of ['Asia/Tokyo', 'Europe/Paris', 'Asia/Tokyo']) {
    outcomes.push(
      await send(server, `timeZone=${zone}`, { id: '1', type: 'step', timestamp: '2026-01-01T00:00:00' }),
    );
  }
  expect(outcomes).toEqual(['stored', 'conflict', 'duplicate']);
});

test('a retry is known whatever middleware makes of its defaults', async () => {
  let count = 0;
  const server = await startServer({
    middleware: [{ process: (event, next) => next({ ...event, runId: `${count++}` }) }],
  });
  expect([
    await send(server, 'runId=a'),
    await send(server, 'runId=a'),
    await send(server, 'runId=b'),
  ]).toEqual(['stored', 'duplicate', 'conflict']);
});

test('an event whose fingerprint leaves out its defaults, as in store format 1, is compared by its fields', () => {
  const sent = {
    type: 'step',
    agentName: null,
    runId: null,
    threadId: null,
    parentEventId: null,
    details: {},
    metadata: {},
  };
  const content = contentHash(sent);
  const holder = {
    record: { ...sent, runId: 'a', timestamp: 1 },
    fingerprint: identify(content, undefined, 1, undefined).fingerprint,
    content: () => 0,
  };
  const again = (runId) =>
    isRetry(identify(content, undefined, 2, { runId }), { ...sent, runId, timestamp: 2 }, holder);
  expect([again('a'), again('b')]).toEqual([true, false]);
});

const SENT = {
  id: '1',
  type: 'step',
  timestamp: '2026-01-01T00:00:00Z',
  agentName: 'a',
  runId: 'r',
  threadId: 't',
  parentEventId: '0',
  details: { a: 1, b: ['x', { c: null }] },
  metadata: { user: 'ann' },
};

test.each([
  ['type', 'other'],
  ['timestamp', '2026-01-01T00:00:00.000001Z'],
  ['timestamp', undefined],
  ['agentName', 'b'],
  ['runId', 's'],
  ['threadId', null],
  ['parentEventId', '2'],
  ['details', { a: 1, b: ['x', { c: 0 }] }],
  ['metadata', {}],
])('an event that is stored as it was sent conflicts with one whose %s is %j', async (name, value) => {
  const server = await startServer();
  const reordered = { ...SENT, details: { b: SENT.details.b, a: 1 } };
  const outcomes = [];
  for (const event of [SENT, { ...SENT, [name]: value }, reordered])
    outcomes.push(await send(server, '', event));
  expect(outcomes).toEqual(['stored', 'conflict', 'duplicate']);
  const together = await server.publish(
    [SENT, { ...SENT, [name]: value }, reordered].map((each) => ({ ...each, id: '3' })),
  );
  expect(together.map(({ status }) => status)).toEqual(['STORED', 'REJECTED', 'DUPLICATE']);
});

const blanking = [{ process: (event, next) => next({ ...event, details: {} }) }];

test.each([
  ['gains middleware', {}, { middleware: blanking }, SENT],
  ['loses its middleware', { middleware: blanking }, {}, SENT],
  [
    'changes its zone',
    { timeZone: 'UTC' },
    { timeZone: 'Asia/Tokyo' },
    { ...SENT, timestamp: '2026-01-01T00:00:00' },
  ],
])('a retry is known after a restart at which the server %s', async (_, before, after, event) => {
  const store = `${tempDir()}/events.db`;
  const first = await startServer({ store, ...before });
  expect(await send(first, '', event)).toBe('stored');
  await first.close();
  const second = await startServer({ store, ...after });
  expect(await send(second, '', event)).toBe('duplicate');
  expect(await send(second, '', { ...event, details: { a: 2 } })).toBe('conflict');
});
