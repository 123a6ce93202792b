import { expect, it } from 'vitest';
import { cost, cut, duration, errorLine, percent, score, shortTime } from '../../src/viewer/ui/format.js';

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

it('rounds no score to nothing', () => {
  expect([0.0004, -0.00001234, 0.12345, 1234.5678, 0].map(score)).toEqual([
    '0.0004',
    '-0.0000123',
    '0.123',
    '1,234.568',
    '0',
  ]);
});

it('gives the time of day in another year too', () => {
  expect(shortTime(new Date(2020, 1, 3, 4, 5, 6).toISOString())).toBe('3 Feb 2020, 04:05');
});

it('cuts text between characters', () => {
  expect([cut('a🌦b', 2), cut('a🌦b', 3), cut('a🌦b', 4)]).toEqual(['a…', 'a🌦…', 'a🌦b']);
});

it('tells an error by its last line in Python, and by its first elsewhere', () => {
  expect(errorLine('Traceback (most recent call last):\n  File "a.py"\nKeyError: 1\n')).toBe('KeyError: 1');
  expect(errorLine('TypeError: no\n    at f (a.js:1)')).toBe('TypeError: no');
});
