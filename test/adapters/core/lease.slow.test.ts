import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { flush, withRun } from '../../../src/adapters/core/index.js';
import { Recorder } from '../../../src/adapters/core/recorder.js';
import { startServer, tempDir } from '../../support/servers.js';
import { AGENT, printed, runScript, runsOn, startGateway } from './support.js';
import { answer, approvalsOf, stop } from './user.js';

const built = (file) => new URL(`../../../dist/adapters/${file}.js`, import.meta.url);
const PRELUDE = `import { withRun } from '${built('core/index')}';
  import { Recorder } from '${built('core/recorder')}';
  const recorder = new Recorder({});`;
const TRACER = `import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
  import { EventailSpanProcessor } from '${built('otel/index')}';
  const tracer = new NodeTracerProvider({ spanProcessors: [new EventailSpanProcessor()] }).getTracer('app');`;
const STARTING = { timeout: 30_000 };
const PAY = { toolName: 'pay' };

// What is unsent when its server closes would fail a later test's flush.
afterEach(() => flush());

/** A gateway that keeps the polls that pass it. */
async function watchPolls(url) {
  const polls = [];
  const gateway = await startGateway(
    url,
    (body) => void (body.includes('"runs"') && polls.push(JSON.parse(body))),
  );
  return { polls, gateway };
}

test.each([
  ['withRun', `${PRELUDE} withRun({}, () => new Promise(() => {}));`],
  ['a call', `${PRELUDE} recorder.start({ kind: 'agent', name: 'planner' });`],
  ['the span processor', `${TRACER} tracer.startSpan('work');`],
])(
  'a quiet run of %s lives for as long as its process, and is abandoned after kill -9',
  async (_, program) => {
    const { url } = await startServer({ limits: { leaseMs: 1000 } });
    const { polls, gateway } = await watchPolls(url);
    const script = runScript(`${program} setInterval(() => {}, 1000);`, { EVENTAIL_URL: gateway });
    // Each poll lasts a quarter of the lease.
    await expect.poll(() => polls.length, STARTING).toBeGreaterThan(6);
    await expect.poll(() => runsOn(url)).toMatchObject([{ status: 'RUNNING' }]);
    script.child.kill('SIGKILL');
    await expect.poll(() => runsOn(url)).toMatchObject([{ status: 'ABANDONED' }]);
  },
);

test('a poll that is never answered keeps no process alive, though its run is open', async () => {
  const { url } = await startServer();
  const polls = [];
  const gateway = await startGateway(url, (body) => body.includes('"runs"') && polls.push(body) && []);
  const script = runScript(
    `${PRELUDE} withRun({}, () => new Promise(() => {}));
     process.stdin.resume();`,
    { EVENTAIL_URL: gateway },
  );
  await expect.poll(() => polls, STARTING).toHaveLength(1);
  script.child.stdin.end();
  expect(await script).toMatchObject({ code: 0, stderr: '' });
  expect(polls).toHaveLength(1);
  expect((await runsOn(url))[0].events.at(-1).details).toEqual({
    outcome: 'cancelled',
    reason: 'The process ended.',
  });
});

test('a script that has nothing to do but wait for an approval stays alive until it has the answer', async () => {
  const { url } = await startServer();
  const script = runScript(
    `${PRELUDE} console.log((await withRun({}, (_, run) => run.askApproval({ toolName: 'pay' }))).comment);`,
    { EVENTAIL_URL: url },
  );
  await expect.poll(async () => (await runsOn(url))[0]?.events.length, STARTING).toBe(2);
  const [{ id }] = await runsOn(url);
  await answer(url, id, (await approvalsOf(url, id))[0].id, true, 'Go on');
  expect(await script).toMatchObject({ code: 0, stdout: 'Go on\n', stderr: '' });
});

test('after SIGTERM the run says so by the time the process is gone', async () => {
  const { url } = await startServer();
  const script = runScript(
    `${PRELUDE} await withRun({}, (_, run) => run.askApproval({ toolName: 'pay' }));`,
    {
      EVENTAIL_URL: url,
    },
  );
  await expect.poll(() => runsOn(url), STARTING).toHaveLength(1);
  script.child.kill('SIGTERM');
  expect(await script).toMatchObject({ signal: 'SIGTERM' });
  const [{ status, events }] = await runsOn(url);
  expect([status, events.at(-1).details.reason]).toEqual(['CANCELLED', 'The process ended after SIGTERM.']);
});

