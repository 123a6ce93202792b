import { createServer } from 'node:http';
import { createSchema, createYoga } from 'graphql-yoga';
import { expose } from '../harness/child.mjs';
import { listen, mutations, typeDefs } from './peer.mjs';

// The least that a GraphQL server can do with an event: Yoga appends it to an array.

const stored = [];
const resolvers = {
  Query: { events: () => ({ totalCount: stored.length }) },
  Mutation: mutations((events) => stored.push(...events)),
};
const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers }) });

expose({ listen: () => listen(createServer(yoga)) });
