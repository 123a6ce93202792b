import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { called, FINISH, post, START } from '../ingest/ag-ui/support.js';
import { bearer, createKey, OWNER, startOwned } from '../server/keys/support.js';
import { publish, query } from '../support/clients.js';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { fixture, startServer } from '../support/servers.js';
import { AGENT, sendSpans, spansFrom, TOOL } from '../support/traces.js';
import {
  ask,
  controlOf,
  end,
  paused,
  postJson,
  resume,
  runOf,
  start,
  startHolder,
  statusOf,
  typesOf,
} from './support.js';

const FIELDS = 'approvals { id toolName callId arguments waiting granted comment }';
const approvalsOf = async (url, id = 'r') => (await runOf(url, id, FIELDS)).approvals;
const REFUND = { id: 'a', toolName: 'refund', callId: 'call-a', arguments: { cents: 700 } };
const WAITS = { waiting: true, granted: null, comment: null };

test('a waiting agent hears the first answer, and a later one changes nothing', async () => {
  const { url } = await startServer();
  const { answer } = controlOf(url);
  const holder = startHolder(url, 'lease', ['r']);
  await publish(url, [start('r', 'lease'), ask('r', 'a'), ask('r', 'a'), ask('r', 'b')]);
  expect(await approvalsOf(url)).toMatchObject([{ ...REFUND, ...WAITS }, { id: 'b' }]);
  const first = { granted: false, comment: 'Too much.' };
  expect([await answer('r', 'a', false, 'Too much.'), await answer('r', 'a', true)]).toEqual([first, first]);
  await expect
    .poll(() => holder.heard)
    .toEqual([{ type: 'approval_response', runId: 'r', approval_id: 'a', ...first }]);

  await publish(url, [end('r')]);
  const head = await query(url, '{ headCursor }');
  expect([await answer('r', 'a', true), await answer('r', 'b', true), await answer('r', 'c', true)]).toEqual([
    first,
    { code: 'CONFLICT', message: 'The approval "b" is over: its run is SUCCEEDED.' },
    { code: 'BAD_USER_INPUT', message: 'The run "r" has no approval "c".' },
  ]);
  expect(await query(url, '{ headCursor }')).toEqual(head);
  expect(await approvalsOf(url)).toMatchObject([
    { waiting: false, ...first },
    { waiting: false, granted: null },
  ]);
});

test('a paused run goes on as the same turn, and learns only the answers of its last pause', async () => {
  const { url } = await startServer();
  const { answer, steer } = controlOf(url);
  await publish(url, paused('r'));
  expect(await resume(url, 'r', 'one')).toMatchObject({ resumed: false, reason: 'WAITING' });
  await answer('r', 'a', true, 'Fine.');
  expect(await resume(url, 'r', 'one', { threadId: 'another' })).toMatchObject({ reason: 'UNKNOWN' });
  const one = await resume(url, 'r', 'one', { threadId: 't' });
  expect(one).toMatchObject({
    resumed: true,
    threadId: 't',
    approvals: [{ id: 'a', granted: true, comment: 'Fine.' }],
  });
  expect(await resume(url, 'r', 'one')).toEqual(one);
  expect(await resume(url, 'r', 'late')).toMatchObject({ resumed: false, reason: 'NOT_PAUSED' });
  expect(await steer('r', 'Be quick.')).toEqual({ status: 'RUNNING' });
  const { events } = await postJson(url, '/leases', { leaseId: 'lease-one', runs: ['r'] });
  expect(events.map(({ type }) => type)).toEqual(['steering_request']);

  // The user answers before the end that pauses the run has arrived.
  await publish(url, [ask('r', 'b')]);
  await answer('r', 'b', false);
  const resuming = resume(url, 'r', 'two');
  await statusOf(url, 'r');
  await publish(url, [end('r', { outcome: 'paused' }, one.startId)]);
  const two = await resuming;
  expect(two.approvals).toEqual([
    { id: 'b', toolName: 'refund', callId: 'call-b', granted: false, comment: null },
  ]);
  await publish(url, [end('r', { result: 'Refunded once.' }, two.startId)]);
  const { thread } = await query(url, '{ thread(id: "t") { runs { nodes { status request answer } } } }');
  expect(thread.runs.nodes).toEqual([
    { status: 'SUCCEEDED', request: 'Refund order 7.', answer: 'Refunded once.' },
  ]);
  expect(await resume(url, 'r', 'three')).toMatchObject({ reason: 'NOT_PAUSED' });
  expect(await resume(url, 'none', 'three')).toMatchObject({ reason: 'UNKNOWN' });
});

