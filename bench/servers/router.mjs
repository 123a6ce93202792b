import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { expose } from '../harness/child.mjs';
import { listen } from './peer.mjs';

// The limit when each subscriber has a thread of its own: no GraphQL and no store. It looks up the
// event's thread in a map, and sends the event on that websocket.

const byThread = new Map();

const server = createServer(async (request, response) => {
  const { events } = (await json(request)).variables;
  for (const { threadId, ...event } of events) {
    const { webSocket, id } = byThread.get(threadId);
    webSocket.send(JSON.stringify({ id, type: 'next', payload: { data: { events: event } } }));
  }
  response.end(JSON.stringify({ data: { publishBatch: { stored: events.length } } }));
});

new WebSocketServer({ server }).on('connection', (webSocket) => {
  webSocket.on('message', (message) => {
    const { type, id, payload } = JSON.parse(message);
    if (type === 'subscribe') byThread.set(payload.variables.filter.threadId, { webSocket, id });
    else webSocket.send('{"type":"connection_ack"}');
  });
});

expose({ listen: () => listen(server), subscriptions: () => byThread.size });
