import { describe, expect, it, test } from 'vitest';
import { bearer, codeOf, startApp } from '../server/tokens/support.js';
import { post, query } from '../support/clients.js';
import { STORES } from '../support/postgres.js';
import { startServer } from '../support/servers.js';
import { storedText } from '../support/stored-text.js';
import { serverWithStore } from './history/support.js';

const ERASE = `mutation ($filter: EventFilter!, $dryRun: Boolean! = false) {
  eraseEvents(filter: $filter, dryRun: $dryRun) { runs events }
}`;
const ALL =
  '{ events(first: 1000) { nodes { id details metadata span { name } } } spans { nodes { name } } agents { name } }';

/** Tool calls without a run, of two users in turn. */
const calls = (from, count) =>
  Array.from({ length: count }, (_, at) => {
    const user = at % 2 ? 'heron' : 'zebra';
    const details = { tool_name: `${user} tool`, arguments: `${user} asks` };
    return { id: `${user} ${from + at}`, type: 'tool_start', agentName: user, details, metadata: { user } };
  });

for (const { name, skip, create } of STORES) {
  describe.skipIf(skip)(`on ${name}`, () => {
    it('eraseEvents leaves no text in rows, records or other servers, and takes nothing else', async () => {
      const store = await create();
      const server = await serverWithStore({ store });
      const servers = name === 'PostgreSQL' ? [server, await startServer({ store })] : [server];
      const inRun = {
        id: 'in a run',
        type: 'agent_start',
        runId: 'r',
        parentEventId: 'x',
        metadata: { kind: 'a' },
      };
      await server.publish([{ id: 'x', type: 'note', metadata: { kind: 'a' } }, inRun, ...calls(0, 100)]);
      if (name !== 'memory') await server.store.seal();
      await server.publish(calls(100, 100));
      const places = servers.map(
        ({ url }) =>
          async () =>
            JSON.stringify(await query(url, ALL)),
      );
      if (name !== 'memory') places.push(() => storedText(store));
      const users = async (place) => [...new Set((await place()).match(/zebra|heron/g))].sort();

      const erase = async (filter, dryRun) =>
        (await query(server.url, ERASE, { filter, dryRun })).eraseEvents;
      expect(await erase({ metadata: { user: 'zebra' } }, true)).toEqual({ runs: 0, events: 100 });
      for (const place of places) await expect.poll(() => users(place)).toEqual(['heron', 'zebra']);
      expect(await erase({ text: 'Zebra asks' })).toEqual({ runs: 0, events: 100 });
      expect(await erase({ metadata: { kind: 'a' } })).toEqual({ runs: 0, events: 1 });
      for (const place of places) await expect.poll(() => users(place)).toEqual(['heron']);
      const left = await query(server.url, ALL);
      expect(left.events.nodes).toHaveLength(101);
      if (name === 'memory') return;

      await server.close();
      expect(await query((await startServer({ store })).url, ALL)).toEqual(left);
    });
  });
}

test('it goes through more events than one tombstone takes, down to the last', async () => {
  const server = await startServer();
  await server.publish(calls(0, 5000));
  for (const agentName of ['zebra', 'heron'])
    expect((await query(server.url, ERASE, { filter: { agentName } })).eraseEvents.events).toBe(2500);
  await server.publish(calls(0, 2));
  expect(await query(server.url, '{ events { totalCount } }')).toEqual({ events: { totalCount: 2 } });
});

test('a filter that is blank or names a run is refused, and so is any token but the write token', async () => {
  const app = await startApp({ readToken: 'read-token' });
  await app.publish(calls(0, 2));
  const writer = bearer('write-token');
  const blanks = [
    {},
    { text: ' ' },
    { types: [] },
    { types: [''] },
    { metadata: {} },
    { types: ['*'], agentName: null },
  ];
  for (const filter of [...blanks, { runId: 'r' }])
    expect(codeOf(await post(app.url, ERASE, { filter }, writer)), JSON.stringify(filter)).toBe(
      'BAD_USER_INPUT',
    );
  const unset =
    'mutation ($name: String) { eraseEvents(filter: { types: ["*"], agentName: $name }) { events } }';
  expect(codeOf(await post(app.url, unset, {}, writer))).toBe('BAD_USER_INPUT');

  const holder = await app.holder({ threadId: 't' }, { canScore: true });
  for (const headers of [bearer('read-token'), holder.headers])
    for (const dryRun of [true, false])
      expect(codeOf(await post(app.url, ERASE, { filter: { types: ['*'] }, dryRun }, headers))).toBe(
        'FORBIDDEN',
      );
  expect(await app.query('{ events { totalCount } }')).toEqual({ events: { totalCount: 2 } });
});
