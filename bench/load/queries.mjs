import { randomInt } from 'node:crypto';
import { timed } from '../harness/measure.mjs';
import { graphql } from './http.mjs';

const EVENT = 'id type timestamp agentName runId details';
const PAGE = 20;
const isFull = ({ events }) => events.nodes.length === PAGE;

/** Queries whose answers are of one size in any store. Their variables are the fields of a store's sample. */
export const LOOKUPS = [
  {
    name: 'event',
    query: `query ($id: ID!) { event(id: $id) { ${EVENT} } }`,
    check: ({ event }, { id }) => event.id === id,
  },
  {
    name: 'chain',
    query: `query ($id: ID!) { chain(eventId: $id) { complete events { ${EVENT} } } }`,
    check: ({ chain }) => chain.complete && chain.events.length === 5,
  },
  {
    name: 'run trace',
    query: `query ($runId: ID!) {
      run(id: $runId) { status usage { cost } spans { nodes { depth kind name status durationMs } } }
    }`,
    check: ({ run }) => run.spans.nodes.length >= 5,
  },
  {
    name: `page of ${PAGE} by agent and type, after a cursor`,
    query: `query ($agentName: String, $cursor: Cursor) {
      events(filter: { agentName: $agentName, types: ["tool_call"] }, after: $cursor, first: ${PAGE}) { nodes { ${EVENT} } }
    }`,
    check: isFull,
  },
  {
    name: `page of ${PAGE} by agent, since a time`,
    query: `query ($agentName: String, $since: DateTime) {
      events(filter: { agentName: $agentName, since: $since }, first: ${PAGE}) { nodes { ${EVENT} } }
    }`,
    check: isFull,
  },
];

const STATS = 'count successRate durationMs { p50 p95 p99 } usage { totalTokens cost }';

/** Queries that go through a whole store. */
export const ANALYSES = [
  {
    name: 'statistics of all spans',
    query: `{ spanStats { ${STATS} } }`,
    check: ({ spanStats }, { events }) => spanStats.count >= events / 2,
  },
  {
    name: 'statistics by kind and name',
    query: `{ spanStatsBy(groupBy: [KIND, NAME]) { kind name stats { ${STATS} } } }`,
    check: ({ spanStatsBy }, { events }) =>
      spanStatsBy.reduce((sum, { stats }) => sum + stats.count, 0) >= events / 2,
  },
  {
    name: 'error patterns',
    query: '{ errorPatterns { pattern count toolNames } }',
    check: ({ errorPatterns }) => errorPatterns.length >= 3,
  },
  {
    name: 'text search, counting all matches',
    query: '{ events(filter: { text: "rate limit" }, first: 1) { totalCount } }',
    check: ({ events }) => events.totalCount > 0,
  },
];

/** Asks about a random sample of the store, checks the answer and returns the milliseconds. */
export async function timeQuery(server, { samples, events }, { name, query, check }) {
  const sample = samples[randomInt(samples.length)];
  let data;
  const ms = await timed(async () => {
    data = await graphql(server, query, JSON.stringify(sample));
  });
  if (check(data, { ...sample, events })) return ms;
  throw new Error(`The query "${name}" got a wrong answer: ${JSON.stringify(data).slice(0, 500)}`);
}
