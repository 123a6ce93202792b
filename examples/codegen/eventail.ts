// Prints the last tool events, then each new one, with Eventail's own client.

import { createClient } from 'eventail/client';
import { describe } from './describe.js';
import { ToolEventsDocument, ToolHistoryDocument } from './generated/graphql.js';

const client = createClient({
  url: process.env.EVENTAIL_URL ?? 'http://127.0.0.1:4000',
  token: process.env.EVENTAIL_TOKEN,
});

const { events: history } = await client.query(ToolHistoryDocument);
for (const event of history.nodes) console.log(describe(event.payload));

for await (const { events: event } of client.iterate(ToolEventsDocument, { after: history.headCursor })) {
  console.log(describe(event.payload));
}
