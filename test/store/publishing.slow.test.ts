import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { EventailError } from '../../src/index.js';
import { post, publish, query } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer, tempDir } from '../support/servers.js';

const statuses = ({ results }) => results.map(({ status, code }) => code ?? status);
const stored = async (url, fields) => (await query(url, `{ events { nodes { ${fields} } } }`)).events.nodes;

describe('an id that is stored already', () => {
  const event = { id: 'a', type: 'step', details: { x: 1, y: 2 } };

  test('is a duplicate if the input is the same, in one batch, in a race and after a restart', async () => {
    const store = join(tempDir(), 'e.db');
    const first = await startServer({ store });
    const batches = await Promise.all([publish(first.url, [event, event]), publish(first.url, [event])]);
    expect(batches.flatMap(statuses).sort()).toEqual(['DUPLICATE', 'DUPLICATE', 'STORED']);
    await first.close();
    const again = await publish((await startServer({ store })).url, [{ ...event, details: { y: 2, x: 1 } }]);
    expect(again.results).toEqual([{ ...batches[0].results[0], status: 'DUPLICATE' }]);
  });

  test('is a conflict if anything differs', async () => {
    const { url } = await startServer();
    const others = [{ details: { x: 1 } }, { runId: 'r' }, { timestamp: T0 }].map((change) => ({
      ...event,
      ...change,
    }));
    expect(statuses(await publish(url, [event, ...others]))).toEqual([
      'STORED',
      ...others.map(() => 'ID_CONFLICT'),
    ]);
    const { errors } = await post(url, 'mutation { publish(event: { id: "a", type: "other" }) { status } }');
    expect(errors[0].extensions).toEqual({ code: 'ID_CONFLICT' });
  });

  test('is judged by the input before middleware', async () => {
    const stamp = { process: (each, next) => next({ ...each, metadata: { at: Math.random() } }) };
    const { url } = await startServer({ middleware: [stamp], redact: true });
    const withSecret = (password) => ({ ...event, details: { password } });
    expect(statuses(await publish(url, ['a', 'a', 'b'].map(withSecret)))).toEqual([
      'STORED',
      'DUPLICATE',
      'ID_CONFLICT',
    ]);
  });
});

test('a bad value rejects its own event only', async () => {
  const { url } = await startServer();
  const batch = await publish(url, [
    { type: 'a' },
    { type: 'b', timestamp: {} },
    { type: 'c', details: 5 },
    { type: 'd' },
  ]);
  expect(statuses(batch)).toEqual(['STORED', 'BAD_USER_INPUT', 'BAD_USER_INPUT', 'STORED']);
  expect(batch).toMatchObject({ stored: 2, rejected: 2 });
  expect(await stored(url, 'type')).toEqual([{ type: 'a' }, { type: 'd' }]);
});

test('middleware may delay, drop or refuse, and the order of a request holds', async () => {
  const middleware = {
    async process(event, next) {
      await sleep(event.details.delay ?? 0);
      if (event.type === 'crash') throw new Error('private detail');
      if (event.type === 'refuse') throw new EventailError('FORBIDDEN', 'Not this one.');
      if (event.type !== 'drop') await next(event);
      if (event.type === 'late') throw new EventailError('FORBIDDEN', 'Nor this.');
    },
  };
  const { url } = await startServer({ middleware: [middleware] });
  const types = ['crash', 'refuse', 'drop', 'late', 'quick'].map((type) => ({ type }));
  const batch = await publish(url, [{ type: 'slow', details: { delay: 20 } }, ...types]);
  expect(statuses(batch)).toEqual([
    'STORED',
    'INTERNAL_SERVER_ERROR',
    'FORBIDDEN',
    'DROPPED',
    'FORBIDDEN',
    'STORED',
  ]);
  expect(JSON.stringify(batch)).not.toContain('private');
  expect(await stored(url, 'type')).toEqual([{ type: 'slow' }, { type: 'quick' }]);
});

test('handlers see an event once it is stored, and not a duplicate or a replay', async () => {
  const store = join(tempDir(), 'e.db');
  const seen = [];
  const handlers = {
    step(event) {
      seen.push(query(server.url, `{ event(id: "${event.id}") { details } }`));
      event.details.content = 'changed';
      throw new Error('no matter');
    },
  };
  const server = await startServer({ store, handlers, only: ['step'] });
  const event = { id: 'a', type: 'step', details: { content: 'kept' } };
  const results = await server.publish([event, event, { type: 'other' }]);
  expect(results.map(({ status }) => status)).toEqual(['STORED', 'DUPLICATE', 'DROPPED']);
  expect(await Promise.all(seen)).toEqual([{ event: { details: { content: 'kept' } } }]);
  await server.close();
  await startServer({ store, handlers });
  expect(seen).toHaveLength(1);
});

test("a run's monotonic clock is tied once, and differences stay exact across requests and restarts", async () => {
  const store = join(tempDir(), 'e.db');
  const at = (timestamp, runId = 'r') => ({ id: `${runId}${timestamp}`, type: 'step', runId, timestamp });
  const first = await startServer({ store });
  const before = Date.now();
  await Promise.all([
    publish(first.url, [at(100), at(160), at(5, 'other')]),
    sleep(20).then(() => publish(first.url, [at(160.000001)])),
  ]);
  await first.close();
  const { url } = await startServer({ store });
  await publish(url, [at(400.25)]);
  const between = (a, b) => `durationMs(startEventId: "${a}", endEventId: "${b}")`;
  const data = await query(
    url,
    `{ a: ${between('r100', 'r400.25')} b: ${between('r160', 'r160.000001')}
    last: event(id: "r160") { timestamp } other: event(id: "other5") { timestamp } }`,
  );
  expect([data.a, data.b]).toEqual([300_250, 0.001]);
  for (const { timestamp } of [data.last, data.other]) {
    expect(Date.parse(timestamp)).toBeGreaterThanOrEqual(before - 5);
    expect(Date.parse(timestamp)).toBeLessThanOrEqual(Date.now() + 5);
  }
});

test.each(['memory', 'sqlite'])(
  'odd text and a 5 MB result come back as sent from a %s store',
  async (kind) => {
    const store = kind === 'memory' ? kind : join(tempDir(), 'e.db');
    const odd = ['a\u0000b', '\ud83e'].map((text) => ({
      id: text,
      type: text,
      agentName: text,
      runId: text,
      details: { [text]: text },
    }));
    const large = {
      id: 'large',
      type: 'tool_result',
      agentName: null,
      runId: null,
      details: { output: 'é'.repeat(2_500_000) },
    };
    const events = [odd[0], large, odd[1]];
    let server = await startServer({ store });
    await publish(server.url, events);
    if (kind === 'sqlite') server = await server.close().then(() => startServer({ store }));
    expect(await stored(server.url, 'id type agentName runId details')).toEqual(events);
  },
);
