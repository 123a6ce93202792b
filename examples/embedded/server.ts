// An Express app with Eventail mounted at /eventail. See README.md.

import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { usePersistedOperations } from '@graphql-yoga/plugin-persisted-operations';
import { createEventail } from 'eventail';
import express from 'express';
import { settleRefund } from './agent.js';
import documents from './generated/persisted-documents.json' with { type: 'json' };
import { events, extend } from './schema.js';
import { signIn, userOf } from './sign-in.js';

const persisted = new Map(Object.entries(documents));

const eventail = await createEventail({
  basePath: '/eventail',
  store: process.env.EVENTAIL_STORE ?? 'memory',
  events,
  extend,
  authenticate({ headers }) {
    const user = userOf(headers.cookie);
    if (!user) return null;
    if (user.isStaff) return { can: ['READ', 'SCORE'] };
    // METADATA reveals the own event types, and the metadata of this customer's events.
    return { scope: { labels: { user: user.name } }, reveal: ['METADATA'] };
  },
  plugins: [
    usePersistedOperations({
      getPersistedOperation: (hash) => persisted.get(hash) ?? null,
      // Customers run only the page's operations. The viewer and GraphiQL send their own.
      allowArbitraryOperations: ({ headers }) => userOf(headers.get('cookie'))?.isStaff ?? false,
    }),
  ],
});

const app = express();
app.use(eventail.handleRequest);
app.use(signIn);
app.use(express.static(fileURLToPath(new URL('web/dist', import.meta.url))));

app.post('/refunds', express.json(), async (request, response) => {
  const user = userOf(request.headers.cookie);
  if (!user) return response.sendStatus(401);
  const { orderId, reason } = request.body ?? {};
  if (typeof orderId !== 'string' || typeof reason !== 'string') return response.sendStatus(400);
  await settleRefund(eventail, user.name, orderId, reason);
  return response.sendStatus(204);
});

const http = app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', (error) => {
  if (error) throw error;
  console.log(`The refund desk is at http://127.0.0.1:${(http.address() as AddressInfo).port}`);
});
http.on('upgrade', eventail.handleUpgrade);

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    await eventail.close();
    http.close().closeAllConnections();
  });
}
