import { setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import { useServer } from 'graphql-ws/use/ws';
import { createPubSub, createSchema, createYoga } from 'graphql-yoga';
import { WebSocketServer } from 'ws';
import { expose } from '../harness/child.mjs';
import { listen, mutations, typeDefs } from './peer.mjs';

// Yoga with createPubSub and graphql-ws, joined as its documentation shows. It stores nothing.

// Node would warn of a leak at the eleventh subscriber.
setMaxListeners(0);

const pubSub = createPubSub();
let subscriptions = 0;
/** The field by which subscribers filter, if they do. Each of its values gets a topic of its own. */
let key;

const resolvers = {
  Mutation: mutations((events) => {
    for (const event of events) pubSub.publish(key ? event[key] : 'events', event);
  }),
  Subscription: {
    events: {
      subscribe(_, { filter }) {
        subscriptions++;
        [key] = Object.keys(filter ?? {});
        return pubSub.subscribe(key ? filter[key] : 'events');
      },
      resolve: (event) => event,
    },
  },
};
const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers }) });
const server = createServer(yoga);

useServer(
  {
    execute: (args) => args.rootValue.execute(args),
    subscribe: (args) => args.rootValue.subscribe(args),
    async onSubscribe(context, _, params) {
      const { request: req, socket } = context.extra;
      const enveloped = yoga.getEnveloped({ ...context, req, socket, params });
      const { schema, execute, subscribe } = enveloped;
      const document = enveloped.parse(params.query);
      const errors = enveloped.validate(schema, document);
      if (errors.length > 0) return errors;
      return {
        schema,
        document,
        operationName: params.operationName,
        variableValues: params.variables,
        contextValue: await enveloped.contextFactory(),
        rootValue: { execute, subscribe },
      };
    },
  },
  new WebSocketServer({ server, path: yoga.graphqlEndpoint }),
  // No keep-alive: a batch can occupy the process for so long that it would drop sockets whose pongs wait unread.
  0,
);

expose({ listen: () => listen(server), subscriptions: () => subscriptions });
