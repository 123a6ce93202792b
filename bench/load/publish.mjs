import assert from 'node:assert/strict';
import { graphql, post } from './http.mjs';

export const PUBLISH_BATCH =
  'mutation ($events: [EventInput!]!) { publishBatch(events: $events) { stored } }';

// Each way to send takes a list of events as JSON texts, and fails unless the server says that it stored them all.

export async function publishBatch(server, events) {
  const { publishBatch } = await graphql(server, PUBLISH_BATCH, `{"events":[${events.join(',')}]}`);
  assert.equal(publishBatch.stored, events.length);
}

export async function publishOne(server, [event]) {
  const mutation = 'mutation ($event: EventInput!) { publish(event: $event) { status } }';
  const { publish } = await graphql(server, mutation, `{"event":${event}}`);
  assert.equal(publish.status, 'STORED');
}

export async function postLines(server, events) {
  const { stored } = await post(server, '/events', events.join('\n'), 'application/x-ndjson');
  assert.equal(stored, events.length);
}

/** Each publisher sends its next request when the last is acknowledged. Returns how many events they sent. */
export async function publishFor(ms, { server, send, sources }, batch) {
  const end = performance.now() + ms;
  let count = 0;
  const publish = async (source) => {
    for (; performance.now() < end; count += batch) await send(server, source.take(batch));
  };
  await Promise.all(sources.map(publish));
  return count;
}
