import { expect, test } from 'vitest';
import { Durations } from '../../../src/event-system/query/distribution.js';
import { runTask } from '../../../src/event-system/task.js';
import { seeded } from '../../support/random.js';

const random = seeded(1);
const SHAPES = {
  'evenly spread': () => random.below(5e6),
  'all the same': () => 7000,
  'of two values': () => random.pick([0, 1]),
  'close together, but for a few of years': () => (random.chance(0.002) ? 1e14 : 1000 + random.below(50)),
  'of every magnitude': () => Math.floor(1.01 ** random.below(3400)),
};

test.each(Object.keys(SHAPES))('percentiles are those of sorting, for durations %s', (shape) => {
  for (const length of [1, 2, 100, 4096, 4097, 12_000]) {
    const values = Array.from({ length }, SHAPES[shape]);
    const durations = new Durations();
    for (const rest = [...values]; rest.length > 0; ) {
      if (random.chance(0.5)) durations.add(rest.pop());
      else durations.addAll(Float64Array.from(rest.splice(0, random.pick([0, 3, 40, 900]))));
    }
    values.sort((a, b) => a - b);
    const at = (percent) => values[Math.ceil((length * percent) / 100) - 1] / 1000;
    const { sum, mean, ...ranked } = runTask(durations.distribution());
    expect(ranked).toEqual({ p50: at(50), p95: at(95), p99: at(99), max: at(100) });
    const total = values.reduce((a, b) => a + b) / 1000;
    expect((sum + 1) / (total + 1)).toBeCloseTo(1, 10);
    expect(mean).toBeCloseTo(sum / length, 1);
  }
});

test('no durations have no distribution', () => {
  expect(runTask(new Durations().distribution())).toBeNull();
});
