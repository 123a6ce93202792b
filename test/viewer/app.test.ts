import { exec } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { startRelay } from '../client/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { CLI, spawnServer, startServer, tempDir } from '../support/servers.js';
import { agentRun, modelCall, openTab, texts, toolCall, visit } from './pages.js';

describe.skipIf(NO_BROWSER)('the viewer', () => {
  it('shows how to begin, in commands that work as they are printed', async () => {
    const { url } = await startServer();
    const { page, expectClean } = await visit(url);
    await page.getByText('No runs yet').waitFor();
    const [curl, , imports, demo] = await page.locator('.welcome pre').allTextContents();
    expect(demo).toBe(`npx eventail serve --demo --port ${Number(new URL(url).port) + 1}`);
    const commands = `${curl} && ${imports.replace('npx eventail', `node '${CLI}'`)}`;
    await promisify(exec)(commands, { cwd: tempDir(), env: { PATH: process.env.PATH } });
    await texts(page, '.run-list .title').toEqual(['From a file', 'Say hello']);
    expectClean();
  });

  it('shows markup as text wherever an event can put it', async () => {
    const server = await startServer();
    const text = `<img src=x onerror="document.title='run'">&#/?%`;
    const envelope = { runId: text, agentName: text, threadId: text, metadata: { [text]: text } };
    await server.publish([
      { ...envelope, id: text, type: 'agent_start', details: { message: text } },
      { ...envelope, type: 'text_delta', details: { content: text } },
      { ...envelope, type: 'tool_start', details: { tool_name: text, arguments: { [text]: text } } },
      { ...envelope, type: 'tool_error', details: { tool_name: text, error: text } },
      { ...envelope, type: text, parentEventId: text, details: { [text]: text } },
    ]);
    const { page, expectClean } = await visit(server.url);
    const expectText = async (...selectors) => {
      for (const selector of selectors) await texts(page, selector).toContain(text);
      expect(await page.locator('main img').count()).toBe(0);
    };
    await page.locator('.run-list .row').click();
    await page.reload();
    await page.getByRole('button', { name: 'Filters' }).click();
    await expectText('.title', 'option', 'h1', '.chip b', '.label', '.summary', '.run-text .text');
    await page.locator('.span-list .row').last().click();
    await expectText('.inspector h2 .clip', '[aria-label=Error] .text', '.json .key', '.json .text');
    await page.keyboard.press('2');
    await page.locator('.thread-list .row').click();
    await expectText('h1', '.request .text', '.turn code', '.answer .text');
    await page.keyboard.press('3');
    await page.locator('.event-list .row').first().click();
    await expectText('.event-list .type', '.agent', '.summary', '.facts dd', '.json .key', '.chain .type');
    await page.keyboard.press('4');
    await expectText('td');
    expect(await page.title()).toBe('Eventail');
    expectClean();
  });

  it('asks for the token, keeps it for the tab, and forgets it', async () => {
    const server = await startServer({ token: 'writer-secret', readToken: 'reader-secret' });
    await server.publish(agentRun('r', 'Private', null));
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r`);
    const enter = async (token) => {
      await page.getByLabel('Token').fill(token);
      await page.keyboard.press('Enter');
    };
    await enter('wrong');
    await texts(page, '[role=alert]').toEqual(['The server did not accept that token.']);
    await enter(' reader-secret ');
    await texts(page, 'h1').toEqual(['Private']);
    await page.reload();
    await server.publish(toolCall('r', 'live'));
    await texts(page, '.span-list .label').toEqual(['worker', 'live']);
    expect(await page.evaluate(() => JSON.stringify([localStorage, location.href]))).not.toContain('secret');
    const opened = await openTab(page.getByRole('link', { name: 'GraphiQL', exact: true }));
    const kept = () =>
      opened.evaluate(() => sessionStorage.getItem('eventail:token')).catch(() => 'reloading');
    await opened.locator('.graphiql-container').waitFor();
    await expect.poll(kept).toBe('reader-secret');
    await page.getByRole('button', { name: 'Forget token' }).click();
    await expect.poll(kept).toBe('');
    await texts(page, 'h1, [role=alert]').toEqual(['This server needs a token or key']);
    expectClean();
  });

  it('shows one pane at a time on a phone, in the dark scheme', async () => {
    const server = await startServer();
    await server.publish(agentRun('r', 'Small'));
    const phone = { viewport: { width: 380, height: 700 }, colorScheme: 'dark', hasTouch: true };
    const { page, expectClean } = await visit(server.url, phone);
    await page.getByText('Small').click();
    await page.locator('.span-list .row').waitFor();
    expect(await page.locator('.run-list').isVisible()).toBe(false);
    const look = await page.evaluate(() => [
      document.body.scrollWidth,
      getComputedStyle(document.body).color,
    ]);
    expect(look).toEqual([380, 'rgb(230, 231, 238)']);
    await page.locator('.span-list .row').tap();
    await page.locator('.inspector').waitFor();
    await page.goBack();
    await texts(page, 'h1, .inspector').toEqual(['Small']);
    await page.getByRole('link', { name: 'Back to the list' }).click();
    await page.locator('.run-list').waitFor();
    await server.close();
    await page.getByText('The server is not answering').waitFor();
    expect(await page.evaluate(() => document.body.scrollWidth)).toBe(380);
    expectClean();
  });

  it('scores and erases a run with the write token, and other tabs follow', async () => {
    const server = await startServer({ token: 'writer-secret', readToken: 'reader-secret' });
    await server.publish([
      ...agentRun('kept', 'Keep'),
      ...agentRun('r', 'First', null),
      ...toolCall('r', 'old'),
    ]);
    const [{ page, expectClean }, { page: other }] = [
      await visit(`${server.url}/#/runs?run=r`),
      await visit(`${server.url}/#/runs?run=r`),
    ];
    for (const each of [page, other]) {
      await each.getByLabel('Token').fill('reader-secret');
      await each.keyboard.press('Enter');
    }
    await page.getByRole('button', { name: 'Score' }).click();
    await page.getByLabel('Value').fill('0.5');
    await page.keyboard.press('Enter');
    await page.getByLabel("The server's token").fill('reader-secret');
    await page.keyboard.press('Enter');
    await texts(page, 'dialog [role=alert]').toEqual(["That is not the server's token."]);
    await page.getByLabel("The server's token").fill('writer-secret');
    await page.keyboard.press('Enter');
    await texts(other, '.chip.score').toEqual(['quality0.5']);

    await page.getByRole('button', { name: 'Erase' }).click();
    await page.getByRole('button', { name: 'Cancel' }).click();
    await texts(other, '.span-list .label').toEqual(['worker', 'old']);
    await page.getByRole('button', { name: 'Erase' }).click();
    await page.getByRole('button', { name: 'Erase for good' }).click();
    await texts(page, '.run-list .title, h1').toEqual(['Keep']);
    await other.getByText('This server has no run').waitFor();
    await server.publish([...toolCall('r', 'late'), ...agentRun('next', 'Second')]);
    await texts(other, '.run-list .title, .span-list .label').toEqual(['Second', 'Keep']);
    expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain('writer');
    expectClean();
  });

  it('drops a run whose erasure the server can no longer name, and goes on following erasures', async () => {
    const store = join(tempDir(), 'events.db');
    const first = await startServer({ store });
    await first.publish(['One', 'Two', 'Three'].flatMap((name) => agentRun(name, name)));
    const relay = await startRelay(first.url);
    const { page } = await visit(relay.url);
    await texts(page, '.connection, .run-list .title').toEqual(['Live', 'Three', 'Two', 'One']);
    relay.cut();
    await query(first.url, 'mutation { deleteRun(id: "One") }');
    await first.close();
    const second = await startServer({ store });
    relay.target = second.url;
    relay.restore();
    await texts(page, '.connection, .run-list .title').toEqual(['Live', 'Three', 'Two']);
    await query(second.url, 'mutation { deleteRun(id: "Two") }');
    await texts(page, '.run-list .title').toEqual(['Three']);
  });

  it('stays live between views, tells of a frozen server, and takes no token during an outage', async () => {
    const server = await spawnServer(['--store', 'memory', '--token', 'writer-secret']);
    const [{ page, expectClean }, { page: locked }] = [await visit(server.url), await visit(server.url)];
    await page.getByLabel('Token').fill('writer-secret');
    await page.keyboard.press('Enter');
    await texts(page, '.connection').toEqual(['Live']);
    const states = await page.evaluateHandle(() => {
      const [seen, output] = [[], document.querySelector('.connection')];
      new MutationObserver(() => seen.push(output.textContent)).observe(output, { attributes: true });
      return seen;
    });
    await page.keyboard.press('4');
    await page.getByText('No error was reported.').waitFor();
    await locked.getByLabel('Token').waitFor();
    server.child.kill('SIGSTOP');
    await page.keyboard.press('2');
    await texts(page, '.note').toEqual(['Waiting for the server…']);
    expect(await states.jsonValue()).toEqual(['Reconnecting']);
    server.child.kill('SIGCONT');
    await page.getByText('No threads yet.').waitFor();

    await server.kill();
    await locked.getByLabel('Token').fill('anything');
    await locked.keyboard.press('Enter');
    await texts(locked, '[role=alert]').toEqual([expect.stringContaining('Cannot reach')]);
    expectClean();
  });

  it.each(['light', 'dark'])('gives text a contrast of 4.5 or more in the %s scheme', async (colorScheme) => {
    const server = await startServer();
    const failure = { runId: 'r', type: 'error', details: { error: 'Broken' } };
    await server.publish([
      ...agentRun('ok', 'Fine'),
      ...agentRun('r', 'Go', null),
      ...toolCall('r', 't'),
      ...modelCall('r', 'm', [], []),
      failure,
    ]);
    const { page } = await visit(`${server.url}/#/runs?run=r&span=r-m`, { colorScheme });
    await page.locator('.run-head .problem').waitFor();
    await page.locator('.inspector .json').first().waitFor();
    const contrasts = await page
      .locator('.badge, .kind, .problem, .danger, .figure, .notice, dt')
      .evaluateAll((all) => {
        const context = new OffscreenCanvas(1, 1).getContext('2d');
        const luminance = (colours) => {
          for (const colour of colours) Object.assign(context, { fillStyle: colour }).fillRect(0, 0, 1, 1);
          const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map(
            (byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4,
          );
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        return all.map((element) => {
          const layers = [];
          for (let at = element; at; at = at.parentElement)
            layers.unshift(getComputedStyle(at).backgroundColor);
          const ratio = luminance(layers) / luminance([getComputedStyle(element).color]);
          return [element.className, Math.max(ratio, 1 / ratio)];
        });
      });
    expect(contrasts.length).toBeGreaterThan(20);
    expect(contrasts.filter(([, ratio]) => ratio < 4.5)).toEqual([]);
  });
});
