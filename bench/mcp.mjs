// Times each MCP tool and `eventail diff` on small and large runs: `npm run build && node bench/mcp.mjs`.
// The server is a process of its own. "stall" is the longest that it took to answer /healthz meanwhile.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createClient } from '../dist/client/index.js';
import { CLI } from './harness/released.mjs';

const PROSE = 'The quick brown fox jumps over the lazy dog. ';

/** Each case is two runs, which differ in their middle call: it succeeds in A and fails in B. */
const CASES = [
  { name: '20 spans', calls: 20, resultLength: 500 },
  { name: '20,000 spans', calls: 20_000, resultLength: 100 },
  { name: 'a result of 5 MB', calls: 1, resultLength: 5e6 },
];

function publishRun(client, runId, { name, calls, resultLength }, fails) {
  const agent = client.publish({ runId, type: 'agent_start', details: { message: name } });
  const text = PROSE.repeat(resultLength / PROSE.length);
  for (let call = 0; call < calls; call++) {
    const details = { tool_name: call % 2 ? 'write' : 'read', arguments: { call } };
    const id = client.publish({
      id: `${runId}-${call}`,
      runId,
      type: 'tool_start',
      parentEventId: agent,
      details,
    });
    const end =
      fails && call === calls >> 1
        ? { type: 'tool_complete', details: { result: `${text}Denied`, success: false, error: 'Denied' } }
        : { type: 'tool_complete', details: { result: text } };
    client.publish({ runId, parentEventId: id, ...end });
  }
  client.publish({ runId, type: 'agent_complete', parentEventId: agent });
  return client.flush();
}

async function measure(url, work) {
  let [isDone, stall] = [false, 0];
  const probing = (async () => {
    while (!isDone) {
      const asked = performance.now();
      await (await fetch(`${url}/healthz`)).text();
      stall = Math.max(stall, performance.now() - asked);
      await sleep(5);
    }
  })();
  const began = performance.now();
  const text = await work();
  const ms = Math.round(performance.now() - began);
  isDone = true;
  await probing;
  return { ms, 'stall, ms': Math.round(stall), bytes: Buffer.byteLength(text) };
}

const server = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--store', 'memory']);
try {
  const url = /ready at (\S+)/.exec(await once(server.stdout, 'data'))[1];
  const client = createClient({ url });
  const mcp = new Client({ name: 'bench', version: '1' });
  await mcp.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)));
  const rows = [];
  for (const [index, each] of CASES.entries()) {
    const [a, b] = [`a${index}`, `b${index}`];
    await publishRun(client, a, each, false);
    await publishRun(client, b, each, true);
    const span = `${b}-${each.calls >> 1}`;
    const inputs = {
      list_runs: {},
      get_run: { id: b },
      get_span: { id: span },
      run_stats: {},
      error_patterns: {},
      diff_runs: { a, b },
      wait_for_run: { id: b },
      graphql: { query: `{ span(id: "${span}") { result } }` },
    };
    for (const [name, input] of Object.entries(inputs)) {
      const figures = await measure(url, async () => {
        const { content, isError } = await mcp.callTool({ name, arguments: input });
        if (isError) throw new Error(content[0].text);
        return content[0].text;
      });
      rows.push({ run: each.name, call: name, ...figures });
    }
    const diff = async () =>
      (await promisify(execFile)(process.execPath, [CLI, 'diff', a, b, '--url', url])).stdout;
    rows.push({ run: each.name, call: 'eventail diff', ...(await measure(url, diff)) });
  }
  console.table(rows);
  await Promise.all([mcp.close(), client.close()]);
} finally {
  server.kill();
}
