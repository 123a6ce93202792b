import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, importBedrock, length, texts, toolCall, visit } from './pages.js';

describe.skipIf(NO_BROWSER)('the viewer', () => {
  it('shows how to publish, and then what its own command published', async () => {
    const { url } = await startServer();
    const { page, expectClean } = await visit(url);
    const command = await page.locator('.welcome pre').first().textContent();
    await promisify(exec)(command, { env: { PATH: process.env.PATH } });
    await texts(page, '.run-list .title').toEqual(['Say hello']);
    expectClean();
  });

  it('keeps filters and searches up to date', async () => {
    const server = await startServer();
    await importBedrock(server.url);
    const { page, expectClean } = await visit(server.url);
    const titles = () => texts(page, '.run-list .title');
    await length(page, '.run-list').toBe(12);
    await page.getByLabel('Status').selectOption('FAILED');
    await titles().toEqual(['Summarise everything']);

    await page.getByLabel('Status').selectOption('RUNNING');
    await page.getByText('No runs match.').waitFor();
    const [start, end] = agentRun('new', 'Look for a needle');
    await server.publish([start]);
    await titles().toEqual(['Look for a needle']);
    await server.publish([end]);
    await titles().toEqual([]);

    await page.getByLabel('Status').selectOption('');
    await page.getByLabel('Agent').selectOption('worker');
    await titles().toEqual(['Look for a needle']);
    await page.getByLabel('Agent').selectOption('');
    await page.keyboard.press('Escape');
    await page.keyboard.press('/');
    await page.keyboard.type('12 * 12');
    await titles().toEqual(['12 * 12?', 'Ask the calculator for 12 * 12']);
    // The newer run's matches fill more than a page of the search.
    await server.publish(
      Array.from({ length: 300 }, (_, index) => toolCall('new', `t${index}`, 'is 12 * 12')).flat(),
    );
    await titles().toContain('Look for a needle');
    await page.reload();
    await length(page, '.run-list').toBe(3);
    await page.getByRole('searchbox').fill('new');
    await titles().toEqual(['Look for a needle']);
    expectClean();
  });

  it('reads older runs as the list scrolls, and holds it still as new ones come', async () => {
    const server = await startServer();
    const run = (index) => agentRun(`r${index}`, `Run ${index}`, {}, { timestamp: 1_800_000_000 + index });
    await server.publish(Array.from({ length: 150 }, (_, index) => run(index)).flat());
    const { page, expectClean } = await visit(server.url);
    await length(page, '.run-list').toBe(100);
    await page.locator('.run-list').press('End');
    await length(page, '.run-list').toBe(150);
    await texts(page, 'h1').toEqual(['Run 50']);
    const place = () => page.locator('.run-list [aria-selected=true]').boundingBox();
    const before = await place();
    await server.publish([...run(150), ...run(151)]);
    await length(page, '.run-list').toBe(152);
    expect(await place()).toEqual(before);
    expectClean();
  });

  it('tails by type, and misses nothing while paused', async () => {
    const server = await startServer();
    await server.publish([...agentRun('r', 'Go', null), ...toolCall('r', 'a')]);
    const { page, expectClean } = await visit(`${server.url}/#/tail`);
    await texts(page, '.event-list .type').toEqual(['tool_complete', 'tool_start', 'agent_start']);
    await page.getByLabel('Types').fill('*_complete, note');
    await texts(page, '.event-list .summary').toEqual(['a · done']);
    await page.getByRole('button', { name: 'Pause' }).click();
    await server.publish([...toolCall('r', 'b'), { type: 'note', details: { content: 'No run' } }]);
    await texts(page, '.count, .event-list .summary').toEqual(['2 waiting', 'a · done']);
    await page.keyboard.press('p');
    await texts(page, '.event-list .summary').toEqual(['No run', 'b · done', 'a · done']);
    expectClean();
  });

  it('gives an overview that follows new runs and leads to a failure', async () => {
    const server = await startServer();
    const call = (id, name, seconds, type, error) => [
      { id, runId: 'r', type: 'tool_start', timestamp: 1e9, details: { tool_name: name } },
      { runId: 'r', type, parentEventId: id, timestamp: 1e9 + seconds, details: { error } },
    ];
    await server.publish([...agentRun('ok', 'Fine'), ...call('1', 'quick', 1, 'tool_complete')]);
    const { page, expectClean } = await visit(`${server.url}/#/overview`);
    await texts(page, '.tile strong').toEqual(['100%', '100%', '–', '–']);
    await server.publish([
      ...agentRun('bad', 'Fail', { details: { success: false } }),
      ...call('2', 'slow', 2, 'tool_error', 'Timed out after 2 s'),
      ...call('3', 'slow', 4, 'tool_error', 'Timed out after 4 s'),
    ]);
    await texts(page, '.tile strong').toEqual(['50%', '33.3%', '–', '–']);
    await texts(page, '[aria-label="Slowest tools"] td').toEqual([
      ...['slow', '2', '2', '2 s', '4 s'],
      ...['quick', '1', '0', '1 s', '1 s'],
    ]);
    await page.getByLabel('Period').selectOption('Last hour');
    await texts(page, '.tile strong').toEqual(['50%', '–', '–', '–']);
    await page.getByLabel('Period').selectOption('All time');
    await page.getByRole('link', { name: 'Timed out after' }).click();
    await texts(page, '.inspector .fields pre').toEqual(['Timed out after 4 s']);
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
    await expectText('.title', 'option', 'h1', '.figures code', '.label', '.summary', '.run-text pre');
    await page.locator('.span-list .row').last().click();
    await expectText('.inspector h2 .clip', '[aria-label=Error] pre', '.fields pre');
    await page.keyboard.press('2');
    await page.locator('.event-list .row').first().click();
    await expectText('.event-list .type', '.agent', '.summary', '.facts dd', '.fields dt', '.chain .type');
    await page.keyboard.press('3');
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
    await page.getByRole('button', { name: 'Forget token' }).click();
    await texts(page, 'h1, [role=alert]').toEqual(['This server needs a token']);
    expectClean();
  });

  it('shows one pane at a time on a phone, in the dark scheme', async () => {
    const server = await startServer();
    await server.publish(agentRun('r', 'Small'));
    const phone = { viewport: { width: 380, height: 700 }, colorScheme: 'dark' };
    const { page, expectClean } = await visit(server.url, phone);
    await page.getByText('Small').click();
    await page.locator('.span-list .row').waitFor();
    expect(await page.locator('.run-list').isVisible()).toBe(false);
    const look = await page.evaluate(() => [
      document.body.scrollWidth,
      getComputedStyle(document.body).color,
    ]);
    expect(look).toEqual([380, 'rgb(230, 231, 238)']);
    await page.getByRole('link', { name: 'All runs' }).click();
    await page.locator('.run-list').waitFor();
    expectClean();
  });
});
