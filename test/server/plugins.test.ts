import { createHash } from 'node:crypto';
import { ApolloClient, gql, HttpLink, InMemoryCache } from '@apollo/client';
import { PersistedQueryLink } from '@apollo/client/link/persisted-queries';
import { useOnResolve } from '@envelop/on-resolve';
import { useAPQ } from '@graphql-yoga/plugin-apq';
import { usePersistedOperations } from '@graphql-yoga/plugin-persisted-operations';
import { GraphQLError, parse, responsePathAsArray } from 'graphql';
import { useLogger } from 'graphql-yoga';
import { describe, expect, test } from 'vitest';
import { connect, post, publish, query, subscribeWith, TRANSPORTS } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { bearer, codeOf, createKey, OWNER, startOwned } from './keys/support.js';

const EVENT = { type: 'note', agentName: 'a', runId: 'r' };
const COUNT = '{ events { totalCount } }';
const WRITER = { authorization: 'Bearer secret' };

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const persisted = (sha256Hash) => ({ persistedQuery: { version: 1, sha256Hash } });

function send(url, body) {
  const headers = { 'content-type': 'application/json' };
  return fetch(`${url}/graphql`, { method: 'POST', headers, body: JSON.stringify(body) });
}

async function overWebsocket(client, payload) {
  try {
    return (await client.iterate(payload).next()).value;
  } catch (errors) {
    return { errors };
  }
}

const ASKERS = [
  { name: 'HTTP', ask: (url, text, headers) => post(url, text, undefined, headers) },
  {
    name: 'websocket',
    ask: (url, text, headers) => overWebsocket(connect(url, { connectionParams: headers }), { query: text }),
  },
];

async function scopedHeaders(url) {
  const mint = 'mutation { createToken(scope: { runId: "mine" }) { token } }';
  return { authorization: `Bearer ${(await query(url, mint, undefined, WRITER)).createToken.token}` };
}

describe('persisted queries', () => {
  test.each([
    ['use the plugin', [useAPQ()], [false, true, false]],
    ['fall back without it', [], [false, true, true]],
  ])("Apollo's links %s", async (_, plugins, hadText) => {
    const { url } = await startServer({ plugins });
    const bodies = [];
    const http = new HttpLink({
      uri: `${url}/graphql`,
      fetch(uri, init) {
        bodies.push(JSON.parse(init.body));
        return fetch(uri, init);
      },
    });
    const link = new PersistedQueryLink({ sha256 }).concat(http);
    const client = new ApolloClient({ link, cache: new InMemoryCache() });
    for (let round = 0; round < 2; round++) {
      const { data } = await client.query({ query: gql(COUNT), fetchPolicy: 'no-cache' });
      expect(data.events.totalCount).toBe(0);
    }
    expect(bodies.map((body) => 'query' in body)).toEqual(hadText);
  });

  test('a list of operations holds on HTTP and websocket, and each subscription gets its own fields', async () => {
    const list = {
      count: COUNT,
      types: parse('subscription { events { type } }'),
      agents: parse('subscription { events { agentName } }'),
    };
    const server = await startServer({
      plugins: [usePersistedOperations({ getPersistedOperation: (key) => list[key] })],
    });
    const client = connect(server.url);
    const counted = { data: { events: { totalCount: 0 } } };
    expect(await (await send(server.url, { extensions: persisted('count') })).json()).toEqual(counted);
    expect(await overWebsocket(client, { query: '', extensions: persisted('count') })).toEqual(counted);
    for (const { ask } of ASKERS)
      expect((await ask(server.url, COUNT)).errors[0].message).toBe('PersistedQueryOnly');
    const firsts = ['types', 'agents'].map((key) =>
      overWebsocket(client, { query: '', extensions: persisted(key) }),
    );
    await expect.poll(() => server.subscriptionCount).toBe(2);
    await server.publish([EVENT]);
    expect((await Promise.all(firsts)).map(({ data }) => data.events)).toEqual([
      { type: 'note' },
      { agentName: 'a' },
    ]);
  });
});

test.each(ASKERS)('a logger sees results over $name, and not the store', async ({ ask }) => {
  const lines = [];
  const logFn = (name, { args, result }) =>
    lines.push([name, result?.data, Object.keys(args.contextValue).includes('store')]);
  const { url } = await startServer({ plugins: [useLogger({ logFn })] });
  const { data } = await ask(url, COUNT);
  expect(data).toEqual({ events: { totalCount: 0 } });
  expect(lines).toEqual([
    ['execute-start', undefined, false],
    ['execute-end', data, false],
  ]);
});

