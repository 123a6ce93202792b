// Prints the last tool events, then each new one, with urql.

import { Client, fetchExchange, subscriptionExchange } from '@urql/core';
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

const urql = new Client({
  url: `${url}/graphql`,
  fetchOptions: { headers },
  exchanges: [
    subscriptionExchange({
      forwardSubscription: (request) => ({
        subscribe: (sink) => ({
          unsubscribe: socket.subscribe({ ...request, query: request.query ?? '' }, sink),
        }),
      }),
    }),
    fetchExchange,
  ],
});

const { data, error } = await urql.query(ToolHistoryDocument, {});
if (!data) throw error;
for (const event of data.events.nodes) console.log(describe(event.payload));

urql.subscription(ToolEventsDocument, { after: data.events.headCursor }).subscribe(({ data, error }) => {
  if (error) throw error;
  if (data) console.log(describe(data.events.payload));
});
