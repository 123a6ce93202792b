import { expect, test } from 'vitest';
import { post, query, subscribeWs } from '../support/clients.js';
import { openStore } from './history/support.js';
import { hold, serverOn, sharedLog } from './shared-log.js';

const orders = (from, count) =>
  Array.from({ length: count }, (_, at) => ({
    id: `o${from + at}`,
    runId: `r${from + at}`,
    type: 'order',
    details: { item: 'lamp' },
  }));
const notes = (count) => Array.from({ length: count }, () => ({ type: 'note', runId: 'notes' }));
const codeOf = ({ errors }) => errors?.[0].extensions.code;

async function twoServers() {
  const log = sharedLog();
  const [writer, server] = [await openStore('', undefined, log), await serverOn(log)];
  const { headCursor } = await query(server.url, '{ headCursor }');
  return { log, writer, server, after: headCursor };
}

test('a server that has passed a gap gives no reader what lies behind it, until it knows why', async () => {
  const { log, writer, server, after } = await twoServers();
  await writer.publish(orders(0, 5));
  await writer.publish([...orders(5, 5), ...notes(2500)]);
  await writer.expire(5);
  const secondRead = hold(log, 'read', (position) => position > 0);
  void server.store.follower.wake();
  await expect.poll(() => secondRead.held).toBe(1);

  const document = '($after: Cursor) { events(after: $after, filter: { types: ["order"] })';
  const polling = post(server.url, `query ${document} { nodes { id } } }`, { after });
  const subscriber = subscribeWs(server.url, `subscription ${document} { id } }`, { after });
  await expect.poll(() => server.subscriptionCount).toBe(1);
  // A reader that is owed nothing has its answer meanwhile, and by then the others have asked.
  expect((await query(server.url, '{ events(first: 1) { nodes { id } } }')).events.nodes).toEqual([
    { id: 'o5' },
  ]);
  secondRead.release();
  expect(codeOf(await polling)).toBe('CURSOR_EXPIRED');
  await expect.poll(() => codeOf(subscriber)).toBe('CURSOR_EXPIRED');
  expect(subscriber.items).toEqual([]);
});

test.each([
  ['selects bodies', '', 'details'],
  ['filters by text', 'filter: { text: "lamp" }', 'id'],
])('a poller that %s hears of events that another server has removed under it', async (_, filter, field) => {
  const { writer, server, after } = await twoServers();
  await writer.publish(orders(0, 10));
  await server.store.follower.catchUp();
  await writer.expire(5);
  const answer = await post(server.url, `{ events(after: "${after}" ${filter}) { nodes { ${field} } } }`);
  expect([codeOf(answer), answer.data]).toEqual(['CURSOR_EXPIRED', null]);
});

test('a gap that deleteRun has left expires no cursor', async () => {
  const { writer, server, after } = await twoServers();
  await writer.publish(orders(0, 3));
  await server.store.follower.catchUp();
  await writer.deleteRun('r1');
  const { events } = await query(server.url, `{ events(after: "${after}") { nodes { id details } } }`);
  expect(events.nodes.map(({ id }) => id)).toEqual(['o0', 'o2']);
});

test('an export that retention overtakes is cut off, and one that it follows is whole', async () => {
  const { log, writer, server } = await twoServers();
  await writer.publish(orders(0, 1200));
  const exportWhileExpiring = async (heldAt, through) => {
    const gate = hold(log, 'readBodies', (positions) => positions.includes(heldAt));
    const lines = fetch(`${server.url}/events`).then(
      async (response) => (await response.text()).split('\n').length - 1,
    );
    await expect.poll(() => gate.held).toBe(1);
    await writer.expire(through);
    await server.store.follower.catchUp();
    gate.release();
    return lines;
  };
  expect(await exportWhileExpiring(1100, 100)).toBe(1200);
  await expect(exportWhileExpiring(700, 900)).rejects.toThrow('terminated');
});
