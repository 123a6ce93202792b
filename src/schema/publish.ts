import type { EventInput as Input } from '../events/event.js';
import { countOutcomes, type Outcome, type OutcomeCounts } from '../store/outcome.js';
import type { Builder } from './builder.js';
import type { Refs } from './refs.js';

/** Adds the mutations that publish events. */
export function addPublishing(builder: Builder, { Event }: Refs): void {
  const EventInput = builder.inputType('EventInput', {
    description: 'An event to publish.',
    fields: (t) => ({
      type: t.string({
        required: true,
        description: 'A type from the catalog, such as "tool_call", or any other.',
      }),
      id: t.id({ description: 'Your own id for it, which makes a retry safe. Default: a new UUIDv7.' }),
      timestamp: t.field({ type: 'TimestampInput', description: 'When it happened. Default: now.' }),
      agentName: t.string({ description: 'The agent that it concerns.' }),
      runId: t.id({ description: 'The run that it belongs to.' }),
      threadId: t.id({ description: 'The conversation that it belongs to.' }),
      parentEventId: t.id({ description: 'The event that led to it, which may arrive later.' }),
      details: t.field({ type: 'JSON', description: "An object with the type's fields and any others." }),
      metadata: t.field({ type: 'JSON', description: 'An object with your own labels.' }),
    }),
  });

  const PublishStatus = builder.enumType('PublishStatus', {
    description: 'What became of a published event.',
    values: {
      STORED: { description: 'It is committed.' },
      DUPLICATE: { description: 'Its id is stored already, with the same content.' },
      DROPPED: {
        description:
          'It is not wanted: its run was erased in the last day, or a middleware did not pass it on.',
      },
      REJECTED: { description: 'It is not stored; see `code` and `reason`.' },
    },
  });

  const PublishResult = builder.objectRef<Outcome>('PublishResult').implement({
    description: 'The outcome for one event.',
    fields: (t) => ({
      status: t.expose('status', { type: PublishStatus, description: 'What became of it.' }),
      event: t.expose('event', {
        type: Event,
        nullable: true,
        description: 'As stored. Null if dropped or rejected.',
      }),
      code: t.exposeString('code', { nullable: true, description: 'If rejected, the error code.' }),
      reason: t.exposeString('reason', { nullable: true, description: 'If rejected, why.' }),
      limit: t.exposeString('limit', { nullable: true, description: 'If a limit rejected it, its name.' }),
    }),
  });

  const PublishBatchResult = builder
    .objectRef<OutcomeCounts & { results: Outcome[] }>('PublishBatchResult')
    .implement({
      description: 'The outcomes for a batch.',
      fields: (t) => ({
        results: t.field({
          type: [PublishResult],
          description: 'One for each event, in the order sent.',
          resolve: ({ results }) => results,
        }),
        stored: t.exposeInt('stored', { description: 'How many were committed.' }),
        duplicates: t.exposeInt('duplicates', { description: 'How many were stored already.' }),
        dropped: t.exposeInt('dropped', { description: 'How many were dropped.' }),
        rejected: t.exposeInt('rejected', { description: 'How many were rejected.' }),
      }),
    });

  builder.mutationFields((t) => ({
    publish: t.field({
      type: PublishResult,
      description: 'Publishes one event and answers once it is durable. A bad event is a GraphQL error.',
      args: { event: t.arg({ type: EventInput, required: true, description: 'The event.' }) },
      resolve: (_, { event }, context) => context.publish(event as Input, context.rights),
    }),
    publishBatch: t.field({
      type: PublishBatchResult,
      description: 'Publishes events in order, in one commit. A bad value rejects its own event only.',
      args: { events: t.arg({ type: [EventInput], required: true, description: 'Up to 10,000 events.' }) },
      async resolve(_, { events }, context, info) {
        // The results are counted first, so that a batch that is refused for them has stored nothing.
        context.list(events, info);
        const results = await context.write((store) =>
          store.publish(events, { ticket: context.signal?.ticket, author: context.rights, handedOver: true }),
        );
        return { results, ...countOutcomes(results) };
      },
    }),
  }));
}
