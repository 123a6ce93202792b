import { expect, test, vi } from 'vitest';
import { applyReport, timeLeft } from '../../src/alerts/consumer-state.js';

const held = (state = {}) => ({
  position: 4,
  backlog: 0,
  resend: [],
  failure: null,
  ...state,
  lease: { id: 'lease', holder: 'h', at: Date.now(), ms: 1000 },
});
const report = (more) => ({ lease: 'lease', handled: null, failure: null, release: true, ...more });
const failing = (attempts, delivery = 'next-5-0') =>
  report({ failure: { delivery, reason: 'No', attempts } });

test('the pause doubles up to 30 seconds, and outages do not use up attempts', () => {
  let state = held();
  const [setAside, pauses] = [[], []];
  for (const attempts of [2, ...Array(8).fill(null), 2]) {
    state = held(state);
    applyReport(state, setAside, failing(attempts));
    pauses.push(state.failure?.ms);
  }
  expect(pauses).toEqual([250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000, undefined]);
  expect([state.position, setAside]).toMatchObject([5, [{ position: 5, reason: 'No' }]]);
});

test("one event's failures do not count against the next", () => {
  const state = held({ failure: { delivery: 'next-5-0', count: 9, refusals: 9 } });
  applyReport(state, [], failing(2, 'next-6-0'));
  expect(state).toMatchObject({ position: 4, failure: { count: 1, refusals: 1 } });
});

test('with 1,000 set aside, the next event keeps waiting', () => {
  const [state, setAside] = [held(), Array(1000).fill({})];
  applyReport(state, setAside, failing(1));
  expect([state.position, state.failure.count, setAside.length]).toEqual([4, 1, 1000]);
});

test('a report that arrives late does not move a consumer back', () => {
  const state = held();
  applyReport(state, [], report({ handled: 'next-2-0' }));
  expect(state.position).toBe(4);
});

test('a clock that is set back does not prolong a lease', () => {
  const { lease } = held();
  const now = vi.spyOn(Date, 'now').mockReturnValue(lease.at - 3_600_000);
  const left = timeLeft(lease);
  now.mockRestore();
  expect(left).toBe(0);
});
