import { expect, test } from 'vitest';
import { emptyLedger } from '../../../src/event-system/index.js';
import { openStore, stopClock } from '../../store/history/support.js';
import { tempDir } from '../../support/servers.js';

/** Every fifth run never ends. */
function run(number) {
  const runId = `r${number}`;
  return [
    { id: runId, runId, type: 'agent_start' },
    { runId, type: 'model_response', parentEventId: runId, details: { model: 'm', input_tokens: number } },
    ...(number % 5 === 0 ? [] : [{ runId, type: 'agent_complete', parentEventId: runId }]),
  ];
}

test('a ledger agrees with the statistics, however often it advances while runs are evicted', async () => {
  const passTime = stopClock();
  const store = await openStore(`${tempDir()}/events.db`);
  const advance = (ledger) => store.run(store.model.advanceLedger(ledger));
  let stepwise = emptyLedger();
  for (let round = 0; round < 6; round++) {
    await store.publish(Array.from({ length: 30 }, (_, index) => run(round * 30 + index)).flat());
    if (round % 2 === 0) stepwise = await advance(stepwise);
    passTime();
    await store.evictor.evict();
  }
  expect(store.model.size.hotEvents).toBeLessThan(store.model.size.events / 4);
  const { succeeded, abandoned, usage } = await store.run(store.model.runs.stats({}));
  expect([succeeded, abandoned]).toEqual([144, 36]);
  for (const ledger of [await advance(stepwise), await advance(emptyLedger())]) {
    expect(ledger.outcomes).toMatchObject({ SUCCEEDED: succeeded, ABANDONED: abandoned });
    expect(ledger.spent[0]).toBe(usage.inputTokens);
    expect(await advance(ledger)).toBe(ledger);
  }
});
