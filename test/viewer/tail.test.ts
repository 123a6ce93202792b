import { describe, expect, it } from 'vitest';
import { startRelay } from '../client/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { query } from '../support/clients.js';
import { startServer } from '../support/servers.js';
import { agentRun, countRequests, inView, length, texts, toolCall, visit } from './pages.js';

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

  it('counts only what came since the pause, and keeps the selected row in view, through an outage, Back and a reload', async () => {
    const server = await startServer();
    await server.publish([...notes(0, 300), ...agentRun('r', 'Erased'), ...notes(300, 100)]);
    const relay = await startRelay(server.url);
    const { page, expectClean } = await visit(`${relay.url}/#/tail`);
    await length(page, '.event-list').toBe(200);
    await page.locator('.event-list').evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await length(page, '.event-list').toBe(400);
    await page.locator('.event-list').evaluate((list) => list.scrollTo(0, 290 * 30));
    await page.getByText('n100', { exact: true }).click();
    await server.publish(notes(400, 6));
    const selected = page.locator('.event-list [aria-selected=true]');
    const expectPaused = async (waiting) => {
      await texts(page, '.count').toEqual([`Paused, ${waiting} waiting`]);
      await texts(page, '.event-list [aria-selected=true] .summary').toEqual(['n100']);
      await inView(selected).toBe(true);
    };
    await expectPaused(6);
    const before = await selected.boundingBox();

    relay.cut();
    await texts(page, '.connection').toEqual(['Reconnecting']);
    await query(server.url, 'mutation { deleteRun(id: "r") }');
    await server.publish(notes(406, 1));
    relay.restore();
    await length(page, '.event-list').toBe(398);
    await expectPaused(7);
    await expect.poll(() => selected.boundingBox()).toEqual(before);
    await page.keyboard.press('1');
    await page.getByText('No runs yet').waitFor();
    await page.goBack();
    await expectPaused(7);
    await page.reload();
    await expectPaused(7);
    expectClean();
  });

  it('pauses at the event of a link, and counts no further than it keeps', async () => {
    const server = await startServer();
    await server.publish([...notes(0, 1), { ...notes(1, 1)[0], id: 'linked' }]);
    for (let batch = 0; batch < 11; batch++) await server.publish(notes(2, 1000));
    const { page } = await visit(`${server.url}/#/tail?event=linked`);
    await texts(page, '.count, .event-list .summary').toEqual(['Paused, 10,000+ waiting', 'n1', 'n0']);
    await page.getByRole('button', { name: 'Resume' }).click();
    await texts(page, '.count, .inspector').toEqual(['Latest 200 events']);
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
