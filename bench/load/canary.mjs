import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { expose } from '../harness/child.mjs';
import { post } from './http.mjs';

// A process of its own, so that making and checking large requests does not delay what it times.
const times = [];
const now = () => performance.timeOrigin + performance.now();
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
    const sent = now();
    const event = JSON.stringify({ id: `canary-${n}`, type: 'canary', runId: 'canary' });
    const delivery = deliveries.next().then(({ value }) => ({ value, delivered: now() }));
    const [{ value, delivered }] = await Promise.all([delivery, post(server, '/events', event)]);
    if (value.data.events.id !== `canary-${n}`)
      throw new Error(`Event ${n} was not the next to be delivered.`);
    times.push({ sent, delivered });
    await sleep(20);
  }
}

expose({
  start(server) {
    running = publishAndWait(server);
  },
  /** When each event was sent and delivered, in milliseconds since 1970. */
  async stop() {
    stopped = true;
    await running;
    return times;
  },
});
