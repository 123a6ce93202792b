import { expect, test } from 'vitest';
import { runChecks, verdictOf } from '../../src/cli/compare/checks.js';
import { compare } from '../../src/cli/compare/comparison.js';
import { textReport } from '../../src/cli/compare/report.js';
import { readSide } from '../../src/cli/compare/sides.js';
import { EventsEndpoint } from '../../src/cli/events-endpoint.js';
import { T0 } from '../support/samples.js';
import { runCli, spawnCli, startServer } from '../support/servers.js';

/** A run of one model call, which costs $2.50 for a million tokens. `end: null` leaves it open. */
function run(release, name, options = {}) {
  const { id = `${release}-${name}`, at = T0, seconds = 2, model = 'gpt-4o', tokens = 1000 } = options;
  const { end = {}, scores = { correct: 1 }, parentEventId } = options;
  const event = (offset, type, details) => ({ runId: id, timestamp: at + offset, type, details });
  return [
    { ...event(0, 'agent_start', {}), id: `start-${id}`, parentEventId, metadata: { release, case: name } },
    ...(tokens
      ? [event(0.1, 'model_request', { model }), event(0.2, 'model_response', { input_tokens: tokens })]
      : []),
    ...(end ? [event(seconds, 'agent_complete', end)] : []),
    ...Object.entries(scores).map(([score, value]) => event(9, 'run_score', { name: score, value })),
  ];
}

const FAILS = { end: { success: false } };
const limit = (name, amount) => new Map([[name, amount]]);
const SCORE = { maxScoreDrop: limit('correct', 0) };
const COST = { maxCostRise: 0.2 };
const DURATION = { maxDurationRise: 0.2 };
const delegate = (id, parent, options) =>
  run('new', 'b', { id, parentEventId: `start-${parent}`, ...options });

/** Both sides have the case `a`, and the old one has `b`. The events are the new side's for `b`. */
async function judge(events, thresholds, { maxSkipped = 0, repeats, lowerIsBetter = [] } = {}) {
  const server = await startServer();
  await server.publish([...run('old', 'a'), ...run('new', 'a'), ...run('old', 'b'), ...events]);
  const endpoint = new EventsEndpoint(server);
  const side = async (value) => ({
    value,
    trials: await readSide(endpoint, { labels: { release: value } }, 'case'),
  });
  const comparison = compare([await side('old'), await side('new')], {
    caseKey: 'case',
    repeats,
    lowerIsBetter,
  });
  const checks = runChecks(comparison, thresholds, maxSkipped);
  return { verdict: verdictOf(checks), report: textReport(comparison, checks).join('\n') };
}

const b = (options) => run('new', 'b', options);
const TWICE = [...b({ scores: { correct: 0 } }), ...b({ id: 'again', at: T0 + 60 })];

test.each([
  ['a case that is missing', [], COST, 'of all, no run for new: b'],
  ['a case that is new', [...b(), ...run('new', 'c')], COST, 'of all, no run for old: c'],
  ['a run without a case', [...b(), ...run('new', undefined, { id: 'x' })], COST, 'no label case: run x'],
  ['a running run', b({ end: null }), DURATION, 'still running for new: b'],
  [
    'a running delegate',
    [...b(), ...delegate('d', 'new-b', { end: null })],
    COST,
    'still running for new: b',
  ],
  ['a paused run', b({ end: { outcome: 'paused' } }), SCORE, 'paused for new: b'],
  ['a repeated case', TWICE, SCORE, 'several runs, and no --repeats, for new: b'],
  ['an unscored run', b({ scores: {} }), SCORE, 'of score correct, no score for new: b'],
  ['an unscored run among the worse', b({ scores: {} }), { maxWorse: 0 }, 'no score for new: b'],
  ['an unpriced model', b({ model: 'homemade' }), COST, 'of cost, unpriced model calls for new: b'],
  ['a run with no usage', b({ tokens: 0 }), COST, 'of cost, no cost for new: b'],
  [
    "an unpriced call of a delegate's delegate",
    [...b(), ...delegate('d', 'new-b', { tokens: 1 }), ...delegate('e', 'd', { model: 'homemade' })],
    COST,
    'of cost, unpriced model calls for new: b',
  ],
])('%s leaves a check undecided, unless it may be skipped', async (_, events, thresholds, gap) => {
  const report = expect.stringContaining(gap);
  expect(await judge(events, thresholds)).toEqual({ verdict: 'undecided', report });
  expect(await judge(events, thresholds, { maxSkipped: 1 })).toEqual({ verdict: 'passed', report });
});

test.each([
  ['a lower score', b({ scores: { correct: 0.8 } }), { maxScoreDrop: limit('correct', 0.09) }, 'failed'],
  [
    'a score at its limit',
    b({ scores: { correct: 0.4 } }),
    { maxScoreDrop: limit('correct', 0.3) },
    'passed',
  ],
  ['a higher cost', b({ tokens: 1401 }), COST, 'failed'],
  ['a cost at its limit', b({ tokens: 1400 }), COST, 'passed'],
  ["a delegate's cost", [...b(), ...delegate('d', 'new-b')], COST, 'failed'],
  ['a longer run', b({ seconds: 3 }), DURATION, 'failed'],
  ['a run that is cheap since it fails', b({ ...FAILS, tokens: 1 }), COST, 'failed'],
  ['a cancelled run', b({ end: { outcome: 'cancelled' } }), COST, 'failed'],
  ['a failure that is allowed', b(FAILS), { maxSuccessDrop: 0.5 }, 'passed'],
  ['one case too many that is worse', b({ scores: { correct: 0.99 } }), { maxWorse: 0 }, 'failed'],
  ['an unpriced model where cost is not checked', b({ model: 'homemade' }), SCORE, 'passed'],
  ['no threshold', b(FAILS), {}, null],
])('with %s, the verdict is right', async (_, events, thresholds, verdict) => {
  expect(await judge(events, thresholds)).toMatchObject({ verdict });
});

