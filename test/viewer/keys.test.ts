import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { createKey, listKeys, revokeKey, startOwned, TOKEN } from '../server/keys/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { CLI } from '../support/servers.js';
import { agentRun, texts, visit } from './pages.js';

async function enter(page, token) {
  await page.getByLabel('Token or key').fill(token);
  await page.keyboard.press('Enter');
}

function shell(commands, EVENTAIL_TOKEN) {
  const env = { PATH: process.env.PATH, EVENTAIL_TOKEN };
  return promisify(exec)(commands.join(' && ').replace('npx eventail', `node '${CLI}'`), { env });
}

async function printedCommands(page) {
  await page.getByText('No runs yet').waitFor();
  return page.locator('.welcome pre').allTextContents();
}

describe.skipIf(NO_BROWSER)('the viewer with keys', () => {
  it('shows only the buttons that a key allows, and locks when it is revoked', async () => {
    const server = await startOwned();
    const { url } = server;
    await server.publish(agentRun('r', 'Private'));
    const { page, expectClean } = await visit(`${url}/#/runs?run=r`);
    await enter(page, await createKey(url, 'agent', ['PUBLISH']));
    await texts(page, '[role=alert]').toEqual(['The key "agent" lacks the permission READ.']);

    for (const [can, buttons] of [
      [[], []],
      [['SCORE'], ['Score']],
      [['ERASE'], ['Erase']],
    ]) {
      await enter(page, await createKey(url, 'person', ['READ', ...can]));
      await texts(page, 'h1').toEqual(['Private']);
      await page.reload();
      await page.getByRole('button', { name: 'Forget key' }).waitFor();
      await texts(page, 'h1').toEqual(['Private']);
      expect(await page.getByRole('button', { name: /^(?:Score|Erase)$/ }).allTextContents()).toEqual(
        buttons,
      );
      await revokeKey(url, 'person');
      await texts(page, 'h1').toEqual(['This server needs a token or key']);
    }
    expectClean();
  });

  it("takes a key to its own project's page", async () => {
    const server = await startOwned({ projects: { shop: {}, other: {} } });
    await server.project('shop').publish(agentRun('r', 'In the shop'));
    const { page } = await visit(`${server.url}/p/other/#/runs?run=r`);
    await enter(page, await createKey(`${server.url}/p/shop`, 'person', ['READ']));
    await page.waitForURL(`${server.url}/p/shop/#/runs?run=r`);
    await page.getByRole('heading', { name: 'In the shop' }).waitFor();
  });

  it("shows the owner how to make the first key, in commands that work as they're printed", async () => {
    const { url } = await startOwned();
    const { page } = await visit(url);
    await enter(page, TOKEN);
    await shell((await printedCommands(page)).slice(0, 2), TOKEN);
    await texts(page, '.run-list .title').toEqual(['Say hello']);
    await expect
      .poll(() => listKeys(url))
      .toMatchObject([{ can: ['PUBLISH'], lastUsedAt: expect.any(String) }]);
  });

  it.each(['key', 'cookie'])('prints a curl line that works, for a page that has a %s', async (kind) => {
    const authenticate = () => (kind === 'cookie' ? { can: ['READ'] } : null);
    const { url } = await startOwned({ authenticate });
    const { page } = await visit(url);
    if (kind === 'key') await enter(page, await createKey(url, 'person', ['READ']));
    await shell((await printedCommands(page)).slice(0, 1), await createKey(url, 'agent', ['PUBLISH']));
    await texts(page, '.run-list .title').toEqual(['Say hello']);
  });
});
