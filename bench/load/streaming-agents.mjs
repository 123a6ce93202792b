import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expose } from '../harness/child.mjs';
import { quantile } from '../harness/measure.mjs';
import { EVENTS } from './subscriber.mjs';
import { Tally } from './tally.mjs';

// A process of agents. Each streams deltas to a subscriber of its own, and both have a real client of their own.

const deliveries = new Tally();
const fail = (error) => deliveries.fail(error);
const agents = [];
let sent = 0;
let latencies = [];

/**
 * Each of these gives the function that connects one agent and its subscriber. That resolves to `publish`, which does
 * not wait, and `append`, which resolves when the server has acknowledged the event.
 */
const CLIENTS = {
  async eventail(port, folder) {
    const { createClient } = await import(pathToFileURL(join(folder, 'dist/client/index.js')));
    const options = { url: `http://127.0.0.1:${port}`, onPublishError: fail };
    return async (threadId, onEvent) => {
      const [producer, reader] = [createClient(options), createClient(options)];
      await new Promise((connected) => {
        const observer = { next: ({ events }) => onEvent(events), error: fail, connected };
        reader.subscribe(EVENTS, { filter: { threadId } }, observer);
      });
      return {
        publish: (event) => producer.publish(event),
        append(event) {
          producer.publish(event);
          return producer.flush();
        },
      };
    };
  },

  async nats(port) {
    const { connect } = await import('@nats-io/transport-node');
    const { jetstream, jetstreamManager } = await import('@nats-io/jetstream');
    const open = () => connect({ servers: `127.0.0.1:${port}` });
    const { streams } = await jetstreamManager(await open());
    return async (threadId, onEvent) => {
      await streams.add({ name: threadId, subjects: [threadId] });
      const [producer, reader] = [jetstream(await open()), jetstream(await open())];
      const consumer = await reader.consumers.getPushConsumer(threadId);
      await consumer.consume({ callback: (message) => onEvent(message.json()) });
      // Eventail's client adds these two by itself.
      const append = (event) =>
        producer.publish(threadId, JSON.stringify({ ...event, id: randomUUID(), timestamp: Date.now() }));
      return { publish: (event) => append(event).catch(fail), append };
    };
  },
};

class Agent {
  threadId = randomUUID();
  #runId = randomUUID();
  #serial = 0;
  /** When each undelivered delta was due, so that a server is charged for making an agent wait. */
  #dueTimes = [];

  next(dueAt) {
    sent++;
    this.#dueTimes.push(dueAt);
    const details = { content: ' the suppliers', serial: this.#serial++ };
    return { type: 'text_delta', agentName: 'writer', runId: this.#runId, threadId: this.threadId, details };
  }

  receive({ runId, details }) {
    const due = this.#serial - this.#dueTimes.length;
    if (runId !== this.#runId || details.serial !== due)
      return fail(new Error(`A subscriber got delta ${details.serial} when ${due} was due.`));
    latencies.push(performance.now() - this.#dueTimes.shift());
    deliveries.add();
  }
}

/** Runs `work`, and waits for every delivery. */
async function measured(work) {
  latencies = [];
  await work();
  await deliveries.reach(sent);
  assert.equal(deliveries.count, sent);
  return { count: latencies.length, p50: quantile(latencies, 0.5), p99: quantile(latencies, 0.99) };
}

expose({
  async connect(client, port, folder, count) {
    const connect = await CLIENTS[client](port, folder);
    while (agents.length < count) {
      const agent = new Agent();
      agents.push(Object.assign(agent, await connect(agent.threadId, (event) => agent.receive(event))));
    }
  },

  /** The agents take turns, evenly spread. */
  paced: (ms, perSecond) =>
    measured(async () => {
      const start = performance.now();
      const gap = 1000 / perSecond / agents.length;
      for (let next = 0; next * gap < ms; await sleep(1)) {
        for (const now = performance.now(); next * gap < Math.min(ms, now - start); next++) {
          const agent = agents[next % agents.length];
          agent.publish(agent.next(start + next * gap));
        }
      }
    }),

  flatOut: (ms) =>
    measured(() => {
      const end = performance.now() + ms;
      const work = async (agent) => {
        while (performance.now() < end) await agent.append(agent.next(performance.now()));
      };
      return Promise.all(agents.map(work));
    }),
});
