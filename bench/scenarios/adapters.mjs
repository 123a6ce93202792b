import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { startModel } from '../../test-frameworks/support/mock-model.mjs';
import { setUpFor } from '../../test-frameworks/support/set-up.mjs';
import { interleave, median, medians } from '../harness/measure.mjs';
import { startEventail, startProcess } from '../harness/processes.mjs';
import { atMost, duration, heading, table } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';

const STACKS = ['ai-sdk-7', 'ai-sdk-6', 'openai-agents', 'langchain'];
const WORD_MS = 10;

const now = () => performance.timeOrigin + performance.now();
const share = (value) => `${(value * 100).toFixed(1)}%`;

/** Keeps the time at which the first event of each type arrived. */
async function subscribe(server) {
  const arrivals = new Map();
  const client = createClient({ url: `ws://127.0.0.1:${server.port}/graphql`, webSocketImpl: WebSocket });
  const query = 'subscription { events { type details } }';
  const next = ({ data: { events } }) => arrivals.has(events.type) || arrivals.set(events.type, now());
  client.subscribe({ query }, { next, error: console.error, complete() {} });
  while ((await server.call('subscriptions')) === 0) await sleep(10);
  return { arrivals, dispose: () => client.dispose() };
}

export default async function adapters() {
  // The server keeps this process's Node, for which its SQLite driver was built.
  const execPath = process.env.FRAMEWORKS_NODE ?? process.execPath;
  setUpFor(execPath);
  const words = size(300, 30);
  const server = await startEventail('adapters');
  const { arrivals, dispose } = await subscribe(server);
  const model = await startModel();
  let firstWord;
  // Each word has its own time, so that late timers do not add up.
  model.beforeWord = (index) => {
    if (index === 0) firstWord = now();
    else return sleep(Math.max(firstWord + index * WORD_MS - now(), 0));
  };

  const [delays, costs] = [[], []];
  for (const name of STACKS) {
    const agents = [];
    for (const url of [undefined, `http://127.0.0.1:${server.port}`]) {
      agents.push(await startProcess('agents/agent.mjs', { execPath }));
      await agents.at(-1).call('setUp', name, model.url, url);
    }
    const text = `Wait ${'word '.repeat(words - 2)}`;
    const measure = async (agent) => {
      arrivals.clear();
      const { ms, cpuMs, toolStarted } = await agent.call('ask', text);
      return {
        ms,
        cpuMs,
        tool: arrivals.get('tool_start') - toolStarted,
        words: arrivals.get('text_delta') - firstWord,
      };
    };
    const [without, withAdapter] = await interleave(agents, measure, { rounds: 5 });
    for (const [key, label] of [
      ['tool', "a tool's start"],
      ['words', 'the first words'],
    ]) {
      const samples = withAdapter.map((sample) => sample[key]);
      delays.push([name, label, duration(median(samples)), ...atMost(Math.max(...samples), 100, duration)]);
    }
    const [off, on] = [medians(without), medians(withAdapter)];
    costs.push([
      name,
      duration(off.ms),
      duration(on.cpuMs - off.cpuMs),
      ...atMost(on.ms / off.ms - 1, 0.02, share),
    ]);
    await Promise.all(agents.map((agent) => agent.stop()));
  }
  await dispose();
  model.close();

  heading(
    'Adapters',
    `An agent calls a tool of 200 ms, and its model then streams ${words} words at 100 a second. First, the time until a websocket subscriber hears of each. Then, what the adapter adds to the run.`,
  );
  table(['stack', 'what arrives', 'median', 'slowest'], delays);
  table(['stack', 'run without the adapter', 'CPU time added', 'run time added'], costs);
}
