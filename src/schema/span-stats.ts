import type {
  SpanGroup as Group,
  Distribution as Spread,
  SpanStats as Stats,
} from '../event-system/index.js';
import { builder } from './builder.js';
import { Usage } from './outcome-types.js';
import { SpanFilter, SpanKind } from './span-connection.js';

const Distribution = builder.objectRef<Spread>('Distribution').implement({
  description: 'Durations in milliseconds. Percentiles are by nearest rank.',
  fields: (t) => ({
    sum: t.exposeFloat('sum', { description: 'All of them together.' }),
    mean: t.exposeFloat('mean', { description: 'The average.' }),
    p50: t.exposeFloat('p50', { description: 'The median.' }),
    p95: t.exposeFloat('p95', { description: 'The 95th percentile.' }),
    p99: t.exposeFloat('p99', { description: 'The 99th percentile.' }),
    max: t.exposeFloat('max', { description: 'The longest.' }),
  }),
});

const SpanStats = builder.objectRef<Stats>('SpanStats').implement({
  description: 'Figures over a set of spans.',
  fields: (t) => ({
    count: t.expose('count', { type: 'SafeInt', description: 'How many spans match.' }),
    succeeded: t.expose('succeeded', { type: 'SafeInt', description: 'How many succeeded.' }),
    failed: t.expose('failed', { type: 'SafeInt', description: 'How many failed.' }),
    cancelled: t.expose('cancelled', { type: 'SafeInt', description: 'How many were cancelled.' }),
    abandoned: t.expose('abandoned', { type: 'SafeInt', description: 'How many never got an end.' }),
    running: t.expose('running', { type: 'SafeInt', description: 'How many are running.' }),
    successRate: t.exposeFloat('successRate', {
      nullable: true,
      description: 'succeeded / (succeeded + failed); null if both are 0.',
    }),
    durationMs: t.expose('durationMs', {
      type: Distribution,
      nullable: true,
      description: 'The durations of those that ended; null if none did.',
    }),
    usage: t.expose('usage', {
      type: Usage,
      description: 'Their tokens and cost. A matching span inside another matching span is not added again.',
    }),
    unpriced: t.expose('unpriced', {
      type: 'SafeInt',
      description: 'Spans with tokens and no cost: what `usage.cost` leaves out.',
    }),
  }),
});

const SpanDimension = builder.enumType('SpanDimension', {
  description: 'What spans can be grouped by.',
  values: {
    KIND: { description: 'Their kind.' },
    NAME: { description: 'Their name.' },
    AGENT: { description: 'Their agent.' },
    TIME: { description: 'When they started. It needs `bucketSeconds`.' },
  },
});

const SpanGroup = builder.objectRef<Group>('SpanGroup').implement({
  description: 'Spans that agree in the dimensions asked for. The other dimensions are null.',
  fields: (t) => ({
    kind: t.expose('kind', { type: SpanKind, nullable: true, description: 'Their kind.' }),
    name: t.exposeString('name', { nullable: true, description: 'Their name.' }),
    agentName: t.exposeString('agentName', { nullable: true, description: 'Their agent.' }),
    bucketStart: t.expose('bucketStart', {
      type: 'DateTime',
      nullable: true,
      description: 'The start of their stretch of time. Buckets count from 1970, UTC.',
    }),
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
      filter: t.arg({ type: SpanFilter, description: 'Which spans.' }),
      bucketSeconds: t.arg.int({ description: 'For TIME, the length of each stretch in seconds.' }),
    },
    resolve(_, { groupBy, filter, bucketSeconds }, context, info) {
      const grouping = { dimensions: groupBy, bucketSeconds, onGroup: () => context.list([null], info) };
      return context.run(context.model.spans.statsBy(filter ?? {}, grouping));
    },
  }),
}));
