// Prints the last tool events, then each new one, with Apollo Client.

import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from '@apollo/client';
import { GraphQLWsLink } from '@apollo/client/link/subscriptions';
import possibleTypes from 'eventail/possible-types.json' with { type: 'json' };
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { describe } from './describe.js';
import { ToolEventsDocument, ToolHistoryDocument } from './generated/graphql.js';

const url = process.env.EVENTAIL_URL ?? 'http://127.0.0.1:4000';
const token = process.env.EVENTAIL_TOKEN;
const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};

const socket = createClient({
  url: `${url.replace('http', 'ws')}/graphql`,
  webSocketImpl: WebSocket, // browsers and Node 22 have their own
  connectionParams: headers,
  shouldRetry: () => true,
  retryAttempts: Number.POSITIVE_INFINITY,
});

const apollo = new ApolloClient({
  link: ApolloLink.split(
    ({ operationType }) => operationType === 'subscription',
    new GraphQLWsLink(socket),
    new HttpLink({ uri: `${url}/graphql`, headers }),
  ),
  cache: new InMemoryCache({
    possibleTypes,
    typePolicies: {
      Agent: { keyFields: ['name'] },
      // These have no id. Without `merge`, two operations that select different fields evict each other's.
      EventPayload: { merge: true },
      Usage: { merge: true },
      SpanStats: { merge: true },
      Distribution: { merge: true },
    },
  }),
});

const { data } = await apollo.query({ query: ToolHistoryDocument });
for (const event of data?.events.nodes ?? []) console.log(describe(event.payload));

apollo
  .subscribe({
    query: ToolEventsDocument,
    variables: { after: data?.events.headCursor },
    // Otherwise the cache keeps every event that ever came.
    fetchPolicy: 'no-cache',
  })
  .subscribe(({ data, error }) => {
    if (error) throw error;
    if (data) console.log(describe(data.events.payload));
  });
