import { expect, test } from 'vitest';
import { contentHash, identify, isRetry } from '../../src/store/retries.js';
import { startServer } from '../support/servers.js';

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
