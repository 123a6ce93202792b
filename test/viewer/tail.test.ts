import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, countRequests, length, texts, toolCall, visit } from './pages.js';

const notes = (from, count) =>
  Array.from({ length: count }, (_, index) => ({ type: 'note', details: { content: `n${from + index}` } }));

describe.skipIf(NO_BROWSER)('the live tail', () => {
  it('filters by type, and stays paused through a filter, a link and a reload', async () => {
    const server = await startServer();
    await server.publish([...agentRun('r', 'Go', null), ...toolCall('r', 'a')]);
    const { page, expectClean } = await visit(`${server.url}/#/tail`);
    await texts(page, '.event-list .type').toEqual(['tool_complete', 'tool_start', 'agent_start']);
    await page.locator('.event-list .row').first().click();
    await server.publish([...toolCall('r', 'b'), { type: 'note', details: { content: 'No run' } }]);
    await texts(page, '.count').toEqual(['Paused, 3 waiting']);
    await page.getByLabel('Types').fill('*_complete, note');
    const expectPaused = () =>
      texts(page, '.count, .event-list .summary').toEqual(['Paused, 2 waiting', 'a · done']);
    await expectPaused();
    await page.locator('.facts a').click();
    await page.locator('.span-list').waitFor();
    await page.goBack();
    await expectPaused();
    await page.reload();
    await expectPaused();
    await page.keyboard.press('p');
    await texts(page, '.event-list .summary').toEqual(['No run', 'b · done', 'a · done']);
    expectClean();
  });

  it('resumes at the newest event, and reads back through all that came during a pause', async () => {
    const server = await startServer();
    await server.publish(notes(0, 100));
    const { page, expectClean } = await visit(`${server.url}/#/tail`);
    await length(page, '.event-list').toBe(100);
    await page.locator('.event-list').press('End');
    await server.publish(notes(100, 450));
    await texts(page, '.count').toEqual(['Paused, 450 waiting']);
    await page.getByRole('button', { name: 'Resume' }).click();
    await texts(page, '.event-list .summary').toContain('n549');
    for (const count of [400, 550]) {
      await page.locator('.event-list').evaluate((list) => list.scrollTo(0, list.scrollHeight));
      await length(page, '.event-list').toBe(count);
    }
    expectClean();
  });

  it('selects the row that was pressed though it moves away, and makes no request for a row', async () => {
    const server = await startServer();
    await server.publish(notes(0, 5));
    const { page, expectClean } = await visit(`${server.url}/#/tail`);
    await texts(page, '.connection').toEqual(['Live']);
    await length(page, '.event-list').toBe(5);
    const requests = countRequests(page);
    await server.publish(notes(5, 100));
    await texts(page, '.event-list .summary').toContain('n104');
    expect(requests.count).toBeLessThan(3);
    await page.getByText('n104').hover();
    await page.mouse.down();
    await server.publish(notes(105, 50));
    await texts(page, '.count').toEqual(['Paused, 50 waiting']);
    await page.mouse.up();
    await texts(page, '.inspector .json .text').toEqual(['n104']);
    expectClean();
  });

  it('dates an old event, and marks a failed result', async () => {
    const server = await startServer();
    await server.publish(
      [true, false].map((success) => ({
        type: 'tool_result',
        timestamp: '2020-02-03T04:05:06Z',
        details: { success },
      })),
    );
    const { page } = await visit(`${server.url}/#/tail`);
    await texts(page, '.event-list :is(time, .FAILED, .danger)').toEqual([
      '3 Feb 2020, 04:05:06.000',
      'tool_result',
      'Failed ',
      '3 Feb 2020, 04:05:06.000',
    ]);
  });
});
