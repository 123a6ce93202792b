import type {
  RunStats as Figures,
  RunStatsGroup as Group,
  ScoreStats as Scores,
} from '../event-system/index.js';
import type { Builder } from './builder.js';
import { BUCKET_START, GROUP_LABELS, groupArgs, listGroups } from './groups.js';
import type { Refs } from './refs.js';
import { statsFields } from './stats.js';

/** Adds the statistics of runs. */
export function addRunStats(builder: Builder, { Distribution, GroupOrder, RunFilter, Usage }: Refs): void {
  const ScoreStats = builder.objectRef<Scores>('ScoreStats').implement({
    description: "The scores of one name, each run's latest.",
    fields: (t) => ({
      name: t.exposeString('name', { description: "The score's name." }),
      count: t.expose('count', { type: 'SafeInt', description: 'How many runs have it.' }),
      mean: t.exposeFloat('mean', { description: 'Its average value.' }),
    }),
  });

  const RunStats = builder.objectRef<Figures>('RunStats').implement({
    description: 'Figures over a set of runs.',
    fields: (t) => ({
      ...statsFields(t, { Distribution, Usage }, "Their tokens and cost, with their delegates'."),
      scores: t.field({
        type: [ScoreStats],
        description: 'Their scores, by name.',
        resolve: ({ scores }, _, context, info) => context.list(scores, info),
      }),
    }),
  });

  const RunGroup = builder.objectRef<Group>('RunGroup').implement({
    description: 'Runs that agree in the labels and the stretch of time asked for.',
    fields: (t) => ({
      labels: t.expose('labels', GROUP_LABELS),
      bucketStart: t.expose('bucketStart', BUCKET_START),
      stats: t.expose('stats', { type: RunStats, description: 'Their figures.' }),
    }),
  });

  builder.queryFields((t) => ({
    runStats: t.field({
      type: RunStats,
      description: 'Outcomes, durations, usage and scores of the matching runs that are no delegates.',
      extensions: { scans: true },
      args: { filter: t.arg({ type: RunFilter, description: 'Which runs.' }) },
      resolve: (_, { filter }, context) => context.run(context.model.runs.stats(filter ?? {})),
    }),
    runStatsBy: t.field({
      type: [RunGroup],
      description:
        'The same figures for each group: by time, then the largest first. Empty groups are left out.',
      extensions: { scans: true },
      args: {
        filter: t.arg({ type: RunFilter, description: 'Which runs.' }),
        labels: t.arg.stringList({
          description: 'The keys of the labels whose values the runs of a group share.',
        }),
        ...groupArgs(t.arg, GroupOrder),
      },
      resolve: (_, { filter, first, ...grouping }, context, info) =>
        listGroups(context, info, first, (limits) =>
          context.run(context.model.runs.statsBy(filter ?? {}, { ...grouping, ...limits })),
        ),
    }),
  }));
}
