import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { query } from '../support/clients.js';
import { fixture, runCli, startServer } from '../support/servers.js';

const FOLDER = new URL('../../schema/examples/', import.meta.url);
const QUERIES = readdirSync(FOLDER)
  .map((name) => readFileSync(new URL(name, FOLDER), 'utf8'))
  .filter((text) => /^query /m.test(text));

it.each([
  ['bedrock/events.jsonl', true],
  ['chimera/tool_success.jsonl', true],
  ['chimera/plain_answer.jsonl', false],
  ['recordings/ai7.traces.jsonl', true],
])('the example queries have something to show for %s', async (file, hasTools) => {
  const { url } = await startServer();
  expect((await runCli(['import', '--url', url, fixture(file)])).code).toBe(0);
  const answers = {};
  for (const text of QUERIES) answers[/^query (\w+)/m.exec(text)[1]] = await query(url, text);
  const { Chain, Filter, WhatHappened, WhatWasSlow, WhatDidItCost } = answers;

  const [{ chain, span }] = Chain.events.nodes;
  expect(chain.events.length > 1 || Boolean(span.parent)).toBe(true);
  expect(Filter.events.nodes.length > 0).toBe(hasTools);
  for (const { payload } of Filter.events.nodes) expect(payload).not.toEqual({});
  expect(Filter.eventTypes).toContainEqual({ type: 'agent_start', count: expect.any(Number) });
  expect(WhatHappened.runs.nodes[0].spans.nodes).not.toEqual([]);
  expect(WhatWasSlow.spans.nodes).not.toEqual([]);
  // Where no tokens are shown, the answer says why.
  const agents = WhatDidItCost.spanStatsBy.map(({ stats }) => stats);
  expect(agents.some(({ usage }) => usage.totalTokens > 0)).toBe(WhatDidItCost.modelCalls.count > 0);
  expect(agents[0].durationMs.max).toBeGreaterThan(0);
});
