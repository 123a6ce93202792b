import { describe, expect, it } from 'vitest';
import { notes, SECRET, started, startReceiver } from '../alerts/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { texts, visit } from './pages.js';

describe.skipIf(NO_BROWSER)('the page of consumers', () => {
  it('says why a webhook is behind, and sends again or discards what was set aside', async () => {
    const receiver = await startReceiver(({ message }) => (message.event.id === 'last' ? 503 : 400));
    const hook = { url: receiver.url, secret: SECRET, filter: { types: ['note'] }, attempts: 1 };
    const server = await startServer({ webhooks: { hook } });
    const { page, expectClean } = await visit(`${server.url}/#/consumers`);
    await texts(page, '.consumer .badge').toEqual(['Up to date']);

    const [first, second, last] = notes('first', 'second', 'last');
    await server.publish([started('r'), { ...first, runId: 'r' }, second, last]);
    await texts(page, '.consumer .badge').toEqual(['Retrying']);
    await texts(page, '.why').toEqual([
      expect.stringMatching(/^The receiver answered 503\. The next event has failed/),
    ]);
    await texts(page, '.consumer dd').toEqual(['1', expect.any(String), '2']);
    await texts(page, '.set-aside a, .reason').toEqual(
      ['note', 'note in r'].flatMap((name) => [name, 'The receiver answered 400.']),
    );

    receiver.answer = () => 200;
    const press = async (row, name) => {
      await row.getByRole('button', { name, exact: true }).click();
      await page.getByRole('dialog').getByRole('button', { name }).click();
    };
    await press(page.locator('.set-aside li').first(), 'Discard');
    await texts(page, '.set-aside a').toEqual(['note in r']);
    await press(page.locator('.set-aside li'), 'Send again');
    await texts(page, '.consumer .badge, .set-aside').toEqual(['Up to date']);
    expect(receiver.accepted.map(({ event }) => event.id).sort()).toEqual(['first', 'last']);
    expectClean();
  });

  it('says when no program runs a consumer, and deletes it', async () => {
    const server = await startServer();
    await query(server.url, 'mutation { takeDeliveries(consumer: "judge", holder: "h") { lease } }');
    await server.publish(notes('1'));
    const { page, expectClean } = await visit(`${server.url}/#/consumers`);
    await page.clock.setSystemTime(Date.now() + 60_000);
    await texts(page, '.badge, .why').toEqual([
      'Not running',
      expect.stringMatching(/^No program is running it/),
    ]);
    await page.getByRole('button', { name: 'Delete' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await texts(page, '.note').toEqual([expect.stringMatching(/^Nothing consumes/)]);
    expectClean();
  });
});
