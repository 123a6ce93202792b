import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { connect, post, query } from '../support/clients.js';
import { seeded } from '../support/random.js';

export const TAIL =
  'subscription ($after: Cursor) { events(after: $after, from: BEGINNING) { id cursor details } }';

export const PUBLISH = `mutation ($events: [EventInput!]!) {
  publishBatch(events: $events) { results { status event { id cursor } } }
}`;

export const note = (id, rest = {}) => ({ id, type: 'note', details: { text: `text of ${id}` }, ...rest });

/** The statuses of a batch, or the code with which it failed as a whole. */
export async function tryPublish(url, events) {
  const { data, errors } = await post(url, PUBLISH, { events });
  return errors ? errors[0].extensions.code : data.publishBatch.results.map(({ status }) => status).join();
}

export async function health(url) {
  return (await fetch(`${url}/healthz`)).status;
}

export async function metric(url, name) {
  const text = await (await fetch(`${url}/metrics`)).text();
  return Number(new RegExp(`^${name} (.*)`, 'm').exec(text)[1]);
}

export async function wholeLog(url, fields = 'id cursor details') {
  const document = `query ($after: Cursor) {
    events(first: 1000, after: $after) { nodes { ${fields} } pageInfo { endCursor hasNextPage } }
  }`;
  const all = [];
  for (let page = { hasNextPage: true }; page.hasNextPage; ) {
    const { events } = await query(url, document, { after: page.endCursor });
    all.push(...events.nodes);
    page = events.pageInfo;
  }
  return all;
}

/**
 * Writers that publish batches without pause, each sending a batch again until it is acknowledged and never after.
 * `urlOf(writer)` gives nothing while there is no server.
 */
export function startWriters(count, urlOf) {
  let stopped = false;
  let abandoned = false;
  const load = { acknowledged: new Map(), retries: 0, duplicates: 0, codes: new Set(), stop };
  async function send(writer, events) {
    while (!abandoned) {
      const url = urlOf(writer);
      const answer = url && (await post(url, PUBLISH, { events }).catch(() => ({})));
      if (answer?.data) return answer.data.publishBatch.results;
      if (answer) load.retries++;
      for (const { extensions } of answer?.errors ?? []) load.codes.add(extensions.code);
      await sleep(20);
    }
    return [];
  }
  async function write(writer) {
    const random = seeded(writer + 1);
    for (let next = 0; !stopped; ) {
      const events = Array.from({ length: 1 + random.below(20) }, () => note(`${writer}-${next++}`));
      for (const { status, event } of await send(writer, events)) {
        if (status === 'DUPLICATE') load.duplicates++;
        load.acknowledged.set(event.id, event.cursor);
      }
    }
  }
  const done = Promise.all(Array.from({ length: count }, (_, writer) => write(writer)));
  function stop() {
    stopped = true;
    return done;
  }
  onTestFinished(() => {
    abandoned = true;
    return stop();
  });
  return load;
}

/** Waits until so many more events have been acknowledged. */
export async function progress(load, events) {
  const goal = load.acknowledged.size + events;
  // Each step has its own time, so that a slow machine passes and a standstill fails.
  while (load.acknowledged.size < goal) {
    const step = Math.min(goal, load.acknowledged.size + 1000);
    await expect.poll(() => load.acknowledged.size, { interval: 2 }).toBeGreaterThanOrEqual(step);
  }
}

/** Subscribes after the last event in `received`, with the real graphql-ws client. It drops no repeats. */
export function resume(url, received) {
  const client = connect(url);
  const variables = { after: received.at(-1)?.cursor };
  return new Promise((ended) => {
    const next = ({ data }) => received.push(data.events);
    client.subscribe({ query: TAIL, variables }, { next, error: ended, complete: ended });
  });
}

/** The log holds the acknowledged events and no others, each whole, where its answer said, in its writer's order. */
export function expectAllAcknowledged(log, { acknowledged }) {
  const expected = [...acknowledged].map(([id, cursor]) => ({ id, cursor, details: note(id).details }));
  expect(log).toEqual(expected.sort((a, b) => (a.cursor < b.cursor ? -1 : 1)));
  const counts = {};
  const outOfOrder = log.filter(({ id }) => {
    const [writer, number] = id.split('-');
    counts[writer] = (counts[writer] ?? -1) + 1;
    return Number(number) !== counts[writer];
  });
  expect(outOfOrder).toEqual([]);
}
