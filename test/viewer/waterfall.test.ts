import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, go, length, modelCall, texts, toolCall, visit } from './pages.js';

const TRACEBACK = `Traceback (most recent call last):\n${'  File "agent.py", line 1, in run\n'.repeat(20)}KeyError: 'city'`;
const selected = (page) => texts(page, '.span-list [aria-selected=true] .label');

/** A boss, whose delegate's delegate makes 80 calls and fails. The boss's model call comes last, and survives an error. */
async function family() {
  const server = await startServer();
  const calls = Array.from({ length: 80 }, (_, index) => toolCall('inner', `t${index}`));
  const [ask, answered] = toolCall('boss', 'ask');
  const [request, response] = modelCall('boss', 'gpt', [], []);
  await server.publish([
    ...agentRun('boss', 'Lead', null),
    ask,
    ...agentRun('middle', 'Pass on', {}, { parentEventId: ask.id, agentName: 'middle' }),
    ...agentRun('inner', 'Work', null, { parentEventId: 'middle-start', agentName: 'inner' }),
    ...calls.flat(),
    { runId: 'inner', type: 'error', parentEventId: 'inner-start', details: { error: TRACEBACK } },
    answered,
    request,
    {
      runId: 'boss',
      type: 'error',
      parentEventId: request.id,
      details: { error: 'Retrying', recoverable: true },
    },
    response,
    agentRun('boss', '')[1],
  ]);
  return server;
}

describe.skipIf(NO_BROWSER)('the waterfall', () => {
  it('keeps a shared selection in view as delegates arrive above it, and leads from failure to failure', async () => {
    const { url } = await family();
    const { page, expectClean } = await visit(`${url}/#/runs?run=boss&span=boss-gpt`);
    await length(page, '.span-list').toBe(85);
    const row = page.locator('.span-list [aria-selected=true]');
    await row.getByLabel('Had an error').waitFor();
    expect((await row.boundingBox()).y).toBeLessThan(900 - 29);
    await texts(page, '.inspector .problem').toEqual([expect.stringContaining('Retrying')]);
    await texts(page, '.run-head .danger').toEqual(['2 (1 in delegates)']);
    await page.keyboard.press('n');
    await selected(page).toEqual(['inner']);
    await page.keyboard.press('n');
    await selected(page).toEqual(['gpt']);

    await go(page, '#/runs?run=inner');
    await texts(page, '.run-head .problem').toEqual(["KeyError: 'city'"]);
    await page.locator('.run-head .problem button').click();
    await texts(page, '.run-head .problem .text').toEqual([TRACEBACK]);
    await page.locator('.run-head').getByRole('link', { name: 'Pass on' }).click();
    await selected(page).toEqual(['middle']);
    expectClean();
  });

  it('keeps its folds, moves the selection out of a fold, and tells of an unknown span', async () => {
    const { url } = await family();
    const { page, expectClean } = await visit(`${url}/#/runs?run=boss&span=inner-t0`);
    await selected(page).toEqual(['t0']);
    await page.locator('.span-list').evaluate((list) => list.scrollTo(0, 0));
    await page.locator('.span-list .row', { hasText: 'ask' }).getByLabel('Fold').click();
    await selected(page).toEqual(['ask']);
    await page.keyboard.press('ArrowDown');
    await selected(page).toEqual(['gpt']);
    await page.keyboard.press('e');
    await page.locator('.event-list').waitFor();
    await page.keyboard.press('w');
    await texts(page, '.span-list .label').toEqual(['worker', 'ask', 'gpt']);
    await go(page, '#/runs?run=boss&span=nothing');
    await page.getByText('This run has no span “nothing”').waitFor();
    expectClean();
  });
});
