import { expect, test } from 'vitest';
import { copiesOf } from '../../../src/store/history/manifest-blobs.js';
import { startApp } from '../../server/tokens/support.js';
import { post, query } from '../../support/clients.js';
import { DURABLE_STORES } from '../../support/postgres.js';
import { runCli, startServer } from '../../support/servers.js';
import { inStore, storedText } from '../../support/stored-text.js';
import { openStore, SMALL } from './support.js';

const EVENTS = Array.from({ length: 401 }, (_, at) => ({
  id: `e${at}`,
  type: 'note',
  runId: `run ${at % 8}`,
  details: { text: `run ${at % 8} says ${at}` },
}));

/** A store with two runs in each record, in which one byte of one part of the record of runs 0 and 1 is wrong. */
async function damaged(create, part) {
  const path = await create();
  const store = await openStore(path, {
    ...SMALL,
    segmentPositions: 1000,
    blockBytes: 8000,
    mostBlockBytes: 1e6,
    mostBlockEntries: 1000,
  });
  await store.publish(EVENTS);
  await store.seal();
  const [record] = store.history.catalog.live[0].blocks;
  expect(record.entries).toBe(100);
  await store.close();
  const [{ bytes }] = await inStore(path, `SELECT bytes FROM $blobs WHERE id = ${record[part]}`);
  bytes[bytes.length >> 1] ^= 1;
  const value = path.includes('://') ? `'\\x${bytes.toString('hex')}'` : `x'${bytes.toString('hex')}'`;
  await inStore(path, `UPDATE $blobs SET bytes = ${value} WHERE id = ${record[part]}`);
  return {
    path,
    name: `The block ${record.bodies} (100 of the entries from position 1 to 400) is damaged.`,
  };
}

const check = (path, ...flags) => runCli(['check', '--store', path, ...flags]);
const search = (url, text) => post(url, `{ events(filter: { text: "${text}" }) { nodes { id } } }`);

test('a scoped token is told of damage, but not where in the log it is', async () => {
  const { path } = await damaged(DURABLE_STORES[0].create, 'bodies');
  const holder = await (await startApp({ store: path })).holder({ runId: 'run 1' });
  const { errors } = await holder.post('{ event(id: "e1") { details } }');
  const stream = holder.ws('subscription { events(from: BEGINNING) { details } }');
  await expect.poll(() => stream.errors).toBeDefined();
  for (const { message } of [errors[0], stream.errors[0]]) expect(message).toMatch(/^\D+ is damaged\D+$/);
});

