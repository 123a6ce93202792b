import { expect, it } from 'vitest';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

/** A boss that costs 1 and fails nowhere, above a delegate's delegate that costs 5 and fails; and a loner that costs 3. */
async function family() {
  const server = await startServer();
  const run = (runId, parentEventId, end) => [
    { id: runId, runId, parentEventId, type: 'agent_start', agentName: `${runId}-agent` },
    { runId, parentEventId: runId, type: 'agent_end', details: end },
  ];
  await server.publish([
    ...run('boss', null, { total_cost: 1 }),
    ...run('middle', 'boss', {}),
    ...run('worker', 'middle', { total_cost: 5, success: false }),
    ...run('29873b2e-63e8', null, { total_cost: 3, note: 'A needle' }),
    { runId: 'boss', type: 'compaction' },
  ]);
  return server;
}

it('searches ids, agents and types as well as text, and leaves `text` to the details', async () => {
  const { url } = await family();
  const found = async (filter) => {
    const { runs } = await query(
      url,
      'query ($filter: RunFilter) { runs(filter: $filter) { nodes { id } } }',
      { filter },
    );
    return runs.nodes.map(({ id }) => id);
  };
  expect(await found({ search: '3B2E-63' })).toEqual(['29873b2e-63e8']);
  expect(await found({ search: 'needle' })).toEqual(['29873b2e-63e8']);
  expect(await found({ search: 'middle-agent' })).toEqual(['middle']);
  expect(await found({ search: 'compact' })).toEqual(['boss']);
  expect(await found({ text: 'compact' })).toEqual([]);
  expect(await found({ search: 'compact', text: 'needle' })).toEqual([]);
});

it("ranks and counts failures with a run's delegates, at any depth", async () => {
  const { url } = await family();
  const { runs } = await query(
    url,
    '{ runs(filter: { isRoot: true }, orderBy: COSTLIEST_IN_TOTAL) { nodes { id errorCount totalErrorCount } } }',
  );
  expect(runs.nodes).toEqual([
    { id: 'boss', errorCount: 0, totalErrorCount: 1 },
    { id: '29873b2e-63e8', errorCount: 0, totalErrorCount: 0 },
  ]);
});

it('sums up an event with the telling values first, in either spelling, and tells a failure', async () => {
  const server = await startServer();
  await server.publish([
    {
      type: 'tool_error',
      details: { callId: 'c', arguments: { n: 1 }, error: 'No\nway', toolName: 'add', empty: null },
    },
    { type: 'tool_result', details: { output: 'x'.repeat(5000), success: true } },
    { type: 'tool_result', details: { success: false } },
  ]);
  expect((await query(server.url, '{ events { nodes { summary isFailure } } }')).events.nodes).toEqual([
    { summary: 'add · No way · arguments: {"n":1}', isFailure: true },
    { summary: `${'x'.repeat(160)}… · success: true`, isFailure: false },
    { summary: 'success: false', isFailure: true },
  ]);
});
