import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { expose } from '../harness/child.mjs';
import { post } from './http.mjs';

// A process of its own, so that making and checking large requests does not delay what it times.
const delays = [];
let running;
let stopped = false;

async function publishAndWait(server) {
  const client = createClient({
    url: `ws://127.0.0.1:${server.port}/graphql`,
    webSocketImpl: WebSocket,
    retryAttempts: 0,
  });
  const deliveries = client.iterate({
    query: 'subscription { events(filter: { runId: "canary" }, from: BEGINNING) { id details } }',
  });
  for (let n = 0; !stopped; n++) {
    const sent = performance.now();
    const event = JSON.stringify({ id: `canary-${n}`, type: 'note', runId: 'canary' });
    const [{ value }] = await Promise.all([deliveries.next(), post(server, '/events', event)]);
    if (value.data.events.id !== `canary-${n}`)
      throw new Error(`Event ${n} was not the next to be delivered.`);
    // The first includes connecting.
    if (n > 0) delays.push(performance.now() - sent);
    await sleep(20);
  }
}

expose({
  start(server) {
    running = publishAndWait(server);
  },
  /** The times from each small publish to its live delivery, shortest first. */
  async stop() {
    stopped = true;
    await running;
    return delays.sort((a, b) => a - b);
  },
});