for (const { name: kind, skip, create } of DURABLE_STORES) {
  test.skipIf(skip)(
    `on ${kind}, damaged bodies give an error that names their record, and cost no other`,
    async () => {
      const { path, name } = await damaged(create, 'bodies');
      const server = await startServer({ store: path });
      const { data, errors } = await post(
        server.url,
        '{ lost: event(id: "e1") { details } kept: event(id: "e2") { details } }',
      );
      expect(data).toEqual({ lost: null, kept: { details: EVENTS[2].details } });
      expect(errors).toMatchObject([{ message: expect.stringContaining(name) }]);
      expect((await search(server.url, 'run 1 says')).errors[0].message).toContain(name);
      const outcomes = await server.publish([EVENTS[1], EVENTS[2], { type: 'note' }]);
      expect(outcomes.map(({ status }) => status)).toEqual(['REJECTED', 'DUPLICATE', 'STORED']);

      await query(server.url, 'mutation { deleteRun(id: "run 1") }');
      await server.close();
      expect(await storedText(path)).not.toContain('run 1');
      expect(await check(path)).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('(50 of the entries'),
      });
    },
  );

  test.skipIf(skip)(`on ${kind}, damaged headers stop the start until their record is given up`, async () => {
    const { path, name } = await damaged(create, 'headers');
    await expect(startServer({ store: path })).rejects.toThrow(name);
    expect(await check(path)).toMatchObject({
      code: 1,
      stdout: `Sound: 301 entries, 3 sealed blocks.\n${name}\n`,
      stderr: expect.stringContaining('--discard-damaged'),
    });
    expect((await check(path, '--discard-damaged')).code).toBe(0);
    const { url } = await startServer({ store: path });
    const { events } = await query(url, '{ events(first: 1000) { nodes { id details } } }');
    const kept = EVENTS.filter((_, at) => at % 8 > 1 || at === 400);
    expect(events.nodes).toEqual(kept.map(({ id, details }) => ({ id, details })));
  });

  test.skipIf(skip)(
    `on ${kind}, either copy of a manifest is enough, and check mends the other`,
    async () => {
      const path = await create();
      const store = await openStore(path, { ...SMALL, segmentPositions: 140 });
      await store.publish(EVENTS);
      await store.seal();
      const [first, second, third] = store.history.catalog.live.map(({ id }) => copiesOf(id));
      await store.close();
      const cut = (ids) =>
        inStore(path, `UPDATE $blobs SET bytes = substr(bytes, 1, 20) WHERE id IN (${ids})`);
      await cut([first[0], third[1]]);
      await inStore(path, `DELETE FROM $blobs WHERE id = ${second[0]}`);
      const server = await startServer({ store: path });
      const { events } = await query(server.url, '{ events(first: 1000) { nodes { id details } } }');
      expect(events.nodes).toEqual(EVENTS.map(({ id, details }) => ({ id, details })));
      await server.close();
      expect(await check(path)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('Mended 3 manifests.'),
      });
      expect((await check(path)).stdout).not.toContain('Mended');

      const mended = await openStore(path);
      const [{ id }] = mended.history.catalog.live;
      await mended.close();
      await cut(copiesOf(id));
      await expect(startServer({ store: path })).rejects.toThrow(`The manifest ${id} is damaged.`);
    },
  );

  test.skipIf(skip)(`on ${kind}, a damaged filter changes no answer, and is rebuilt`, async () => {
    const { path } = await damaged(create, 'filter');
    const server = await startServer({ store: path });
    expect((await search(server.url, 'run 1 says 393')).data.events.nodes).toEqual([{ id: 'e393' }]);
    await server.close();
    const sound = 'Sound: 401 entries, 4 sealed blocks.\n';
    expect(await check(path)).toMatchObject({ code: 0, stdout: `${sound}Rebuilt 1 search filter.\n` });
    expect(await check(path)).toMatchObject({ code: 0, stdout: sound });
  });
}

test('check derives wrong facts anew, and names a row that cannot be read', async () => {
  const path = await DURABLE_STORES[0].create();
  const store = await openStore(path);
  const call = { type: 'tool_call', details: { tool_name: 'ls' } };
  await store.publish([call, call, call]);
  await store.publish([call]);
  await inStore(path, `UPDATE $rows SET header = replace(header, '"ls"', '"rm"')`);
  await store.seal(3);
  await store.close();
  await inStore(path, `UPDATE $rows SET body = '[' WHERE position = 4`);
  expect(await check(path)).toMatchObject({
    code: 1,
    stdout: 'Sound: 3 entries, 1 sealed block.\nRead 3 events anew.\nThe row at position 4 is damaged.\n',
  });
  const { url } = await startServer({ store: path });
  expect(await query(url, '{ events(filter: { toolName: "ls" }) { totalCount } }')).toEqual({
    events: { totalCount: 3 },
  });
  expect(await check(`${path}.missing`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('There is no store'),
  });
});

test('damage to a row of several events is found in each, and none of them keeps an erased run or stops sealing', async () => {
  const path = await DURABLE_STORES[0].create();
  const first = await openStore(path);
  await first.publish(EVENTS.slice(0, 3));
  await first.publish(EVENTS.slice(3, 4));
  await first.close();
  const [{ body }] = await inStore(path, 'SELECT body FROM $rows WHERE position = 3');
  body[body.length - 3] ^= 1;
  await inStore(path, `UPDATE $rows SET body = x'${body.toString('hex')}' WHERE position = 3`);
  const named = [1, 2, 3].map((position) => `The row at position ${position} is damaged.\n`).join('');
  expect(await check(path)).toMatchObject({ code: 1, stdout: expect.stringContaining(named) });

  const store = await openStore(path);
  await store.deleteRun('run 1');
  await store.seal();
  expect(store.history.catalog.through).toBe(4);
  expect((await store.bodies.read([{ position: 4, bodyBytes: 1 }]))[0].details).toEqual(EVENTS[3].details);
  await store.close();
  expect(await storedText(path)).not.toContain('run 1');
});
