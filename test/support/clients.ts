import { createClient } from 'graphql-ws';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';

/** Posts an operation and returns the whole result, with the HTTP status. */
export async function post(url, query, variables = undefined, headers = {}) {
  const response = await fetch(`${url}/graphql`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ query, variables }),
  });
  return { status: response.status, ...(await response.json()) };
}

/** Posts an operation and returns its data. It throws if there are errors. */
export async function query(url, document, variables = undefined, headers = {}) {
  const { data, errors } = await post(url, document, variables, headers);
  if (errors) throw new Error(JSON.stringify(errors));
  return data;
}

export async function publish(url, events, headers = {}) {
  const document = `mutation ($events: [EventInput!]!) {
    publishBatch(events: $events) { stored duplicates dropped rejected results { status code reason event { id cursor } } }
  }`;
  return (await query(url, document, { events }, headers)).publishBatch;
}

/** The real graphql-ws client, without retries. It is disposed of after the test. */
export function connect(url, options = {}) {
  const client = createClient({
    url: `${url.replace('http', 'ws')}/graphql`,
    webSocketImpl: WebSocket,
    retryAttempts: 0,
    ...options,
  });
  onTestFinished(() => Promise.resolve(client.dispose()).catch(() => {}));
  return client;
}

/** What a subscription has received: `results` whole, `items` as the root field's values, and how it ended. */
function inbox() {
  const box = {
    results: [],
    items: [],
    errors: undefined,
    completed: false,
    stop() {},
    add(result) {
      box.results.push(result);
      if (result.data) box.items.push(Object.values(result.data)[0]);
    },
  };
  return box;
}

export function subscribeWith(client, document, variables = undefined) {
  const box = inbox();
  box.stop = client.subscribe(
    { query: document, variables },
    {
      next: box.add,
      error(errors) {
        box.errors = errors;
      },
      complete() {
        box.completed = true;
      },
    },
  );
  return box;
}

export function subscribeWs(url, document, variables = undefined, headers = {}) {
  return subscribeWith(connect(url, { connectionParams: headers }), document, variables);
}

export function subscribeSse(url, document, variables = undefined, headers = {}) {
  const box = inbox();
  const abort = new AbortController();
  box.stop = () => abort.abort();
  onTestFinished(box.stop);
  const read = async () => {
    const response = await fetch(`${url}/graphql`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'text/event-stream', ...headers },
      body: JSON.stringify({ query: document, variables }),
      signal: abort.signal,
    });
    if (!response.headers.get('content-type').includes('event-stream')) throw (await response.json()).errors;
    let rest = '';
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const messages = (rest + text).split('\n\n');
      rest = messages.pop();
      for (const message of messages) {
        if (message.includes('event: complete')) box.completed = true;
        if (!message.startsWith('event: next')) continue;
        const result = JSON.parse(message.slice(message.indexOf('data: ') + 6));
        if ('data' in result) box.add(result);
        else box.errors = result.errors;
      }
    }
  };
  read().catch((error) => {
    if (!abort.signal.aborted) box.errors = error;
  });
  return box;
}

/** For suites that must hold on every streaming transport. */
export const TRANSPORTS = [
  { name: 'websocket', subscribe: subscribeWs },
  { name: 'SSE', subscribe: subscribeSse },
];
