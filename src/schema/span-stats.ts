import type { SpanGroup as Group, Stats } from '../event-system/index.js';
import type { Builder } from './builder.js';
import { BUCKET_START, GROUP_LABELS, groupArgs, listGroups } from './groups.js';
import type { Refs } from './refs.js';
import { statsFields } from './stats.js';

/** Adds the statistics of spans. */
export function addSpanStats(
  builder: Builder,
  { Distribution, GroupOrder, SpanFilter, SpanKind, Usage }: Refs,
): void {
  const SpanStats = builder.objectRef<Stats>('SpanStats').implement({
    description: 'Figures over a set of spans.',
    fields: (t) =>
      statsFields(
        t,
        { Distribution, Usage },
        'Their tokens and cost, with matching usage that lies in no span. A matching span inside another matching span is not added again.',
      ),
  });

  const SpanDimension = builder.enumType('SpanDimension', {
    description: 'What spans can be grouped by.',
    values: {
      KIND: { description: 'Their kind.' },
      NAME: { description: 'Their name.' },
      AGENT: { description: 'Their agent.' },
      TIME: { description: 'When they started. It needs `bucketSeconds` or `bucketStarts`.' },
    },
  });

  const SpanGroup = builder.objectRef<Group>('SpanGroup').implement({
    description: 'Spans that agree in the dimensions asked for. The other dimensions are null.',
    fields: (t) => ({
      kind: t.expose('kind', { type: SpanKind, nullable: true, description: 'Their kind.' }),
      name: t.exposeString('name', { nullable: true, description: 'Their name.' }),
      agentName: t.exposeString('agentName', { nullable: true, description: 'Their agent.' }),
      labels: t.expose('labels', GROUP_LABELS),
      bucketStart: t.expose('bucketStart', BUCKET_START),
      stats: t.expose('stats', { type: SpanStats, description: 'Their figures.' }),
    }),
  });

  builder.queryFields((t) => ({
    spanStats: t.field({
      type: SpanStats,
      description: 'Outcomes, durations and usage of the spans that match a filter.',
      extensions: { scans: true },
      args: { filter: t.arg({ type: SpanFilter, description: 'Which spans.' }) },
      resolve: (_, { filter }, context) => context.run(context.model.spans.stats(filter ?? {})),
    }),
    spanStatsBy: t.field({
      type: [SpanGroup],
      description:
        'The same figures for each group: by time, then the largest first. Empty groups are left out.',
      extensions: { scans: true },
      args: {
        groupBy: t.arg({
          type: [SpanDimension],
          required: true,
          description: 'What the spans of a group share.',
        }),
        labels: t.arg.stringList({ description: "Keys of their runs' labels, whose values they share too." }),
        filter: t.arg({ type: SpanFilter, description: 'Which spans.' }),
        ...groupArgs(t.arg, GroupOrder),
      },
      resolve: (_, { groupBy: dimensions, filter, first, ...grouping }, context, info) =>
        listGroups(context, info, first, (limits) =>
          context.run(context.model.spans.statsBy(filter ?? {}, { dimensions, ...grouping, ...limits })),
        ),
    }),
  }));
}
