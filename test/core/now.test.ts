import { expect, onTestFinished, test, vi } from 'vitest';
import { now } from '../../src/core/time.js';

/** The present in milliseconds after a start, when the two clocks read so many. */
function read(wall, fine) {
  const start = 1.7e12;
  onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(Date, 'now').mockReturnValue(start + wall);
  vi.spyOn(performance, 'now').mockReturnValue(start + fine - performance.timeOrigin);
  return (now() - start * 1000) / 1000;
}

test('a pause between reading the two clocks does not set the present back', () => {
  expect([read(10, 10.5), read(10, 15.5), read(16, 16.25)]).toEqual([10.5, 10.5, 16.25]);
});

test('the present follows a wall clock that is set, or that went on during sleep', () => {
  expect([read(100, 100.5), read(5000, 101), read(50, 102)]).toEqual([100.5, 5000, 50]);
});
