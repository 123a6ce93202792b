import { describe, expect, it } from 'vitest';
import { startRelay } from '../client/support.js';
import { editor, play } from '../graphiql/pages.js';
import { NO_BROWSER } from '../support/browser.js';
import { publish } from '../support/clients.js';
import { spawnServer, startServer } from '../support/servers.js';
import { agentRun, openTab, texts, visit } from './pages.js';

const TOKEN = 'writer-secret';
const PROMPT = 'This server needs a token or key';
const SIGNED_OUT = 'You are signed out. This page will load again when the server answers.';

async function signIn(page) {
  await page.getByLabel('Token').fill(TOKEN);
  await page.keyboard.press('Enter');
  await texts(page, 'h1').toEqual(['Private']);
}

/** A second tab of the viewer, which starts with a copy of the token. */
async function secondTab(page) {
  const [tab] = await Promise.all([
    page.waitForEvent('popup'),
    page.evaluate(() => void open(location.href)),
  ]);
  await texts(tab, 'h1').toEqual(['Private']);
  return tab;
}

const stored = (page) => page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));

describe.skipIf(NO_BROWSER)('Forget token', () => {
  it('empties the viewer and GraphiQL in every tab while the server is frozen', async () => {
    const server = await spawnServer(['--store', 'memory', '--token', TOKEN]);
    await publish(server.url, agentRun('r', 'Private'), {
      authorization: `Bearer ${TOKEN}`,
    });
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r`);
    await signIn(page);
    const other = await secondTab(page);
    const graphiql = await openTab(page.locator('.run .graphiql'));
    await editor(graphiql, 'query').toContain('query Waterfall(');
    await play(graphiql);
    await editor(graphiql, 'result').toContain('Private');
    await graphiql.getByRole('button', { name: 'Token' }).click();

    server.child.kill('SIGSTOP');
    await graphiql.getByRole('button', { name: 'Forget token' }).click();
    for (const tab of [graphiql, page, other]) {
      await texts(tab, 'body').toEqual([SIGNED_OUT]);
      expect(await stored(tab)).not.toContain(TOKEN);
    }
    server.child.kill('SIGCONT');
    for (const tab of [graphiql, page, other]) await tab.getByText(PROMPT).waitFor();
    expectClean();
  });

  it('waits out an outage, and then lets the user sign in again', async () => {
    const server = await startServer({ token: TOKEN });
    await server.publish(agentRun('r', 'Private'));
    const relay = await startRelay(server.url);
    const { page } = await visit(`${relay.url}/#/runs?run=r`);
    await signIn(page);
    relay.cut();
    const failed = page.waitForEvent('requestfailed', (request) => request.method() === 'GET');
    await page.getByRole('button', { name: 'Forget token' }).click();
    await failed;
    await texts(page, 'body').toEqual([SIGNED_OUT]);
    relay.restore();
    await signIn(page);
    await page.reload();
    await texts(page, 'h1').toEqual(['Private']);
  });

  // Playwright runs the browser without the cache that Back restores pages from, so the test plays its part.
  it("holds for a page that Back restores from the browser's memory", async () => {
    const server = await startServer({ token: TOKEN });
    await server.publish(agentRun('r', 'Private'));
    const { page } = await visit(`${server.url}/#/runs?run=r`);
    await signIn(page);
    const shown = await page.evaluate(() => {
      // A page is not told of its own changes to the storage, just as a cached one is not told of any.
      localStorage.setItem('eventail:forgottenAt', '1');
      dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }));
      return document.body.textContent;
    });
    expect(shown).toBe(SIGNED_OUT);
    await page.getByText(PROMPT).waitFor();
  });

  it('holds for a tab that was on another site, after Back', async () => {
    const [server, elsewhere] = [await startServer({ token: TOKEN }), await startServer()];
    await server.publish(agentRun('r', 'Private'));
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r`);
    await signIn(page);
    const away = await secondTab(page);
    await away.goto(`${elsewhere.url}/healthz`);
    await page.getByRole('button', { name: 'Forget token' }).click();
    // A new sign-in is that tab's alone.
    await signIn(page);
    await away.goBack();
    await texts(away, 'h1, [role=alert]').toEqual([PROMPT]);
    expect(await stored(away)).not.toContain(TOKEN);
    await texts(page, 'h1').toEqual(['Private']);
    expectClean();
  });
});
