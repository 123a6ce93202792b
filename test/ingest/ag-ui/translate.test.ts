import { EventType } from '@ag-ui/core';
import { EventSchema } from '@ag-ui/core/schemas';
import { expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { stored } from '../support.js';
import { called, FINISH, post, runOf, START, said } from './support.js';

/** Posts events that the protocol's own schemas accept. */
async function read(events, options = {}) {
  for (const event of events) EventSchema.parse(event);
  const { url } = await startServer(options);
  expect(await post(url, events)).toMatchObject({ status: 200, stored: events.length });
  return { url, run: await runOf(url), events: await stored(url) };
}

/** Each type of the protocol, and the events that it gives in this order. */
// biome-ignore format: a table reads best with one entry a line
const EVERY_TYPE = [
  [START, 'agent_start'],
  [{ type: 'STEP_STARTED', stepName: 'plan' }, 'operation_start'],
  [{ type: 'REASONING_START', messageId: 'a' }, 'reasoning_start'],
  [{ type: 'REASONING_MESSAGE_START', messageId: 'b', role: 'reasoning' }, 'reasoning_message_start'],
  [{ type: 'REASONING_MESSAGE_CONTENT', messageId: 'b', delta: 'Hm' }, 'reasoning_delta'],
  [{ type: 'REASONING_MESSAGE_END', messageId: 'b' }, 'reasoning_message_end'],
  [{ type: 'REASONING_MESSAGE_CHUNK', messageId: 'c', delta: 'Ah' }, 'reasoning_delta'],
  [{ type: 'REASONING_ENCRYPTED_VALUE', subtype: 'message', entityId: 'c', encryptedValue: 'x' }, 'reasoning_encrypted_value'],
  [{ type: 'REASONING_END', messageId: 'a' }, 'reasoning_end'],
  [{ type: 'TEXT_MESSAGE_START', messageId: 'm' }, 'stream_start'],
  [{ type: 'TEXT_MESSAGE_CONTENT', messageId: 'm', delta: 'Hi' }, 'text_delta'],
  [{ type: 'TEXT_MESSAGE_END', messageId: 'm' }, 'stream_end'],
  [{ type: 'TOOL_CALL_START', toolCallId: 'c', toolCallName: 'add' }],
  [{ type: 'TOOL_CALL_ARGS', toolCallId: 'c', delta: '[1]' }],
  [{ type: 'TOOL_CALL_END', toolCallId: 'c' }, 'tool_start'],
  [{ type: 'TOOL_CALL_RESULT', messageId: 't', toolCallId: 'c', content: '1' }, 'tool_complete'],
  [{ type: 'TEXT_MESSAGE_CHUNK', messageId: 'n', delta: 'So' }, 'stream_start', 'text_delta'],
  [{ type: 'RAW', event: 1 }, 'raw'],
  [{ type: 'ACTIVITY_SNAPSHOT', messageId: 'p', activityType: 'plan', content: {} }, 'activity_snapshot'],
  [{ type: 'ACTIVITY_DELTA', messageId: 'p', activityType: 'plan', patch: [] }, 'activity_delta'],
  [{ type: 'TOOL_CALL_CHUNK', toolCallId: 'd', toolCallName: 'ask', delta: '{}' }, 'stream_end'],
  [{ type: 'STATE_SNAPSHOT', snapshot: { a: 1 } }, 'tool_start', 'state_snapshot'],
  [{ type: 'STATE_DELTA', delta: [{ op: 'remove', path: '/a' }] }, 'state_delta'],
  [{ type: 'MESSAGES_SNAPSHOT', messages: [] }, 'messages_snapshot'],
  [{ type: 'CUSTOM', name: 'n', value: 1 }, 'custom'],
  [{ type: 'SUBAGENT_STARTED', subagentRunId: 's', name: 'one' }, 'agent_start'],
  [{ type: 'SUBAGENT_STARTED', subagentRunId: 'u', name: 'two', parentSubagentRunId: 's' }, 'agent_start'],
  [{ type: 'SUBAGENT_ERROR', subagentRunId: 'u', message: 'No' }, 'agent_complete'],
  [{ type: 'SUBAGENT_FINISHED', subagentRunId: 's' }, 'agent_complete'],
  [{ type: 'STEP_FINISHED', stepName: 'plan' }, 'operation_complete'],
  [{ type: 'RUN_ERROR', message: 'model not found', code: '404' }, 'agent_complete'],
  [FINISH, 'run_finished'],
];

test('reads every type that the protocol defines', async () => {
  const given = EVERY_TYPE.map(([event]) => event);
  expect(new Set(given.map(({ type }) => type))).toEqual(new Set(Object.values(EventType)));
  const { run, events } = await read(given);
  expect(events.map(({ type }) => type)).toEqual(EVERY_TYPE.flatMap(([, ...types]) => types));
  expect(events.every((event) => event.run_id === 'r' && event.thread_id === 't')).toBe(true);
  expect(events.find(({ type }) => type === 'state_snapshot').details).toEqual({ snapshot: { a: 1 } });
  expect(run).toMatchObject({ status: 'FAILED', error: 'model not found' });
  expect(run.spans.slice(-2)).toMatchObject([
    { depth: 1, name: 'one', status: 'SUCCEEDED' },
    { depth: 2, name: 'two', status: 'FAILED' },
  ]);
});

test('a field that is missing or wrong is named, or does no harm; and the schemas refuse all that is refused', async () => {
  const { url } = await startServer();
  const broken = EVERY_TYPE.flatMap(([event]) =>
    Object.keys(event)
      .slice(1)
      .flatMap((key) =>
        [undefined, 7, { a: [null] }].map((value) => ({ key, event: { ...event, [key]: value } })),
      ),
  );
  let refused = 0;
  for (const [at, { key, event }] of broken.entries()) {
    const runId = `r${at}`;
    const own = event.runId === 'r' ? { ...event, runId } : event;
    const { status, errors } = await post(
      url,
      event.type === 'RUN_STARTED' ? [own] : [{ ...START, runId }, own],
    );
    if (status === 200) continue;
    refused++;
    expect(errors, JSON.stringify(event)).toMatchObject([{ reason: expect.stringContaining(`"${key}"`) }]);
    // Only the protocol's prose says that a first chunk needs its id.
    if (!event.type.endsWith('_CHUNK')) expect(EventSchema.safeParse(event).success).toBe(false);
  }
  expect(refused).toBeGreaterThan(60);
});

test.each([
  [{ type: 'success' }, 'SUCCEEDED'],
  [{ type: 'cancelled' }, 'CANCELLED'],
  [{ type: 'interrupt', interrupts: [{ id: 'i', reason: 'approval' }] }, 'PAUSED'],
])('the outcome %j gives %s', async (outcome, status) => {
  expect((await read([START, { ...FINISH, outcome }])).run.status).toBe(status);
});

test("takes the title from the user's streamed message, and never answers with reasoning or an instruction", async () => {
  const thought = { type: 'REASONING_MESSAGE_CHUNK', messageId: 'x', delta: 'Hm' };
  const { run } = await read([
    START,
    ...said('s', ['Be kind'], { role: 'system' }),
    ...said('u', ['Te', 'a?'], { role: 'user' }),
    ...said('m', ['Yes.']),
    thought,
    FINISH,
  ]);
  expect(run).toMatchObject({ title: 'Tea?', answer: 'Yes.' });
});

test('takes from a snapshot what the stream did not tell', async () => {
  const messages = [
    { id: '1', role: 'user', content: 'Old' },
    { id: '2', role: 'user', content: [{ type: 'text', text: 'Tea?' }] },
    { id: '3', role: 'tool', toolCallId: 'c', content: '', error: 'No kettle' },
    { id: '4', role: 'assistant', content: 'Sorry.' },
  ];
  const { run } = await read([
    START,
    ...called('c', 'boil', ['not JSON']),
    { type: 'MESSAGES_SNAPSHOT', messages },
    FINISH,
  ]);
  expect(run).toMatchObject({
    title: 'Tea?',
    answer: 'Sorry.',
    status: 'SUCCEEDED',
    spans: [{}, { status: 'FAILED', arguments: 'not JSON' }],
  });
});

test('keeps apart the chunks of sub-agents and of calls that go on at once', async () => {
  const chunk = (subagentRunId, delta, messageId) => ({
    type: 'TEXT_MESSAGE_CHUNK',
    subagentRunId,
    messageId,
    delta,
  });
  const args = (toolCallId, delta) => ({
    type: 'TOOL_CALL_CHUNK',
    toolCallId,
    toolCallName: toolCallId,
    delta,
  });
  const { run } = await read([
    START,
    ...['a', 'b'].map((name) => ({ type: 'SUBAGENT_STARTED', subagentRunId: name, name })),
    ...[chunk('a', 'A1', 'm'), chunk('b', 'B1', 'n'), chunk('a', 'A2'), chunk('b', 'B2')],
    ...[args('x', '[1'), args('y', '[2'), args('x', ']'), args('y', ']')],
    FINISH,
  ]);
  expect(run.spans.filter(({ kind }) => kind === 'STREAM').map(({ text }) => text)).toEqual(['A1A2', 'B1B2']);
  expect(run.spans.filter(({ kind }) => kind === 'TOOL').map((span) => span.arguments)).toEqual([[1], [2]]);
});

test('a run under parentRunId is a delegate while that run goes on', async () => {
  const { url } = await read([START, { ...START, runId: 'child', parentRunId: 'r' }]);
  expect((await runOf(url, 'child')).parentRun).toEqual({ id: 'r' });
});

test('an oversized image in the input costs only itself', async () => {
  const image = { type: 'image', source: { type: 'data', mimeType: 'image/png', value: 'A'.repeat(9000) } };
  const messages = [{ id: '1', role: 'user', content: [{ type: 'text', text: 'What is this?' }, image] }];
  const { run, events } = await read([{ ...START, input: { ...START, messages } }], {
    limits: { eventBytes: 5000 },
  });
  expect(run.title).toBe('What is this?');
  expect(events[0].details.omitted).toEqual([{ key: 'messages', bytes: 9000 }]);
});

test("leaves alone another producer's events of the same names, and reads its own export back", async () => {
  const { url } = await startServer();
  await post(url, [
    { type: 'CUSTOM', note: 1 },
    { type: 'RUN_STARTED', run_id: 'old', details: {} },
  ]);
  await post(url, [START, ...said('m', ['Hi']), FINISH]);
  const events = await stored(url);
  expect(events.slice(0, 2).map(({ type }) => type)).toEqual(['CUSTOM', 'RUN_STARTED']);
  const other = await startServer();
  await post(other.url, events);
  expect(await stored(other.url)).toEqual(events);
});

test.each([
  [{}, ['PAUSED', 'PAUSED']],
  [{ outcome: { type: 'success', pendingToolCallIds: ['b'] } }, ['ABANDONED', 'PAUSED']],
])('a tool that is left for the front end is paused, when the run ends with %j', async (more, statuses) => {
  const calls = [...called('a', 'search', ['{}']), ...called('b', 'confirm', ['{}'])];
  const { run } = await read([START, ...calls, { ...FINISH, ...more }]);
  expect(run.status).toBe('PAUSED');
  expect(run.spans.filter(({ kind }) => kind === 'TOOL').map(({ status }) => status)).toEqual(statuses);
});
