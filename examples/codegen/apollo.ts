// Prints the last tool events, then each new one, with Apollo Client.

import { ApolloClient, ApolloLink, HttpLink, InMemoryCache, Observable } from '@apollo/client';
import { createClient } from 'eventail/client';
import possibleTypes from 'eventail/possible-types.json' with { type: 'json' };
import { describe } from './describe.js';
import { ToolEventsDocument, ToolHistoryDocument } from './generated/graphql.js';

const url = process.env.EVENTAIL_URL ?? 'http://127.0.0.1:4000';
const token = process.env.EVENTAIL_TOKEN;
const eventail = createClient({ url, token });

const apollo = new ApolloClient({
  link: ApolloLink.split(
    ({ operationType }) => operationType === 'subscription',
    new ApolloLink(
      (operation) => new Observable((observer) => eventail.subscribeOperation(operation, observer)),
    ),
    new HttpLink({ uri: `${url}/graphql`, headers: token ? { authorization: `Bearer ${token}` } : {} }),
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
