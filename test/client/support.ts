import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { createClient } from '../../src/client/index.js';

/** A client that notes its states, delays and lost events. It is closed after the test. */
export function openClient(url, options = {}) {
  const states = [];
  const delays = [];
  const lost = [];
  const client = createClient({
    url,
    onStateChange: (state) => states.push(state),
    onPublishDelay: (error) => delays.push(error),
    onPublishError: ({ code, message }, { id }) => lost.push({ id, code, message }),
    ...options,
  });
  onTestFinished(() => client.close({ graceMs: 0 }));
  return Object.assign(client, { states, delays, lost });
}

/** Subscribes, and gathers the root field's values in `items`. */
export function watch(client, document, variables = {}) {
  const box = { items: [], error: undefined, ids: () => box.items.map((item) => item.id) };
  box.stop = client.subscribe(document, variables, {
    next: (data) => box.items.push(Object.values(data)[0]),
    error(error) {
      box.error = error;
    },
  });
  return box;
}

export const notes = (...ids) => ids.map((id) => ({ id, type: 'note' }));
export const range = (count) => Array.from({ length: count }, (_, index) => `e${index}`);

/** A TCP relay to a server, through which a test makes the network fail while the server goes on. */
export async function startRelay(url) {
  const sockets = new Set();
  const relay = {
    target: url,
    down: false,
    /** While set, requests reach the server, and the connection is cut in place of the answer. */
    losesAnswers: false,
    bytesUp: 0,
    bytesDown: 0,
    cut() {
      relay.down = true;
      for (const socket of sockets) socket.destroy();
    },
    restore() {
      relay.down = false;
    },
    /** The present connections stay open and carry nothing more. */
    freeze() {
      for (const socket of sockets) socket.removeAllListeners('data');
    },
  };
  const server = createServer((near) => {
    // Node 20's first fetch does not notice a connection that ends before the request, and waits for its timeout.
    if (relay.down) return near.on('error', () => {}).once('data', () => near.destroy());
    const far = connect(Number(new URL(relay.target).port), '127.0.0.1');
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    }
    near.on('close', () => far.destroy());
    near.on('data', (data) => {
      relay.bytesUp += data.length;
      far.write(data);
    });
    far.on('close', () => near.end());
    far.on('data', (data) => {
      relay.bytesDown += data.length;
      if (relay.losesAnswers) near.destroy();
      else near.write(data);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    relay.cut();
    server.close();
  });
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}` });
}
