import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { texts } from '../viewer/pages.js';
import { chooseTab, editor, link, openGraphiQL, openWindow, play, reload, TABS, type } from './pages.js';

const EXAMPLES = readdirSync(new URL('../../schema/examples', import.meta.url)).length;
const named = (name) => `query ${name} { headCursor }`;
const ownTabs = (page) =>
  expect.poll(async () => (await page.locator(TABS).allTextContents()).slice(EXAMPLES).sort());
const closeTab = (page) => page.locator('.graphiql-tab-active').getByLabel('Close Tab').click();

describe.skipIf(NO_BROWSER)("GraphiQL's tabs", () => {
  it('survive whatever another window does, and so does the history', async () => {
    const { page: a } = await openGraphiQL((await startServer()).url, link(named('First')));
    await ownTabs(a).toEqual(['First']);
    const b = await openWindow(a, link(named('Second')));
    await a.getByLabel('New tab').click();
    await type(a, 'query', named('Mine'));
    for (const page of [a, b]) {
      await play(page);
      await editor(page, 'result').toContain('headCursor');
    }
    await b.close({ runBeforeUnload: true });
    await reload(a);
    await ownTabs(a).toEqual(['First', 'Mine', 'Second']);
    await a.getByLabel('Show History').click();
    await texts(a, '.graphiql-history-item-label').toEqual(['Second', 'Mine']);
  });

  it('keep both versions of a tab that two windows edit, and one that is edited here and closed there', async () => {
    const { page: a } = await openGraphiQL((await startServer()).url, link(named('Shared')));
    await ownTabs(a).toEqual(['Shared']);
    const [b, c] = [await openWindow(a), await openWindow(a)];
    await type(a, 'query', named('InA'));
    await ownTabs(a).toEqual(['InA']);
    await expect.poll(() => c.evaluate(() => JSON.stringify(localStorage))).toContain('InA');
    await closeTab(c);
    await type(b, 'query', named('InB'));
    await ownTabs(b).toEqual(['InB']);
    await reload(b);
    await ownTabs(b).toEqual(['InA', 'InB']);
    await editor(b, 'query').toBe(named('InB'));

    await closeTab(b);
    await chooseTab(b, 'Filter');
    await closeTab(b);
    await reload(b);
    await texts(b, TABS).toHaveLength(EXAMPLES);
    await texts(b, TABS).not.toContain('Filter');
  });

  it('stay in their places when one is hovered or chosen', async () => {
    const { page } = await openGraphiQL((await startServer()).url, '', {
      viewport: { width: 1280, height: 720 },
    });
    const places = () =>
      page
        .locator('.graphiql-tab')
        .evaluateAll((tabs) =>
          tabs.map((tab) => [tab.offsetLeft, tab.offsetTop + tab.offsetHeight, tab.offsetWidth]),
        );
    const before = await places();
    for (const title of ['Filter', 'ThumbedDown']) {
      const tab = page.locator('.graphiql-tab', { hasText: title });
      await tab.hover();
      const nameEnd = await tab.locator(TABS).evaluate((button) => {
        const name = new Range();
        name.selectNodeContents(button);
        return name.getBoundingClientRect().right;
      });
      expect((await tab.getByLabel('Close Tab').boundingBox()).x).toBeGreaterThanOrEqual(nameEnd);
      expect(await places()).toEqual(before);
      await chooseTab(page, title);
      await editor(page, 'query').toContain(title);
      expect(await places()).toEqual(before);
    }
  });

  it('can be reopened in their places, with all that was typed', async () => {
    const { page } = await openGraphiQL((await startServer()).url, link(named('Mine'), '{"a":1}'));
    await ownTabs(page).toEqual(['Mine']);
    const titles = await page.locator(TABS).allTextContents();
    await type(page, 'query', `${named('Mine')} # edited`);
    await closeTab(page);
    await chooseTab(page, 'Filter');
    await closeTab(page);
    for (const title of ['Filter', 'Mine'])
      await page.getByRole('button', { name: `Reopen ${title}` }).click();
    await texts(page, '.reopen').toEqual([]);
    await texts(page, TABS).toEqual(titles);
    await reload(page);
    await texts(page, TABS).toEqual(titles);
    await editor(page, 'query').toBe(`${named('Mine')} # edited`);
    await editor(page, 'variables').toBe('{"a":1}');
  });

  it('come back as they were left after a link, an edit and a reload', async () => {
    const { url } = await startServer();
    const query = 'query Linked($id: ID!) { run(id: $id) { id } }';
    const { page } = await openGraphiQL(url, link(query, '{"id":"a"}'));
    await editor(page, 'variables').toBe('{"id":"a"}');
    await page.goto(`${url}/graphql${link(query, '{"id":"b"}')}`);
    await editor(page, 'variables').toBe('{"id":"b"}');
    await type(page, 'query', `${query} # edited`);
    await reload(page);
    await editor(page, 'query').toBe(`${query} # edited`);
    await editor(page, 'variables').toBe('{"id":"b"}');
    // A link that has a tab already opens that one.
    await page.goto(`${url}/graphql${link(query, '{"id":"a"}')}`);
    await editor(page, 'variables').toBe('{"id":"a"}');
    await ownTabs(page).toEqual(['Linked', 'Linked']);
  });

  it('hold a long operation through a reload, and put nothing of it in a request line', async () => {
    const { url } = await startServer();
    const { page } = await openGraphiQL(url);
    const lines = [];
    page.on('request', (request) => lines.push(request.url(), request.headers().referer));
    const query = `${named('Private')} # ${'private '.repeat(2500)}`;
    await type(page, 'query', query);
    await play(page);
    await editor(page, 'result').toContain('headCursor');
    await reload(page);
    await editor(page, 'query').toBe(query);
    expect(page.url()).toBe(`${url}/graphql`);
    expect(lines).toContain(`${url}/graphql`);
    expect(lines.join()).not.toMatch(/private|\?/i);
  });

  it('open an entry of the history beside the current one', async () => {
    const { page } = await openGraphiQL(
      (await startServer()).url,
      link('subscription Old { events { id } }'),
    );
    await editor(page, 'query').toContain('Old');
    await play(page);
    await type(page, 'query', named('Unplayed'));
    await ownTabs(page).toEqual(['Unplayed']);
    await page.getByLabel('Show History').click();
    await page.getByLabel('Set active: Old').click();
    await ownTabs(page).toEqual(['Old', 'Unplayed']);
  });

  it('warn when the storage is full', async () => {
    const { page } = await openGraphiQL((await startServer()).url);
    await page.evaluate(() => {
      for (let size = 2 ** 23; size >= 1; size /= 2) {
        try {
          localStorage.setItem(String(size), 'x'.repeat(size));
        } catch {}
      }
    });
    await type(page, 'query', named('Long'.repeat(50)));
    await page.getByRole('alert').getByText('Tabs are not being saved').waitFor();
  });
});
