import { describe, expect, it } from 'vitest';
import { startRelay } from '../client/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, delta, followToGraphiQL, go, inView, texts, visit } from './pages.js';

const NOW = Date.now() / 1000;

function turn(index, end = { details: { response: `Answer ${index}` } }) {
  return agentRun(`r${index}`, `Question ${index}`, end, { threadId: 't', timestamp: NOW - 600 + index });
}
const turns = (count) => Array.from({ length: count }, (_, index) => turn(index)).flat();

/** A delegate in the turn of that index. Its caller is the turn, unless another is named. */
function delegate(id, index, end, caller = `r${index}`) {
  const timestamp = NOW - 600 + index + 0.5;
  return agentRun(id, 'Help', end, { threadId: 't', timestamp, parentEventId: `${caller}-start` });
}

describe.skipIf(NO_BROWSER)('a thread in the viewer', () => {
  it('follows streamed text at its end, and holds still anywhere else', async () => {
    const server = await startServer();
    await server.publish([...turns(30), ...turn(30, null)]);
    const relay = await startRelay(server.url);
    const { page, expectClean } = await visit(`${relay.url}/#/threads?thread=t`);
    let lines = 0;
    const say = () => {
      const text = Array.from({ length: 30 }, () => `Line ${++lines}\n\n`).join('');
      return server.publish([delta('r30', 'r30-start', text)]);
    };
    const shown = (text) => page.locator('.turns').getByText(text, { exact: true });
    async function stream() {
      await say();
      await shown(`Line ${lines}`).waitFor();
    }
    async function expectStill(text, change) {
      const { y } = await shown(text).boundingBox();
      await change();
      await expect.poll(async () => Math.abs((await shown(text).boundingBox()).y - y)).toBeLessThan(2);
    }
    /** As a reader does, it lets the page draw there before anything else happens. */
    const scrollTo = (text) =>
      shown(text).evaluate((element) => {
        element.scrollIntoView({ block: 'start' });
        return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      });

    await stream();
    await stream();
    await inView(shown('Line 60')).toBe(true);
    await scrollTo('Line 5');
    await expectStill('Line 8', stream);
    await scrollTo('Question 20');
    await expectStill('Answer 20', stream);
    await expectStill('Answer 20', async () => {
      relay.cut();
      await texts(page, '.connection').toEqual(['Reconnecting']);
      await say();
      relay.restore();
      await shown(`Line ${lines}`).waitFor();
    });
    await expectStill('Answer 20', async () => {
      await page.locator('[data-turn=r20]').getByText('Open waterfall').click();
      await page.locator('.span-list').waitFor();
      await say();
      await page.goBack();
      await shown(`Line ${lines}`).waitFor();
    });
    await scrollTo('Show earlier turns');
    await expectStill('Answer 11', async () => {
      await shown('Show earlier turns').click();
      await shown('Question 0').waitFor();
    });
    await page.locator('.thread .scrolls').evaluate((box) => box.scrollTo(0, box.scrollHeight));
    await stream();
    await inView(shown(`Line ${lines}`)).toBe(true);
    expectClean();
  });

  it("marks and leads to the turns with errors, a delegate's too, and opens waterfalls and GraphiQL", async () => {
    const server = await startServer();
    const error = { runId: 'r2', type: 'tool_error', details: { tool_name: 'look', error: 'Timed out' } };
    await server.publish([...turns(30), { ...error, timestamp: NOW - 598, parentEventId: 'r2-start' }]);
    const { page, expectClean } = await visit(`${server.url}/#/threads?thread=t`);
    await texts(page, '.figures .danger').toEqual(['1']);
    await server.publish(delegate('helper', 25, { details: { success: false } }));
    await texts(page, '.figures .danger, .turn footer .danger').toEqual(['2', '1 error']);
    for (const id of ['r25', 'r2']) {
      await page.getByRole('button', { name: 'Next failure' }).click();
      await inView(page.locator(`[data-turn=${id}][aria-current=true] footer .danger`)).toBe(true);
    }

    await page.locator('[data-turn=r2]').getByText('Open waterfall').click();
    await page.getByRole('link', { name: 'Events' }).click();
    await page.getByRole('link', { name: 'Back to the thread' }).click();
    const { thread } = await followToGraphiQL(server.url, page.locator('.thread .graphiql'));
    expect(thread.runs.nodes[3]).toMatchObject({ request: 'Question 3', answer: 'Answer 3' });
    await page.locator('[data-turn=r3]').getByText('Open waterfall').click();
    await texts(page, '.span-list .label').toEqual(['worker']);
    expectClean();
  });

  it('opens at the newest match of a search, and goes back to the others', async () => {
    const server = await startServer();
    const events = turns(230);
    for (const index of [0, 190]) events[2 * index].details.message = 'Trains to Porto';
    await server.publish([
      ...events,
      ...delegate('helper', 170, {}),
      ...delegate('inner', 170, { details: { response: 'PORTO is near' } }, 'helper'),
    ]);
    const { page, expectClean } = await visit(`${server.url}/#/threads?q=porto`);
    await page.locator('.thread-list .row').click();
    await texts(page, '.matches span').toEqual(['porto is in 3 turns']);
    await inView(page.locator('[data-turn=r190] mark')).toBe(true);
    await page.keyboard.press('m');
    const link = page.locator('[data-turn=r170]').getByText('Show matches');
    await inView(link).toBe(true);
    await link.click();
    await texts(page, '.run-text mark').toEqual(['PORTO']);
    await page.goBack();
    await page.getByRole('button', { name: 'Next match' }).click();
    await page.getByRole('link', { name: 'Open its waterfall' }).click();
    await page.locator('[data-run=r0] .matches').waitFor();
    await go(page, '#/threads?thread=t');
    await texts(page, 'mark, .thread .notice').toEqual([]);
    expectClean();
  });
});
