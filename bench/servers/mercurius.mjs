import Fastify from 'fastify';
import mercurius from 'mercurius';
import { expose } from '../harness/child.mjs';
import { mutations, typeDefs } from './peer.mjs';

// Mercurius with its own emitter and websocket server, as its documentation shows. It stores nothing.

let subscriptions = 0;

const resolvers = {
  Mutation: mutations(async (events, { pubsub }) => {
    for (const event of events) await pubsub.publish({ topic: 'events', payload: { events: event } });
  }),
  Subscription: {
    events: {
      async subscribe(_, __, { pubsub }) {
        const events = await pubsub.subscribe('events');
        subscriptions++;
        return events;
      },
    },
  },
};
const app = Fastify().register(mercurius, { schema: typeDefs, resolvers, subscription: true, jit: 1 });

expose({
  async listen() {
    await app.listen({ host: '127.0.0.1', port: 0 });
    return app.server.address().port;
  },
  subscriptions: () => subscriptions,
});
