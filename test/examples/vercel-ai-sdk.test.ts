import { expect, it } from 'vitest';
import { ROOT, runTool } from '../package/support.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';

it('prints the id of a run that has its tool and its streamed answer', async () => {
  const { url } = await startServer();
  const env = { ...process.env, EVENTAIL_URL: url };
  const output = await runTool('tsx', ['examples/vercel-ai-sdk.ts'], { cwd: ROOT, env });
  const [, id, answer] = /^Run (\S+)\n(.*)/.exec(output);
  expect(answer).toBe('It is 18 °C and sunny in Lisbon.');
  const { run } = await query(
    url,
    `{ run(id: "${id}") { status threadId spans { nodes { kind name text } } } }`,
  );
  expect(run).toMatchObject({ status: 'SUCCEEDED', threadId: 'example' });
  expect(run.spans.nodes).toMatchObject([
    { kind: 'RUN' },
    { kind: 'AGENT', name: 'forecaster' },
    { kind: 'MODEL' },
    { kind: 'TOOL', name: 'weather' },
    { kind: 'MODEL', text: answer },
  ]);
});
