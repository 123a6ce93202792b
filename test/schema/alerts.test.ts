import { expect, test } from 'vitest';
import { query, subscribeWs } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';

const event = (runId, type, second, details = {}, more = {}) => ({
  runId,
  type,
  timestamp: T0 + second,
  details,
  ...more,
});
const failing = (runId) => [
  event(runId, 'agent_start', 0),
  event(runId, 'agent_complete', 9, { success: false }),
];

/** The runs that a subscriber hears of when it returns, before a last one that matches. */
async function heardAfter(filter, before, during) {
  const server = await startServer();
  await server.publish(before);
  const { runs } = await query(server.url, '{ runs { headCursor } }');
  await server.publish([...during, ...failing('last')]);
  const inbox = subscribeWs(
    server.url,
    `subscription { runUpdated(filter: ${filter}, after: "${runs.headCursor}") { id } }`,
  );
  const ids = () => inbox.items.map(({ id }) => id);
  await expect.poll(ids).toContain('last');
  return ids()
    .filter((id) => id !== 'last')
    .sort();
}

test('an alert on failures hears of what failed or was repaired during an outage, and of no other run', async () => {
  const before = [
    ...['fine', 'fails', 'recovers', 'repaired'].map((id) => event(id, 'agent_start', 0)),
    event('recovers', 'tool_start', 1),
    event('recovers', 'tool_error', 2, { error: 'No' }),
    event('repaired', 'error', 1, { error: 'No' }),
  ];
  const during = ['fine', 'fails', 'recovers', 'repaired'].map((id) =>
    event(id, 'agent_complete', 3, { success: id !== 'fails' }),
  );
  expect(await heardAfter('{ status: [FAILED] }', before, during)).toEqual(['fails', 'repaired']);
  expect(await heardAfter('{ hasErrors: true }', before, during)).toEqual(['fails', 'recovers', 'repaired']);
});

test('an alert on duration does not hear of a quick run that gets an event long after its end', async () => {
  const before = [event('quick', 'agent_start', 0), event('quick', 'agent_complete', 1)];
  expect(await heardAfter('{ minDurationMs: 5000 }', before, [event('quick', 'feedback', 600)])).toEqual([]);
});

test('a cost threshold holds at each of some linked turns, exactly at its total too', async () => {
  const server = await startServer();
  await server.publish(
    [0.1, 0.2, 0.3, 0.7].map((cost, at) =>
      event(`r${at}`, 'agent_start', at, { cost }, { id: `e${at}`, parentEventId: at ? `e${at - 1}` : null }),
    ),
  );
  const { runs } = await query(server.url, '{ runs { nodes { totalUsage { cost } } } }');
  for (const [below, { totalUsage }] of runs.nodes.entries()) {
    for (const minCost of [totalUsage.cost, totalUsage.cost - 0.01]) {
      const found = await query(server.url, `{ runs(filter: { minCost: ${minCost} }) { totalCount } }`);
      expect(found.runs.totalCount).toBe(4 - below);
    }
  }
});
