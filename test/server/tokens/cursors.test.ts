import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../../src/client/index.js';
import { stopClock } from '../../store/history/support.js';
import { tempDir } from '../../support/servers.js';
import { codeOf, idsOf, startApp } from './support.js';

const ANN = { labels: { user: 'ann' } };
const AFTER = 'query ($after: Cursor) { events(after: $after) { nodes { id } } }';
const OPAQUE = /^[\da-f]{8}-s[\w*-]*\.[\w-]{54}(~[\w.]+)?$/;

const own = (id) => ({ id, type: 'agent_start', runId: id, threadId: 't', metadata: { user: 'ann' } });
const others = (count) => Array.from({ length: count }, () => ({ type: 'step', runId: 'other' }));
const headOf = async (reader) => (await reader.query('{ headCursor }')).headCursor;
const idsAfter = async (reader, after) => idsOf((await reader.query(AFTER, { after })).events.nodes);

/** The ids of a stream, as they come. */
async function streamIds({ url }, { headers }, query) {
  const abort = new AbortController();
  onTestFinished(() => abort.abort());
  const response = await fetch(`${url}/graphql?${new URLSearchParams({ query })}`, {
    headers: { ...headers, accept: 'text/event-stream' },
    signal: abort.signal,
  });
  const texts = [];
  const sink = new WritableStream({ write: (more) => void texts.push(more) });
  response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(sink)
    .catch(() => {});
  return () => [...texts.join('').matchAll(/^id: (.*)$/gm)].map(([, id]) => id);
}

// The client drops an event whose cursor does not sort after its last one.
test("the cursors of a run that joins late sort after the one before, though that one's event is erased", async () => {
  const app = await startApp();
  const holder = await app.holder({ labels: { user: 'ann' } });
  await app.publish([{ id: 'early', type: 'step', runId: 'late' }]);
  const earlyAt = Date.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(earlyAt + 1);
  await app.publish([{ type: 'step', runId: 'other' }]);
  const { headCursor } = await holder.query('{ headCursor }');
  await app.publish([{ id: 'joins', type: 'step', runId: 'late', metadata: { user: 'ann' } }]);
  await app.query('mutation { deleteRun(id: "other") }');

  const resumed = holder.ws(`subscription { events(after: "${headCursor}") { id cursor } }`);
  await expect.poll(() => resumed.items.map(({ id }) => id)).toEqual(['early', 'joins']);
  const cursors = [headCursor, ...resumed.items.map(({ cursor }) => cursor)];
  expect(cursors.toSorted()).toEqual(cursors);
});

