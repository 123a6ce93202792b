import { describe, expect, it } from 'vitest';
import { compact, cost, duration, percent, score, whole } from '../../src/viewer/ui/format.js';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, go, length, modelCall, texts, toolCall, visit } from './pages.js';

const LONG_NAME = 'mcp__github__create_pull_request_review';

/** Runs of two releases and none, of every outcome, with delegates, reported and estimated costs, and one too old to count. */
function mixedRuns() {
  const now = Date.now() / 1000;
  const ends = [
    {},
    { success: false, error: 'Broke' },
    {},
    { outcome: 'cancelled' },
    {},
    { outcome: 'paused' },
    null,
  ];
  return Array.from({ length: 15 }, (_, index) => {
    const id = `r${index}`;
    const metadata = index % 5 === 4 ? {} : { release: `1.${index % 2}` };
    const [start, end] = agentRun(id, id, { details: ends[index % 7] ?? {} }, { metadata });
    const usage = { input_tokens: 1000 + 37 * index, output_tokens: 10 * index };
    const [ask, answered] = toolCall(id, 'ask');
    const [helperStart, helperEnd] = agentRun(
      `d${index}`,
      'Help',
      {},
      { parentEventId: ask.id, agentName: 'helper' },
    );
    const delegate = [
      helperStart,
      ...modelCall(`d${index}`, 'own', [], [], { ...usage, cost: index / 8 }),
      helperEnd,
    ];
    const failed = {
      ...answered,
      type: 'tool_error',
      details: { tool_name: 'ask', error: `Timed out after ${index} s` },
    };
    const events = [
      start,
      ...modelCall(id, index % 4 ? 'gpt-4o' : 'unknown-model', [], [], usage),
      ask,
      ...(index % 3 ? [] : delegate),
      index % 4 === 1 ? failed : answered,
      ...(ends[index % 7] ? [end] : []),
      ...(index % 3 === 1
        ? []
        : [{ runId: id, type: 'run_score', details: { name: 'thumbs', value: index % 4 } }]),
    ];
    const began = now - (index === 0 ? 7200 : 600 * (1 + (index % 2)));
    return events.map((event, step) => ({ ...event, timestamp: began + (step * (index + 1)) / 8 }));
  }).flat();
}

const sum = (values) => values.reduce((total, value) => total + (value ?? 0), 0);
const usageOf = (row) => row.totalUsage ?? row.usage;
const having = (rows, status) => rows.filter((row) => row.status === status).length;
function percentile(rows, share) {
  const sorted = rows.flatMap(({ durationMs }) => durationMs ?? []).sort((a, b) => a - b);
  return duration(sorted[Math.ceil(share * sorted.length) - 1]);
}
function spent(rows, parts) {
  const mark = rows.some((row) => usageOf(row).estimatedCost) ? '≈' : '';
  return mark + cost(sum(rows.map((row) => usageOf(row).cost)) / parts);
}

/** Each figure, worked out from the rows of a list. Any other measure is a count of them. */
const FROM_ROWS = {
  cost: (rows) => spent(rows, 1),
  meanCost: (rows) => spent(rows, rows.length),
  tokens: (rows) => compact(sum(rows.map((row) => usageOf(row).totalTokens))),
  p50: (rows) => percentile(rows, 0.5),
  p95: (rows) => percentile(rows, 0.95),
  success: (rows) => percent(having(rows, 'SUCCEEDED') / (rows.length - having(rows, 'RUNNING'))),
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

describe.skipIf(NO_BROWSER)('the overview', () => {
  it('has no figure that differs from the runs or calls that it links to', async () => {
    const server = await startServer();
    await server.publish(mixedRuns());
    const { page, expectClean } = await visit(`${server.url}/#/overview?hours=1`);
    await texts(page, '.comparison td:first-child').toContain('Mean thumbs');
    for (const table of await page.getByRole('button', { name: 'As a table' }).all()) await table.click();
    await texts(page, '.tile [data-measure=count]').toEqual(['14']);
    await texts(page, '[aria-label="By label"] .leaves-out').toEqual([
      'Leaves out 3 runs without this label. Cost leaves out 2 model calls with no price.',
    ]);
    const figures = await page
      .locator('[data-measure]')
      .evaluateAll((all) =>
        all.map(({ hash, dataset, textContent }) => [hash, dataset.measure, textContent]),
      );
    expect(new Set(figures.map(([, measure]) => measure)).size).toBe(13);

    const lists = new Map();
    for (const [link, measure, shown] of figures) {
      // The order of a list changes no figure, and each list takes a moment to load.
      const rows = link.replace(/&sort=\w+/, '');
      if (!lists.has(rows)) lists.set(rows, await rowsAt(page, link));
      const figure = FROM_ROWS[measure]?.(lists.get(rows)) ?? whole(lists.get(rows).length);
      expect([link, measure, shown]).toEqual([link, measure, figure]);
    }
    expectClean();
  }, 120_000);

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

    await page.locator('[aria-label="Runs by outcome"] .u-over').click({ position: { x: 100, y: 60 } });
    await texts(page, '.chip.active').toContainEqual(expect.stringMatching(/^Before /));
    await page.goBack();
    await page.getByRole('link', { name: 'Timed out after' }).click();
    await page.locator('.failure-list .row').click();
    await texts(page, '.inspector .json .text').toContain('Timed out after 4 s');
    expectClean();
  });
});
