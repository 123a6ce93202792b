import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { startServer } from '../support/servers.js';
import { AGENT, failed, MODEL, sendSpans, spansFrom, TOOL } from '../support/traces.js';

const USAGE = 'usage { inputTokens outputTokens totalTokens cachedInputTokens cost estimatedCost }';
const TREE = `{ runs { nodes { status errorCount startedAt endedAt ${USAGE}
  spans(first: 1000) { nodes { id depth kind name agentName status durationMs ${USAGE} } } } }
  errorPatterns { pattern count } }`;

/** Times are few, so that starts and ends often tie. Some parents are missing, and some spans are sent open first. */
function randomTrace(random) {
  const make = spansFrom();
  const [spans, times] = [[], [[0, 40]]];
  for (let number = 1; number <= 30; number++) {
    const parent = number === 1 ? 0 : 1 + random.below(number - 1);
    const [from, to] = times[parent];
    const start = from + random.below(Math.min(to - from, 3) + 1);
    times.push([start, to - random.below(Math.min(to - start, 2) + 1)]);
    const usage = {
      'gen_ai.usage.output_tokens': random.below(50),
      'gen_ai.request.model': random.pick(['gpt-4o', 'own']),
    };
    const attributes = random.pick([
      AGENT(random.pick(['ada', 'bob'])),
      TOOL(random.pick(['ls', 'cat']), { 'gen_ai.tool.call.id': `call-${number}` }),
      MODEL(1 + random.below(500), { ...usage, 'gen_ai.response.id': `response-${number}` }),
      MODEL(1 + random.below(500), { ...usage, 'gen_ai.usage.cost': 0.25 }),
      {},
    ]);
    const outcome = random.chance(0.3) ? failed(random.pick(['Timeout', 'Denied', ''])) : {};
    if (random.chance(0.1)) continue;
    spans.push(make(number, parent, times[number], attributes, outcome));
    if (random.chance(0.2)) spans.push(make(number, parent, [start]));
  }
  return spans;
}

/** Costs are sums of fractions, so their last digits depend on the order of adding. */
const rounded = (value) =>
  JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === 'number' ? Number(each.toPrecision(10)) : each,
  );

async function expectUsageToAddUp(url, seed) {
  const { runs, spanStats, runStats, byTime } = await query(
    url,
    `{ runs { nodes { ${USAGE} } } spanStats { unpriced ${USAGE} } runStats { unpriced ${USAGE} }
       byTime: runStatsBy(bucketSeconds: 5) { stats { ${USAGE} } } }`,
  );
  const sumOf = (items) =>
    Object.fromEntries(
      Object.keys(spanStats.usage).map((key) => [key, items.reduce((sum, { usage }) => sum + usage[key], 0)]),
    );
  const total = rounded(sumOf(runs.nodes));
  for (const items of [[spanStats], [runStats], byTime.map(({ stats }) => stats)])
    expect(rounded(sumOf(items)), `seed ${seed}`).toEqual(total);
  expect(spanStats.unpriced, `seed ${seed}`).toBe(runStats.unpriced);
}

test('a trace ends with the same tree and status in any order of arrival, split into any requests', async () => {
  for (let seed = 1; seed <= 25; seed++) {
    const random = seeded(seed);
    const spans = randomTrace(random);
    const [whole, split] = [await startServer(), await startServer()];
    await sendSpans(whole.url, spans);
    for (const rest = random.shuffle(spans); rest.length > 0; ) {
      await sendSpans(split.url, rest.splice(0, 1 + random.below(5)));
      if (random.chance(0.5)) await query(split.url, '{ runs { nodes { status } } }');
    }
    expect(rounded(await query(split.url, TREE)), `seed ${seed}`).toEqual(
      rounded(await query(whole.url, TREE)),
    );
    await expectUsageToAddUp(split.url, seed);
    await Promise.all([whole.close(), split.close()]);
  }
});

test("the store's usage is the sum of its runs', however unruly their events", async () => {
  for (let seed = 1; seed <= 25; seed++) {
    const random = seeded(seed);
    const server = await startServer();
    const events = randomEvents(random, 200, { runs: ['r1', 'r2', 'r3', 'r4'] });
    for (const { details } of events) if (details.model === 'large') details.model = 'gpt-4o';
    await server.publish(random.shuffle(events));
    await expectUsageToAddUp(server.url, seed);
    await server.close();
  }
});
