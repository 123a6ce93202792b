import { AsyncLocalStorage } from 'node:async_hooks';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { currentRun, flush, withRun } from '../../../src/adapters/core/index.js';
import { Recorder } from '../../../src/adapters/core/recorder.js';
import { currentScope } from '../../../src/adapters/core/span.js';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';
import { AGENT, startRecording } from './support.js';
import { answer, approvalsOf, steer, stop } from './user.js';

const PAY = { toolName: 'pay', arguments: { euros: 30 } };

// What is unsent when its server closes would fail a later test's flush.
afterEach(() => flush());

/** A `withRun` that the server knows of, and that lasts until `end` is called. */
async function openRun({ runs }, options = {}) {
  let opened = {};
  const result = withRun(options, (id, run) => {
    return new Promise((end, fail) => {
      opened = { id, run, end, fail, inContext: AsyncLocalStorage.snapshot() };
    });
  });
  await runs();
  return { ...opened, result };
}

async function waitingApproval(url, id) {
  await expect.poll(async () => (await approvalsOf(url, id))?.at(-1)?.granted).toBe(null);
  return (await approvalsOf(url, id)).at(-1).id;
}

describe('a stop', () => {
  test('aborts only its own run, with the reason, and cancels it whatever the function makes of that', async () => {
    const rig = await startRecording();
    const [other, stopped] = [await openRun(rig), await openRun(rig)];
    await stop(rig.url, stopped.id, 'Over budget');
    await expect.poll(() => stopped.run.signal.reason?.cause).toBe('Over budget');
    expect(stopped.run.signal.reason.message).toBe('The run was stopped.');
    expect(other.run.signal.aborted).toBe(false);
    stopped.fail(new Error('Timed out'));
    other.end('Done');
    await Promise.allSettled([stopped.result, other.result]);
    expect(await rig.runs()).toMatchObject([{ status: 'SUCCEEDED' }, { status: 'CANCELLED', error: null }]);
  });

  test('ends a run whose work ignores it, with or without withRun', async () => {
    const rig = await startRecording();
    rig.recorder.start(AGENT).child({ kind: 'tool', name: 'sleep' });
    await openRun(rig);
    for (const { id } of await rig.runs()) await stop(rig.url, id);
    await expect.poll(rig.runs).toMatchObject([{ status: 'CANCELLED' }, { status: 'CANCELLED' }]);
  });

  test("is not heard inside the context of another user's run", async () => {
    const rig = await startRecording();
    // A call that begins inside the first run's context is the first to reach this server, and begins the poll.
    const first = await openRun(await startRecording());
    first.inContext(() => rig.recorder.start(AGENT)).end();
    new Recorder({ url: rig.url });
    const second = await openRun(rig);
    const around = vi.fn();
    second.run.signal.onabort = () => around(currentScope().declared?.id);
    await stop(rig.url, second.id);
    await expect.poll(() => around.mock.calls).toEqual([[undefined]]);
    first.end();
    second.end();
  });

  test("aborts the run's later calls, but not those of a pool that has kept its context", async () => {
    const rig = await startRecording();
    const { id, run, inContext, end, result } = await openRun(rig);
    const isAborted = () => {
      const span = inContext(() => rig.recorder.start(AGENT));
      span.end();
      return span.control.signal.aborted;
    };
    await stop(rig.url, id);
    await expect.poll(() => run.signal.aborted).toBe(true);
    expect(isAborted()).toBe(true);
    end();
    await result;
    await rig.runs();
    expect(isAborted()).toBe(false);
  });
});

describe('askApproval', () => {
  test('gives the first answer, and two questions each their own', async () => {
    const rig = await startRecording();
    const { id, run, end } = await openRun(rig);
    const asked = [run.askApproval(PAY), run.askApproval({ toolName: 'mail' })];
    await expect.poll(() => approvalsOf(rig.url, id)).toMatchObject([PAY, { toolName: 'mail' }]);
    const [pay, mail] = await approvalsOf(rig.url, id);
    await answer(rig.url, id, mail.id, false, 'Not now');
    await answer(rig.url, id, mail.id, true);
    await answer(rig.url, id, pay.id, true);
    expect(await Promise.all(asked)).toEqual([
      { granted: true, comment: null },
      { granted: false, comment: 'Not now' },
    ]);
    end();
  });

  test('rejects when the run is stopped', async () => {
    const rig = await startRecording();
    const { id, run, end } = await openRun(rig);
    const asked = run.askApproval(PAY).catch((error) => error);
    await waitingApproval(rig.url, id);
    await stop(rig.url, id);
    expect(await asked).toBe(run.signal.reason);
    end();
  });

  test('is withdrawn by its signal, and by the end of its tool', async () => {
    const rig = await startRecording();
    const agent = rig.recorder.start(AGENT);
    const tool = agent.child({ kind: 'tool', name: 'pay' });
    const abort = new AbortController();
    const ask = (signal) => tool.around(() => currentRun().askApproval({ ...PAY, signal }));
    const [first, second] = [ask(abort.signal), ask()];
    abort.abort(new Error('Nobody answers.'));
    await expect(first).rejects.toThrow('Nobody answers.');
    tool.end();
    await expect(second).rejects.toMatchObject({ name: 'AbortError' });
    agent.end();
    const [{ id }] = await rig.runs();
    expect(await approvalsOf(rig.url, id)).toMatchObject([{ granted: false }, { granted: false }]);
  });

  test('refuses a question without a tool, and one in a run that has ended', async () => {
    const rig = await startRecording();
    const { id, run, end, result } = await openRun(rig);
    await expect(run.askApproval({})).rejects.toThrow('"toolName" must be a string');
    end('Done');
    await result;
    await rig.runs();
    await expect(run.askApproval(PAY)).rejects.toThrow('a run that has not ended');
    expect(await approvalsOf(rig.url, id)).toEqual([]);
    expect(currentRun()).toBeUndefined();
  });
});

