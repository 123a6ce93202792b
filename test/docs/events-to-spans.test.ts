import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { query } from '../support/clients.js';
import { blocks, commands } from '../support/docs.js';
import { runCli, startServer, tempDir } from '../support/servers.js';

const PAGE = 'docs/events-to-spans.md';
const [file] = blocks(PAGE, 'jsonl');
const events = file
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

/** The run `trip` after these events have arrived, one request each. */
async function tripOf(list) {
  const { url } = await startServer();
  for (const event of list)
    expect((await fetch(`${url}/events`, { method: 'POST', body: JSON.stringify(event) })).status).toBe(200);
  const spans = 'spans { nodes { depth name status durationMs childRuns { id } } }';
  const { run } = await query(url, `{ run(id: "trip") { status title answer ${spans} } }`);
  return { ...run, statusOf: Object.fromEntries(run.spans.nodes.map(({ name, status }) => [name, status])) };
}

test('the commands print what the page shows', async () => {
  const { url } = await startServer();
  const cwd = tempDir();
  writeFileSync(join(cwd, 'trip.jsonl'), file);
  expect(commands(PAGE)).toHaveLength(2);
  for (const { command, output } of commands(PAGE)) {
    const args = command.replace('npx eventail ', '').split(' ');
    const result = await runCli(args, { cwd, env: { EVENTAIL_URL: url } });
    expect(result).toEqual({ code: 0, stdout: output, stderr: '' });
  }
});

test('the run is the same when its events arrive in reverse', async () => {
  const run = await tripOf(events);
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    title: 'Plan a day in Porto.',
    answer: 'Take the 08:09.',
  });
  expect(await tripOf(events.toReversed())).toEqual(run);
});

test.each([
  ['without j', events.filter(({ id }) => id !== 'j'), 'RUNNING', { planner: 'RUNNING' }],
  [
    'with a failed j',
    events.map((event) => (event.id === 'j' ? { ...event, details: { success: false } } : event)),
    'FAILED',
    { planner: 'FAILED' },
  ],
  ['without g', events.filter(({ id }) => id !== 'g'), 'SUCCEEDED', { museums: 'ABANDONED' }],
])('the run %s has the status that the page gives', async (_, list, status, statusOf) => {
  expect(await tripOf(list)).toMatchObject({ status, statusOf });
});