test('one poll serves all runs of a process, and lists none that has ended', async () => {
  const { url } = await startServer({ limits: { leaseMs: 400 } });
  const { polls, gateway } = await watchPolls(url);
  const recorder = new Recorder({ url: gateway });
  const agents = Array.from({ length: 20 }, () => recorder.start(AGENT));
  await expect.poll(() => polls.at(-1)?.runs.length).toBe(20);
  expect(polls.map(({ runs }) => runs.length).slice(0, 2)).toEqual([1, 20]);
  for (const agent of agents) agent.end();
  await recorder.sender.flush();
  const last = recorder.start(AGENT);
  await expect.poll(() => polls.at(-1).runs).toEqual([last.run.id]);
  last.end();
  await recorder.sender.flush();
});

test('an outage that is longer than the lease abandons nothing, and an answer and a stop arrive after it', async () => {
  const options = { store: join(tempDir(), 'events.db'), limits: { leaseMs: 4000 } };
  const before = await startServer(options);
  const { url } = before;
  printed('warn');
  new Recorder({ url });
  await withRun({}, async (id, run) => {
    const asked = run.askApproval(PAY);
    await expect.poll(() => approvalsOf(url, id)).toHaveLength(1);
    await before.close();
    await new Promise((resolve) => setTimeout(resolve, 4500));
    await startServer({ ...options, port: Number(new URL(url).port) });
    await answer(url, id, (await approvalsOf(url, id))[0].id, true);
    expect(await asked).toMatchObject({ granted: true });
    await stop(url, id);
    await expect.poll(() => run.signal.aborted).toBe(true);
  });
  await expect.poll(() => runsOn(url)).toMatchObject([{ status: 'CANCELLED' }]);
  expect((await runsOn(url))[0].events.map(({ type }) => type)).not.toContain('run_abandoned');
});

test('a resume whose answer is lost still wins', async () => {
  const { url } = await startServer();
  const recorder = new Recorder({ url });
  const id = withRun({}, (id) => {
    recorder.start(AGENT).end({ outcome: 'paused' });
    return id;
  });
  const original = fetch;
  let lost = 0;
  vi.stubGlobal('fetch', async (to, init) => {
    const response = await original(to, init);
    if (String(to).endsWith('/resume') && lost++ === 0) throw new TypeError('fetch failed');
    return response;
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  expect(await withRun({ resume: id }, () => 'Done')).toBe('Done');
  expect(lost).toBe(2);
  await expect.poll(() => runsOn(url)).toMatchObject([{ status: 'SUCCEEDED', answer: 'Done' }]);
});

test.each([
  ['an Edge runtime', 'globalThis.EdgeRuntime = "edge";', (url) => url],
  [
    'a process in which only fetch reaches the server',
    'const plain = fetch; globalThis.fetch = (to, init) => plain(new URL(to.pathname, process.env.REAL_URL), init);',
    // Nothing listens there any more.
    async () => {
      const closed = await startServer();
      await closed.close();
      return closed.url;
    },
  ],
])('%s hears a stop, and then ends', async (_, setUp, addressOf) => {
  const { url } = await startServer();
  const script = runScript(
    `${setUp} ${PRELUDE} const timer = setInterval(() => {}, 1000);
     await withRun({}, (_, run) => new Promise((resolve) => run.signal.addEventListener('abort', resolve)));
     clearInterval(timer);`,
    { EVENTAIL_URL: await addressOf(url), REAL_URL: url },
  );
  await expect.poll(() => runsOn(url), STARTING).toHaveLength(1);
  await stop(url, (await runsOn(url))[0].id);
  expect(await script).toMatchObject({ code: 0, stderr: '' });
  expect(await runsOn(url)).toMatchObject([{ status: 'CANCELLED' }]);
});

test('askApproval rejects if the token is wrong', async () => {
  const { url } = await startServer({ token: 'a-token-of-some-length' });
  printed('error');
  new Recorder({ url, token: 'another-token-of-some-length' });
  await expect(withRun({}, (_, run) => run.askApproval(PAY))).rejects.toMatchObject({
    code: 'UNAUTHENTICATED',
  });
  expect(await flush()).toBe(false);
});

test('a proxy that does not pass leases on is named', async () => {
  const { url } = await startServer();
  const errors = printed('error');
  const gateway = await startGateway(url, (body) => body.includes('"leaseId"') && [404, 'Not found']);
  const agent = new Recorder({ url: gateway }).start(AGENT);
  await expect.poll(() => errors).toEqual([[expect.stringMatching(`leases are refused.*${gateway}/leases`)]]);
  agent.end();
});
