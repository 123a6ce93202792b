import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, texts, visit } from './pages.js';

/** Opens the run "First", and confirms its erasure. The request waits for the test to pass it on. */
async function pendingErasure() {
  const server = await startServer();
  await server.publish([...agentRun('a', 'First'), ...agentRun('b', 'Second')]);
  const { page, expectClean } = await visit(`${server.url}/#/runs?run=a`);
  const held = [];
  await page.route('**/graphql', (route) =>
    route.request().postData()?.includes('eraseRuns') ? held.push(route) : route.continue(),
  );
  await page.getByRole('button', { name: 'Erase' }).click();
  await page.getByRole('button', { name: 'Erase for good' }).click();
  await expect.poll(() => held.length).toBe(1);
  return { page, expectClean, request: held[0] };
}

describe.skipIf(NO_BROWSER)('an erasure that is under way', () => {
  it('says that Cancel comes too late, and leaves open the run that the user went on to', async () => {
    const { page, expectClean, request } = await pendingErasure();
    await page.getByRole('button', { name: 'Cancel' }).click();
    await texts(page, 'dialog [role=alert]').toEqual([expect.stringContaining('too late to cancel')]);
    await page.getByRole('button', { name: 'Close' }).click();
    await page.locator('.run-list').getByText('Second').click();
    await texts(page, 'h1').toEqual(['Second']);
    const answered = page.waitForEvent('requestfinished', (each) => each === request.request());
    await request.continue();
    await answered;
    await texts(page, '.run-list .title').toEqual(['Second']);
    await texts(page, 'h1').toEqual(['Second']);
    expectClean();
  });

  it('says so at Esc too, and does not call a lost answer a failure', async () => {
    const { page, request } = await pendingErasure();
    await page.keyboard.press('Escape');
    await texts(page, 'dialog [role=alert]').toEqual([expect.stringContaining('too late to cancel')]);
    await request.abort();
    await texts(page, 'dialog [role=alert]').toEqual([expect.stringContaining('may still take effect')]);
    await page.getByRole('button', { name: 'Cancel' }).click();
    await texts(page, 'h1').toEqual(['First']);
  });
});
