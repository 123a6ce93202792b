import { expect, test } from 'vitest';
import { publish, query, subscribeWs } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { MODEL, sendSpans, spansFrom } from '../support/traces.js';
import {
  ask,
  becomes,
  controlOf,
  end,
  limits,
  paused,
  runOf,
  start,
  startHolder,
  statusOf,
  typesOf,
} from './support.js';

test('a held run is asked once, and stays running until its agent ends it', async () => {
  const { url } = await startServer();
  const { cancel, steer, answer } = controlOf(url);
  const holder = startHolder(url, 'lease', ['r']);
  await publish(url, [start('r', 'lease'), ask('r', 'a')]);
  const stops = await Promise.all([cancel('r', 'Wrong order.'), cancel('r', 'Wrong order.')]);
  expect(stops).toEqual([{ status: 'RUNNING' }, { status: 'RUNNING' }]);
  await expect
    .poll(() => holder.heard)
    .toEqual([{ type: 'cancel_request', runId: 'r', reason: 'Wrong order.' }]);
  expect(await runOf(url, 'r', 'cancelRequested approvals { waiting }')).toEqual({
    cancelRequested: true,
    approvals: [{ waiting: false }],
  });
  expect([(await steer('r', 'Go on.')).code, (await answer('r', 'a', true)).code]).toEqual([
    'CONFLICT',
    'CONFLICT',
  ]);
  await publish(url, [end('r', { outcome: 'cancelled' })]);
  expect(await cancel('r')).toEqual({ status: 'CANCELLED' });
  expect(await typesOf(url, 'r')).toEqual([
    'run_start',
    'approval_request',
    'cancel_request',
    'run_complete',
  ]);
});

test('a run that nobody holds is cancelled at once, with its open spans, and stays so', async () => {
  const server = await startServer();
  const { url } = server;
  const { cancel } = controlOf(url);
  const spans = subscribeWs(url, 'subscription { spanUpdated(runId: "plain") { status } }');
  await publish(url, [{ type: 'agent_start', runId: 'plain' }, ...paused('paused')]);
  await sendSpans(url, [spansFrom(Date.now())(2, 1, [0, 1], MODEL(5))]);
  await expect.poll(() => spans.items).toEqual([{ status: 'RUNNING' }]);
  const { runs } = await query(url, '{ runs(filter: { status: [RUNNING, PAUSED] }) { nodes { id } } }');
  expect(runs.nodes).toHaveLength(3);
  for (const { id } of runs.nodes) {
    expect(await cancel(id), id).toEqual({ status: 'CANCELLED' });
    expect((await runOf(url, id, 'durationMs')).durationMs).toBeGreaterThanOrEqual(0);
  }
  await expect.poll(() => spans.items.at(-1)).toEqual({ status: 'CANCELLED' });
  await publish(url, [{ type: 'agent_complete', runId: 'plain' }]);
  expect((await query(url, '{ runs(filter: { status: [CANCELLED] }) { totalCount } }')).runs.totalCount).toBe(
    3,
  );
});

test('a stop of a finished or unknown run says so, and stores nothing', async () => {
  const { url } = await startServer();
  const { cancel } = controlOf(url);
  await publish(url, [start('good', 'lease'), end('good'), start('bad'), end('bad', { success: false })]);
  const head = await query(url, '{ headCursor }');
  expect([await cancel('good'), await cancel('bad'), await cancel('none')]).toEqual([
    { status: 'SUCCEEDED' },
    { status: 'FAILED' },
    { code: 'BAD_USER_INPUT', message: 'There is no run "none".' },
  ]);
  expect(await query(url, '{ headCursor }')).toEqual(head);
});

test('a stopped run whose agent dies, pauses or is cut off is cancelled, and a late agent still hears', async () => {
  const { url } = await startServer({ limits });
  const { cancel } = controlOf(url);
  startHolder(url, 'alive', ['pauses']);
  await publish(url, [start('dies', 'dead'), start('pauses', 'alive'), start('cut', 'away')]);
  await cancel('dies');
  await cancel('pauses');
  await publish(url, [end('pauses', { outcome: 'paused' })]);
  await becomes(url, 'dies', 'CANCELLED');
  await becomes(url, 'pauses', 'CANCELLED');
  await becomes(url, 'cut', 'ABANDONED');
  expect(await cancel('cut')).toEqual({ status: 'CANCELLED' });
  const back = startHolder(url, 'away', ['cut']);
  await expect.poll(() => back.heard).toEqual([{ type: 'cancel_request', runId: 'cut' }]);
  expect(await statusOf(url, 'cut')).toBe('CANCELLED');
});

test('a stop reaches the delegates that are still at work', async () => {
  const { url } = await startServer();
  const holder = startHolder(url, 'other', []);
  const below = (parent) => ({ parentEventId: `${parent}-start` });
  await publish(url, [
    start('top'),
    start('done', undefined, below('top')),
    start('deep', 'other', below('done')),
    end('done'),
  ]);
  await controlOf(url).cancel('top');
  await expect.poll(() => holder.heard).toEqual([{ type: 'cancel_request', runId: 'deep' }]);
  expect(await typesOf(url, 'done')).toEqual(['run_start', 'run_complete']);
});

test('steering reaches a running agent once for each id, redacted, and no other run', async () => {
  const { url } = await startServer({ redact: true });
  const { steer } = controlOf(url);
  const holder = startHolder(url, 'lease', ['r']);
  await publish(url, [start('r', 'lease'), ...paused('waits')]);
  await Promise.all([steer('r', 'In euros.', 'm1'), steer('r', 'In euros.', 'm1')]);
  await steer('r', 'Use password=hunter2hunter2');
  await expect.poll(() => holder.heard).toHaveLength(2);
  expect(holder.heard[0]).toEqual({
    type: 'steering_request',
    runId: 'r',
    message_id: 'm1',
    content: 'In euros.',
  });
  expect(holder.heard[1].content).not.toContain('hunter2');
  expect(await steer('r', ' ')).toMatchObject({ code: 'BAD_USER_INPUT' });
  await publish(url, [end('r')]);
  expect(await steer('r', 'In euros.', 'm1')).toEqual({ status: 'SUCCEEDED' });
  expect(await steer('r', 'Too late.')).toEqual({
    code: 'CONFLICT',
    message: expect.stringContaining('is SUCCEEDED'),
  });
  expect(await steer('waits', 'Hello?')).toMatchObject({ code: 'CONFLICT' });
  expect(await typesOf(url, 'r')).toEqual([
    'run_start',
    'steering_request',
    'steering_request',
    'run_complete',
  ]);
});
