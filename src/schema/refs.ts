import type { EventRecord, RunView, SpanView } from '../event-system/index.js';
import type { Builder } from './builder.js';
import { connectionOf, definePageInfo } from './connection.js';
import { defineEventFilter } from './event-filter.js';
import { defineGroupOrder } from './groups.js';
import { defineOutcomeTypes } from './outcome-types.js';
import { defineRanking } from './ranking.js';
import { defineRunFilter } from './run-filter.js';
import { defineSpanFilter } from './span-filter.js';
import { defineDistribution } from './stats.js';

/** Defines the types that several parts of the schema refer to. */
export function createRefs(builder: Builder) {
  // These refer to one another, so they are named here and given their fields in their own files.
  const Event = builder.objectRef<EventRecord>('Event');
  const Run = builder.objectRef<RunView>('Run');
  const Span = builder.objectRef<SpanView>('Span');

  const StartAt = builder.enumType('StartAt', {
    description: 'Where a subscription without a cursor, or a new consumer, begins.',
    values: {
      NOW: { description: 'With the next event stored.' },
      BEGINNING: { description: 'With the oldest event stored.' },
    },
  });

  const { Status, Usage } = defineOutcomeTypes(builder);
  const PageInfo = definePageInfo(builder);
  return {
    Event,
    Run,
    Span,
    Status,
    Usage,
    PageInfo,
    StartAt,
    EventConnection: connectionOf(builder, Event, PageInfo),
    RunConnection: connectionOf(builder, Run, PageInfo),
    SpanConnection: connectionOf(builder, Span, PageInfo),
    EventFilter: defineEventFilter(builder),
    RunFilter: defineRunFilter(builder, Status),
    ...defineSpanFilter(builder, Status),
    Ranking: defineRanking(builder),
    GroupOrder: defineGroupOrder(builder),
    Distribution: defineDistribution(builder),
  };
}

export type Refs = ReturnType<typeof createRefs>;
