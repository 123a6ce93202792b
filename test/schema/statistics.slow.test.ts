import { join } from 'node:path';
import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { randomEvents } from '../support/random-events.js';
import { startServer, tempDir } from '../support/servers.js';

const USAGE = 'usage { inputTokens outputTokens totalTokens cost }';
const SPAN = `id kind name agentName status startedAt durationMs depth error text parent { id } end { id } run { id } ${USAGE}`;
const STATS = `count succeeded failed cancelled abandoned running successRate durationMs { sum mean p50 p95 p99 max } ${USAGE}`;
const EVERYTHING = `{
  runs(first: 10) { nodes { id title status error errorCount agentNames threadId durationMs parentSpan { id } ${USAGE} spans(first: 1000) { nodes { id } } } }
  spans(first: 1000) { nodes { ${SPAN} } }
  spanStats { ${STATS} unpriced }
  spanStatsBy(groupBy: [KIND, AGENT, TIME], bucketSeconds: 10) { kind agentName bucketStart stats { ${STATS} unpriced } }
  errorPatterns { pattern count firstSeenAt lastSeenAt agentNames }
}`;

function naiveStats(spans, all) {
  const byId = new Map(all.map((span) => [span.id, span]));
  const isInside = (span) =>
    span.parent && (spans.includes(byId.get(span.parent.id)) || isInside(byId.get(span.parent.id)));
  const counted = (status) => spans.filter((span) => span.status === status).length;
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const total = (measure) => {
    const values = spans.filter((span) => !isInside(span)).flatMap((span) => span.usage[measure] ?? []);
    return values.length ? expect.closeTo(sum(values), 9) : null;
  };
  const times = spans.flatMap((span) => span.durationMs ?? []).sort((a, b) => a - b);
  const rank = (percent) => times[Math.ceil((times.length * percent) / 100) - 1];
  const [succeeded, failed] = [counted('SUCCEEDED'), counted('FAILED')];
  return {
    count: spans.length,
    succeeded,
    failed,
    cancelled: counted('CANCELLED'),
    abandoned: counted('ABANDONED'),
    running: counted('RUNNING'),
    successRate: succeeded + failed ? succeeded / (succeeded + failed) : null,
    durationMs: times.length
      ? {
          sum: sum(times),
          mean: expect.closeTo(sum(times) / times.length, 6),
          p50: rank(50),
          p95: rank(95),
          p99: rank(99),
          max: rank(100),
        }
      : null,
    usage: Object.fromEntries(
      ['inputTokens', 'outputTokens', 'totalTokens', 'cost'].map((measure) => [measure, total(measure)]),
    ),
  };
}

test.each([1, 2, 3, 4, 5])(
  'shuffled arrival, other batch sizes and a restart change no tree or figure: seed %i',
  async (seed) => {
    const random = seeded(seed);
    const events = randomEvents(random, 400);
    const inOrder = await startServer();
    await inOrder.publish(events);
    const expected = await query(inOrder.url, EVERYTHING);

    const store = join(tempDir(), 'e.db');
    const shuffled = await startServer({ store });
    for (const rest = random.shuffle(events, seed % 2 ? 20 : 4000); rest.length > 0; ) {
      await shuffled.publish(rest.splice(0, 1 + random.below(30)));
      await query(shuffled.url, '{ spanStats { count } }');
    }
    expect(await query(shuffled.url, EVERYTHING)).toEqual(expected);
    await shuffled.close();
    expect(await query((await startServer({ store })).url, EVERYTHING)).toEqual(expected);
  },
);

/** Takes out the usage that lies in no span, which the naive model knows nothing of. arrival-order.slow.test.ts covers it. */
async function withoutLooseUsage(events) {
  const server = await startServer();
  await server.publish(events);
  const { nodes } = (await query(server.url, '{ events(first: 1000) { nodes { span { end { id } } } } }'))
    .events;
  return events.map((event, index) => {
    const { span } = nodes[index];
    const { input_tokens, output_tokens, cost, ...details } = event.details;
    return span && (event.type === 'step_cost' || span.end?.id === event.id) ? event : { ...event, details };
  });
}

test.each([6, 7, 8])('statistics and rankings equal a naive computation: seed %i', async (seed) => {
  const random = seeded(seed);
  const server = await startServer();
  await server.publish(await withoutLooseUsage(randomEvents(random, 900)));
  const { spans, spanStatsBy } = await query(server.url, EVERYTHING);
  const all = spans.nodes;

  const bucket = (span) => Math.floor(Date.parse(span.startedAt) / 10_000) * 10_000;
  expect(spanStatsBy.reduce((count, { stats }) => count + stats.count, 0)).toBe(all.length);
  for (const { kind, agentName, bucketStart, stats } of spanStatsBy) {
    const members = all.filter(
      (span) =>
        span.kind === kind && span.agentName === agentName && bucket(span) === Date.parse(bucketStart),
    );
    expect(stats).toMatchObject(naiveStats(members, all));
  }

  const filters = [
    [{}, () => true],
    [{ kind: ['AGENT', 'MODEL'] }, (span) => span.kind === 'AGENT' || span.kind === 'MODEL'],
    [{ name: 'ls', agentName: 'ada' }, (span) => span.name === 'ls' && span.agentName === 'ada'],
    [
      { runId: 'r2', status: ['SUCCEEDED', 'FAILED'] },
      (span) => span.run?.id === 'r2' && /SUCCEEDED|FAILED/.test(span.status),
    ],
    [
      { since: all[90].startedAt, until: all[10].startedAt },
      (span) => span.startedAt >= all[90].startedAt && span.startedAt < all[10].startedAt,
    ],
    [{ runId: 'none' }, () => false],
  ];
  for (const [filter, matches] of filters) {
    const matching = all.filter(matches);
    const { spanStats } = await query(
      server.url,
      `query ($filter: SpanFilter) { spanStats(filter: $filter) { ${STATS} } }`,
      { filter },
    );
    expect(spanStats).toEqual(naiveStats(matching, all));

    const ranked = [];
    for (let page = { hasNextPage: true }; page.hasNextPage; ) {
      const document = `query ($filter: SpanFilter, $after: Cursor) {
        spans(filter: $filter, orderBy: SLOWEST, first: 37, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } }
      }`;
      const data = await query(server.url, document, { filter, after: page.endCursor });
      ranked.push(...data.spans.nodes.map(({ id }) => id));
      page = data.spans.pageInfo;
    }
    expect(ranked).toEqual(
      matching.toSorted((a, b) => (b.durationMs ?? -1) - (a.durationMs ?? -1)).map(({ id }) => id),
    );
  }
});
