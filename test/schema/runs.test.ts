import { describe, expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { bedrockEvents, chimeraEvents, readJson, script } from '../support/samples.js';
import { startServer } from '../support/servers.js';

async function serverWith(events) {
  const server = await startServer();
  await server.publish(events);
  return server;
}

describe('the Bedrock Swarm recording', () => {
  const events = bedrockEvents();
  const count = (type) => events.filter((event) => event.type === type).length;
  const runOf = (name) => {
    const [first] = readJson('bedrock/expected.json').scenarios.find((each) => each.name === name).event_ids;
    return events.find(({ id }) => id === first).runId;
  };

  test('has the outcomes of its end events', async () => {
    const { url } = await serverWith(events);
    const { spanStatsBy } = await query(
      url,
      '{ spanStatsBy(groupBy: [KIND]) { kind stats { count succeeded failed } } }',
    );
    expect(spanStatsBy).toEqual([
      {
        kind: 'TOOL',
        stats: { count: count('tool_start'), succeeded: count('tool_complete'), failed: count('tool_error') },
      },
      {
        kind: 'AGENT',
        stats: { count: count('agent_start'), succeeded: count('agent_complete'), failed: count('error') },
      },
    ]);
  });

  test('has three sibling tools under one agent, though two have no link', async () => {
    const { url } = await serverWith(events);
    const { run } = await query(
      url,
      `{ run(id: "${runOf('several_tools')}") { title spans { nodes { kind depth text children { totalCount } } } } }`,
    );
    const tool = { kind: 'TOOL', depth: 1, text: null, children: { totalCount: 0 } };
    expect(run).toEqual({
      title: 'Work out 2+2, 3*3 and 2+2 again',
      spans: {
        nodes: [
          { kind: 'AGENT', depth: 0, text: '4, 9 and 4.', children: { totalCount: 3 } },
          tool,
          tool,
          tool,
        ],
      },
    });
  });

  test.each([false, true])(
    "leads from send_message to the delegate's run and back (reversed: %s)",
    async (reversed) => {
      const { url } = await serverWith(reversed ? events.toReversed() : events);
      const id = runOf('send_message');
      const data = await query(
        url,
        `{
      run(id: "${id}") { spans(filter: { kind: [TOOL] }) { nodes { status childRuns { agentNames parentRun { id } parentSpan { name } } } } }
      delegates: runs(filter: { isRoot: false }) { totalCount }
      spanStats(filter: { rootRunId: "${id}" }) { count }
    }`,
      );
      expect(data).toEqual({
        run: {
          spans: {
            nodes: [
              {
                status: 'SUCCEEDED',
                childRuns: [
                  { agentNames: ['calculator'], parentRun: { id }, parentSpan: { name: 'send_message' } },
                ],
              },
            ],
          },
        },
        delegates: { totalCount: 1 },
        spanStats: { count: 4 },
      });
    },
  );

  test('has runs that succeeded around a failed tool', async () => {
    const { url } = await serverWith(events);
    const { runs } = await query(
      url,
      '{ runs(filter: { hasErrors: true, status: [SUCCEEDED] }) { nodes { id errorCount error } } }',
    );
    const names = ['unknown_tool', 'second_of_three_tools_fails', 'failing_tool'];
    expect(runs.nodes).toEqual(names.map((name) => ({ id: runOf(name), errorCount: 1, error: null })));
  });
});

describe('the Chimera runs', () => {
  const results = readJson('chimera/results.json');
  const all = Object.keys(results).flatMap(chimeraEvents);

  test('have the tokens of their responses, and a cost only where one is reported', async () => {
    const server = await startServer({ prices: 'off' });
    await server.publish(all);
    const { url } = server;
    for (const [name, { events: eventCount, result }] of Object.entries(results)) {
      const events = chimeraEvents(name);
      const sum = (key) =>
        events
          .filter(({ type }) => type === 'model_response')
          .reduce((total, { details }) => total + details[key], 0);
      const priced = events.some(({ type }) => type === 'agent_end');
      const [inputTokens, outputTokens] = [sum('input_tokens'), sum('output_tokens')];
      const usage = {
        inputTokens,
        outputTokens,
        totalTokens: inputTokens + outputTokens,
        cost: priced ? result.cost : null,
      };
      const fields = 'usage { inputTokens outputTokens totalTokens cost }';
      expect(
        await query(
          url,
          `{ run(id: "${name}") { eventCount ${fields} } spanStats(filter: { runId: "${name}" }) { unpriced ${fields} } }`,
        ),
      ).toEqual({
        run: { eventCount, usage },
        spanStats: {
          unpriced: priced ? 0 : events.filter(({ type }) => type === 'model_response').length,
          usage,
        },
      });
    }
  });

  test('say how they ended, and count a repeated failure once', async () => {
    const { url } = await serverWith(all);
    const { runs } = await query(url, '{ runs { nodes { id status error errorCount } } }');
    const notable = runs.nodes
      .filter((run) => run.status !== 'SUCCEEDED' || run.errorCount)
      .sort((a, b) => a.id.localeCompare(b.id));
    expect(notable).toEqual([
      { id: 'cancelled', status: 'CANCELLED', error: null, errorCount: 0 },
      {
        id: 'loop_break',
        status: 'RUNNING',
        error: 'Same tool call repeated 3 times (sig=c1b94075...)',
        errorCount: 0,
      },
      { id: 'max_steps', status: 'FAILED', error: 'max steps reached', errorCount: 1 },
      { id: 'tool_failure', status: 'SUCCEEDED', error: null, errorCount: 1 },
    ]);
    const data = await query(
      url,
      '{ all: errorPatterns { pattern count toolNames } errors: errorPatterns(filter: { types: ["error"] }) { pattern } }',
    );
    expect(data).toEqual({
      all: [
        { pattern: 'File not found: <path>', count: 1, toolNames: ['read_file'] },
        { pattern: 'max steps reached', count: 1, toolNames: [] },
      ],
      errors: [{ pattern: 'File not found: <path>' }, { pattern: 'max steps reached' }],
    });
  });

  test('abandon a turn when the next begins', async () => {
    const { url } = await serverWith(chimeraEvents('permission_ask_approved'));
    const { spans } = await query(url, '{ spans(filter: { kind: [TURN] }) { nodes { status text } } }');
    expect(spans.nodes).toEqual([
      { status: 'SUCCEEDED', text: 'Written.' },
      { status: 'ABANDONED', text: null },
    ]);
  });
});

test("a delegate's usage counts in the total only, and runs that delegate to each other end", async () => {
  const costs = (cost, runId, parentEventId) => ['agent_start', { cost }, { runId, parentEventId }];
  const { url } = await serverWith(
    script([
      costs(1, 'a'),
      costs(2, 'b', 'e0'),
      costs(4, 'c', 'e1'),
      costs(8, 'x', 'e4'),
      costs(16, 'y', 'e3'),
    ]),
  );
  const { runs } = await query(
    url,
    '{ runs(orderBy: COSTLIEST) { nodes { id usage { cost } totalUsage { cost } } } }',
  );
  expect(runs.nodes.map((run) => `${run.id} ${run.usage.cost} ${run.totalUsage.cost}`)).toEqual([
    'y 16 24',
    'x 8 24',
    'c 4 4',
    'b 2 6',
    'a 1 7',
  ]);
});

test("runs filter on their first event's metadata, and a pattern's events page newest first", async () => {
  const fail = (runId, env, seconds) => [
    'error',
    { error: `Timeout after ${seconds}s` },
    { runId, metadata: { env } },
  ];
  const { url } = await serverWith(script([fail('a', 'dev', 1), fail('a', 'prod', 2), fail('b', 'prod', 3)]));
  const document = `query ($after: Cursor) {
    runs(filter: { metadata: { env: "prod" } }) { nodes { id } }
    errorPatterns { count events(first: 2, after: $after) { nodes { id } pageInfo { endCursor hasNextPage } } }
  }`;
  const first = await query(url, document);
  expect(first).toMatchObject({
    runs: { nodes: [{ id: 'b' }] },
    errorPatterns: [
      { count: 3, events: { nodes: [{ id: 'e2' }, { id: 'e1' }], pageInfo: { hasNextPage: true } } },
    ],
  });
  const second = await query(url, document, { after: first.errorPatterns[0].events.pageInfo.endCursor });
  expect(second.errorPatterns[0].events).toMatchObject({
    nodes: [{ id: 'e0' }],
    pageInfo: { hasNextPage: false },
  });
});
