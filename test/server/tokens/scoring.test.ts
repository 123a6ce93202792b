import { expect, test } from 'vitest';
import { startApp } from './support.js';

const SCORE =
  'mutation ($name: String!, $value: Float!) { scoreRun(runId: "r", name: $name, value: $value) { value } }';
const SCORES = '{ run(id: "r") { scores { name value } } }';

test("a holder's score never replaces the backend's, and the holder cannot tell", async () => {
  const app = await startApp();
  await app.publish([{ type: 'step', runId: 'r' }]);
  const holder = await app.holder({ runId: 'r' }, { canScore: true });
  await app.query(SCORE, { name: 'safety', value: 0 });
  for (const name of ['safety', 'thumbs'])
    for (const value of [1, 2]) await holder.query(SCORE, { name, value });

  const thumbs = { name: 'thumbs', value: 2 };
  expect((await app.query(SCORES)).run.scores).toEqual([{ name: 'safety', value: 0 }, thumbs]);
  expect(
    await app.query(
      '{ runs(filter: { score: { name: "safety", min: 1 } }) { totalCount } runStats { scores { mean } } }',
    ),
  ).toEqual({ runs: { totalCount: 0 }, runStats: { scores: [{ mean: 0 }, { mean: 2 }] } });
  await app.query(SCORE, { name: 'thumbs', value: 9 });
  expect((await holder.query(SCORES)).run.scores).toEqual([{ name: 'safety', value: 2 }, thumbs]);
});
