import { describe, expect, it } from 'vitest';
import { runFilterOf, spanFilterOf } from '../../src/viewer/lists/criteria.js';
import { compact, cost, duration, percent, score, whole } from '../../src/viewer/ui/format.js';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { seeded } from '../support/random.js';
import { startServer } from '../support/servers.js';
import { agentRun, go, length, modelCall, texts, toolCall, visit } from './pages.js';

const LONG_NAME = 'mcp__github__create_pull_request_review';

const ENDS = [{}, {}, { success: false, error: 'Broke' }, { outcome: 'cancelled' }, { outcome: 'paused' }];

/** Runs of two releases and none, of every outcome, with delegates, reported, estimated and unknown costs, and some too old to count. */
function randomRuns(seed, count) {
  const { below, pick } = seeded(seed);
  const now = Date.now() / 1000;
  return Array.from({ length: count }, (_, index) => {
    const id = `r${index}`;
    const metadata = {
      ...pick([{}, { release: '1.0' }, { release: '1.0' }, { release: '1.1' }, { release: '1.1' }]),
      environment: pick(['production', 'production', 'production', 'staging']),
    };
    const [start, end] = agentRun(id, id, { details: pick(ENDS) }, { metadata });
    const usage = { input_tokens: 1000 + below(900), output_tokens: below(200) };
    const [ask, answered] = toolCall(id, 'ask');
    const [helperStart, helperEnd] = agentRun(
      `d${index}`,
      'Help',
      {},
      { parentEventId: ask.id, agentName: 'helper' },
    );
    const delegated = modelCall(`d${index}`, 'own', [], [], {
      ...usage,
      cost: pick([below(9) / 8, undefined]),
    });
    const details = { tool_name: 'ask', error: `Timed out after ${index} s` };
    // An agent that starts again has abandoned its earlier work.
    const again = agentRun(id, id).map((event) => ({ ...event, id: undefined, parentEventId: undefined }));
    const events = [
      start,
      ...modelCall(id, pick(['gpt-4o', 'gpt-4o', 'gpt-4o', 'unknown-model']), [], [], usage),
      ask,
      ...pick([[], [], [helperStart, ...delegated, helperEnd]]),
      pick([answered, answered, { ...answered, type: 'tool_error', details }]),
      ...pick([[end], [end], [end], [end], [], again]),
      ...pick([[], [{ runId: id, type: 'run_score', details: { name: 'thumbs', value: below(4) } }]]),
    ];
    const [began, pace] = [now - pick([7200, 600, 600, 600, 1200, 1200]), 1 + below(15)];
    return events.map((event, step) => ({ ...event, timestamp: began + (step * pace) / 8 }));
  }).flat();
}

/** Runs of one release, with one model call each. A cost of null is unknown, and one in a list is that of a run that goes on. */
function release(name, costs, thumbs = undefined) {
  return costs.flatMap((cost, index) => {
    const id = `${name}-${index}`;
    const [start, end] = agentRun(id, id, {}, { metadata: { release: name } });
    return [
      start,
      ...modelCall(id, 'own', [], [], { input_tokens: 9, cost: [cost].flat()[0] ?? undefined }),
      ...(Array.isArray(cost) ? [] : [end]),
      ...(thumbs === undefined
        ? []
        : [{ runId: id, type: 'run_score', details: { name: 'thumbs', value: thumbs } }]),
    ];
  });
}

const cells = (page, row) => texts(page, `.comparison tr:has(td[title="${row}"]) td:not(:first-child)`);

const sum = (values) => values.reduce((total, value) => total + (value ?? 0), 0);
const usageOf = (row) => row.totalUsage ?? row.usage;
const having = (rows, status) => rows.filter((row) => row.status === status).length;
function percentile(rows, share) {
  const sorted = rows
    .map(({ durationMs }) => durationMs ?? expect.unreachable('A row has no duration.'))
    .sort((a, b) => a - b);
  return duration(sorted[Math.ceil(share * sorted.length) - 1]);
}
function spent(rows, parts) {
  const mark = rows.some((row) => usageOf(row).estimatedCost) ? '≈' : '';
  return mark + cost(sum(rows.map((row) => usageOf(row).cost)) / parts);
}

/** Each figure, worked out from the rows of a list. Any other measure is a count of them. */
const FROM_ROWS = {
  cost: (rows) => spent(rows, 1),
  meanCost: (rows) => (having(rows, 'RUNNING') ? 'Some are running.' : spent(rows, rows.length)),
  tokens: (rows) => compact(sum(rows.map((row) => usageOf(row).totalTokens))),
  p50: (rows) => percentile(rows, 0.5),
  p95: (rows) => percentile(rows, 0.95),
  success: (rows) => percent(having(rows, 'SUCCEEDED') / rows.length),
  score: (rows) => score(sum(rows.map(({ scores }) => scores[0].value)) / rows.length),
};

