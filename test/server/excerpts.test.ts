import { expect, test, vi } from 'vitest';
import { SIZES } from '../../src/store/history/sizes.js';
import { serverWithStore } from '../store/history/support.js';
import { post, query } from '../support/clients.js';

const COUNT = 20;
const PHOTO = 'A'.repeat(300_000);
const WRITER = { authorization: 'Bearer a-write-token-for-this-test' };
const PAGE = '{ runs { nodes { id title request answer } } }';
const range = Array.from({ length: COUNT }, (_, n) => n);

/** Runs whose request and answer each lie beside a photo. Together they are twelve times `responseBytes`. */
async function withPhotos(limits = {}, answer = (n) => `${n} EUR`) {
  const server = await serverWithStore(
    { token: WRITER.authorization.slice(7), limits: { responseBytes: 1_000_000, ...limits } },
    SIZES,
  );
  await server.publish(
    range.flatMap((n) => {
      const ids = { runId: `r${n}`, threadId: `t${n % 2}` };
      return [
        { ...ids, type: 'agent_start', details: { message: `Read receipt ${n}`, photo: PHOTO } },
        { ...ids, type: 'agent_complete', details: { response: answer(n), photo: PHOTO } },
      ];
    }),
  );
  return server;
}

const listed = (n) => ({
  id: `r${n}`,
  title: `Read receipt ${n}`,
  request: `Read receipt ${n}`,
  answer: `${n} EUR`,
});
const byId = (nodes) => nodes.toSorted((a, b) => a.id.slice(1) - b.id.slice(1));

test('a page of runs has its titles and answers, and holds one large body at a time', async () => {
  const { url, store } = await withPhotos();
  const read = store.bodies.read.bind(store.bodies);
  let [reading, most] = [0, 0];
  vi.spyOn(store.bodies, 'read').mockImplementation((...args) => {
    most = Math.max(most, ++reading);
    return read(...args).finally(() => reading--);
  });
  expect(byId((await query(url, PAGE, {}, WRITER)).runs.nodes)).toEqual(range.map(listed));
  expect(most).toBe(1);
});

test('so have a page of threads and a page of spans', async () => {
  const { url } = await withPhotos();
  const document = '{ threads { nodes { title } } spans { nodes { text error } } }';
  const { threads, spans } = await query(url, document, {}, WRITER);
  expect(threads.nodes.map(({ title }) => title).sort()).toEqual(['Read receipt 0', 'Read receipt 1']);
  expect(spans.nodes.map(({ text }) => text).sort()).toEqual(range.map((n) => `${n} EUR`).sort());
});

test('a scoped token gets those of its own runs, and none of an erased run', async () => {
  const { url } = await withPhotos();
  const create = 'mutation { createToken(scope: { threadId: "t1" }) { token } }';
  const reader = { authorization: `Bearer ${(await query(url, create, {}, WRITER)).createToken.token}` };
  const own = range.filter((n) => n % 2 === 1).map(listed);
  expect(byId((await query(url, PAGE, {}, reader)).runs.nodes)).toEqual(own);
  await query(url, 'mutation { deleteRun(id: "r1") }', {}, WRITER);
  expect(byId((await query(url, PAGE, {}, reader)).runs.nodes)).toEqual(own.slice(1));
});

test('answers that are themselves too large for a page are refused', async () => {
  const { url } = await withPhotos({}, () => 'word '.repeat(20_000));
  expect((await post(url, PAGE, {}, WRITER)).errors[0].extensions.limit).toBe('responseBytes');
});

test('the bodies that are read count towards queryCost', async () => {
  const { url } = await withPhotos({ queryCost: 1000 });
  const ask = (count) => {
    const aliases = Array.from({ length: count }, (_, n) => `a${n}: request`).join(' ');
    return post(url, `{ run(id: "r0") { ${aliases} } }`, {}, WRITER);
  };
  expect((await ask(10)).errors).toBeUndefined();
  expect((await ask(100)).errors[0].extensions.limit).toBe('queryCost');
});
