import type { ArgBuilder } from '@pothos/core';
import type { GraphQLResolveInfo } from 'graphql';
import { limitExceeded } from '../core/limits.js';
import type { Grouping, GroupOrder } from '../event-system/index.js';
import type { Builder, SchemaTypes } from './builder.js';
import { pageSize } from './connection.js';
import type { Context } from './context.js';

// What `runStatsBy` and `spanStatsBy` share.

/** A group that is counted takes about as much memory as this many fields, also if `first` then leaves it out. */
const FIELDS_PER_GROUP = 2;

export const BUCKET_START = {
  type: 'DateTime',
  nullable: true,
  description:
    'The start of their stretch of time. Those of `bucketSeconds` count from 1970, UTC. Null before the first of `bucketStarts`.',
} as const;

export const GROUP_LABELS = {
  type: 'Labels',
  description: 'Their values of the labels asked for. A label that they lack is absent.',
} as const;

/** Defines `GroupOrder`. */
export function defineGroupOrder(builder: Builder) {
  return builder.enumType('GroupOrder', {
    description: 'What groups are ranked by, the largest first. Those without the figure come last.',
    values: {
      COUNT: { description: 'How many they hold.' },
      FAILED: { description: 'How many failed.' },
      ABANDONED: { description: 'How many never got an end.' },
      SUCCEEDED_SHARE: { description: 'The share that succeeded, of all that are not running.' },
      P50: { description: 'The median duration.' },
      P95: { description: 'The 95th percentile of the durations.' },
      TOKENS: { description: 'Their total tokens.' },
      COST: { description: 'Their cost.' },
    } satisfies Record<GroupOrder, unknown>,
  });
}

export function groupArgs(arg: ArgBuilder<SchemaTypes>, order: ReturnType<typeof defineGroupOrder>) {
  return {
    bucketSeconds: arg.int({ description: 'Group by when they started, in stretches of this many seconds.' }),
    bucketStarts: arg({
      type: ['DateTime'],
      description:
        'In place of `bucketSeconds`: when each stretch starts, such as local midnights. The last has no end.',
    }),
    orderBy: arg({ type: order, description: 'The order within a stretch of time: `COUNT` by default.' }),
    first: arg.int({
      description:
        'Keep only this many groups of each stretch of time. Those with none of the labels take no place from the others.',
    }),
  };
}

/** The groups that a task finds, held to the operation's limits. */
export async function listGroups<Group>(
  context: Context,
  info: GraphQLResolveInfo,
  first: number | null | undefined,
  find: (limits: Pick<Grouping, 'first' | 'onGroup'>) => Group[] | Promise<Group[]>,
): Promise<Group[]> {
  if (first == null) return find({ onGroup: () => context.list([null], info) });
  const { limits } = context.rights;
  let count = 0;
  const onGroup = () => {
    if (++count * FIELDS_PER_GROUP > limits.queryCost)
      throw limitExceeded(limits, 'queryCost', `There are over ${count - 1} groups. Narrow the filter`);
  };
  return context.list(await find({ first: pageSize(context, first), onGroup }), info);
}
