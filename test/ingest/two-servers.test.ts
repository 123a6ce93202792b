import { describe, expect, test } from 'vitest';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { startServer } from '../support/servers.js';
import { FINISH, post, runOf, START, said } from './ag-ui/support.js';
import { COPIES, postTraces, request, spanId } from './otlp/support.js';
import { parseLines, postEvents, readFixture, stored } from './support.js';

async function twoServers() {
  const store = await createDatabase();
  return [(await startServer({ store })).url, (await startServer({ store })).url];
}

describe.skipIf(NO_POSTGRES)('two servers on one database', () => {
  test('that get copies of a span at once store one start, and one end that lacks nothing', async () => {
    const urls = await twoServers();
    for (let round = 1; round <= 20; round++) {
      const copies = [COPIES.open, COPIES.whole, COPIES.whole].map((copy) =>
        request([{ ...copy, spanId: spanId(round) }]),
      );
      if (round % 4 < 2) copies.reverse();
      const answers = await Promise.all(copies.map((copy, at) => postTraces(urls[(round + at) % 2], copy)));
      expect(answers).toEqual(Array(3).fill({ status: 200 }));
    }
    const events = await stored(urls[0]);
    expect(events).toHaveLength(40);
    expect(events.filter(({ metadata }) => metadata.otel.attributes?.['gen_ai.tool.name'])).toHaveLength(20);
  });

  test("know each other's AG-UI events in a retry, and in a replay with its deltas joined", async () => {
    const urls = await twoServers();
    const [start, ...pieces] = said('m', ['Pay ', '100 ', 'EUR']).slice(0, -1);
    const replay = [START, ...said('m', ['Pay 100 EUR now.']), FINISH];
    for (const [at, events] of [[START, start], pieces, pieces, replay].entries())
      expect(await post(urls[at % 2], events, '?runId=r')).toMatchObject({ status: 200 });
    expect(await runOf(urls[1])).toMatchObject({ status: 'SUCCEEDED', answer: 'Pay 100 EUR now.' });
  });

  test('take turns at an AG-UI stream', async () => {
    const urls = await twoServers();
    const stream = parseLines(readFixture('ag-ui/client.jsonl'));
    const run = stream.slice(0, stream.findIndex(({ type }) => type === 'RUN_FINISHED') + 1);
    for (const [at, event] of run.entries()) {
      expect(await postEvents(urls[at % 2], JSON.stringify(event), '?runId=plan')).toMatchObject({
        stored: 1,
      });
    }
    const events = await stored(urls[0]);
    expect(events.find(({ type }) => type === 'tool_start').details.arguments).toEqual({ city: 'Porto' });
    expect(events.at(-1).details.response).toBe('It is 21 C. Serralves is very very good.');
  });
});
