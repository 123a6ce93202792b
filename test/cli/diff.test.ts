import { expect, it } from 'vitest';
import { runCli, startServer } from '../support/servers.js';
import { BAD, GOOD, runOf, store, tool } from '../trace/runs.js';

async function start(...runs) {
  const server = await startServer();
  await store(server, ...runs);
  return (...args) => runCli(['diff', ...args, '--url', server.url]);
}

it('shows where two runs part and what differs, also as JSON', async () => {
  const diff = await start(GOOD, BAD);
  expect((await diff('good', 'bad')).stdout).toMatchInlineSnapshot(`
    "A  run good: Plan a day in Porto.  220 tokens  cost 0.02  SUCCEEDED
    B  run bad: Plan a day in Porto.  220 tokens  cost 0.04  SUCCEEDED
    duration 90 ms → 110 ms  tokens 220 → 220  cost 0.02 → 0.04 (+100%)
    label release: 1.0 → 1.1

    They first part at step 2, model small: system prompt.

        1  agent planner is the same
        2  model small
           system prompt:
             You plan trips.
           - Be brief.
           + Be thorough.
        3  tool calendar is the same
        4  tool weather
           arguments:
           - {"city":"Porto"}
           + {"city":"Oporto"}
        5  tool museums  only in B  FAILED
           arguments:
           + {"city":"Oporto"}
           error:
           + Unknown city
        6  model small  cost 0.01 → 0.03 (+200%)
    "
  `);
  const lines = (await diff('good', 'bad', '--json')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ isParting }) => isParting)).toMatchObject([
    {
      step: 2,
      kind: 'model',
      a: { id: 'good-0' },
      b: { id: 'bad-0' },
      changes: [
        { field: 'system prompt', a: 'You plan trips.\nBe brief.', b: 'You plan trips.\nBe thorough.' },
      ],
    },
  ]);
  expect(await diff('good', 'none')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('There is no run "none"'),
  });
});

it('cuts a long change unless told not to, and writes control characters as escapes', async () => {
  const long = Array.from({ length: 50 }, (_, n) => `line ${n}\x1b[2J`).join('\n');
  const diff = await start(runOf('a', [tool('x', {}, 'short')]), runOf('b', [tool('x', {}, long)]));
  const [cut, full] = await Promise.all([diff('a', 'b'), diff('a', 'b', '--full')]);
  expect(cut.stdout).toContain('+ line 19\\u001b[2J\n         … 30 more lines\n');
  expect(full.stdout).toContain('+ line 49\\u001b[2J\n');
});