test('a tracer of resolvers finds its own context in each', async () => {
  const traces = new WeakMap();
  const tracer = {
    onExecute({ args }) {
      const fields = [];
      traces.set(args.contextValue, fields);
      return { onExecuteDone: ({ result, setResult }) => setResult({ ...result, extensions: { fields } }) };
    },
  };
  const onResolve = useOnResolve(
    async ({ context, info }) =>
      () =>
        void traces.get(context).push(responsePathAsArray(info.path).join('.')),
  );
  const server = await startServer({ plugins: [tracer, onResolve] });
  await server.publish([{ ...EVENT, details: { a: 1 } }]);
  expect(await post(server.url, '{ events { nodes { details } } }')).toEqual({
    status: 200,
    data: { events: { nodes: [{ details: { a: 1 } }] } },
    extensions: { fields: ['events', 'events.nodes', 'events.nodes.0.details'] },
  });
});

test.each(TRANSPORTS)(
  "a delivery over $name runs resolver hooks, without any subscriber's context",
  async ({ subscribe }) => {
    const seen = [];
    const plugins = [
      { onSubscribe: () => ({ onSubscribeResult: () => ({ onEnd: () => seen.push('end') }) }) },
      useOnResolve(({ context, info }) => void seen.push([info.fieldName, context.request])),
    ];
    const server = await startServer({ plugins });
    const box = subscribe(server.url, 'subscription { events { type } }');
    await expect.poll(() => server.subscriptionCount).toBe(1);
    await server.publish([EVENT]);
    await expect.poll(() => box.items).toEqual([{ type: 'note' }]);
    box.stop();
    await expect.poll(() => seen).toEqual([['type', undefined], 'end']);
  },
);

test('a plugin can change a long answer, and the response', async () => {
  const plugin = {
    onExecute: () => ({ onExecuteDone: ({ result }) => void result.data.events.nodes.pop() }),
    onResponse: ({ response }) => response.headers.set('x-seen', 'yes'),
  };
  const server = await startServer({ plugins: [plugin] });
  const details = { text: 'é'.repeat(100_000) };
  await server.publish([EVENT, EVENT].map((event) => ({ ...event, details })));
  const response = await send(server.url, { query: '{ events { nodes { details } } }' });
  expect(response.headers.get('x-seen')).toBe('yes');
  expect(await response.json()).toEqual({ data: { events: { nodes: [{ details }] } } });
});

test('a plugin can wrap a long response in its own', async () => {
  const onResponse = ({ response, setResponse, fetchAPI }) =>
    setResponse(new fetchAPI.Response(response.body, { status: 202 }));
  const server = await startServer({ plugins: [{ onResponse }] });
  const details = { text: 'é'.repeat(100_000) };
  await server.publish([{ ...EVENT, details }]);
  expect(await post(server.url, '{ events { nodes { details } } }')).toEqual({
    status: 202,
    data: { events: { nodes: [{ details }] } },
  });
});

describe('a validation rule that depends on the caller', () => {
  const plugin = {
    onValidate({ context, addValidationRule }) {
      if ((context.connectionParams?.role ?? context.request.headers.get('role')) === 'staff') return;
      addValidationRule((validation) => ({
        Field(node) {
          if (node.name.value === 'details') validation.reportError(new GraphQLError('No details.'));
        },
      }));
    },
  };

  test.each(ASKERS)('holds for a query over $name', async ({ ask }) => {
    const { url } = await startServer({ plugins: [plugin] });
    const text = '{ events { nodes { details } } }';
    expect((await ask(url, text, { role: 'staff' })).data).toEqual({ events: { nodes: [] } });
    expect((await ask(url, text)).errors).toEqual([
      { message: 'No details.', extensions: { code: 'BAD_USER_INPUT' } },
    ]);
  });

  test.each(TRANSPORTS)('holds for a subscription over $name', async ({ subscribe }) => {
    const { url } = await startServer({ plugins: [plugin] });
    const box = subscribe(url, 'subscription { events { details } }');
    await expect.poll(() => box.errors?.[0].message).toBe('No details.');
  });
});

describe.each(ASKERS)('a scoped token over $name', ({ ask }) => {
  const ERASE = parse('mutation { deleteRun(id: "r") }');
  const cached = { data: { events: { totalCount: 1 } } };
  const swaps = {
    'the text': { onParams: ({ setParams }) => setParams({ query: 'mutation { deleteRun(id: "r") }' }) },
    'the parsed document': { onParse: ({ setParsedDocument }) => setParsedDocument(ERASE) },
    "the executor's arguments": {
      onExecute: ({ executeFn, setExecuteFn }) =>
        setExecuteFn((args) => executeFn({ ...args, document: ERASE })),
    },
    'the executor': { onExecute: ({ setExecuteFn }) => setExecuteFn(() => cached) },
    'the result, and executes in the background': {
      onExecute: ({ executeFn, setExecuteFn }) =>
        setExecuteFn((args) => {
          void executeFn(args);
          return cached;
        }),
    },
    'the result, before parsing': { onParams: ({ setResult }) => setResult(cached) },
    'the result, before executing': {
      onExecute: ({ setResultAndStopExecution }) => setResultAndStopExecution(cached),
    },
  };

  test.each(Object.entries(swaps))('is refused when a plugin swaps %s', async (_, swap) => {
    let active = false;
    const plugin = Object.fromEntries(
      Object.entries(swap).map(([name, hook]) => [name, (given) => (active ? hook(given) : undefined)]),
    );
    const { url } = await startServer({ token: 'secret', plugins: [plugin] });
    await publish(url, [EVENT], WRITER);
    const headers = await scopedHeaders(url);
    active = true;
    const { data, errors } = await ask(url, COUNT, headers);
    expect([data, errors[0].extensions.code]).toEqual([undefined, 'FORBIDDEN']);
    active = false;
    expect(await query(url, COUNT, undefined, WRITER)).toEqual(cached.data);
  });
});

