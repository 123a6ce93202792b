import { expect, test } from 'vitest';
import { FileIds } from '../../src/ingest/jsonl/file-ids.js';

function complete(events, file = 'file', runId = undefined) {
  const ids = new FileIds(file, runId);
  return events.map((event) => ids.complete(event));
}

const idsOf = (...args) => complete(...args).map(({ id }) => id);
const at = (type, timestamp, more = {}) => ({ type, timestamp, ...more });
const RUN = [at('agent_start', 10.25), at('step', 11), at('step', 12), at('agent_end', 13)];

test('gives UUIDs that survive growth, copying and a mended line', () => {
  const ids = idsOf(RUN);
  expect(ids[0]).toMatch(/^[\da-f]{8}-[\da-f]{4}-8[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  expect(idsOf([...RUN, at('step', 14)], 'copy').slice(0, 4)).toEqual(ids);
  expect(idsOf(RUN.toSpliced(1, 1))).toEqual(ids.toSpliced(1, 1));
});

test('tells identical lines apart, side by side or not', () => {
  const untimed = Array(3).fill({ type: 'step' });
  const events = [...RUN, RUN[3], RUN[1], at('step', 20), RUN[1], ...untimed, ...RUN];
  expect(new Set(idsOf(events)).size).toBe(events.length);
});

test('tells identical lines apart past what it remembers', () => {
  const many = Array.from({ length: 100_001 }, (_, n) => ({ type: 'step', details: { n } }));
  const ids = idsOf([...many, many[0]]);
  expect(ids.at(-1)).not.toBe(ids[0]);
});

test.each([undefined, 0, 0.000012, 100, '2026-01-01T10:00:00'])(
  'keeps apart two files that both begin at %s',
  (timestamp) => {
    const events = [at('agent_start', timestamp), { type: 'step' }];
    const [one, other] = [complete(events, 'one'), complete(events, 'other')];
    expect(complete(events, 'one')).toEqual(one);
    expect(new Set([...one, ...other].map(({ id }) => id)).size).toBe(4);
    expect(one[0].runId).not.toBe(other[0].runId);
  },
);

test('starts a run at each parentless agent_start, and follows parent links across them', () => {
  const runs = complete([
    { type: 'session' },
    { type: 'agent_start', id: 'a' },
    { type: 'agent_start', id: 'sub', parentEventId: 'a' },
    { type: 'agent_start', id: 'b' },
    { type: 'step' },
    { type: 'agent_complete', parentEventId: 'sub' },
    { type: 'step', runId: null },
    { type: 'step', runId: 'own' },
  ]).map(({ runId }) => runId);
  const [, a, , b] = runs;
  expect(new Set([a, b, undefined]).size).toBe(3);
  expect(runs).toEqual([undefined, a, a, b, b, a, null, 'own']);
});

test('infers no run where one is given, and makes other ids for another', () => {
  expect(complete(RUN, 'file', 'r1').filter(({ runId }) => runId)).toEqual([]);
  expect(idsOf(RUN, 'file', 'r1')[1]).not.toBe(idsOf(RUN, 'file', 'r2')[1]);
});
