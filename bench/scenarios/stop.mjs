import { setTimeout as sleep } from 'node:timers/promises';
import { setUpFor } from '../../test-frameworks/support/set-up.mjs';
import { startStalledModel } from '../../test-frameworks/support/stalled-model.mjs';
import { median } from '../harness/measure.mjs';
import { POSTGRES, withDatabase } from '../harness/postgres.mjs';
import { startEventail, startProcess } from '../harness/processes.mjs';
import { atMost, duration, heading, table } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';

const STACKS = ['ai-sdk-7', 'ai-sdk-6', 'openai-agents', 'langchain'];

const urlOf = (server) => `http://127.0.0.1:${server.port}`;

async function request(server, query, variables) {
  const response = await fetch(`${urlOf(server)}/graphql`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ query, variables }),
  });
  const { data, errors } = await response.json();
  if (errors) throw new Error(errors[0].message);
  return data;
}

/** Waits until the newest run on a server has that status, and returns its id. */
async function newestRun(server, status) {
  for (let tries = 0; tries < 500; tries++) {
    const [run] = (await request(server, '{ runs(first: 1) { nodes { id status } } }')).runs.nodes;
    if (run?.status === status) return run.id;
    await sleep(10);
  }
  throw new Error(`The run did not become ${status}.`);
}

/** Milliseconds from sending `cancelRun` to `server` until the model sees its request closed. */
async function timeStop(agent, model, server) {
  const stalled = new Promise((resolve) => Object.assign(model, { onRequest: resolve }));
  const closed = new Promise((resolve) =>
    Object.assign(model, { onClose: () => resolve(performance.now()) }),
  );
  const asked = agent.call('askUntilStopped');
  await stalled;
  const id = await newestRun(server, 'RUNNING');
  const started = performance.now();
  await request(server, 'mutation ($id: ID!) { cancelRun(id: $id) { id } }', { id });
  const closedAt = await Promise.race([closed, sleep(5000, undefined, { ref: false })]);
  if (!closedAt) throw new Error("The model's request did not end.");
  await asked;
  await newestRun(server, 'CANCELLED');
  return closedAt - started;
}

export default async function stop() {
  // The servers keep this process's Node, for which their SQLite driver was built.
  const execPath = process.env.FRAMEWORKS_NODE ?? process.execPath;
  setUpFor(execPath);
  const stops = size(20, 2);
  const model = await startStalledModel();
  const rows = [];

  async function measure(layout, agentsServer, usersServer) {
    for (const name of STACKS) {
      const agent = await startProcess('agents/agent.mjs', { execPath });
      await agent.call('setUp', name, model.url, urlOf(agentsServer));
      const samples = [];
      for (let count = 0; count <= stops; count++) samples.push(await timeStop(agent, model, usersServer));
      // The first stop warms up.
      samples.shift();
      rows.push([layout, name, duration(median(samples)), ...atMost(Math.max(...samples), 100, duration)]);
      await agent.stop();
    }
  }

  const single = await startEventail('stop');
  await measure('one, on SQLite', single, single);
  await single.stop();
  if (POSTGRES) {
    await withDatabase(async (store) => {
      const servers = [await startEventail('stop-agent', store), await startEventail('stop-user', store)];
      await measure('two, on PostgreSQL', ...servers);
      await Promise.all(servers.map((server) => server.stop()));
    });
  }
  model.close();

  heading(
    'Stop',
    `An agent's model is in mid-sentence when a user sends \`cancelRun\`, ${stops} times for each row. This is the time from then until the model sees its request closed. With two servers, the user and the agent each have their own.`,
  );
  table(['servers', 'stack', 'median', 'slowest'], rows);
  if (!POSTGRES) console.log('\nSet BENCH_POSTGRES to measure two servers on PostgreSQL.');
}
