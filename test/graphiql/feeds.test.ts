import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { publish } from '../support/clients.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';
import { texts } from '../viewer/pages.js';
import {
  chooseTab,
  containing,
  editor,
  link,
  loaded,
  note,
  openGraphiQL,
  play,
  playTail,
  results,
  state,
  type,
} from './pages.js';

describe.skipIf(NO_BROWSER)('a subscription in GraphiQL', () => {
  it('shows an outage, outlasts failed attempts, and gets what was published before it was back', async () => {
    const store = ['--store', join(tempDir(), 'events.db')];
    const first = await spawnServer(store);
    const { page, expectClean } = await openGraphiQL(first.url);
    await playTail(page);
    await publish(first.url, [note('one'), note('two'), note('three')]);
    await results(page).toEqual(containing('one', 'two', 'three'));

    await loaded(page);
    await first.kill();
    await state(page).toEqual(['Reconnecting']);
    // Five attempts take about three seconds.
    for (let attempt = 0; attempt < 5; attempt++) await page.waitForEvent('requestfailed');
    await page.route('**/graphql', (route) => route.abort());
    const second = await spawnServer([...store, '--port', first.port]);
    await publish(second.url, [note('four')]);
    await page.unrouteAll();
    await results(page).toEqual(containing('one', 'two', 'three', 'four'));
    await state(page).toEqual(['Live']);
    await texts(page, '.feed .note').toEqual(containing('cannot be reached', 'is back'));
    expectClean();
  });

  it('says so when it cannot resume, and keeps its list', async () => {
    const first = await startServer();
    const { page } = await openGraphiQL(first.url);
    await playTail(page);
    await first.publish([note('one')]);
    await results(page).toHaveLength(1);
    await first.close();
    await startServer({ port: Number(new URL(first.url).port) });
    await state(page).toEqual(['Failed']);
    await texts(page, '.feed [role=alert]').toEqual(containing('UNKNOWN_CURSOR'));
    await results(page).toEqual(containing('one'));
  });

  it('runs on while other tabs are used, shows only in its own, and ends with Stop or its tab', async () => {
    const server = await startServer();
    const { page, expectClean } = await openGraphiQL(server.url);
    await playTail(page);
    await chooseTab(page, 'Publish');
    await play(page);
    await editor(page, 'result').toContain('STORED');
    await page.getByLabel('New tab').click();
    await server.publish([note('later')]);
    await page.getByText('LiveTail: 2 received').waitFor();
    await results(page).toEqual([]);
    await editor(page, 'result').toBe('');

    await page.getByText('LiveTail: 2 received').click();
    await results(page).toEqual(containing('calculator', 'later'));
    await page.getByLabel('Stop subscription').click();
    await state(page).toEqual(['Stopped']);
    await expect.poll(() => server.subscriptionCount).toBe(0);
    await results(page).toHaveLength(2);

    await playTail(page);
    await expect.poll(() => server.subscriptionCount).toBe(1);
    await page.locator('.graphiql-tab-active').getByLabel('Close Tab').click();
    await expect.poll(() => server.subscriptionCount).toBe(0);
    expectClean();
  });

  it('keeps the newest 10,000, says how many it dropped, and draws a page of them', async () => {
    const server = await startServer();
    for (let batch = 0; batch < 21; batch++)
      await server.publish(Array.from({ length: 500 }, (_, n) => note(`event ${batch * 500 + n + 1}.`)));
    const { page } = await openGraphiQL(
      server.url,
      link('subscription { events(from: BEGINNING) { details } }'),
    );
    await editor(page, 'query').toContain('BEGINNING');
    await play(page);
    await page.getByText('10,500 received').waitFor();
    await page.getByText('The oldest 500 are no longer in this list').waitFor();
    const from = (first) => containing(...Array.from({ length: 200 }, (_, n) => `event ${first + n}.`));
    await results(page).toEqual(from(10_301));

    await page.getByText('Earlier (9,800)').click();
    await server.publish([note('event 10501.')]);
    await page.getByText('10,501 received').waitFor();
    await results(page).toEqual(from(10_101));
    await page.getByText('Follow the newest').click();
    await results(page).toEqual(from(10_302));
  });

  it('bounds large results by their size, and shows one whole, as text, when its row is opened', async () => {
    const server = await startServer();
    const { page, expectClean } = await openGraphiQL(server.url);
    await playTail(page);
    for (let n = 0; n < 40; n++) await server.publish([note(`${'x '.repeat(450_000)}<img src=x>`)]);
    await page.getByText('The oldest 3 are no longer in this list').waitFor();
    expect((await page.locator('.feed').textContent()).length).toBeLessThan(20_000);
    await page.locator('.feed .number').last().click();
    await page.locator('.feed pre', { hasText: '<img src=x>' }).waitFor();
    expectClean();
  });

  it('explains a bad subscription, and bad variables beside a list', async () => {
    const { page } = await openGraphiQL((await startServer()).url, link('subscription { events { nope } }'));
    await editor(page, 'query').toContain('nope');
    await play(page);
    await texts(page, '.feed [role=alert]').toEqual(containing('Cannot query field "nope"'));
    await type(page, 'variables', 'oops');
    await play(page);
    await page.locator('.result-window').getByText('Request not sent').waitFor();
  });
});
