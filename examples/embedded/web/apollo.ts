// Apollo Client on stock graphql-ws. The browser sends the session's cookie, so there is no token here.

import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from '@apollo/client';
import { PersistedQueryLink } from '@apollo/client/link/persisted-queries';
import { GraphQLWsLink } from '@apollo/client/link/subscriptions';
import { createClient } from 'graphql-ws';

const url = `${location.origin}/eventail/graphql`;
const socket = createClient({
  url: url.replace('http', 'ws'),
  shouldRetry: () => true,
  retryAttempts: Infinity,
});

/** Sends an operation's hash, which the code generator has put into its document. */
const persisted = new PersistedQueryLink({
  generateHash: (document) => Reflect.get(document, '__meta__').hash,
});

/** This link always adds the operation's text, which the server refuses from customers. */
const subscriptions = new GraphQLWsLink({
  ...socket,
  subscribe: (payload, sink) => socket.subscribe({ ...payload, query: '' }, sink),
});

export const apollo = new ApolloClient({
  link: persisted.concat(
    ApolloLink.split(
      ({ operationType }) => operationType === 'subscription',
      subscriptions,
      new HttpLink({ uri: url }),
    ),
  ),
  cache: new InMemoryCache(),
});
