import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { context, propagation, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished } from 'vitest';
import { query } from '../../test/support/clients.js';
import { startServer } from '../../test/support/servers.js';
import { startModel } from './mock-model.mjs';

/** A server and a mock model, both closed after the test. */
export async function startBoth(serverOptions = {}) {
  const [server, model] = await Promise.all([startServer(serverOptions), startModel()]);
  onTestFinished(model.close);
  return { server, url: server.url, model };
}

/** The same, with the stack's adapter sending to the server. */
export async function startRig(stack, options = {}, serverOptions = {}) {
  const { server, url, model } = await startBoth(serverOptions);
  stack.instrument({ url, ...options });
  /** The runs, oldest first, once all is sent and none is running. */
  async function runs(count) {
    let found = [];
    const ended = async () => {
      expect(await stack.flush()).toBe(true);
      found = await runsOn(url);
      return found.map(({ status }) => status !== 'RUNNING');
    };
    await expect.poll(ended).toEqual(Array(count).fill(true));
    return found;
  }
  return { server, url, model, runs, ask: stack.createAgent(model.url) };
}

export async function runsOn(url) {
  const { runs } = await query(
    url,
    `{ runs(first: 10) { nodes {
      id title answer status error errorCount threadId labels usage { inputTokens cost }
      spans(first: 100) { nodes {
        kind name agentName depth status error text arguments result settings toolDefinitions finishReason
        input { role text parts { ... on MediaPart { uri } } } output { role text parts { __typename ... on ReasoningPart { text } ... on SourcePart { url title } } }
      } }
    } } }`,
  );
  return runs.nodes.reverse().map((run) => ({ ...run, spans: run.spans.nodes }));
}

/** A rig whose server has a write token. `read` gives what a scoped token reads of its run, and `seen` polls that. */
export async function startScopedRig(stack) {
  const token = 'a-token-of-some-length';
  const { url, model } = await startBoth({ token });
  stack.instrument({ url, token, threadId: 'chat' });
  const minting = 'mutation { createToken(scope: { threadId: "chat" }) { token } }';
  const { createToken } = await query(url, minting, {}, { authorization: `Bearer ${token}` });
  async function read() {
    await stack.flush();
    const document = `{
      runs(first: 1) { nodes { status request answer spans { nodes { text input { text } output { text } } } } }
      events { nodes { type details } }
    }`;
    const data = await query(url, document, {}, { authorization: `Bearer ${createToken.token}` });
    const deltas = data.events.nodes.filter(({ type }) => type === 'text_delta');
    const streamed = deltas.map(({ details }) => details.content ?? '').join('');
    return { ...data.runs.nodes[0], streamed, everything: JSON.stringify(data) };
  }
  return { url, token, model, read, seen: () => expect.poll(read) };
}

export const ofKind = ({ spans }, kind) => spans.filter((span) => span.kind === kind);

export const toolsOf = (run) => ofKind(run, 'TOOL').map(({ name, status }) => `${name} ${status}`);

/** Registers OpenTelemetry for this test. Its processor is an ordinary exporter's unless others are given. */
export function startTracing(url, spanProcessors = [exporterTo(url)]) {
  const provider = new NodeTracerProvider({ spanProcessors });
  provider.register();
  onTestFinished(async () => {
    await provider.shutdown();
    for (const api of [trace, context, propagation]) api.disable();
  });
  return provider;
}

export function exporterTo(url, headers = {}) {
  return new BatchSpanProcessor(new OTLPTraceExporter({ url: `${url}/v1/traces`, headers }));
}

/**
 * Stands in front of a server. Its `state` is "up", "down", which cuts each connection, or "mute", which cuts
 * it only after the server has stored the request. `cut` counts those connections.
 */
export async function startProxy(url, state) {
  const proxy = { state, cut: 0, url: '' };
  // A poll for a lease may still be waiting when the server is closed.
  const pass = (to, init) =>
    fetch(to, init)
      .then((passed) => passed.text())
      .catch(() => {});
  const server = createServer(async (request, response) => {
    const { state } = proxy;
    const init = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: await buffer(request),
    };
    const answer = state === 'down' ? undefined : await pass(url + request.url, init);
    if (state === 'up' && answer !== undefined) response.end(answer);
    else {
      proxy.cut++;
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  return proxy;
}

/** Runs Node in this folder, with more variables. It resolves to the output, and has the process as `child`. */
export function runNode(args, env) {
  const running = promisify(execFile)(process.execPath, args, {
    cwd: new URL('..', import.meta.url),
    env: { ...process.env, NODE_ENV: 'production', ...env },
  });
  onTestFinished(() => void running.child.kill('SIGKILL'));
  return running;
}