test('every cursor that a token gets is opaque: in each list, and as the ids of a stream', async () => {
  const app = await startApp();
  const holder = await app.holder(ANN);
  const events = await streamIds(app, holder, 'subscription { events { id } }');
  const runs = await streamIds(app, holder, 'subscription { runUpdated { id } }');
  await app.publish([...others(5), own('a'), ...others(5), own('b')]);
  await expect.poll(() => [events().length, runs().length]).toEqual([3, 2]);
  const page = 'edges { cursor } pageInfo { startCursor endCursor } headCursor';
  const answer = await holder.query(`{
    headCursor events { ${page} } byTime: events(orderBy: TIMESTAMP) { ${page} } runs { ${page} } spans { ${page} }
    threads { ${page} } thread(id: "t") { runs { ${page} } } chain(eventId: "a") { events { cursor } }
    run(id: "a") { events { ${page} } spans { ${page} nodes { start { cursor } } } }
  }`);
  const inAnswer = [...JSON.stringify(answer).matchAll(/ursor":"(.*?)"/g)].map(([, cursor]) => cursor);
  expect(inAnswer).toHaveLength(40);
  for (const cursor of [...inAnswer, ...events(), ...runs()]) expect(cursor).toMatch(OPAQUE);
  expect(await idsAfter(holder, events()[0])).toEqual(['a', 'b']);
  expect(await idsAfter(holder, events()[1])).toEqual(['b']);
});

test("a head cursor is new each time, and its readable part changes only with the token's own events", async () => {
  const app = await startApp();
  const holder = await app.holder(ANN);
  const readable = (cursor) => cursor.slice(0, cursor.indexOf('_'));
  const heads = [];
  for (const events of [[], others(3), [own('a')], [], others(1), others(900), [own('b'), ...others(2)]]) {
    if (events.length > 0) await app.publish(events);
    heads.push(await headOf(holder));
  }
  const kinds = [...new Set(heads.map(readable))];
  expect(heads.map((head) => kinds.indexOf(readable(head)))).toEqual([0, 0, 1, 1, 1, 1, 2]);
  expect(new Set(heads.map((head) => head.slice(-54))).size).toBe(heads.length);
  expect(new Set(heads.map(({ length }) => length)).size).toBe(1);
  const [a, b] = (await holder.query('{ events { nodes { cursor } } }')).events.nodes;
  const inOrder = [...heads.slice(0, 2), a.cursor, ...heads.slice(2, 6), b.cursor, heads[6]];
  expect(inOrder.toSorted()).toEqual(inOrder);
});

test('a quiet stream is told of progress whether or not the store has had an event', async () => {
  const app = await startApp();
  const holder = await app.holder(ANN);
  await app.publish([own('a')]);
  const after = await headOf(holder);
  const ids = await streamIds(app, holder, `subscription { events(after: "${after}") { id } }`);
  await expect.poll(ids).toEqual(['start']);
  await app.server.close();
  await expect.poll(() => ids().length).toBe(2);
  expect(ids()[1] > after).toBe(true);
});

test('cursors outlive the token, the write token and the server, and serve the backend too', async () => {
  const store = join(tempDir(), 'events.db');
  const first = await startApp({ store, token: 'an-earlier-token' });
  const writer = createClient({ url: first.url, token: 'an-earlier-token' });
  const { createToken } = await writer.query('mutation { createToken(scope: { threadId: "t" }) { token } }');
  await first.server.publish([own('a'), ...others(3), own('b')]);
  const before = createClient({ url: first.url, token: createToken.token });
  const { events } = await before.query('{ events(first: 1) { pageInfo { endCursor } } }');
  await Promise.all([writer.close(), before.close(), first.server.close()]);

  const app = await startApp({ store });
  const after = events.pageInfo.endCursor;
  expect(await idsAfter(await app.holder(ANN), after)).toEqual(['b']);
  const backend = createClient({ url: app.url, token: 'write-token' });
  onTestFinished(() => backend.close());
  const got = [];
  const document =
    'subscription ($after: Cursor) { events(after: $after, filter: { threadId: "t" }) { id } }';
  backend.subscribe(document, { after }, { next: ({ events }) => got.push(events.id) });
  await expect.poll(() => got).toEqual(['b']);
});

test('a plain cursor that was saved still works, also once its event is erased, and sorts before all new ones', async () => {
  const app = await startApp();
  const holder = await app.holder(ANN);
  const saved = [await headOf(app)];
  const { results } = await app.publish([own('a'), own('b'), ...others(1)]);
  saved.push(...results.map(({ event }) => event.cursor));
  const savedAt = Date.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(savedAt + 1);
  await app.publish([own('c')]);
  const read = () => Promise.all(saved.map((after) => idsAfter(holder, after)));
  expect(await read()).toEqual([['a', 'b', 'c'], ['b', 'c'], ['c'], ['c']]);
  await app.query('mutation { a: deleteRun(id: "a") other: deleteRun(id: "other") }');
  expect(await read()).toEqual([['b', 'c'], ['b', 'c'], ['c'], ['c']]);
  const { events } = await holder.query('{ events { nodes { cursor } } }');
  expect(events.nodes[0].cursor > saved.at(-1)).toBe(true);
});

test('a plain cursor that is made up gets one answer, wherever it points, and guesses soon run out', async () => {
  const passTime = stopClock();
  const app = await startApp();
  await app.publish([...others(20), own('a')]);
  passTime(1000);
  await app.publish(others(20));
  passTime(60_000);
  const real = (await app.query('{ event(id: "a") { cursor } }')).event.cursor;
  const [log, , stamp] = real.split('-');
  const at = (position, rest) => `${log}-${position.toString(16).padStart(12, '0')}${rest}`;
  const forged = [
    at(1, ''),
    at(21, '-zzzzzzzzz'),
    at(41, '-zzzzzzzzz'),
    at(42, '-zzzzzzzzz'),
    at(30, `-${stamp}`),
    at(99, `-${stamp}`),
  ];
  const subscribe = (holder, after) => holder.sse(`subscription { events(after: "${after}") { id } }`);

  const [holder, streamer] = [await app.holder(ANN), await app.holder(ANN)];
  const answers = await Promise.all(forged.map((after) => holder.post(AFTER, { after })));
  expect(codeOf(answers[0])).toBe('UNKNOWN_CURSOR');
  for (const answer of answers) expect(answer).toEqual(answers[0]);
  const streams = forged.map((after) => subscribe(streamer, after));
  await expect.poll(() => streams.every(({ errors }) => errors)).toBe(true);
  for (const { errors } of streams) expect(errors).toEqual(streams[0].errors);

  expect(await idsAfter(holder, real)).toEqual([]);
  for (const after of forged) await holder.post(AFTER, { after });
  expect(await holder.post(AFTER, { after: real })).toEqual(answers[0]);
  expect(await idsAfter(holder, await headOf(holder))).toEqual([]);
});
