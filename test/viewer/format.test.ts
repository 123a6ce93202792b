import { expect, it } from 'vitest';
import { summarize } from '../../src/viewer/events/summarize.js';
import { cost, cut, duration, percent } from '../../src/viewer/ui/format.js';

it('carries a duration into the next unit as it rounds', () => {
  expect([0.081, 0.9996, 999.6, 59_990, 119_700, 7_199_000].map(duration)).toEqual([
    '81 µs',
    '1 ms',
    '1 s',
    '1m 0s',
    '2m 0s',
    '2h 0m',
  ]);
});

it('rounds no cost to nothing and no failure away', () => {
  expect([0.000012, 0.0097, 1234.5].map(cost)).toEqual(['0.000012', '0.0097', '1,234.50']);
  expect([0.99999, 0.29, 0.57, 1].map(percent)).toEqual(['99.9%', '29%', '57%', '100%']);
});

it('cuts text between characters', () => {
  expect([cut('a🌦b', 2), cut('a🌦b', 3), cut('a🌦b', 4)]).toEqual(['a…', 'a🌦…', 'a🌦b']);
});

it('sums up details with the telling values first, in either spelling', () => {
  const details = { callId: 'c', arguments: { n: 1 }, error: 'No', toolName: 'add', empty: null };
  expect(summarize(details)).toBe('add · No · arguments: {"n":1}');
});