/** The rows that the page reads and lists for a link. */
async function rowsAt(page, link) {
  await go(page, '#/runs?q=nothing-matches');
  await page.getByText('No runs match.').waitFor();
  const answer = page.waitForResponse((response) =>
    /query (?:Runs|Calls|Failures)\(/.test(response.request().postData() ?? ''),
  );
  await go(page, link);
  const { data } = await (await answer).json();
  const pattern = new URLSearchParams(link.split('?')[1]).get('failure');
  const { nodes } =
    data.runs ?? data.spans ?? data.errorPatterns.find((each) => each.pattern === pattern).events;
  await length(page, '.result-list').toBe(nodes.length);
  return nodes;
}

const ROW = 'status durationMs';
const USAGE = '{ cost estimatedCost totalTokens }';

/** The same rows, asked of the server directly, which is far quicker. */
async function rowsFrom(server, page, link) {
  const params = Object.fromEntries(new URLSearchParams(link.split('?')[1]));
  if (params.failure) return rowsAt(page, link);
  const [document, filter] = params.kind
    ? [
        `query ($filter: SpanFilter) { list: spans(filter: $filter) { nodes { ${ROW} usage ${USAGE} } } }`,
        spanFilterOf(params),
      ]
    : [
        `query ($filter: RunFilter) { list: runs(filter: $filter) { nodes { ${ROW} totalUsage ${USAGE} scores { value } } } }`,
        runFilterOf(params),
      ];
  return (await query(server.url, document, { filter })).list.nodes;
}

/** Checks each figure against the rows that its link leads to, and returns the names of the measures. */
async function checkFigures(page, rowsOf) {
  await texts(page, '.comparison td:first-child').toContain('Cost per run');
  await page.getByText('Loading…').first().waitFor({ state: 'detached' });
  for (const table of await page.getByRole('button', { name: 'As a table' }).all()) await table.click();
  const figures = await page
    .locator('[data-measure]')
    .evaluateAll((all) => all.map(({ hash, dataset, textContent }) => [hash, dataset.measure, textContent]));
  const lists = new Map();
  for (const [link, measure, shown] of figures) {
    // The order of a list changes no figure.
    const rows = link.replace(/&sort=\w+/, '');
    if (!lists.has(rows)) lists.set(rows, await rowsOf(link));
    const figure = FROM_ROWS[measure]?.(lists.get(rows)) ?? whole(lists.get(rows).length);
    expect([link, measure, shown]).toEqual([link, measure, figure]);
  }
  return new Set(figures.map(([, measure]) => measure));
}

describe.skipIf(NO_BROWSER)('the overview', () => {
  it('has no figure that differs from the list that it opens', async () => {
    const server = await startServer();
    await server.publish(randomRuns(1, 40));
    const { page, expectClean } = await visit(
      `${server.url}/#/overview?hours=1&label.environment=production`,
    );
    const measures = await checkFigures(page, (link) => rowsAt(page, link));
    expect(measures.size).toBe(14);
    expectClean();
  }, 180_000);

  it.each([2, 3, 4, 5])('has no figure that differs from its runs or calls, with seed %i', async (seed) => {
    const server = await startServer();
    await server.publish(randomRuns(seed, 10 * seed));
    const [since, until] = [8000, 900].map((seconds) => new Date(Date.now() - 1000 * seconds).toJSON());
    const selection = seed % 2 ? `since=${since}&until=${until}` : '';
    const { page } = await visit(`${server.url}/#/overview?${selection}`, { timezoneId: 'Asia/Kathmandu' });
    expect(await checkFigures(page, (link) => rowsFrom(server, page, link))).toContain('meanCost');
  });

  it('compares the two highest releases by the runs that have each figure, and judges no unlike sets', async () => {
    const server = await startServer();
    await server.publish([
      ...release('2.0.0', [1, 1, 1, 1], 1),
      ...release('2.1.0', [2, 2, 2, 2], 0.25),
      ...release('2.1.0-rc.1', [2, 2, 2, 2, null, null, null, [0], [0], [0]]),
      ...release('dev', [5]),
    ]);
    const { page } = await visit(`${server.url}/#/overview`);
    await cells(page, 'Cost per run').toEqual(['1.00', '2.00', '+100%']);
    await cells(page, 'Mean thumbs').toEqual(['1', '0.25', '-0.75']);
    await texts(page, '.comparison .danger').toEqual(expect.arrayContaining(['+100%', '-0.75']));

    await page.getByLabel('Second value').selectOption('2.1.0-rc.1');
    await cells(page, 'Cost per run').toEqual(['1.00', '2.004 of 10', 'Unlike sets']);
    await cells(page, 'Succeeded').toEqual(['100%', '100%7 of 10', 'Unlike sets']);
    await texts(page, '.comparison :is(.better, .danger)').toEqual([]);
  });

  it('leads with the top spender of more values than an answer holds, and keeps a sort through Back', async () => {
    const server = await startServer({ limits: { queryCost: 40_000 } });
    const spent = (user, cost, runId = user) =>
      agentRun(runId, user, { details: { cost } }, { metadata: { user } });
    await server.publish(Array.from({ length: 2000 }, (_, index) => spent(`u${index}`, 1)).flat());
    await server.publish([...spent('whale', 500), ...spent('regular', 1), ...spent('regular', 1, 'again')]);
    const { page } = await visit(`${server.url}/#/overview`);
    const names = '[aria-label="By label"] td:first-child';
    const first = () => texts(page, `[aria-label="By label"] tbody tr:first-child td:first-child`);
    await first().toEqual(['whale']);
    const card = page.getByLabel('By label', { exact: true });
    await card.getByRole('button', { name: 'Runs' }).click();
    await card.getByRole('button', { name: 'Show more' }).click();
    await texts(page, names).toHaveLength(80);
    await card.getByRole('link', { name: 'regular' }).click();
    await length(page, '.result-list').toBe(2);
    await page.goBack();
    await first().toEqual(['regular']);
    await texts(page, names).toHaveLength(80);
  });

  it('counts by local days in a range that is typed, and shows no figure under the name of another period', async () => {
    const server = await startServer();
    const at = (timestamp) => agentRun(timestamp, 'Hi', {}, { timestamp });
    // In Berlin, 29 March 2026 began at 23:00 UTC and had 23 hours.
    const times = [
      '2026-03-28T22:59:00Z',
      '2026-03-28T23:00:00Z',
      '2026-03-29T21:59:00Z',
      '2026-03-29T22:00:00Z',
    ];
    await server.publish([...times.flatMap(at), ...agentRun('today', 'Hi')]);
    const { page } = await visit(`${server.url}/#/overview`, { timezoneId: 'Europe/Berlin' });
    const count = () => texts(page, '.tile [data-measure=count]');
    await count().toEqual(['5']);
    await page.getByLabel('Period').selectOption('Custom range');
    await page.getByLabel('From', { exact: true }).fill('2026-03-10T00:00');
    await page.getByLabel('Before').fill('2026-04-10T00:00');
    await count().toEqual(['4']);
    await page.reload();
    const chart = page.getByLabel('Runs by outcome');
    await chart.getByRole('button', { name: 'As a table' }).click();
    await texts(page, '[aria-label="Runs by outcome"] td').toEqual(
      [
        [30, 1],
        [29, 2],
        [28, 1],
      ].flatMap(([day, runs]) => [expect.stringMatching(`^${day} Mar`), String(runs)]),
    );

    await page.route('**/graphql', () => {});
    await page.getByLabel('Period').selectOption('Last hour');
    await count().toEqual([]);
  });

  it('counts abandoned runs against success, follows events without a run, and leads to a failure', async () => {
    const server = await startServer();
    // An agent that starts again has abandoned its earlier work.
    const abandoned = (id) => [
      ...agentRun(id, id, null),
      ...agentRun(id, id).map((event) => ({ ...event, id: undefined, parentEventId: undefined })),
    ];
    const rich = agentRun('rich', 'Rich', { details: { cost: 654_321.5 } });
    await server.publish([...rich, ...['a', 'b', 'c'].flatMap(abandoned)]);
    const { page, expectClean } = await visit(`${server.url}/#/overview`, {
      viewport: { width: 360, height: 700 },
    });
    await texts(page, '[aria-label=Succeeded] :is(strong, p)').toEqual(['25%', '1 succeeded, 3 abandoned.']);
    await page.getByText('Leaves out abandoned work').waitFor();
    const details = { tool_name: LONG_NAME };
    await server.publish([
      { type: 'tool_start', details },
      { type: 'tool_error', details: { ...details, error: 'Timed out after 4 s' } },
    ]);
    await page.locator(`[aria-label=Tools] a[title=${LONG_NAME}]`).waitFor();
    const overflowing = await page
      .locator('.overview, .card')
      .evaluateAll((all) =>
        all.filter((each) => each.scrollWidth > each.clientWidth).map(({ ariaLabel }) => ariaLabel),
      );
    expect(overflowing).toEqual([]);
    const figures = await page.locator('.measures [data-measure]').all();
    for (const figure of figures) expect((await figure.boundingBox()).x).toBeLessThan(350);

    await page.locator('[aria-label="Runs by outcome"] .u-over').click({ position: { x: 100, y: 60 } });
    await texts(page, '.chip.active').toContainEqual(expect.stringMatching(/^From /));
    await page.goBack();
    await page.getByRole('link', { name: 'Timed out after' }).click();
    await page.locator('.failure-list .row').click();
    await texts(page, '.inspector .json .text').toContain('Timed out after 4 s');
    expectClean();
  });
});
