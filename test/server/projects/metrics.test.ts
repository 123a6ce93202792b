import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { query } from '../../support/clients.js';
import { createDatabase, DURABLE_STORES, NO_POSTGRES } from '../../support/postgres.js';
import { startServer } from '../../support/servers.js';
import { bearer, createKey, OWNER, startOwned } from '../keys/support.js';
import { scrape } from './support.js';

const at = (seconds) => new Date(Date.UTC(2026, 0, 1, 0, 0, seconds)).toISOString();
const start = (runId, rest = {}) => ({
  id: runId,
  runId,
  type: 'agent_start',
  agentName: runId,
  timestamp: at(0),
  ...rest,
});
const end = (runId, type = 'agent_complete', seconds = 2) => ({
  runId,
  type,
  agentName: runId,
  parentEventId: runId,
  timestamp: at(seconds),
  details: type === 'error' ? { error: 'No.' } : {},
});
/** It takes 100 tokens, gives 10, and costs 0.25. */
function call(runId, name = 'call') {
  const [id, model] = [`${runId}-${name}`, 'model'];
  const usage = { input_tokens: 100, output_tokens: 10, cost: 0.25 };
  return [
    { id, runId, type: 'model_request', parentEventId: runId, timestamp: at(1), details: { model } },
    { runId, type: 'model_response', parentEventId: id, timestamp: at(1), details: { model, ...usage } },
  ];
}
const run = (runId, ...ending) => [start(runId), ...call(runId), end(runId, ...ending)];

/** One project's series of the agents, without their prefix, that project's label and those that are zero. */
async function figures(url, project = 'default') {
  const entries = Object.entries(await scrape(url)).filter(
    ([name, value]) =>
      name.startsWith('eventail_agent_') &&
      name.includes(`project="${project}"`) &&
      !name.includes('_bucket') &&
      value,
  );
  const shorten = (name) =>
    /(?:outcome|type)="(\w+)"/.exec(name)?.[1] ?? /^eventail_agent_(\w+)/.exec(name)[1];
  return Object.fromEntries(entries.map(([name, value]) => [shorten(name), value]));
}

test('runs are counted by project and outcome, with their durations, tokens and cost', async () => {
  const server = await startServer({ projects: { staging: {} } });
  const delegate = [start('sub', { parentEventId: 'b' }), ...call('sub'), end('sub')];
  await server.publish([
    ...run('a'),
    ...run('b', 'error', 40),
    ...delegate,
    start('going'),
    ...call('going'),
  ]);
  await server.project('staging').publish(run('a'));
  expect(await figures(server.url)).toEqual({
    succeeded: 1,
    failed: 1,
    run_duration_seconds_count: 2,
    run_duration_seconds_sum: 42,
    input: 400,
    output: 40,
    cost_total: 1,
  });
  expect(await figures(server.url, 'staging')).toMatchObject({ succeeded: 1, input: 100 });
  const samples = await scrape(server.url);
  const upTo = (le) => samples[`eventail_agent_run_duration_seconds_bucket{project="default",le="${le}"}`];
  expect([1, 2.5, 30, 60, '+Inf'].map(upTo)).toEqual([0, 1, 1, 2, 2]);

  await server.publish(Array.from({ length: 50 }, (_, index) => run(`agent-${index}`)).flat());
  expect(Object.keys(await scrape(server.url))).toEqual(Object.keys(samples));
});

test('each run and each token counts once, however they arrive, and erasing takes nothing back', async () => {
  const { url, publish } = await startServer();
  await publish([start('a'), ...call('a')]);
  await query(url, 'mutation { scoreRun(runId: "early", name: "thumb", value: 1) { name } }');
  expect(await figures(url)).toEqual({ input: 100, output: 10, cost_total: 0.25 });
  await publish([end('a'), ...run('early')]);
  expect(await figures(url)).toMatchObject({ succeeded: 2, input: 200 });
  await publish(call('a', 'late'));
  await query(url, 'mutation { scoreRun(runId: "a", name: "thumb", value: 1) { name } }');
  const all = await figures(url);
  expect(all).toMatchObject({ succeeded: 2, input: 300, run_duration_seconds_count: 2 });
  await query(url, 'mutation { deleteRun(id: "a") }');
  expect(await figures(url)).toEqual(all);
});

