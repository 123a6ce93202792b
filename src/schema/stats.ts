import type { FieldMap, ObjectFieldBuilder } from '@pothos/core';
import type { Usage as Amounts, Distribution as Spread, Stats } from '../event-system/index.js';
import type { Builder, Ref, SchemaTypes } from './builder.js';

/** The fields that the statistics of runs and of spans share. */
export function statsFields(
  t: ObjectFieldBuilder<SchemaTypes, Stats>,
  { Distribution, Usage }: { Distribution: Ref<Spread>; Usage: Ref<Amounts> },
  usage: string,
): FieldMap {
  return {
    count: t.expose('count', { type: 'SafeInt', description: 'How many match.' }),
    succeeded: t.expose('succeeded', { type: 'SafeInt', description: 'How many succeeded.' }),
    failed: t.expose('failed', { type: 'SafeInt', description: 'How many failed.' }),
    cancelled: t.expose('cancelled', { type: 'SafeInt', description: 'How many were cancelled.' }),
    paused: t.expose('paused', { type: 'SafeInt', description: 'How many ended to wait for a person.' }),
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
    usage: t.expose('usage', { type: Usage, description: usage }),
    unpriced: t.expose('unpriced', {
      type: 'SafeInt',
      description:
        'The model calls that `usage.cost` leaves out: they reported no usage, or their price is unknown.',
    }),
  };
}

/** Defines `Distribution`. */
export function defineDistribution(builder: Builder) {
  return builder.objectRef<Spread>('Distribution').implement({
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
}