test('a resumed run pauses again by a tool that waits, as any run does', async () => {
  const { url } = await startServer();
  await publish(url, paused('r'));
  const { startId } = await resume(url, 'r', 'one', { evenIfWaiting: true, timestamp: 0 });
  await publish(url, [
    { id: 'tool', type: 'tool_start', runId: 'r', parentEventId: startId },
    { type: 'tool_complete', runId: 'r', parentEventId: 'tool', details: { outcome: 'paused' } },
    end('r', {}, startId),
  ]);
  expect(await statusOf(url, 'r')).toBe('PAUSED');
});

test('a run is resumed once though the new process has a slow clock, and never after a stop', async () => {
  const { url } = await startServer();
  await publish(url, [...paused('r'), ...paused('stopped')]);
  const timestamp = Date.now() - 60_000;
  const { startId } = await resume(url, 'r', 'one', { timestamp, evenIfWaiting: true });
  await publish(url, [{ ...end('r', { success: false }, startId), timestamp }]);
  expect(await resume(url, 'r', 'two', { evenIfWaiting: true })).toMatchObject({ reason: 'NOT_PAUSED' });
  expect(await statusOf(url, 'r')).toBe('FAILED');
  await controlOf(url).cancel('stopped');
  expect(await resume(url, 'stopped', 'one', { evenIfWaiting: true })).toMatchObject({
    reason: 'NOT_PAUSED',
  });
});

test.skipIf(NO_POSTGRES)(
  'of devices and processes on two servers, one answer and one resumption win',
  async () => {
    const store = await createDatabase();
    const urls = [(await startServer({ store })).url, (await startServer({ store })).url];
    for (const runId of ['r0', 'r1', 'r2', 'r3', 'r4']) {
      await publish(urls[0], paused(runId));
      const devices = await Promise.all(
        [0, 1, 2, 3].map(async (device) => {
          const url = urls[device % 2];
          const answer = await controlOf(url).answer(runId, 'a', device < 2, `device ${device}`);
          return { answer, ...(await resume(url, runId, `device-${device}`)) };
        }),
      );
      expect(devices.map(({ answer }) => answer)).toEqual(Array(4).fill(devices[0].answer));
      expect(devices.filter(({ resumed }) => resumed)).toMatchObject([{ approvals: [devices[0].answer] }]);
      expect((await typesOf(urls[1], runId)).slice(3)).toEqual(['approval_response', 'run_start']);
    }
  },
);

test("an agent's key cannot grant, stop or abandon, nor resume another tenant's run", async () => {
  const { url } = await startOwned();
  const agent = bearer(await createKey(url, 'agent', ['PUBLISH'], { labels: { tenant: 'a' } }));
  const send = (event) => postJson(url, '/events', event, agent);
  const [first, ...rest] = paused('theirs');
  await publish(url, [...paused('r', 'lease'), { ...first, metadata: { tenant: 'b' } }, ...rest], OWNER);
  for (const type of [
    'cancel_request',
    'run_cancelled',
    'steering_request',
    'run_abandoned',
    'run_recovered',
  ])
    expect(await send({ type, runId: 'r' }), type).toMatchObject({ stored: 0 });
  expect(await controlOf(url, agent).answer('r', 'a', true)).toMatchObject({ code: 'FORBIDDEN' });
  await send({ type: 'approval_response', runId: 'r', details: { approval_id: 'a', granted: true } });
  const { events } = await postJson(url, '/leases', { leaseId: 'lease', runs: ['r'] }, agent);
  expect(events).toMatchObject([{ details: { granted: false } }]);
  expect(await resume(url, 'r', 'one', {}, agent)).toMatchObject({
    resumed: true,
    approvals: [{ granted: false }],
  });
  expect(await resume(url, 'theirs', 'one', { evenIfWaiting: true }, agent)).toMatchObject({
    reason: 'UNKNOWN',
  });
});

