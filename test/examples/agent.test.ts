import { expect, it } from 'vitest';
import { ROOT, runTool } from '../package/support.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

it('publishes a run with streamed text, a failed tool and a delegate', async () => {
  const { url } = await startServer();
  const env = { ...process.env, EVENTAIL_URL: url };
  const output = await runTool('tsx', ['examples/agent.ts'], { cwd: ROOT, env });
  const { run } = await query(
    url,
    `query ($id: ID!) { run(id: $id) {
      status totalUsage { inputTokens } childRuns { agentNames status parentSpan { name } }
      spans { nodes { name status depth text } } } }`,
    { id: output.trim().split(' ').at(-1) },
  );
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    totalUsage: { inputTokens: 420 + 180 + 610 },
    childRuns: [{ agentNames: ['booker'], status: 'SUCCEEDED', parentSpan: { name: 'ask_booker' } }],
  });
  expect(run.spans.nodes.map(({ depth, name, status }) => `${depth} ${name} ${status}`)).toEqual([
    '0 planner SUCCEEDED',
    '1 scripted-model SUCCEEDED',
    '1 weather SUCCEEDED',
    '1 museums FAILED',
    '1 ask_booker SUCCEEDED',
    '1 scripted-model SUCCEEDED',
  ]);
  expect(run.spans.nodes[1].text).toBe('I will check the weather and the museums, then find a train.');
});
