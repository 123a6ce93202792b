import { expect, it } from 'vitest';
import { highestTwo } from '../../src/viewer/overview/releases.js';

it.each([
  [
    ['dev', '2.1.0-rc.1', '2.1.0', '2.0.0', '1.9.0'],
    ['2.0.0', '2.1.0'],
  ],
  [
    ['dev', '2.1.0-rc.1', '2.0.0', '1.9.0'],
    ['2.0.0', '2.1.0-rc.1'],
  ],
  [
    ['2.1.0', '2.1.0-rc.1'],
    ['2.1.0-rc.1', '2.1.0'],
  ],
  [
    ['v9', 'v10', 'v2'],
    ['v9', 'v10'],
  ],
  [
    ['1.9', '1.10', '1.2'],
    ['1.9', '1.10'],
  ],
  [
    ['9f3c2aa', '1234567', '7654321'],
    ['1234567', '9f3c2aa'],
  ],
])('of the releases %j, the highest are %j', (latestFirst, highest) => {
  expect(highestTwo(latestFirst)).toEqual(highest);
});
