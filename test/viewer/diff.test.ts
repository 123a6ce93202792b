import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { T0 } from '../support/samples.js';
import { startServer } from '../support/servers.js';
import { BAD, GOOD, runOf, store, tool } from '../trace/runs.js';
import { texts, visit } from './pages.js';

describe.skipIf(NO_BROWSER)('the diff', () => {
  it('is reached from a run without typing an id, has an address, and leads to the spans', async () => {
    const server = await startServer();
    await store(server, GOOD, BAD, runOf('other', [], { request: 'Book a train.', start: T0 + 200 }));
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=good`);
    await page.getByRole('button', { name: 'Diff' }).click();
    await texts(page, '.picker :is(h2, .title)').toEqual([
      'With the same request',
      'Plan a day in Porto.',
      'Newest',
      'Book a train.',
    ]);
    await page.getByLabel('Search runs').fill('Oporto');
    await texts(page, '.picker :is(h2, .title)').toEqual(['Matches', 'Plan a day in Porto.']);
    await page.getByRole('link', { name: 'release=1.1' }).click();
    await expect.poll(() => new URL(page.url()).hash).toBe('#/diff?a=good&b=bad');

    await page.reload();
    await texts(page, '.verdict').toEqual(['They first part at step 2, model small: system prompt.']);
    await texts(page, '.parting :is(del, ins)').toEqual(['brief', 'thorough']);
    await texts(page, '.totals b').toEqual([' +100%']);
    await texts(page, '[data-only="B"] header b').toEqual(['museums']);
    await page.getByRole('button', { name: 'Show 1 equal step' }).last().click();
    await texts(page, '[data-step="3"] header b').toEqual(['calendar']);
    await page.getByRole('button', { name: 'Swap' }).click();
    await page.locator('[data-only="A"]').getByRole('link', { name: 'Open in A' }).click();
    await expect.poll(() => page.locator('.inspector').textContent()).toContain('Unknown city');
    expectClean();
  });

  it('shows text as it is, and follows a run that arrives and one that is erased', async () => {
    const server = await startServer();
    const said = '<img src=x> 2*3*4 __init__.py';
    await store(server, runOf('a', [tool('echo', {}, 'plain')]));
    const { page, expectClean } = await visit(`${server.url}/#/diff?a=a&b=b`);
    await texts(page, '.diff .note').toEqual([expect.stringContaining('no run “b”')]);
    await expect.poll(() => server.subscriptionCount).toBeGreaterThanOrEqual(3);
    await store(server, runOf('b', [tool('echo', {}, said)]));
    await texts(page, '[data-mark="+"]').toEqual([said]);
    await query(server.url, 'mutation { deleteRun(id: "b") }');
    await texts(page, '.diff .note').toEqual([expect.stringContaining('no run “b”')]);
    await texts(page, '.step').toEqual([]);
    expectClean();
  });
});
