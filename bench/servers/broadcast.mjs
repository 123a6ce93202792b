import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Sender, WebSocketServer } from 'ws';
import { expose } from '../harness/child.mjs';
import { listen } from './peer.mjs';

// The limit: no GraphQL, no store and no backpressure. A request's events are framed once, under one
// operation id for everybody, and that buffer is written to every socket.

const id = randomUUID();
const sockets = new Set();

function frame(event) {
  const message = Buffer.from(JSON.stringify({ id, type: 'next', payload: { data: { events: event } } }));
  return Sender.frame(message, { fin: true, opcode: 1 });
}

const server = createServer(async (request, response) => {
  const { event, events = [event] } = (await json(request)).variables;
  const data = event ? { publish: { status: 'STORED' } } : { publishBatch: { stored: events.length } };
  const frames = Buffer.concat(events.flatMap(frame));
  for (const socket of sockets) socket.write(frames);
  response.end(JSON.stringify({ data }));
});

new WebSocketServer({ server }).on('connection', (webSocket, { socket }) => {
  webSocket.on('close', () => sockets.delete(socket));
  webSocket.on('message', (message) => {
    if (JSON.parse(message).type === 'subscribe') sockets.add(socket);
    else webSocket.send('{"type":"connection_ack"}');
  });
});

expose({ listen: () => listen(server), subscriptions: () => sockets.size });
