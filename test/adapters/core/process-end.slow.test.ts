import { expect, test } from 'vitest';
import { startServer } from '../../support/servers.js';
import { runScript, runsOn } from './support.js';

const built = (file) => new URL(`../../../dist/adapters/${file}.js`, import.meta.url);

/** `hang` is a call that never ends, and `fail` one that throws. Without a server, nothing is recorded. */
const PRELUDE = `import { withRun } from '${built('core/index')}';
  import { Recorder } from '${built('core/recorder')}';
  const recorder = process.env.EVENTAIL_URL && new Recorder({});
  const start = () => recorder ? recorder.start({ kind: 'agent', name: 'planner' }) : undefined;
  const inRun = (work) => (recorder ? withRun({}, work) : work());
  const hang = () => new Promise(() => { start(); setInterval(() => {}, 1000); });
  const fail = async () => { const error = new Error('Boom'); start()?.fail(error); throw error; };
  const soon = (work) => void setTimeout(work, 5);
  const crash = () => { throw new Error('Boom'); };`;

const BOOM = { status: 'FAILED', error: 'Boom' };
const CANCELLED = { status: 'CANCELLED' };

test.each([
  ['an uncaught failure of a call', 'await fail()', [BOOM]],
  ['an uncaught failure of a withRun', 'await inRun(async () => crash())', [BOOM]],
  ['an unhandled rejection of a withRun', 'inRun(fail)', [BOOM]],
  ['an exception beside open runs', 'hang(); inRun(hang); soon(crash)', [BOOM, BOOM]],
  ["an exception in a run's background", 'inRun(() => soon(crash))', [BOOM]],
  [
    "another run's error",
    'inRun(hang); await new Promise(soon); await inRun(fail)',
    [{ status: 'FAILED', error: 'The process crashed with an error of another run.' }, BOOM],
  ],
  [
    'a rejection whose handler exits',
    `process.on('unhandledRejection', () => { console.log('mine'); soon(() => process.exit(3)); });
     hang(); Promise.reject(new Error('Boom'))`,
    [BOOM],
  ],
  [
    'an exception whose handler goes on',
    `const agent = start(); process.on('uncaughtException', () => soon(() => agent?.end())); soon(crash)`,
    [{ status: 'SUCCEEDED' }],
  ],
  ['an exit after the work', "await inRun(async () => 'Done'); process.exit()", [{ status: 'SUCCEEDED' }]],
  ['an exit with a code', 'inRun(hang); process.exit(2)', [{ error: 'The process exited with code 2.' }]],
  ['running out of things to do', 'start(); inRun(() => new Promise(() => {}))', [CANCELLED, CANCELLED]],
  ['SIGTERM', "inRun(hang); process.kill(process.pid, 'SIGTERM')", [CANCELLED]],
  [
    'a SIGINT that is handled',
    `const agent = start(), timer = setInterval(() => {}, 1000);
     process.once('SIGINT', () => soon(() => { agent?.end(); clearInterval(timer); console.log('mine'); }));
     process.kill(process.pid, 'SIGINT')`,
    [{ status: 'SUCCEEDED' }],
  ],
])('after %s, the runs say so and the process ends as it would have', async (_, program, expected) => {
  const { url } = await startServer();
  const run = async (EVENTAIL_URL) => {
    const ending = await runScript(`${PRELUDE}\n${program}`, { EVENTAIL_URL });
    return { ...ending, stderr: ending.stderr.replace(/^ +at .*\n/gm, '') };
  };
  expect(await run(url)).toEqual(await run(''));
  expect(await runsOn(url)).toMatchObject(expected);
});

test("a crash ends the span processor's open spans with the error", async () => {
  const { url } = await startServer();
  const script = `import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
    import { EventailSpanProcessor } from '${built('otel/index')}';
    const tracer = new NodeTracerProvider({ spanProcessors: [new EventailSpanProcessor()] }).getTracer('app');
    tracer.startSpan('work');
    throw new Error('Boom');`;
  expect(await runScript(script, { EVENTAIL_URL: url })).toMatchObject({ code: 1 });
  expect(await runsOn(url)).toMatchObject([BOOM]);
});