test('takeSteering gives each text once, in order, and notes that it has', async () => {
  const rig = await startRecording();
  const { id, run, end } = await openRun(rig);
  for (const text of ['By train', 'On Saturday']) await steer(rig.url, id, text);
  const taken = [];
  await expect.poll(() => taken.push(...run.takeSteering())).toBe(2);
  expect([taken, run.takeSteering()]).toEqual([['By train', 'On Saturday'], []]);
  const [{ events }] = await rig.runs();
  expect(events.filter(({ type }) => type === 'steering').map(({ details }) => details.content)).toEqual(
    taken,
  );
  end();
});

describe('a resume', () => {
  function pause({ recorder }, options) {
    return withRun(options, (id) => {
      recorder.start(AGENT).end({ outcome: 'paused' });
      return id;
    });
  }

  test('goes on at once in the process that paused, keeps its owner, and can be stopped', async () => {
    const rig = await startRecording({ labels: { user: 'nobody' } });
    const id = pause(rig, { threadId: 'chat', labels: { user: 'alice' } });
    await withRun({ resume: id, threadId: 'chat' }, async (same, run) => {
      expect(same).toBe(id);
      await rig.call();
      expect(await rig.runs()).toMatchObject([{ status: 'RUNNING' }]);
      await stop(rig.url, id);
      await expect.poll(() => run.signal.aborted).toBe(true);
    });
    expect(await rig.runs()).toMatchObject([
      { status: 'CANCELLED', threadId: 'chat', labels: { user: 'alice' } },
    ]);
  });

  test('is refused for a run that is unknown, in another thread, finished or stopped', async () => {
    const rig = await startRecording();
    const paused = pause(rig, { threadId: 'chat' });
    const stopped = pause(rig, {});
    const finished = await withRun({}, async (id) => rig.call().then(() => id));
    await rig.runs();
    await stop(rig.url, stopped);
    const work = vi.fn();
    const attempts = [
      { resume: 'none' },
      { resume: paused, threadId: 'other' },
      { resume: finished },
      { resume: stopped },
      { resume: 7 },
    ];
    const codes = await Promise.all(
      attempts.map((options) => withRun(options, work).catch(({ code }) => code)),
    );
    expect(codes).toEqual([
      'RUN_NOT_FOUND',
      'RUN_NOT_FOUND',
      'RUN_NOT_PAUSED',
      'RUN_NOT_PAUSED',
      'BAD_USER_INPUT',
    ]);
    expect(work).not.toHaveBeenCalled();
    expect((await rig.runs()).map(({ status }) => status)).toEqual(['PAUSED', 'CANCELLED', 'SUCCEEDED']);
  });

  test('needs only a key that may publish, as hearing an answer does', async () => {
    const token = 'a-token-of-some-length';
    const { url } = await startServer({ token });
    const asOwner = (document, variables) =>
      query(url, document, variables, { authorization: `Bearer ${token}` });
    const { createKey } = await asOwner('mutation { createKey(name: "agent", can: [PUBLISH]) { secret } }');
    const id = pause({ recorder: new Recorder({ url, token: createKey.secret }) }, {});
    const asked = withRun({ resume: id }, (_, run) => run.askApproval(PAY));
    const read = async () =>
      (await asOwner('query ($id: ID!) { run(id: $id) { approvals { id } } }', { id })).run?.approvals;
    await expect.poll(read).toHaveLength(1);
    const answering =
      'mutation ($id: ID!, $of: ID!) { answerApproval(runId: $id, approvalId: $of, granted: true) { id } }';
    await asOwner(answering, { id, of: (await read())[0].id });
    expect(await asked).toEqual({ granted: true, comment: null });
  });

  test('of nothing begins a run', async () => {
    const { runs } = await startRecording();
    expect(await withRun({ resume: undefined, request: 'Hi' }, () => 'Hello')).toBe('Hello');
    expect(await runs()).toMatchObject([{ title: 'Hi', answer: 'Hello' }]);
  });
});
