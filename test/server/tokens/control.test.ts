import { expect, test } from 'vitest';
import { z } from 'zod';
import { ask, controlOf, end, paused, resume, runOf, start } from '../../control/support.js';
import { post, query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { AGENT, spansFrom, TOOL } from '../../support/traces.js';
import { bearer, createKey, startOwned } from '../keys/support.js';
import { otlp } from './marked-runs.js';
import { CREATE, codeOf, startApp, WRITER } from './support.js';

const SCOPE = { threadId: 't' };
const DETAILS = 'query ($types: [String!]) { events(filter: { types: $types }) { nodes { details } } }';
const detailsOf = async (holder, ...types) =>
  (await holder.query(DETAILS, { types })).events.nodes.map(({ details }) => details);
const tool = (id, name, more = {}) => [
  {
    id,
    type: 'tool_call',
    runId: 'r',
    details: { tool_name: name, call_id: id, arguments: `${id} in`, ...more },
  },
  { type: 'tool_result', runId: 'r', details: { call_id: id, output: `${id} out` } },
];

test('a token that may answer sees what it is asked, also inside a tool, and no other tool data', async () => {
  const app = await startApp();
  const [call] = tool('c', 'refund');
  const interrupt = ask('r', 'b', { tool_name: null, arguments: 'Go on?' });
  await app.publish([start('r', 'lease'), call, { ...ask('r', 'a'), parentEventId: 'c' }, interrupt]);
  for (const [rights, expected] of [
    [{}, [null, null]],
    [{ canControl: true }, [{ cents: 700 }, 'Go on?']],
    [{ reveal: ['TOOL_DATA'] }, [{ cents: 700 }, null]],
    [{ revealTools: ['refund'] }, [{ cents: 700 }, null]],
  ]) {
    const holder = await app.holder(SCOPE, rights);
    const { approvals } = await runOf(app.url, 'r', 'approvals { arguments }', holder.headers);
    expect(
      approvals.map((each) => each.arguments),
      JSON.stringify(rights),
    ).toEqual(expected);
    expect((await detailsOf(holder, 'approval_request')).map((each) => each.arguments ?? null)).toEqual(
      expected,
    );
  }
  expect(await detailsOf(await app.holder(SCOPE, { canControl: true }), 'tool_call', 'run_start')).toEqual([
    { message: 'Refund order 7.' },
    { tool_name: 'refund', call_id: 'c' },
  ]);
});

test("a token reads a comment or a reason that a token gave, and not the backend's", async () => {
  const app = await startApp();
  await app.publish([start('r', 'lease'), ask('r', 'a'), ask('r', 'b'), start('s', 'lease')]);
  const holder = await app.holder(SCOPE, { canControl: true });
  const [user, staff] = [controlOf(app.url, holder.headers), controlOf(app.url, WRITER)];
  await staff.answer('r', 'a', false, 'A known fraud.');
  expect([await user.answer('r', 'a', true), await user.answer('r', 'b', true, 'Yes.')]).toEqual([
    { granted: false, comment: null },
    { granted: true, comment: 'Yes.' },
  ]);
  await user.steer('r', 'Hurry.', 'm');
  await user.cancel('r', 'Never mind.');
  await staff.cancel('s', 'Over budget.');
  expect(
    await detailsOf(await app.holder(SCOPE), 'approval_response', 'steering_request', 'cancel_request'),
  ).toEqual([
    { approval_id: 'a', granted: false },
    { approval_id: 'b', granted: true, comment: 'Yes.' },
    { message_id: 'm', content: 'Hurry.' },
    { reason: 'Never mind.' },
    {},
  ]);
});

test("control has a stranger's limits of size, count and rate", async () => {
  const app = await startApp();
  await app.publish([start('r', 'lease'), ask('r', 'a')]);
  const { cancel, answer, steer } = controlOf(
    app.url,
    (await app.holder(SCOPE, { canControl: true })).headers,
  );
  const long = 'x'.repeat(10_001);
  const refusals = [
    await cancel('r', long),
    await answer('r', 'a', true, long),
    await steer('r', long),
    await steer('r', 'x', long),
  ];
  expect(refusals.map(({ message }) => message)).toEqual(
    Object.entries({ reason: 2000, comment: 2000, text: 10_000, messageId: 128 }).map(
      ([name, most]) => `A scoped token's "${name}" has at most ${most} characters.`,
    ),
  );
  expect((await runOf(app.url, 'r', 'eventCount', WRITER)).eventCount).toBe(2);
  await app.publish(Array(99).fill({ type: 'steering_request', runId: 'r' }));
  expect([(await steer('r', 'One more.')).code, (await steer('r', 'And one.')).code]).toEqual([
    undefined,
    'LIMIT_EXCEEDED',
  ]);
  expect(await controlOf(app.url, WRITER).steer('r', long)).toEqual({ status: 'RUNNING' });

  const slow = await startApp({ limits: { tokenRate: 1 } });
  await slow.publish([start('r', 'lease')]);
  const eager = controlOf(slow.url, (await slow.holder(SCOPE, { canControl: true })).headers);
  const answers = await Promise.all(Array.from({ length: 30 }, () => eager.steer('r', 'Again.')));
  expect(answers.filter(({ code }) => code === 'STORE_UNAVAILABLE').length).toBeGreaterThan(10);
});

test('a sign-in may grant control, and a key without CONTROL may not', async () => {
  const rights = { scope: SCOPE, canControl: true, revealTools: ['weather'] };
  const { url, publish } = await startServer({ authenticate: () => rights });
  await publish([start('r'), ...tool('c', 'weather')]);
  expect((await runOf(url, 'r', 'spans(filter: { kind: [TOOL] }) { nodes { result } }')).spans.nodes).toEqual(
    [{ result: 'c out' }],
  );
  expect(await controlOf(url).cancel('r')).toEqual({ status: 'CANCELLED' });
  const owned = await startOwned();
  const key = bearer(await createKey(owned.url, 'web', ['MINT', 'READ']));
  expect(codeOf(await post(owned.url, CREATE, { scope: SCOPE, canControl: true }, key))).toBe('FORBIDDEN');
});

test('the answer of a resumed run is shown, though its agent does not stream', async () => {
  const app = await startApp();
  const agent = (id, parentEventId, details) => [
    { id, type: 'agent_start', runId: 'r', parentEventId },
    { type: 'agent_complete', runId: 'r', parentEventId: id, details },
  ];
  const [first, asked, pause] = paused('r');
  await app.publish([first, asked, ...agent('one', first.id, { outcome: 'paused' }), pause]);
  const { startId } = await resume(app.url, 'r', 'x', { evenIfWaiting: true, timestamp: 0 }, WRITER);
  await app.publish([...agent('two', startId, { response: 'Refunded.' }), end('r', {}, startId)]);
  expect(await runOf(app.url, 'r', 'answer', (await app.holder(SCOPE)).headers)).toEqual({
    answer: 'Refunded.',
  });
});

test('revealTools shows the tools that it names, in events, spans, messages and searches', async () => {
  const app = await startApp();
  const holder = await app.holder(SCOPE, { revealTools: ['weather'] });
  const live = holder.ws(
    'subscription { events(from: BEGINNING, filter: { types: ["tool_*"] }) { details } }',
  );
  const calls = ['weather', 'crm'].map((name) => ({
    id: name,
    type: 'function',
    function: { name, arguments: `"for ${name}"` },
  }));
  const [failing] = tool('failed', 'weather');
  await app.publish([
    { type: 'agent_start', runId: 'r', threadId: 't' },
    ...tool('shown', 'weather'),
    ...tool('secret', 'crm'),
    ...tool('guard', 'weather', { internal: true }),
    failing,
    {
      type: 'tool_result',
      runId: 'r',
      details: { call_id: 'failed', success: false, output: 'secret error' },
    },
    {
      type: 'agent_complete',
      runId: 'r',
      details: { messages: [{ role: 'assistant', content: 'Sunny.', tool_calls: calls }] },
    },
  ]);
  const span = spansFrom();
  const data = (id) => ({ 'gen_ai.tool.call.arguments': `${id} in`, 'gen_ai.tool.call.result': `${id} out` });
  const root = span(1, 0, [0, 9], { ...AGENT('shop'), 'gen_ai.conversation.id': 't' });
  await app.traces(
    otlp([
      span(2, 1, [1, 2], TOOL('weather', data('traced'))),
      span(3, 1, [3, 4], TOOL('crm', data('secret'))),
      root,
    ]),
  );

  const all = await holder.query(`{ events(first: 100) { nodes { details metadata formatted } }
    spans { nodes { kind arguments result output { parts { ... on ToolCallPart { arguments } } } } } }`);
  expect(JSON.stringify(all)).not.toMatch(/secret (?:in|out|error)|guard (?:in|out)|for crm/);
  expect(JSON.stringify(all.spans)).toContain('for weather');
  const shown = all.spans.nodes.filter((each) => each.arguments).map((each) => [each.arguments, each.result]);
  expect(shown.sort()).toEqual([
    ['failed in', null],
    ['shown in', 'shown out'],
    ['traced in', 'traced out'],
  ]);
  const replay = await detailsOf(holder, 'tool_*');
  expect(replay[1]).toEqual({ call_id: 'shown', output: 'shown out' });
  await expect.poll(() => live.items.map(({ details }) => details)).toEqual(replay);
  const found = async (text) => {
    const { runs, events } = await holder.query(
      `{ runs(filter: { search: "${text}" }) { totalCount } events(filter: { text: "${text}" }) { totalCount } }`,
    );
    return [runs.totalCount, events.totalCount];
  };
  expect([await found('shown in'), await found('secret in'), await found('guard in')]).toEqual([
    [1, 1],
    [0, 0],
    [0, 0],
  ]);
});

test('revealTypes shows the details and fields of the types that it names, and no metadata', async () => {
  const card = z.object({ content: z.string(), price: z.object({ cents: z.int() }) });
  const app = await startApp({ events: { card, audit: z.object({ note: z.string() }) } });
  const details = { content: 'Order 7', price: { cents: 700 } };
  await app.publish([
    start('r'),
    tool('c', 'lookup')[0],
    { type: 'card', runId: 'r', parentEventId: 'c', details, metadata: { margin: 'secret' } },
    { type: 'card', runId: 'r', details: { ...details, content: 'secret', internal: true } },
    { type: 'audit', runId: 'r', details: { note: 'secret' } },
  ]);
  const holder = await app.holder(SCOPE, { revealTypes: ['card'] });
  expect(await detailsOf(holder, 'card', 'audit')).toEqual([details, {}, {}]);
  const fields = (fragment) =>
    `{ events(filter: { types: ["card", "audit"] }) { nodes { metadata payload { ${fragment} } } } }`;
  const { events } = await holder.query(fields('... on CardEvent { content price { cents } }'));
  expect(events.nodes).toEqual([details, {}, {}].map((payload) => ({ metadata: {}, payload })));
  expect((await holder.post(fields('... on AuditEvent { note }'))).errors[0].message).toContain(
    '"audit" in revealTypes',
  );
  for (const type of ['tool_result', 'text_delta', 'card*'])
    await expect(query(app.url, CREATE, { scope: SCOPE, revealTypes: [type] }, WRITER)).rejects.toThrow(
      /BAD_USER_INPUT/,
    );
});
