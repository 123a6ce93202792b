import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { query } from '../support/clients.js';
import { script, T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';

async function runOf(rows, fields) {
  const server = await startServer();
  const results = await server.publish(script(rows));
  expect(results.filter(({ status }) => status !== 'STORED')).toEqual([]);
  return (await query(server.url, `{ run(id: "r") { ${fields} } }`)).run;
}

/** The run's status, then a line for each span, indented by depth, with its duration in seconds. */
async function tree(rows) {
  const { status, spans } = await runOf(rows, 'status spans { nodes { depth name status durationMs } }');
  const seconds = (ms) => (ms === null ? '' : ` ${ms / 1000}`);
  return [
    status,
    ...spans.nodes.map(
      (span) => `${'  '.repeat(span.depth)}${span.name} ${span.status}${seconds(span.durationMs)}`,
    ),
  ];
}

const under = (parentEventId) => ({ parentEventId });
const by = (agentName) => ({ agentName });
const call = (tool_name, call_id = undefined) => ['tool_call', { tool_name, call_id }];

describe('an end belongs to', () => {
  test('its parent before its call id', async () => {
    expect(
      await tree([call('a', '1'), call('b', '2'), ['tool_result', { call_id: '2' }, under('e0')]]),
    ).toEqual(['RUNNING', 'a SUCCEEDED 2', 'b RUNNING']);
  });

  test('the latest open start of its name, and never that of another call', async () => {
    const rows = [
      call('a'),
      call('a'),
      call('b'),
      call('c', '1'),
      ['tool_error', { tool_name: 'a' }],
      ['tool_result', { tool_name: 'c', call_id: '2' }],
    ];
    expect(await tree(rows)).toEqual(['RUNNING', 'a RUNNING', 'a FAILED 3', 'b RUNNING', 'c RUNNING']);
  });

  test('its start even if a tie or a skewed clock puts it first', async () => {
    const rows = [
      ['tool_result', { call_id: '1' }],
      call('a', '1'),
      ['model_response', {}, under('e3')],
      ['model_request'],
    ];
    expect(await tree(rows)).toEqual(['SUCCEEDED', 'a SUCCEEDED 0', 'model SUCCEEDED 0']);
  });

  test('the task with its id', async () => {
    const rows = [
      ['task_created', { task_id: 1 }],
      ['task_created', { task_id: 2 }],
      ['task_completed', { task_id: 1 }],
    ];
    expect(await tree(rows)).toEqual(['RUNNING', 'task SUCCEEDED 2', 'task RUNNING']);
  });
});

describe('an error', () => {
  test('fails the span that it names, and a failed tool does not fail its agent', async () => {
    const rows = [['agent_start'], call('a'), ['error', {}, under('e1')], ['agent_complete']];
    expect(await tree(rows)).toEqual(['SUCCEEDED', 'agent SUCCEEDED 3', '  a FAILED 1']);
  });

  test('else fails the innermost agent, unless it is recoverable', async () => {
    const rows = [
      ['agent_start'],
      ['error', { recoverable: true }],
      ['turn_start'],
      ['error', { error: 'No.' }],
    ];
    expect(await tree(rows)).toEqual(['FAILED', 'agent FAILED 3', '  turn ABANDONED']);
    expect(await runOf(rows, 'error errorCount')).toEqual({ error: 'No.', errorCount: 2 });
  });

  test('is overruled by a later end, and the work in between stays in the agent', async () => {
    const rows = [['agent_start'], ['error'], ['turn_start'], ['turn_end'], ['agent_complete']];
    expect(await tree(rows)).toEqual(['SUCCEEDED', 'agent SUCCEEDED 4', '  turn SUCCEEDED 1']);
  });

  test('fails a run that has no spans', async () => {
    expect(await runOf([['error', { error: 'Early.' }]], 'status error')).toEqual({
      status: 'FAILED',
      error: 'Early.',
    });
  });
});

describe('a span is abandoned', () => {
  test('when the span around it ends, until a late end repairs it', async () => {
    const rows = [
      ['agent_start'],
      call('a', '1'),
      call('b', '2'),
      ['agent_complete'],
      ['tool_result', { call_id: '2' }],
    ];
    expect(await tree(rows)).toEqual(['SUCCEEDED', 'agent SUCCEEDED 3', '  a ABANDONED', '  b SUCCEEDED 2']);
  });

  test('when its agent starts again, unless a tool is open', async () => {
    const rows = [
      ['agent_start'],
      ['agent_start'],
      call('spawn'),
      ['agent_start'],
      ['agent_end'],
      ['tool_result'],
      ['agent_end'],
    ];
    expect(await tree(rows)).toEqual([
      'ABANDONED',
      'agent ABANDONED',
      'agent SUCCEEDED 5',
      '  spawn SUCCEEDED 3',
      '    agent SUCCEEDED 1',
    ]);
  });

  test('after an hour of silence, and is running at once before that', async () => {
    const server = await startServer();
    await server.publish(script([['agent_start']]));
    const read = () =>
      query(
        server.url,
        '{ run(id: "r") { status durationMs } span(id: "e0") { status durationMs } spanStats { running abandoned successRate } }',
      );
    const state = (status, running) => ({
      run: { status, durationMs: null },
      span: { status, durationMs: null },
      spanStats: { running, abandoned: 1 - running, successRate: null },
    });
    expect(await read()).toEqual(state('RUNNING', 1));
    vi.setSystemTime(Date.now() + 3_601_000);
    onTestFinished(() => vi.useRealTimers());
    expect(await read()).toEqual(state('ABANDONED', 0));
  });
});

test('agents that work side by side keep their own spans', async () => {
  const rows = [
    ['run_start'],
    ['agent_start', {}, by('ada')],
    ['agent_start', {}, by('bob')],
    [...call('a'), by('ada')],
    ['agent_complete', {}, by('ada')],
  ];
  expect(await tree(rows)).toEqual([
    'RUNNING',
    'run RUNNING',
    '  ada SUCCEEDED 3',
    '    a ABANDONED',
    '  bob RUNNING',
  ]);
});

test('an external agent lies in its caller and takes none of its ends', async () => {
  const rows = [
    ['agent_start'],
    ['external_agent_start', { agent_name: 'x' }],
    ['cancellation'],
    ['agent_end', { success: false }],
  ];
  expect(await tree(rows)).toEqual(['CANCELLED', 'agent CANCELLED 3', '  x ABANDONED']);
});

test('a span whose parent is missing is a top span', async () => {
  expect(await tree([['agent_start'], [...call('a'), under('missing')]])).toEqual([
    'RUNNING',
    'agent RUNNING',
    'a RUNNING',
  ]);
});

test('two overlapping calls of one tool have their own durations and outcomes', async () => {
  const server = await startServer();
  const end = (call_id, success, second) => ['tool_result', { call_id, success }, { timestamp: T0 + second }];
  await server.publish(script([call('a', '1'), call('a', '2'), end('1', true, 2), end('2', false, 5)]));
  const { spanStats } = await query(
    server.url,
    '{ spanStats(filter: { name: "a" }) { successRate durationMs { p50 max sum } } }',
  );
  expect(spanStats).toEqual({ successRate: 0.5, durationMs: { p50: 2000, max: 4000, sum: 6000 } });
});

describe('usage', () => {
  const model = (details) => [['model_request'], ['model_response', details]];
  const usage = async (rows) =>
    Object.values((await runOf(rows, 'usage { inputTokens outputTokens totalTokens cost }')).usage);

  test.each([
    [
      'leaves out what cannot be true',
      [...model({ input_tokens: -1, cost: 1e308 }), ...model({ input_tokens: 4, cost: 1e308 })],
      [4, null, 4, null],
    ],
    [
      'that an agent repeats counts once',
      [
        ['agent_start'],
        ...model({ input_tokens: 100 }),
        ...model({ input_tokens: 200 }),
        ['agent_end', { input_tokens: 300 }],
      ],
      [300, null, 300, null],
    ],
    [
      'outgrows 32 bits',
      [...model({ output_tokens: 1.5e9 }), ...model({ output_tokens: 1.5e9 })],
      [null, 3e9, 3e9, null],
    ],
    [
      'of responses without requests counts',
      [
        ['model_response', { output_tokens: 1.5e9 }],
        ['model_response', { output_tokens: 1.5e9 }],
      ],
      [null, 3e9, 3e9, null],
    ],
    [
      'has cached tokens as part of the input',
      model({ input_tokens: 130_213, cached_tokens: 128_955 }),
      [130_213, null, 130_213, null],
    ],
    [
      'takes each measure from its largest source',
      [
        ['agent_start'],
        ['turn_start'],
        ...model({ input_tokens: 10, output_tokens: 5 }),
        ['step_cost', { input_tokens: 10, cost: 0.25 }],
        ['turn_end'],
        ['step_cost', { cost: 0.5 }],
      ],
      [10, 5, 15, 0.75],
    ],
  ])('%s', async (_, rows, expected) => {
    expect(await usage(rows)).toEqual(expected);
  });

  test('says how many spans the cost leaves out', async () => {
    const server = await startServer();
    await server.publish(
      script([['agent_start'], ...model({ input_tokens: 1, cost: 2 }), ...model({ input_tokens: 1 })]),
    );
    expect(
      (await query(server.url, '{ spanStats { usage { cost inputTokens } unpriced } }')).spanStats,
    ).toEqual({ usage: { cost: 2, inputTokens: 2 }, unpriced: 1 });
  });
});

test('streamed text is joined, with an emoji split over two deltas whole', async () => {
  const rows = [
    ['agent_start'],
    ['model_request'],
    ['text_delta', { content: 'ok \ud83e' }],
    ['text_delta', { content: '\udd73' }],
    ['model_response'],
  ];
  const { spans } = await runOf(rows, 'spans { nodes { text events { totalCount } } }');
  expect(spans.nodes).toEqual([
    { text: 'ok 🥳', events: { totalCount: 5 } },
    { text: 'ok 🥳', events: { totalCount: 4 } },
  ]);
});

test('what names an end as its parent lies beside that span, so usage adds up', async () => {
  const rows = [0, 2, 4].flatMap((at) => [
    ['model_request', {}, under(`e${at}`)],
    ['model_response', { input_tokens: 100 }, under(`e${at + 1}`)],
  ]);
  rows.unshift(['agent_start']);
  expect(await tree(rows)).toEqual(['RUNNING', 'agent RUNNING', ...Array(3).fill('  model SUCCEEDED 1')]);
  expect(await runOf(rows, 'usage { inputTokens }')).toEqual({ usage: { inputTokens: 300 } });
});

describe.each(['r', null])('with the run id %s', (runId) => {
  async function spansOf(rows) {
    const server = await startServer();
    await server.publish(script(rows, runId));
    const data = await query(
      server.url,
      '{ spans { nodes { status end { id } } } events(filter: { toolName: "a" }) { nodes { id } } }',
    );
    return {
      spans: data.spans.nodes.reverse().map(({ status, end }) => [status, end?.id]),
      ofA: data.events.nodes,
    };
  }

  test('two agents that use one call id keep their own results', async () => {
    const result = (success, agent) => ['tool_result', { call_id: '0', success }, by(agent)];
    expect(
      await spansOf([
        [...call('a', '0'), by('ada')],
        [...call('b', '0'), by('bob')],
        result(false, 'ada'),
        result(true, 'bob'),
      ]),
    ).toEqual({
      spans: [
        ['FAILED', 'e2'],
        ['SUCCEEDED', 'e3'],
      ],
      ofA: [{ id: 'e0' }, { id: 'e2' }],
    });
  });

  test("another agent's open tool keeps an agent that starts again open only within a run", async () => {
    const { spans } = await spansOf([
      [...call('b'), by('bob')],
      ['agent_start', {}, by('ada')],
      ['agent_start', {}, by('ada')],
    ]);
    expect(spans.map(([status]) => status)).toEqual(['RUNNING', runId ? 'RUNNING' : 'ABANDONED', 'RUNNING']);
  });
});
