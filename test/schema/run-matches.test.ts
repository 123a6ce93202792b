import { expect, test } from 'vitest';
import { post, publish, query, subscribeWs } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const OWNER = { authorization: 'Bearer a-write-token' };
const COMPARE = `query ($filter: RunFilter!) {
  all: runs { nodes { id matches(filter: $filter) } }
  listed: runs(filter: $filter) { nodes { id } }
}`;

async function serverWithRuns() {
  const server = await startServer({ token: 'a-write-token' });
  const run = (runId, user, message) => ({
    type: 'run_start',
    runId,
    details: { message },
    metadata: { user },
  });
  await publish(
    server.url,
    [
      run('open', 'ann', 'Book a flight'),
      { type: 'tool_call', runId: 'open', details: { tool_name: 'pay', arguments: { card: 'hidden-card' } } },
      run('done', 'ann', 'Find a hotel'),
      { type: 'run_complete', runId: 'done' },
      { type: 'run_score', runId: 'done', details: { name: 'thumbs', value: 1 } },
      run('failed', 'bob', 'Book a table'),
      { type: 'run_complete', runId: 'failed', details: { success: false } },
    ],
    OWNER,
  );
  return server;
}

async function matching(url, filter, headers) {
  const { all, listed } = await query(url, COMPARE, { filter }, headers);
  const ids = all.nodes.filter(({ matches }) => matches).map(({ id }) => id);
  expect(ids).toEqual(listed.nodes.map(({ id }) => id));
  return ids.sort();
}

test.each([
  [{}, ['done', 'failed', 'open']],
  [{ id: 'done' }, ['done']],
  [{ id: '' }, ['done', 'failed', 'open']],
  [{ status: ['RUNNING', 'FAILED'] }, ['failed', 'open']],
  [{ labels: { user: 'ann' } }, ['done', 'open']],
  [{ metadata: { user: 'bob' } }, ['failed']],
  [{ text: 'book', labels: { user: 'ann' } }, ['open']],
  [{ score: { name: 'thumbs', min: 1 } }, ['done']],
  [{ isRoot: false }, []],
])('it agrees with `runs` on %j', async (filter, expected) => {
  const { url } = await serverWithRuns();
  expect(await matching(url, filter, OWNER)).toEqual(expected);
});

test('a scoped token matches only what it sees, and filter keys keep their guards', async () => {
  const { url } = await serverWithRuns();
  const mint = 'mutation { createToken(scope: { labels: { user: "ann" } }) { token } }';
  const ann = { authorization: `Bearer ${(await query(url, mint, {}, OWNER)).createToken.token}` };
  expect(await matching(url, { text: 'book' }, ann)).toEqual(['open']);
  expect(await matching(url, { text: 'hidden-card' }, OWNER)).toEqual(['open']);
  expect(await matching(url, { text: 'hidden-card' }, ann)).toEqual([]);

  const { errors } = await post(url, '{ run(id: "open") { matches(filter: { minCost: 1 }) } }', {}, ann);
  expect(errors[0].message).toBe('To use RunFilter.minCost, a scoped token must be made with USAGE.');
});

test('it tells a subscriber that a run has left its filter', async () => {
  const { url } = await serverWithRuns();
  const { headCursor } = await query(url, '{ headCursor }', {}, OWNER);
  const document = `subscription ($filter: RunFilter!, $after: Cursor) {
    runUpdated(filter: $filter, after: $after) { id matches(filter: $filter) }
  }`;
  const box = subscribeWs(url, document, { filter: { status: ['RUNNING'] }, after: headCursor }, OWNER);
  await publish(url, [{ type: 'step', runId: 'open' }], OWNER);
  await expect.poll(() => box.items.at(-1)).toEqual({ id: 'open', matches: true });
  await publish(url, [{ type: 'run_complete', runId: 'open' }], OWNER);
  await expect.poll(() => box.items.at(-1)).toEqual({ id: 'open', matches: false });
});
