import { describe, expect, test } from 'vitest';
import { post, query } from '../../support/clients.js';
import { AGENT, spansFrom } from '../../support/traces.js';
import { bearer, createKey, mint, OWNER, startOwned } from './support.js';

const STAMPS = { environment: 'staging', user: 'robot' };
const FORGED = { environment: 'prod', user: 'alice', own: 'kept' };
const BATCH =
  'mutation ($events: [EventInput!]!) { publishBatch(events: $events) { results { status code reason } } }';
const ONE = 'mutation ($event: EventInput!) { publish(event: $event) { status } }';

async function start(can = ['PUBLISH'], options = {}) {
  const server = await startOwned(options);
  const { url } = server;
  const key = await createKey(url, 'agent', can, { labels: STAMPS });
  return {
    server,
    url,
    key,
    graphql: (document, variables) => post(url, document, variables, bearer(key)),
    async send(path, body) {
      const headers = { ...bearer(key), 'content-type': 'application/json' };
      return (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
    },
    stored: () => query(url, '{ runs { nodes { labels } } events { nodes { type metadata } } }', {}, OWNER),
  };
}

const attributes = (values) =>
  Object.entries(values).map(([key, value]) => ({ key, value: { stringValue: value } }));

function traceOf(more = {}) {
  const own = {
    'user.id': 'alice',
    'langfuse.trace.metadata.environment': 'prod',
    'langfuse.trace.metadata.own': 'kept',
  };
  const spans = [spansFrom()(1, 0, [0, 5], { ...AGENT('a'), ...own, ...more })];
  const resource = { attributes: attributes({ 'deployment.environment.name': 'prod' }) };
  return { resourceSpans: [{ resource, scopeSpans: [{ spans }] }] };
}

const event = { id: 'e', type: 'agent_start', timestamp: 1.7e12, runId: 'r', metadata: FORGED };
const large = { ...event, details: { lines: Array.from({ length: 100_000 }, (_, at) => at) } };
const agUi = [
  { type: 'RUN_STARTED', runId: 'r', threadId: 't', metadata: FORGED },
  { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'Hello', metadata: FORGED },
  { type: 'RUN_FINISHED', runId: 'r', threadId: 't' },
];

test.each([
  ['publish', (app) => app.graphql(ONE, { event })],
  ['publishBatch', (app) => app.graphql(BATCH, { events: [event] })],
  ['POST /events', (app) => app.send('/events', event)],
  ['POST /events, with a large event', (app) => app.send('/events', large)],
  ['AG-UI', (app) => app.send('/events', agUi)],
  ['OTLP', (app) => app.send('/v1/traces', traceOf())],
  ['OTLP with a report', (app) => app.send('/v1/traces?report', traceOf())],
])("a key's labels win by %s, and a retry adds nothing", async (_, send) => {
  const app = await start();
  await send(app);
  const stored = await app.stored();
  expect(stored.runs.nodes).toMatchObject([{ labels: { ...STAMPS, own: 'kept' } }]);
  for (const { metadata } of stored.events.nodes) expect(metadata).toMatchObject(STAMPS);
  expect(JSON.stringify(await send(app))).not.toMatch(/stored already/);
  expect(await app.stored()).toEqual(stored);
});

test("scores have the labels too, also a scoped token's and an own mutation's, and leave their run's alone", async () => {
  const extend = (builder) =>
    builder.mutationField('flag', (t) =>
      t.string({
        extensions: { permission: 'SCORE' },
        resolve: async (_, __, context) => (await context.publish({ type: 'flag', metadata: FORGED })).status,
      }),
    );
  const app = await start(['SCORE', 'MINT', 'READ'], { extend });
  await app.server.publish([event]);
  const score = 'mutation { scoreRun(runId: "r", name: "n", value: 1) { value } }';
  await app.graphql(score);
  await query(app.url, score, {}, bearer((await mint(app.url, app.key, 'canScore: true')).token));
  await app.graphql('mutation { flag }');
  const { runs, events } = await app.stored();
  expect(events.nodes.slice(1)).toMatchObject(
    ['run_score', 'run_score', 'flag'].map((type) => ({ type, metadata: STAMPS })),
  );
  expect(runs.nodes).toEqual([{ labels: FORGED }]);
});

test("control events have the labels too, and leave their run's alone", async () => {
  const app = await start(['CONTROL']);
  await app.server.publish([event, { type: 'approval_request', runId: 'r', details: { approval_id: 'a' } }]);
  await app.graphql(`mutation {
    steerRun(id: "r", text: "Left") { id }
    answerApproval(runId: "r", approvalId: "a", granted: true) { id }
    cancelRun(id: "r") { id }
  }`);
  const { runs, events } = await app.stored();
  expect(events.nodes.slice(2, 5)).toMatchObject(
    ['steering_request', 'approval_response', 'cancel_request'].map((type) => ({ type, metadata: STAMPS })),
  );
  expect(runs.nodes).toEqual([{ labels: FORGED }]);
});

test('middleware sees the labels, and cannot pass on forged ones', async () => {
  const seen = [];
  const process = (given, next) => {
    seen.push(given.metadata.environment);
    return next({ ...given, metadata: given.details });
  };
  const app = await start(['PUBLISH'], { middleware: [{ process }] });
  await app.send('/events', { ...event, details: FORGED });
  expect([seen, (await app.stored()).runs.nodes]).toEqual([
    ['staging'],
    [{ labels: { ...FORGED, ...STAMPS } }],
  ]);
});

test('other labels cannot crowd them out', async () => {
  const app = await start();
  const many = (prefix) => Object.fromEntries(Array.from({ length: 70 }, (_, at) => [prefix + at, 'x']));
  const events = ['k', ''].map((prefix) => ({ type: 'note', runId: `r${prefix}`, metadata: many(prefix) }));
  expect((await app.graphql(BATCH, { events })).data.publishBatch.results).toMatchObject([
    { status: 'STORED' },
    { status: 'REJECTED', reason: expect.stringContaining('"environment" has no room') },
  ]);
  expect((await app.stored()).runs.nodes).toMatchObject([{ labels: STAMPS }]);
});

test('a span that is cut down to the limit leaves room for them', async () => {
  const { url } = await startOwned({ limits: { eventBytes: 20_000 } });
  const labels = Object.fromEntries(Array.from({ length: 16 }, (_, at) => [`k${at}`, '€'.repeat(256)]));
  const headers = {
    ...bearer(await createKey(url, 'a', ['PUBLISH'], { labels })),
    'content-type': 'application/json',
  };
  const body = JSON.stringify(traceOf({ notes: 'x '.repeat(8000) }));
  const report = await (await fetch(`${url}/v1/traces?report`, { method: 'POST', headers, body })).json();
  expect(report).toMatchObject({ stored: 2, rejected: 0 });
});

test('an event is a retry for the next key with the same labels, and not for a key with others', async () => {
  const app = await start();
  await app.graphql(ONE, { event });
  const results = [];
  for (const labels of [STAMPS, { ...STAMPS, environment: 'prod' }]) {
    const key = await createKey(app.url, labels.environment, ['PUBLISH'], { labels });
    results.push(...(await query(app.url, BATCH, { events: [event] }, bearer(key))).publishBatch.results);
  }
  expect(results).toMatchObject([{ status: 'DUPLICATE' }, { code: 'ID_CONFLICT' }]);
});

describe.each([
  ['run_score', 'SCORE'],
  ['cancel_request', 'CONTROL'],
  ['run_cancelled', 'CONTROL'],
  ['steering_request', 'CONTROL'],
  ['run_abandoned', 'CONTROL'],
  ['run_recovered', 'CONTROL'],
  ['rule_matched', undefined],
])('a %s event', (type, permission) => {
  const given = { type, runId: 'r', details: { name: 'n', value: 1 } };
  const others = ['PUBLISH', 'READ', 'SCORE', 'CONTROL', 'MINT', 'ERASE'].filter(
    (name) => name !== permission,
  );

  test(`is refused by every route without ${permission ?? "the owner's token"}, and its batch is kept`, async () => {
    const app = await start(others);
    const answers = [
      await app.graphql(ONE, { event: given }),
      await app.graphql(BATCH, { events: [given, { type: 'note' }] }),
      await app.send('/events', [given, { type: 'note' }]),
    ];
    for (const answer of answers)
      expect(JSON.stringify(answer)).toContain(`event needs the ${permission ? 'permission' : 'server'}`);
    await app.send('/events', [agUi[0], { type: 'CUSTOM', name: type, value: given.details }]);
    await app.send('/v1/traces', traceOf({ 'eventail.type': type, 'event.name': type }));
    const types = (await app.stored()).events.nodes.map((each) => each.type);
    expect([types.includes(type), types.slice(0, 2)]).toEqual([false, ['note', 'note']]);
  });

  test('is stored with it', async () => {
    const server = await startOwned();
    const { url } = server;
    await server.publish([event]);
    const headers = permission ? bearer(await createKey(url, 'a', ['PUBLISH', permission])) : OWNER;
    expect((await query(url, ONE, { event: given }, headers)).publish.status).toBe('STORED');
  });
});