test("a cache's answer goes only to callers who may read", async () => {
  const cached = { data: { events: { totalCount: 1 } } };
  const { url } = await startServer({
    plugins: [{ onParams: ({ setResult }) => setResult(cached) }],
    authenticate: ({ headers }) => ({ can: [headers.cookie] }),
  });
  expect(await query(url, COUNT, undefined, { cookie: 'READ' })).toEqual(cached.data);
  const { data, errors } = await post(url, COUNT, undefined, { cookie: 'PUBLISH' });
  expect([data, errors[0].extensions.code]).toEqual([undefined, 'FORBIDDEN']);
});

/** Caches that answer each text as it was last answered, whoever asks. */
const CACHES = {
  'before parsing': (kept) => ({
    onParams: ({ params, setResult }) => setResult(kept.get(params.query)),
  }),
  'before executing': (kept) => ({
    onExecute({ args, setResultAndStopExecution }) {
      const result = kept.get(args.contextValue.params.query);
      if (result) setResultAndStopExecution(result);
    },
  }),
  'with a response of its own': (kept) => ({
    onRequest({ request, endResponse, fetchAPI }) {
      const result = kept.get(request.headers.get('x-text'));
      if (result) endResponse(fetchAPI.Response.json(result));
    },
  }),
};

test.each(Object.keys(CACHES))(
  "a cache that answers %s gives a reader nothing of the owner's",
  async (name) => {
    const kept = new Map();
    const { url } = await startOwned({ plugins: [CACHES[name](kept)] });
    const reader = bearer(await createKey(url, 'dashboard', ['READ']));
    const publisher = bearer(await createKey(url, 'agent', ['PUBLISH']));
    const ask = (text, caller) => post(url, text, undefined, { ...caller, 'x-text': text });
    const keep = async (text) => kept.set(text, { data: (await ask(text, OWNER)).data });

    for (const text of [
      '{ keys { name } }',
      '{ ...Mine headCursor } fragment Mine on Query { all: keys { name } }',
      '{ me: access { kind } }',
      'mutation { createKey(name: "new", can: [ERASE]) { secret } }',
      'mutation { createToken(scope: { runId: "r" }, canControl: true) { token } }',
    ]) {
      await keep(text);
      expect((await ask(text, OWNER)).data).toEqual(kept.get(text).data);
      const answer = await ask(text, reader);
      expect([text, answer.data, codeOf(answer)]).toEqual([text, undefined, 'FORBIDDEN']);
    }

    await keep(COUNT);
    await publish(url, [EVENT], OWNER);
    expect((await ask(COUNT, reader)).data).toEqual({ events: { totalCount: 0 } });
    expect(codeOf(await ask(COUNT, publisher))).toBe('FORBIDDEN');
  },
);

describe.each([
  'onParams',
  'onEnveloped',
  'onParse',
  'onValidate',
  'onContextBuilding',
  'onExecute',
  'onExecutionResult',
])('a plugin that throws in %s', (hook) => {
  test('fails that request alone, and its message is masked', async () => {
    let thrown = null;
    const plugin = {
      [hook]() {
        if (thrown) throw thrown;
      },
    };
    const { url } = await startServer({ plugins: [plugin] });
    const client = connect(url, { lazy: false, onNonLazyError() {} });
    const errors = [{ message: 'Unexpected error.', extensions: { code: 'INTERNAL_SERVER_ERROR' } }];
    for (thrown of [new Error('private'), 'private']) {
      expect(await post(url, COUNT)).toEqual({ status: 500, errors });
      expect(await overWebsocket(client, { query: COUNT })).toEqual({ errors });
    }
    thrown = null;
    expect((await overWebsocket(client, { query: COUNT })).data).toEqual({ events: { totalCount: 0 } });
  });
});

test('behind a slow plugin, a subscription still sees what its socket publishes next', async () => {
  const onParams = ({ params }) =>
    params.query.startsWith('sub') && new Promise((resolve) => setTimeout(resolve, 50));
  const { url } = await startServer({ plugins: [{ onParams }] });
  const client = connect(url);
  const box = subscribeWith(client, 'subscription { events { type } }');
  subscribeWith(client, 'mutation { publish(event: { type: "note" }) { status } }');
  await expect.poll(() => box.items).toEqual([{ type: 'note' }]);
});

test('plugins are disposed of when the server closes', async () => {
  let disposed = 0;
  await (await startServer({ plugins: [{ onDispose: () => void disposed++ }] })).close();
  expect(disposed).toBe(1);
});