test('a run that has been forgotten is not counted again when it changes', async () => {
  const { url, publish } = await startServer();
  await publish([start('slow')]);
  await publish(Array.from({ length: 1100 }, (_, index) => [start(`r${index}`), end(`r${index}`)]).flat());
  expect(await figures(url)).toMatchObject({ succeeded: 1100 });
  await publish([{ runId: 'r0', type: 'note' }, end('slow')]);
  expect(await figures(url)).toMatchObject({ succeeded: 1101 });
});

test('a run that falls silent is counted as abandoned', async () => {
  const { url, publish } = await startServer();
  await publish([start('a')]);
  expect(await figures(url)).toEqual({});
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * 3600_000 });
  onTestFinished(() => vi.useRealTimers());
  expect(await figures(url)).toEqual({ abandoned: 1 });
});

for (const { name, skip, create } of DURABLE_STORES) {
  test.skipIf(skip)(
    `the totals go on across a restart on ${name}, with what was not scraped before it`,
    async () => {
      const options = { store: await create(), projects: { staging: {} } };
      const first = await startServer(options);
      await first.project('staging').publish([...run('erased'), start('b'), ...call('b')]);
      expect(await figures(first.url, 'staging')).toMatchObject({ succeeded: 1, input: 200 });
      await query(`${first.url}/p/staging`, 'mutation { deleteRun(id: "erased") }');
      await first.project('staging').publish([end('b'), ...run('c')]);
      await first.close();
      expect(await figures((await startServer(options)).url, 'staging')).toMatchObject({
        succeeded: 3,
        input: 300,
      });
    },
  );
}

describe.skipIf(NO_POSTGRES)('two servers of one store', () => {
  test('report the same totals, also when they are scraped at once', async () => {
    const store = await createDatabase();
    const servers = [await startServer({ store }), await startServer({ store })];
    for (let round = 1; round <= 5; round++) {
      await Promise.all(servers.map((server, index) => server.publish(run(`r${round}-${index}`))));
      const both = await Promise.all(servers.map(({ url }) => figures(url)));
      expect(both).toMatchObject(Array(2).fill({ succeeded: 2 * round, input: 200 * round }));
    }
  });
});

test('a scrape holds the projects that its caller may read', async () => {
  const { url } = await startOwned({ readToken: 'reader', projects: { staging: {} } });
  const staging = `${url}/p/staging`;
  const seenBy = async (url, headers) => {
    const names = Object.keys(await scrape(url, headers));
    return [...new Set(names.map((name) => /project="(\w+)"/.exec(name)?.[1] ?? 'the process'))].sort();
  };
  expect(await seenBy(url, OWNER)).toEqual(['default', 'staging', 'the process']);
  expect(await seenBy(url, bearer('reader'))).toEqual(['default', 'the process']);
  const prometheus = bearer(await createKey(url, 'prometheus', ['READ']));
  expect(await seenBy(url, prometheus)).toEqual(['default', 'the process']);
  expect(await seenBy(`${url}/p/default`, prometheus)).toEqual(['default']);
  expect(await seenBy(staging, OWNER)).toEqual(['staging']);
  expect(await seenBy(url, bearer(await createKey(staging, 'prometheus', ['READ'])))).toEqual(['staging']);
  const statusOf = async (headers) => (await fetch(`${staging}/metrics`, { headers })).status;
  const agent = bearer(await createKey(staging, 'agent', ['PUBLISH']));
  expect(await Promise.all([{}, bearer('reader'), agent].map(statusOf))).toEqual([401, 401, 403]);
});
