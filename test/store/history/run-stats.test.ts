import { expect, test } from 'vitest';
import { seeded } from '../../support/random.js';
import { openStore, stopClock } from './support.js';

const START = 1_767_225_600;

/** Runs of which some fail, never end, lack a label, have a score or delegate. */
function mixedRuns(random, count) {
  return Array.from({ length: count }, (_, n) => {
    const at = (runId, type, details, more) => ({ runId, type, details, timestamp: START + n, ...more });
    const [id, delegate] = [`r${n}`, `d${n}`];
    const metadata = { user: random.pick(['ann', 'bo', 'dev', null]), env: random.pick(['dev', 'prod']) };
    const usage = () => ({ input_tokens: random.below(99), ...(random.chance(0.5) && { cost: 0.25 }) });
    const ending = { timestamp: START + n + random.below(9) };
    return [
      at(id, 'agent_start', {}, { id, metadata }),
      random.chance(0.8) && at(id, 'model_response', usage()),
      random.chance(0.2) && [
        at(delegate, 'agent_start', {}, { parentEventId: id }),
        at(delegate, 'model_response', usage()),
        at(delegate, 'agent_end', { success: true }),
      ],
      random.chance(0.9) && at(id, 'agent_end', { success: random.chance(0.8) }, ending),
      random.chance(0.2) && at(id, 'run_score', { name: 'good', value: random.below(2) }),
    ];
  })
    .flat(2)
    .filter(Boolean);
}

const FILTERS = [
  {},
  { since: (START + 31) * 1e6, until: (START + 88) * 1e6 },
  { labels: { env: 'dev' } },
  { labels: { user: 'dev', env: 'prod' } },
];
const GROUPINGS = [{}, { labels: ['user'] }, { labels: ['env', 'user'], bucketSeconds: 7 }];

test('statistics from the columns of cold runs equal those of hot runs, also after some are reloaded', async () => {
  const later = stopClock();
  const [hot, cold] = [await openStore('memory'), await openStore('memory')];
  const publish = (events) => Promise.all([hot, cold].map((store) => store.publish(events)));
  await publish(mixedRuns(seeded(1), 120));
  later();
  await cold.evictor.evict();
  expect(cold.model.size.hotEvents).toBeLessThan(cold.model.size.events / 4);
  for (const late of [[], ['r3', 'r40', 'r41']]) {
    await publish(late.map((runId) => ({ runId, type: 'run_score', details: { name: 'late', value: 1 } })));
    for (const filter of FILTERS) {
      for (const grouping of GROUPINGS) {
        const statsOf = (store) => store.run(store.model.runs.statsBy(filter, grouping));
        const expected = await statsOf(hot);
        expect(expected).not.toEqual([]);
        expect(await statsOf(cold)).toEqual(expected);
      }
    }
  }
});
