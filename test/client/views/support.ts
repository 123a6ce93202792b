import { expect, onTestFinished } from 'vitest';

/** Subscribes to a store until the test ends, and keeps every snapshot in `seen`. */
export function follow(store) {
  const seen = [];
  onTestFinished(store.subscribe(() => seen.push(store.getSnapshot())));
  return { ...store, seen, shows: (pick = (state) => state) => expect.poll(() => pick(store.getSnapshot())) };
}

/** Makes the events of one run. Their ids begin with the run's. */
export function eventsOf(runId, threadId) {
  const event = (type, details, id, parent) => ({
    runId,
    threadId,
    type,
    details,
    id: id && `${runId}-${id}`,
    parentEventId: parent && `${runId}-${parent}`,
  });
  return {
    event,
    start: (message = `Ask ${runId}`) => event('agent_start', { message }, 'agent'),
    end: (details = {}) => event('agent_complete', details, undefined, 'agent'),
    model: (id) => event('model_request', { model: 'm' }, id, 'agent'),
    say: (id, content) => event('text_delta', { content }, undefined, id),
    said: (id) => event('model_response', {}, undefined, id),
    call: (id) => event('tool_call', { tool_name: id }, id, 'agent'),
    result: (id) => event('tool_result', { result: 1 }, undefined, id),
  };
}

/** Counts a client's queries in `queries`. */
export function counting(client) {
  const counted = {
    ...client,
    queries: 0,
    query(...request) {
      counted.queries++;
      return client.query(...request);
    },
  };
  return counted;
}