describe("a framework's own questions", () => {
  const span = spansFrom();
  async function pausedApprovals(url) {
    const { runs } = await query(url, `{ runs(filter: { status: [PAUSED] }) { nodes { id ${FIELDS} } } }`);
    expect(runs.nodes).toHaveLength(1);
    return runs.nodes[0];
  }

  test("LangGraph's recorded interrupt can be read and answered", async () => {
    const { url } = await startServer();
    for (const line of readFileSync(fixture('recordings/langgraph-hitl.traces.jsonl'), 'utf8')
      .trim()
      .split('\n'))
      await postJson(url, '/v1/traces', JSON.parse(line), { 'content-type': 'application/json' });
    const { id, approvals } = await pausedApprovals(url);
    const interrupt = '40cbb6f48d1491ce99221d2f7812d4ef';
    expect(approvals).toMatchObject([{ id: interrupt, arguments: 'Pay 30 EUR?', ...WAITS }]);
    expect(await controlOf(url).answer(id, interrupt, true)).toMatchObject({ granted: true });
    expect(await runOf(url, id, 'status approvals { waiting }')).toEqual({
      status: 'PAUSED',
      approvals: [{ waiting: false }],
    });
  });

  test('a traced tool that waits', async () => {
    const { url } = await startServer();
    const deferred = {
      'gen_ai.tool.call.id': 'call-a',
      'gen_ai.tool.call.arguments': '{"cents":700}',
      'pydantic_ai.tool.deferral.name': 'ApprovalRequired',
    };
    await sendSpans(url, [span(2, 1, [1, 2], TOOL('refund', deferred)), span(1, 0, [0, 3], AGENT('shop'))]);
    expect((await pausedApprovals(url)).approvals).toEqual([{ ...REFUND, id: 'call-a', ...WAITS }]);
  });

  test('a traced agent that ends with a call that has no result', async () => {
    const { url } = await startServer();
    const parts = [
      { type: 'tool_call', id: 'call-0', name: 'look', arguments: {} },
      { type: 'tool_call_response', id: 'call-0', response: 'found' },
      { type: 'tool_call', id: 'call-a', name: 'refund', arguments: { cents: 700 } },
    ];
    const ending = {
      'gen_ai.output.messages': JSON.stringify([{ role: 'assistant', parts }]),
      'gen_ai.response.finish_reasons': 'interrupt',
    };
    await sendSpans(url, [span(1, 0, [0, 3], { ...AGENT('shop'), ...ending })]);
    expect((await pausedApprovals(url)).approvals).toEqual([{ ...REFUND, id: 'call-a', ...WAITS }]);
  });

  test("AG-UI's interrupts, and not a tool that is left to the front end", async () => {
    const { url } = await startServer();
    const interrupts = [
      { id: 'a', reason: 'tool_call', toolCallId: 'call-a' },
      { id: 'b', reason: 'confirmation', message: 'Go on?' },
    ];
    const call = called('call-a', 'refund', ['{"cents":700}']);
    await post(url, [START, ...call, { ...FINISH, outcome: { type: 'interrupt', interrupts } }]);
    await post(url, [{ ...START, runId: 'left' }, ...call, { ...FINISH, runId: 'left' }]);
    expect(await approvalsOf(url)).toEqual([
      { ...REFUND, ...WAITS },
      {
        id: 'b',
        toolName: null,
        callId: null,
        arguments: { reason: 'confirmation', message: 'Go on?' },
        ...WAITS,
      },
    ]);
    expect(await runOf(url, 'left', `status ${FIELDS}`)).toEqual({ status: 'PAUSED', approvals: [] });
  });

  test.each([1, 3])("LangGraph's older on_interrupt events of AG-UI, %i to a request", async (size) => {
    const { url } = await startServer();
    const custom = (value) => ({ type: 'CUSTOM', name: 'on_interrupt', value, runId: START.runId });
    const events = [START, custom('Go on?'), custom('{"cents":700}'), FINISH];
    for (let at = 0; at < events.length; at += size) await post(url, events.slice(at, at + size));
    const approvals = await approvalsOf(url);
    expect(approvals).toMatchObject([
      { arguments: { value: 'Go on?' }, ...WAITS },
      { arguments: { value: { cents: 700 } }, ...WAITS },
    ]);
    await controlOf(url).answer(START.runId, approvals[1].id, true);
    expect((await approvalsOf(url)).map(({ granted }) => granted)).toEqual([null, true]);
  });
});
