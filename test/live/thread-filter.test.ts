import { describe, expect, test } from 'vitest';
import { PLACES, startAppAt } from '../server/tokens/evicting-app.js';
import { idsOf, WRITER } from '../server/tokens/support.js';
import { subscribeWs } from '../support/clients.js';

const event = (id, threadId) => ({ id, runId: id[0], threadId, type: 'note', metadata: { user: 'ann' } });
/** Run a names its thread late, and b at once. Run c is in another. */
const COMMITS = [
  [event('a1'), event('b1', 't')],
  [event('a2'), event('c1'), event('b2')],
  [event('c2', 'other'), event('a3', 't'), event('b3')],
  [event('a5'), event('d1'), event('d2', 't')],
];
const DUE = ['b1', 'b2', 'a1', 'a2', 'a3', 'b3', 'a5', 'd1', 'd2'];

describe.each(PLACES)('%s', (place) => {
  test.each([
    ['full rights', { threadId: 't' }, DUE],
    ['full rights', { threadId: 't', runId: 'a' }, ['a1', 'a2', 'a3', 'a5']],
    ['full rights', { threadId: 't', since: '2020-01-01T00:00:00Z' }, DUE],
    ['a scoped token', { threadId: 't' }, DUE],
    ['a scoped token', { threadId: 't', since: '2020-01-01T00:00:00Z' }, DUE],
  ])('with %s, the filter %j has all events of the runs in the thread', async (rights, filter, due) => {
    const app = await startAppAt(place);
    const full = { query: app.query, ws: (...given) => subscribeWs(app.url, ...given, WRITER) };
    const reader = rights === 'full rights' ? full : await app.holder({ labels: { user: 'ann' } });
    const subscription = `subscription ($filter: EventFilter, $after: Cursor) {
      events(filter: $filter, after: $after, from: BEGINNING) { id cursor }
    }`;
    const page = async (args, cursor) => {
      const document = `query ($filter: EventFilter, $cursor: Cursor) {
        events(filter: $filter, ${args}) { totalCount nodes { id } }
      }`;
      return (await reader.query(document, { filter, cursor })).events;
    };

    const live = reader.ws(subscription, { filter });
    for (const events of COMMITS) {
      await app.publish(events);
      const { nodes } = await page('after: $cursor');
      await expect.poll(() => idsOf(live.items)).toEqual(idsOf(nodes));
    }
    expect(idsOf(live.items)).toEqual(due);

    await app.settle();
    for (const [at, { cursor }] of live.items.entries()) {
      expect(idsOf((await page('after: $cursor, first: 2', cursor)).nodes)).toEqual(
        due.slice(at + 1, at + 3),
      );
      expect(idsOf((await page('before: $cursor, last: 2', cursor)).nodes)).toEqual(
        due.slice(Math.max(0, at - 2), at),
      );
    }
    const resumed = reader.ws(subscription, { filter, after: live.items[due.indexOf('a1')].cursor });
    await expect.poll(() => idsOf(resumed.items)).toEqual(due.slice(due.indexOf('a2')));
    const byTime = await page('orderBy: TIMESTAMP, after: $cursor');
    expect([byTime.totalCount, idsOf(byTime.nodes).sort()]).toEqual([due.length, due.toSorted()]);
  });
});
