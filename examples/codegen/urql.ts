// Prints the last tool events, then each new one, with urql.

import { Client, fetchExchange, subscriptionExchange } from '@urql/core';
import { createClient } from 'eventail/client';
import { describe } from './describe.js';
import { ToolEventsDocument, ToolHistoryDocument } from './generated/graphql.js';

const url = process.env.EVENTAIL_URL ?? 'http://127.0.0.1:4000';
const token = process.env.EVENTAIL_TOKEN;
const eventail = createClient({ url, token });

const urql = new Client({
  url: `${url}/graphql`,
  fetchOptions: { headers: token ? { authorization: `Bearer ${token}` } : {} },
  exchanges: [
    subscriptionExchange({
      forwardSubscription: (request) => ({
        subscribe: (sink) => ({ unsubscribe: eventail.subscribeOperation(request, sink) }),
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
