import { expect, test } from 'vitest';
import { watchRun, watchThread } from '../../src/client/index.js';
import { ask, end, start } from '../control/support.js';
import { startApp } from '../server/tokens/support.js';
import { openClient } from './support.js';
import { follow } from './views/support.js';

test('views show an approval that is asked in mid-sentence, and the client answers, steers and stops', async () => {
  const app = await startApp();
  const { token } = await app.holder({ threadId: 't' }, { canControl: true });
  const client = openClient(app.url, { token });
  const say = (content) => ({ type: 'text_delta', runId: 'r', parentEventId: 'agent', details: { content } });
  await app.publish([start('r', 'lease'), { id: 'agent', type: 'agent_start', runId: 'r' }, say('Let ')]);
  const [run, thread] = [follow(watchRun(client, 'r')), follow(watchThread(client, 't'))];
  async function bothShow(expected) {
    await run.shows((state) => state.run).toMatchObject(expected);
    await thread.shows((state) => state.turns[0]).toMatchObject(expected);
  }
  await bothShow({ answer: 'Let ', approvals: [], cancelRequested: false });
  await app.publish([say('me ')]);
  await bothShow({ answer: 'Let me ' });

  await app.publish([ask('r', 'a'), ask('r', 'b'), say('check.')]);
  const waiting = { toolName: 'refund', arguments: { cents: 700 }, waiting: true };
  await bothShow({ answer: 'Let me check.', approvals: [waiting, waiting] });
  const answer = { granted: true, comment: 'Yes.' };
  expect(await client.answerApproval('r', 'a', answer)).toEqual({ id: 'a', ...answer });
  await bothShow({ approvals: [{ ...answer, waiting: false }, waiting] });

  expect(await client.steerRun('r', 'Hurry.', { messageId: 'm' })).toEqual({ id: 'r', status: 'RUNNING' });
  expect(await client.cancelRun('r', { reason: 'Never mind.' })).toEqual({ id: 'r', status: 'RUNNING' });
  await bothShow({ cancelRequested: true, approvals: [answer, { granted: null, waiting: false }] });
  await app.publish([end('r', { outcome: 'cancelled' })]);
  await bothShow({ status: 'CANCELLED' });
  await expect(client.answerApproval('r', 'b', answer)).rejects.toMatchObject({ code: 'CONFLICT' });
});
