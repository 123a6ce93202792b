import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { answer, approvalsOf, steer, stop } from '../../test/adapters/core/user.js';
import { query } from '../../test/support/clients.js';
import { ofKind, runNode, runsOn, startBoth, startRig, toolsOf } from './rig.js';
import { startStalledModel } from './stalled-model.mjs';

const MODES = [
  { mode: 'whole', stream: false },
  { mode: 'streamed', stream: true },
];

export async function stalledModel(options) {
  const model = await startStalledModel(options);
  onTestFinished(model.close);
  return model;
}

async function firstRunOn(url) {
  await expect.poll(() => runsOn(url)).toHaveLength(1);
  return (await runsOn(url))[0].id;
}

/** Stops the only run once the model has its request, and expects that request to end. */
export async function stopInModel({ url, runs }, model) {
  await expect.poll(() => model.open).toBe(1);
  await stop(url, await firstRunOn(url));
  await expect.poll(() => model.closed).toBe(1);
  expect(await runs(1)).toMatchObject([{ status: 'CANCELLED', errorCount: 0 }]);
  expect(model.open).toBe(1);
}

/** Leases, stop, approve and steer, for the stack in the file of that name. */
export function controlSuite(stack, name) {
  const inProcess = (script, url) =>
    runNode(
      [
        '--input-type=module',
        '--eval',
        `import * as stack from './stacks/${name}.mjs'; stack.instrument(); ${script}`,
      ],
      { EVENTAIL_URL: url },
    );

  describe.each([
    ['in withRun', (work) => stack.withRun({}, work)],
    ['without withRun', (work) => work()],
  ])('a stop %s', (_, around) => {
    test.each([
      ['an answer that is not streamed', false, true],
      ['a stream that has not begun', true, true],
      ['a stream in mid-sentence', true, false],
    ])("ends the model's request for %s", async (_, stream, mute) => {
      const [rig, model] = await Promise.all([startRig(stack), stalledModel({ mute })]);
      const asked = around(() => stack.createAgent(model.url)('Say hi', { stream })).catch(() => {});
      await stopInModel(rig, model);
      await asked;
    });

    test.each(MODES)('keeps a $mode agent that loops from asking its model again', async ({ stream }) => {
      const { url, model, runs } = await startRig(stack);
      model.script = vi.fn(() => ({
        calls: [{ id: crypto.randomUUID(), name: 'wait', arguments: '{"city":"Porto"}' }],
      }));
      async function wait() {
        if (model.script.mock.calls.length < 2) return;
        const { signal } = stack.currentRun();
        await stop(url, await firstRunOn(url));
        await expect.poll(() => signal.aborted).toBe(true);
      }
      await around(() => stack.createAgent(model.url, { wait })('Wait.', { stream })).catch(() => {});
      expect(await runs(1)).toMatchObject([{ status: 'CANCELLED', errorCount: 0 }]);
      expect(model.script).toHaveBeenCalledTimes(2);
    });
  });

  test('a tool asks for approval in a call without withRun, and waits for the answer', async () => {
    const { url, model, runs } = await startRig(stack);
    const wait = () => stack.currentRun().askApproval({ toolName: 'wait', arguments: { euros: 30 } });
    const asked = stack.createAgent(model.url, { wait })('Wait.', { stream: true });
    const id = await firstRunOn(url);
    await expect
      .poll(() => approvalsOf(url, id))
      .toMatchObject([{ arguments: { euros: 30 }, granted: null }]);
    await answer(url, id, (await approvalsOf(url, id))[0].id, false, 'Too dear');
    await asked;
    const [run] = await runs(1);
    expect(run.status).toBe('SUCCEEDED');
    expect(ofKind(run, 'TOOL')).toMatchObject([{ result: { granted: false, comment: 'Too dear' } }]);
  });

  test('an approval outlives its process, and two who answer and resume at once run the tool once', async () => {
    const { url, model, runs } = await startRig(stack);
    const { stdout } = await inProcess(
      `await stack.withRun({ request: 'Pay.', threadId: 'chat', labels: { user: 'alice' } }, async (id, run) => {
        const { saved } = await stack.createPayer('${model.url}', {}).begin('Pay.', run);
        console.log(JSON.stringify({ id, saved }));
      });`,
      url,
    );
    const { id, saved } = JSON.parse(stdout);
    expect(await runs(1)).toMatchObject([{ status: 'PAUSED' }]);
    const approvals = await approvalsOf(url, id);
    expect(approvals).toMatchObject([{ toolName: 'pay', arguments: { city: 'Porto' }, granted: null }]);

    const pay = vi.fn(async () => 'paid');
    const resume = () =>
      stack.withRun({ resume: id }, (_, run) => stack.createPayer(model.url, { pay }).goOn(saved, run));
    await expect(resume()).rejects.toMatchObject({ code: 'APPROVAL_WAITING' });
    const device = () => answer(url, id, approvals[0].id, true).then(resume);
    const results = await Promise.all([device, device].map((each) => each().catch(({ code }) => code)));
    expect(results.sort()).toEqual(['Paid.', 'RUN_NOT_PAUSED']);
    expect(pay).toHaveBeenCalledTimes(1);
    const [run] = await runs(1);
    expect(run).toMatchObject({ id, status: 'SUCCEEDED', title: 'Pay.', answer: 'Paid.', threadId: 'chat' });
    expect(run.labels).toEqual({ user: 'alice' });
    expect(toolsOf(run)).toEqual(['pay PAUSED', 'pay SUCCEEDED']);
  });

  async function pause(payer) {
    return stack.withRun({}, async (id, run) => ({ id, ...(await payer.begin('Pay.', run)) }));
  }

  test('a denied tool does not run, and the model is told why', async () => {
    const { url, model, runs } = await startRig(stack);
    const pay = vi.fn();
    const payer = stack.createPayer(model.url, { pay });
    const { id, saved } = await pause(payer);
    await runs(1);
    await answer(url, id, (await approvalsOf(url, id))[0].id, false, 'Too dear');
    await stack.withRun({ resume: id }, (_, run) => payer.goOn(saved, run));
    const [run] = await runs(1);
    expect(pay).not.toHaveBeenCalled();
    expect([run.status, ...toolsOf(run)]).toEqual(['SUCCEEDED', 'pay PAUSED', 'pay CANCELLED']);
    expect(JSON.stringify((await promptsOn(url)).at(-1))).toContain('Too dear');
  });

  test.each([true, false])(
    'an answer of %s that the application brings itself is recorded',
    async (granted) => {
      const { url, model, runs } = await startRig(stack);
      const payer = stack.createPayer(model.url, { pay: async () => 'paid' });
      const { id, saved } = await pause(payer);
      await stack.withRun({ resume: id, evenIfWaiting: true }, (_, run) =>
        payer.goOn(saved, { ...run, approvals: run.approvals.map((approval) => ({ ...approval, granted })) }),
      );
      expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED' }]);
      expect(await approvalsOf(url, id)).toMatchObject([{ granted }]);
    },
  );

  test('steering reaches the next step, and stays in its place in those that follow', async () => {
    const { url, model, runs } = await startRig(stack);
    const steered = [];
    model.script = ({ text }) => {
      steered.push(text === 'Go by train');
      const call = { id: crypto.randomUUID(), name: 'wait', arguments: '{"city":"Porto"}' };
      return steered.filter(Boolean).length === 3 ? { text: 'By train.' } : { calls: [call] };
    };
    await stack.withRun({}, async (id, run) => {
      // The tool returns only once the text has been heard, so that the very next step has it.
      const heard = [];
      async function wait() {
        if (steered.length > 1) return 'done';
        await firstRunOn(url);
        await steer(url, id, 'Go by train');
        await expect.poll(() => heard.push(...run.takeSteering())).toBe(1);
        return 'done';
      }
      await stack.createPayer(model.url, { wait }).begin('Wait.', { takeSteering: () => heard.splice(0) });
    });
    expect(await runs(1)).toMatchObject([{ status: 'SUCCEEDED' }]);
    expect(steered).toEqual([false, true, true, true]);
    const places = (await promptsOn(url)).map((prompt) =>
      prompt.flatMap((message, at) => (JSON.stringify(message).includes('Go by train') ? [at] : [])),
    );
    expect(places).toEqual([[], [3], [3], [3]]);
  });

  test('after kill -9 in mid-sentence the run is abandoned', async () => {
    const [{ url }, model] = await Promise.all([startBoth({ limits: { leaseMs: 1000 } }), stalledModel()]);
    const running = inProcess(`await stack.createAgent('${model.url}')('Say hi', { stream: true });`, url);
    await expect.poll(() => runsOn(url), { timeout: 40_000 }).toHaveLength(1);
    await expect.poll(() => model.open).toBe(1);
    running.child.kill('SIGKILL');
    await expect(running).rejects.toMatchObject({ signal: 'SIGKILL' });
    await expect.poll(() => runsOn(url)).toMatchObject([{ status: 'ABANDONED' }]);
  });
}

async function promptsOn(url) {
  const { events } = await query(
    url,
    '{ events(filter: { types: ["model_request"] }) { nodes { details } } }',
  );
  return events.nodes.map(({ details }) => details.messages);
}
