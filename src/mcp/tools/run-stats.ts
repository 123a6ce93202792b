import { z } from 'zod';
import { excerpt } from '../../render/display.js';
import { formatCost, formatDuration } from '../../render/figures.js';
import { pagesOf } from '../answer.js';
import { RUN_FILTER } from '../filter.js';
import { type CountedRunsFragment, RunGroupsDocument, RunTotalsDocument } from '../generated/graphql.js';
import { tool } from '../tool.js';

const STATUSES = ['succeeded', 'failed', 'cancelled', 'paused', 'abandoned', 'running'] as const;

/** More do not fit an answer. */
const GROUPS = 200;

const rounded = (number: number) => Number(number.toPrecision(4));

function statsLine(stats: CountedRunsFragment): string {
  const { count, running, succeeded, durationMs, usage, unpriced, scores } = stats;
  const counts = STATUSES.filter((status) => stats[status] > 0).map((status) => `${stats[status]} ${status}`);
  const durations =
    durationMs &&
    (['mean', 'p50', 'p95', 'max'] as const).map((name) => `${name} ${formatDuration(durationMs[name])}`);
  return [
    `runs ${count} (${counts.join(', ')})`,
    // The API's `successRate` leaves out abandoned runs, so a release that crashes would look flawless by it.
    count > running && `success rate ${rounded(succeeded / (count - running))}`,
    durations && `duration ${durations.join(', ')}`,
    usage.totalTokens !== null && `total tokens ${usage.totalTokens}`,
    usage.cost !== null && `total cost ${formatCost(usage)}`,
    unpriced > 0 && `model calls that the cost leaves out: ${unpriced}`,
    ...scores.map(({ name, mean, count }) => `score ${excerpt(name, 40)}: mean ${rounded(mean)} of ${count}`),
  ]
    .filter(Boolean)
    .join('; ');
}

export const runStats = tool({
  name: 'run_stats',
  description:
    'Counts runs by status, with their success rate, durations, tokens, cost and scores: in all, and for each value of some labels. The rate is a share of all runs that are no longer running.',
  input: z.strictObject({
    ...RUN_FILTER,
    isRoot: z.boolean().default(true).describe("False counts only delegates. A run's cost includes theirs."),
    groupBy: z.array(z.string()).optional().describe('Keys of labels, such as ["release"].'),
    orderBy: z.enum(['COUNT', 'FAILED', 'COST', 'P95']).default('COUNT').describe('Which groups come first.'),
  }),
  async run({ groupBy = [], orderBy, ...filter }, { ask }) {
    const { runStats: totals } = await ask(RunTotalsDocument, { filter });
    if (totals.count === 0) return { data: [], notes: ['No run matches.'] };
    const groups =
      groupBy.length > 0
        ? (await ask(RunGroupsDocument, { filter, labels: groupBy, orderBy, first: GROUPS })).runStatsBy
        : [];
    const lines = groups.map(
      ({ labels, stats }) => `${excerpt(JSON.stringify(labels), 300)}: ${statsLine(stats)}`,
    );
    const [data = [], more] = pagesOf([`all: ${statsLine(totals)}`, ...lines]);
    const isCut = more !== undefined || groups.length >= GROUPS;
    const isUnused = (key: string) => groups.every(({ labels }) => !Object.hasOwn(labels, key));
    return {
      data,
      notes: [
        isCut
          ? `These are only the first ${data.length - 1} groups.`
          : groupBy.some(isUnused) &&
            'A key of groupBy is a label of none of these runs. The query { labelKeys } lists the keys.',
      ],
    };
  },
});
