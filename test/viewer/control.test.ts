import { describe, expect, it } from 'vitest';
import { ask, end, paused, start, startHolder } from '../control/support.js';
import { createKey, OWNER, startOwned } from '../server/keys/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { publish } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { texts, visit } from './pages.js';

const button = (within, name) => within.getByRole('button', { name, exact: true });
const dialog = (page) => page.getByRole('dialog');

async function signIn(url, token) {
  const { page } = await visit(`${url}/#/runs?run=r`);
  await page.locator('input[type=password]').fill(token);
  await page.keyboard.press('Enter');
  await texts(page, '.approval strong').toEqual(['Waiting for approval']);
  return page;
}

describe.skipIf(NO_BROWSER)('controlling a run in the viewer', () => {
  it('approves, denies and stops, through a reload and from two tabs', async () => {
    const { url } = await startServer();
    const holder = startHolder(url, 'lease', ['r']);
    await publish(url, [start('r', 'lease'), ask('r', 'a', { arguments: { note: '<b>700</b>' } })]);
    const { page, expectClean } = await visit(`${url}/#/runs?run=r`);
    const { page: other } = await visit(`${url}/#/threads?thread=t`);
    await texts(page, '.approval strong').toEqual(['Waiting for approval']);
    await page.reload();
    await texts(page, '.approval').toEqual([expect.stringContaining('<b>700</b>')]);

    await button(other, 'Deny').click();
    await button(page, 'Approve').click();
    await page.getByLabel('Comment').fill('Checked.');
    await button(dialog(page), 'Approve').click();
    await texts(other, '.approval > header').toEqual(['ApprovedrefundChecked.']);
    await button(dialog(other), 'Deny').click();
    await texts(other, '[role=alert]').toEqual(['Someone else has approved it already.']);
    await button(dialog(other), 'Cancel').click();

    await publish(url, [ask('r', 'b'), ask('r', 'c')]);
    await button(other, 'Deny').first().click();
    await button(dialog(other), 'Deny').click();
    await texts(page, '.approval strong').toEqual(['Approved', 'Denied', 'Waiting for approval']);
    await button(page, 'Stop').click();
    await page.getByLabel('Reason').fill('Wrong order.');
    await button(dialog(page), 'Stop').click();
    await other.getByText('Asked to stop').waitFor();
    await texts(page, '.stop-reason').toEqual(['Reason for the stop: Wrong order.']);
    await expect
      .poll(() => holder.heard)
      .toMatchObject([
        { granted: true, comment: 'Checked.' },
        { granted: false },
        { reason: 'Wrong order.' },
      ]);
    await publish(url, [end('r', { outcome: 'cancelled' })]);
    for (const tab of [page, other]) {
      await tab.locator('.badge.CANCELLED').last().waitFor();
      await texts(tab, '.approval strong').toEqual(['Approved', 'Denied', 'Not answered']);
      expect(await button(tab, 'Stop').count()).toBe(0);
    }
    expectClean();
  });

  it('shows no button to a key that may only read, and asks a user of the read token for the write token', async () => {
    const { url } = await startOwned({ readToken: 'read-token' });
    await publish(url, paused('r'), OWNER);
    const withKey = await signIn(url, await createKey(url, 'wall', ['READ']));
    expect(await withKey.getByRole('button', { name: /^(?:Stop|Approve|Deny)$/ }).count()).toBe(0);

    const page = await signIn(url, 'read-token');
    await button(page, 'Stop').click();
    await button(dialog(page), 'Stop').click();
    await texts(page, '[role=alert]').toEqual(["This needs the server's token."]);
    await texts(withKey, '.run-head .badge').toEqual(['Paused']);
    await page.getByLabel("The server's token").fill('owner-token');
    await button(dialog(page), 'Stop').click();
    await texts(withKey, '.run-head .badge').toEqual(['Cancelled']);
  });
});
