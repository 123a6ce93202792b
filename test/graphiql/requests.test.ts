import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { agentRun, openTab, texts, visit } from '../viewer/pages.js';
import {
  chooseTab,
  containing,
  editor,
  link,
  note,
  openGraphiQL,
  play,
  playTail,
  reload,
  results,
  state,
  TABS,
  type,
} from './pages.js';

const TOKENS = { token: 'writer-secret', readToken: 'reader-secret' };

async function enterToken(page, token) {
  await page.getByLabel('Token or key', { exact: true }).fill(token);
  await page.keyboard.press('Enter');
}

const stored = (page) => page.evaluate(() => JSON.stringify([localStorage, location.href]));

describe.skipIf(NO_BROWSER)("GraphiQL's requests", () => {
  it('ask for the token, use it on every transport, and take another', async () => {
    const server = await startServer(TOKENS);
    const { page, expectClean } = await openGraphiQL(server.url);
    await enterToken(page, 'wrong');
    await page.getByText('The server did not accept that token.').waitFor();
    await enterToken(page, 'reader-secret');
    await playTail(page);
    await page.getByLabel('Show Documentation Explorer').click();
    await page.locator('.graphiql-doc-explorer').getByText('EventConnection').waitFor();
    await chooseTab(page, 'Publish');
    await play(page);
    await editor(page, 'result').toContain('FORBIDDEN');

    await page.getByRole('button', { name: 'Token', exact: true }).click();
    await enterToken(page, 'writer-secret');
    await play(page);
    await editor(page, 'result').toContain('STORED');
    await chooseTab(page, 'LiveTail');
    await results(page).toEqual(containing('calculator'));
    expect(await stored(page)).not.toContain('secret');
    expectClean();
  });

  it("prefer the headers editor's token on every transport, and store it nowhere", async () => {
    const server = await startServer(TOKENS);
    const { page } = await openGraphiQL(server.url);
    await enterToken(page, 'reader-secret');
    await chooseTab(page, 'Publish');
    await type(page, 'headers', '{"Authorization": "Bearer writer-secret", "X-Team": "blue"}');
    const [request] = await Promise.all([page.waitForRequest('**/graphql'), play(page)]);
    expect(request.headers()).toMatchObject({ authorization: 'Bearer writer-secret', 'x-team': 'blue' });
    await editor(page, 'result').toContain('STORED');

    await chooseTab(page, 'LiveTail');
    await type(page, 'headers', '{"authorization": "Bearer wrong-secret"}');
    await play(page);
    await state(page).toEqual(['Failed']);
    await type(page, 'headers', '{"authorization": "Bearer writer-secret"}');
    await page.evaluate(() => sessionStorage.setItem('eventail:token', 'stale'));
    await playTail(page);
    await server.publish([note('heard')]);
    await results(page).toEqual(containing('heard'));

    await page.getByLabel('Show History').click();
    await page.getByLabel('Set active: Publish').hover();
    await page.getByLabel('Add favorite').last().click();
    await reload(page);
    expect(await stored(page)).toMatch(/graphiql:favorites/);
    expect(await stored(page)).not.toContain('secret');
  });

  it("come from the viewer's links with its token, until either page forgets it", async () => {
    const server = await startServer(TOKENS);
    const id = 'a "quoted" & #odd id';
    await server.publish([{ ...agentRun('r', 'Private')[0], id }]);
    const { page } = await visit(`${server.url}/#/runs?${new URLSearchParams({ run: 'r', event: id })}`);
    await enterToken(page, 'writer-secret');
    const tab = await openTab(page.locator('.inspector .graphiql'));
    await editor(tab, 'query').toContain('query Event(');
    await play(tab);
    await editor(tab, 'result').toContain('"message": "Private"');
    await texts(tab, TABS).toEqual(expect.arrayContaining(['Event', 'Chain', 'LiveTail']));

    await page.getByText('Forget token').click();
    await tab.getByRole('dialog').getByText('This server needs a token').waitFor();
    await editor(tab, 'result').toContain('UNAUTHENTICATED');
    expect(await tab.evaluate(() => JSON.stringify(sessionStorage))).not.toContain('secret');
  });

  it('carry integers of any size exactly, and tell when the server is down', async () => {
    const server = await startServer();
    const mutation =
      'mutation ($d: JSON) { publish(event: { id: "e", type: "note", details: $d }) { status } }';
    const variables = `{ // "a comment, 99999999999999999999
      "d": { "big": 12345678901234567891, "list": [-9007199254740993, 7, 1.5e30], "text": "12345678901234567891 //" },
    }`;
    const { page } = await openGraphiQL(server.url, link(mutation, variables));
    await editor(page, 'variables').toBe(variables);
    await page.getByLabel('Prettify editors').click();
    await editor(page, 'query').toContain('\n');
    await play(page);
    await editor(page, 'result').toContain('STORED');
    expect((await query(server.url, '{ event(id: "e") { details } }')).event.details).toEqual({
      big: '12345678901234567891',
      list: ['-9007199254740993', 7, 1.5e30],
      text: '12345678901234567891 //',
    });
    await server.close();
    await play(page);
    await editor(page, 'result').toContain('Check that the server is running');
  });
});
