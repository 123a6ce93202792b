import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { flush } from '../../../src/adapters/core/index.js';
import { Recorder } from '../../../src/adapters/core/recorder.js';
import { query } from '../../support/clients.js';
import { startServer } from '../../support/servers.js';

export const AGENT = { kind: 'agent', name: 'planner' };

/** The runs, oldest first, each with its events. */
export async function runsOn(url) {
  const { runs } = await query(
    url,
    `{ runs { nodes {
      id title answer status error errorCount threadId labels parentRun { id }
      spans { nodes { kind name depth status } } events { nodes { id type parentEventId details metadata } }
    } } }`,
  );
  return runs.nodes.reverse().map((run) => ({ ...run, spans: run.spans.nodes, events: run.events.nodes }));
}

export async function startRecording(options = {}, adapter = undefined) {
  const { url } = await startServer();
  const recorder = new Recorder({ url, ...options }, adapter);
  const runs = async () => {
    expect(await flush()).toBe(true);
    return runsOn(url);
  };
  /** One call of an agent, as an adapter records it. An error fails it, and is thrown. */
  const call = async (result = 'Hello', start = {}) => {
    const agent = recorder.start({ ...AGENT, ...start });
    await nextTurn();
    await (result instanceof Error ? agent.fail(result) : agent.end({ response: result }));
    if (result instanceof Error) throw result;
    return result;
  };
  return { url, recorder, runs, call };
}

/** Long enough for an idle run to end, if it is going to end at once. */
export async function nextTurn() {
  for (let turns = 0; turns < 2; turns++) await new Promise((resolve) => setTimeout(resolve, 1));
}

export function printed(method) {
  const spy = vi.spyOn(console, method).mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

/** Stands in front of a server, and passes no websocket. It answers itself with what `answer` returns for a body: a status and a text, or `[]` for never. */
export async function startGateway(url, answer) {
  const gateway = createServer(async (request, response) => {
    const body = await buffer(request);
    const own = answer(body.toString());
    if (own?.length === 0) return;
    if (own) return void response.writeHead(own[0]).end(own[1]);
    const { method, headers } = request;
    forward(url + request.url, { method, headers }, (passed) =>
      passed.pipe(response.writeHead(passed.statusCode, passed.headers)),
    )
      .on('error', () => response.destroy())
      .end(body);
  });
  gateway.on('upgrade', (_, socket) => socket.destroy());
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void gateway.close().closeAllConnections());
  return `http://127.0.0.1:${gateway.address().port}`;
}

/** Runs a module in a process of its own. It resolves to how that ended, and has the process as `child`. */
export function runScript(script, env = {}) {
  const args = ['--input-type=module', '--eval', script];
  const running = promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } });
  const { child } = running;
  onTestFinished(() => void child.kill('SIGKILL'));
  const ending = running
    .catch((failure) => failure)
    .then(({ stdout, stderr }) => ({ code: child.exitCode, signal: child.signalCode, stdout, stderr }));
  return Object.assign(ending, { child });
}
