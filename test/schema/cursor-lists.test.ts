import { expect, test } from 'vitest';
import { post, query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

const RANKINGS = ['NEWEST', 'SLOWEST', 'COSTLIEST'];
const page = (field) => (after) =>
  `${field}first: 1, after: ${JSON.stringify(after)}) { pageInfo { endCursor } }`;
const LISTS = [
  page('list: events(orderBy: TIMESTAMP, '),
  ...RANKINGS.map((order) => page(`list: runs(orderBy: ${order}, `)),
  ...RANKINGS.map((order) => page(`list: spans(orderBy: ${order}, `)),
  (after) => `list: run(id: "a") { ${page('spans(')(after)} }`,
];

test("a sorted list's cursor is good for that list in that order, and for no other", async () => {
  const server = await startServer();
  await server.publish(['a', 'a', 'b'].map((runId) => ({ type: 'agent_start', runId })));
  for (const source of LISTS) {
    const { list } = await query(server.url, `{ ${source(null)} }`);
    const { endCursor } = (list.spans ?? list).pageInfo;
    for (const target of [...LISTS, page('events(')]) {
      const { errors } = await post(server.url, `{ ${target(endCursor)} }`);
      expect(errors?.[0].extensions.code, target(endCursor)).toBe(
        target === source ? undefined : 'BAD_USER_INPUT',
      );
    }
  }
});
