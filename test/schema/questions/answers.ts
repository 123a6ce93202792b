// Asks a server about its runs, and holds each answer to the naive model.
import { expect } from 'vitest';
import { labelValue } from '../../../src/conventions/index.js';
import { query } from '../../support/clients.js';
import { groupBy, matches, runStatsOf, statsOf, threadsOf, usageOf } from './naive-runs.js';
import { LONG_LABELS } from './random-runs.js';

const USAGE = '{ totalTokens cachedInputTokens cost estimatedCost }';
const STATS = `count succeeded failed cancelled paused running successRate unpriced
  durationMs { p50 p95 max } usage ${USAGE}`;
const RUN_STATS = `{ ${STATS} scores { name count mean } }`;
export const RUN = `{ id title threadId startedAt status durationMs errorCount labels
  scores { name value } parentRun { id } totalUsage ${USAGE} }`;
const THREAD = `{ id title labels startedAt lastActivityAt runCount errorCount usage ${USAGE} runs { nodes { id } } }`;
const BUCKET_MS = 120_000;

/** A long label is shown as its beginning and a digest. */
const WHOLE_LABELS = new Map(LONG_LABELS.map((label) => [labelValue(label), label]));

/** Puts an answer in the model's terms: times as milliseconds, labels whole, and sums without rounding errors. */
export function plain(value) {
  return JSON.parse(JSON.stringify(value), (key, each) => {
    if (typeof each === 'number') return Number(each.toFixed(9));
    if (typeof each !== 'string') return each;
    return /At$|Start$/.test(key) ? Date.parse(each) : (WHOLE_LABELS.get(each) ?? each);
  });
}

/** A naive run in the shape of {@link RUN}. */
export function shown(run) {
  const { id, title, threadId, startedAt, status, durationMs, errorCount, labels, scores, totalUsage } = run;
  const parentRun = run.parentRun && { id: run.parentRun.id };
  const fields = { id, title, threadId, startedAt, status, durationMs, errorCount, labels, scores };
  return plain({ ...fields, parentRun, totalUsage });
}

/** Each order, as numbers that fall from one run to the next. */
const RANKS = {
  NEWEST: (run) => run.startedAt,
  SLOWEST: (run) => run.durationMs ?? -1,
  COSTLIEST(run) {
    const { cost, totalTokens } = plain(usageOf(run.ownCalls));
    return cost ?? (totalTokens ?? 0) - 1e9;
  },
};

const only = (labels, keys) =>
  Object.fromEntries(keys.flatMap((key) => (labels[key] ? [[key, labels[key]]] : [])));
const groupKey = ({ kind, bucketStart, labels }) => `${kind} ${bucketStart} ${Object.entries(labels).sort()}`;
const sorted = (groups) => groups.toSorted((a, b) => groupKey(a).localeCompare(groupKey(b)));

/** Groups of runs or spans, by what `placeOf` gives. */
function groupsOf(items, placeOf, figuresOf) {
  const groups = groupBy(items, (item) => groupKey(placeOf(item)));
  return sorted(plain(groups.map((members) => ({ ...placeOf(members[0]), stats: figuresOf(members) }))));
}

export async function checkAnswers(url, runs, filters, random) {
  const ask = async (document, variables) => plain(await query(url, document, variables));

  async function allPages(field, selection, filter, more = '') {
    const document = `query ($filter: RunFilter, $after: Cursor) {
      page: ${field}(filter: $filter, first: ${2 + random.below(12)}, after: $after ${more}) {
        totalCount pageInfo { hasNextPage endCursor } nodes ${selection}
      }
    }`;
    const pages = [(await ask(document, { filter })).page];
    while (pages.at(-1).pageInfo.hasNextPage)
      pages.push((await ask(document, { filter, after: pages.at(-1).pageInfo.endCursor })).page);
    const nodes = pages.flatMap((page) => page.nodes);
    for (const { totalCount } of pages) expect(totalCount).toBe(nodes.length);
    return nodes;
  }

  async function lists(filter, about) {
    const order = random.pick(Object.keys(RANKS));
    const found = await allPages('runs', RUN, filter, `orderBy: ${order}`);
    const oldestFirst = found.toSorted((a, b) => a.startedAt - b.startedAt);
    expect(oldestFirst, about).toEqual(runs.filter((run) => matches(run, filter)).map(shown));
    const ranks = found.map(({ id }) => RANKS[order](runs.find((run) => run.id === id)));
    expect(ranks, `${about} by ${order}`).toEqual(ranks.toSorted((a, b) => b - a));
    expect(await allPages('threads', THREAD, filter), about).toEqual(plain(threadsOf(runs, filter)));
  }

  async function statistics(filter, about) {
    const keys = random.pick([['user'], ['release', 'beta'], ['absent']]);
    const answer = await ask(
      `query ($filter: RunFilter, $keys: [String!], $labels: Labels) {
        runStats(filter: $filter) ${RUN_STATS}
        byLabel: runStatsBy(filter: $filter, labels: $keys) { labels stats ${RUN_STATS} }
        byTime: runStatsBy(filter: $filter, labels: $keys, bucketSeconds: ${BUCKET_MS / 1000}) {
          labels bucketStart stats ${RUN_STATS}
        }
        spanStatsBy(groupBy: [KIND], labels: $keys, filter: { kind: [MODEL, TOOL], labels: $labels }) {
          kind labels stats { ${STATS} }
        }
      }`,
      { filter, keys, labels: filter.labels },
    );
    const roots = runs.filter((run) => !run.parentRun && matches(run, filter));
    const spans = runs
      .filter((run) => matches(run, { labels: filter.labels ?? {} }))
      .flatMap((run) => run.spans.slice(1).map((span) => ({ ...span, labels: run.labels })));
    const byLabel = (item) => ({ labels: only(item.labels, keys) });
    const byTime = (run) => ({ ...byLabel(run), bucketStart: run.startedAt - (run.startedAt % BUCKET_MS) });
    const byKind = (span) => ({ ...byLabel(span), kind: span.kind });
    expect(answer.runStats, about).toEqual(plain(runStatsOf(roots)));
    expect(sorted(answer.byLabel), about).toEqual(groupsOf(roots, byLabel, runStatsOf));
    expect(sorted(answer.byTime), about).toEqual(groupsOf(roots, byTime, runStatsOf));
    expect(sorted(answer.spanStatsBy), about).toEqual(groupsOf(spans, byKind, statsOf));
  }

  async function inventory() {
    const { labelKeys, labelValues } = await ask('{ labelKeys labelValues(key: "user") { value runCount } }');
    expect(labelKeys).toEqual([...new Set(runs.flatMap(({ labels }) => Object.keys(labels)))].sort());
    const users = groupBy(
      runs.flatMap(({ labels }) => labels.user ?? []),
      String,
    );
    expect(new Map(labelValues.map(({ value, runCount }) => [value, runCount]))).toEqual(
      new Map(users.map((same) => [same[0], same.length])),
    );
  }

  await inventory();
  for (const filter of [{}, ...filters]) {
    await lists(filter, JSON.stringify(filter));
    await statistics(filter, JSON.stringify(filter));
  }
}