test('too many worse cases fail the check, whatever is left out', async () => {
  const events = [...b({ scores: { correct: 0 } }), ...run('new', 'c')];
  expect(await judge(events, { maxWorse: 0 })).toMatchObject({ verdict: 'failed' });
  expect(await judge(events, { maxWorse: 1 })).toMatchObject({ verdict: 'undecided' });
});

test('a check with no case to go by is undecided, however many may be skipped', async () => {
  const thresholds = { maxScoreDrop: limit('polite', 1) };
  const judged = await judge(b({ scores: { polite: 1 } }), thresholds, { maxSkipped: 99 });
  expect(judged.verdict).toBe('undecided');
});

test('repeats count as one case, by their mean or the latest', async () => {
  expect(await judge(TWICE, SCORE, { repeats: 'latest' })).toMatchObject({ verdict: 'passed' });
  expect(await judge(TWICE, SCORE, { repeats: 'mean' })).toEqual({
    verdict: 'failed',
    report: expect.stringMatching(/score correct +1 +0.75 +-0.25 +2\n/),
  });
});

async function serve(...runs) {
  const server = await startServer();
  await server.publish(runs.flat());
  return { server, args: ['compare', '--url', server.url] };
}

test('reports the means, the cases and the checks, and sets the exit status', async () => {
  const { args } = await serve(
    run('1.3', 'porto', { scores: { correct: 1, toxic: 0 } }),
    run('1.4', 'porto', { scores: { correct: 1, toxic: 0.5 }, tokens: 4000 }),
    run('1.3', 'faro\x1b[2J', { ...FAILS, id: 'f1', scores: { correct: 0, toxic: 0 } }),
    run('1.4', 'faro\x1b[2J', { id: 'f2', seconds: 1, scores: { correct: 1, toxic: 0 } }),
    run('1.3', 'braga'),
  );
  const command = (more) => runCli([...args, 'release', '1.3', '1.4', ...more.split(' ')]);
  const [failed, undecided, passed] = await Promise.all([
    command('--max-score-rise toxic=0.3 --max-cost-rise 20% --max-skipped 1'),
    command('--max-score-drop correct=0 --json'),
    command('--max-duration-rise 0% --max-skipped 1'),
  ]);
  expect([failed.code, undecided.code, passed.code]).toEqual([2, 3, 0]);
  expect(
    failed.stdout,
  ).toBe(String.raw`3 cases in 3 runs of 1.3 and 2 runs of 1.4: 1 better, 1 worse, 0 the same, 1 not compared.

mean                1.3        1.4      change  cases
success             50%       100%  +50 points      2
score correct       0.5          1        +0.5      2
score toxic           0       0.25       +0.25      2
cost           ~$0.0025  ~$0.00625       +150%      2
duration         2.00 s     1.50 s        -25%      2

Worse
  porto  score toxic 0 → 0.5  runs 1.3-porto 1.4-porto

Better
  faro\u001b[2J  success 0% → 100%, score correct 0 → 1  runs f1 f2

Left out
  of all, no run for 1.4: braga

Checks
  passed     success may drop by 0 points (1 left out)
  passed     score toxic may rise by 0.3 (1 left out)
  failed     cost may rise by 20% (see porto; 1 left out)
`);
  expect(JSON.parse(undecided.stdout)).toMatchObject({
    verdict: 'undecided',
    checks: [{ measure: 'success' }, { measure: 'score:correct', verdict: 'undecided', skipped: 1 }],
    cases: [{ change: null }, { change: 'better', values: { duration: { before: 2000, after: 1000 } } }, {}],
    gaps: [{ subject: 'braga', reason: 'no run for 1.4', measure: null }],
  });
});

test('--max-worse says so if no run has a score', async () => {
  const { args } = await serve(run('old', 'a', { scores: {} }), run('new', 'a', { scores: {} }));
  const { stdout } = await runCli([...args, 'release', 'old', 'new', '--max-worse', '0']);
  expect(stdout).toContain('(by success alone: no run has a score)');
});

test.each([
  ['relaese old new', 'No run has the label "relaese". The labels are "case", "release".'],
  ['release old nwe', 'No run matches with "release" as "nwe". Its most common values are '],
  ['release old new --by cases', 'No run of "old" has the label "cases".'],
  ['release old new --max-score-drop corect=0', 'has the score "corect". They have "correct".'],
  ['release old old', 'Both sides are "old".'],
  ['release old new --label release=old', 'is the label that is compared'],
  ['release old new --max-cost-rise 0.2', 'It must be a percentage'],
])('%s is an error', async (words, message) => {
  const { args } = await serve(run('old', 'a'), run('new', 'a'));
  expect(await runCli([...args, ...words.split(' ')])).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('--wait waits for a side and for its score', async () => {
  const { server, args } = await serve(run('old', 'a'));
  const cli = spawnCli([...args, ...'release old new --wait 5m --max-score-drop correct=0'.split(' ')]);
  const events = run('new', 'a', { scores: { correct: 0 } });
  await expect.poll(() => cli.stderr, { timeout: 30_000 }).toContain('Waiting');
  await server.publish(events);
  expect(await cli.exited).toBe(2);
});
