import { once } from 'node:events';

/** The part of Eventail's schema that the load uses. The peers leave the custom scalars unchecked. */
export const typeDefs = `
  scalar JSON
  scalar Timestamp
  input EventInput { id: ID, type: String!, timestamp: Timestamp, agentName: String, runId: ID, threadId: ID, details: JSON }
  input EventFilter { runId: ID, threadId: ID }
  type Event { id: ID!, type: String!, timestamp: Timestamp!, agentName: String, runId: ID, details: JSON! }
  type EventConnection { totalCount: Int! }
  type PublishResult { status: String! }
  type PublishBatchResult { stored: Int! }
  type Query { events: EventConnection! }
  type Mutation {
    publish(event: EventInput!): PublishResult!
    publishBatch(events: [EventInput!]!): PublishBatchResult!
  }
  type Subscription { events(filter: EventFilter): Event! }
`;

/** Resolvers for both mutations. `accept(events, context)` does the work. */
export function mutations(accept) {
  return {
    async publish(_, { event }, context) {
      await accept([event], context);
      return { status: 'STORED' };
    },
    async publishBatch(_, { events }, context) {
      await accept(events, context);
      return { stored: events.length };
    },
  };
}

/** Listens on a free port of loopback, and returns it. */
export async function listen(server) {
  // After a batch that takes longer than the default of 5 s, a connection would be closed under its next request.
  server.keepAliveTimeout = 75_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}
