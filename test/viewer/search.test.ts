import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, delta, inView, modelCall, texts, toolCall, visit } from './pages.js';

const said = (role, text) => ({ role, parts: [{ type: 'text', text }] });

describe.skipIf(NO_BROWSER)('a search in the viewer', () => {
  it('leads to each match in a run, however it is folded away or spelled', async () => {
    const server = await startServer();
    const rows = Array.from({ length: 500 }, (_, index) => ({ id: index, to: { street: 'Main' } }));
    rows[400].to.street = 'Gartenstraße';
    const history = [
      said('user', `${'Far down.\n'.repeat(500)}GARTENSTRASSE`),
      said('assistant', 'Yes'),
      said('user', 'Next'),
    ];
    const [request, response] = modelCall('r', 'aside', [said('user', 'Hi')], [said('assistant', 'Hello')]);
    const events = [
      ...agentRun('r', 'Deliver', null),
      ...toolCall('r', 'other'),
      ...toolCall('r', 'orders', JSON.stringify(rows).replace('ß', '\\u00df')),
      ...modelCall('r', 'reader', history, []),
      { ...request, details: { ...request.details, address: 'Gartenstraße' } },
      response,
      { runId: 'r', parentEventId: 'r-start', type: 'note', details: { content: 'At gartenstrasse' } },
    ];
    await server.publish(
      events.map((event, index) => ({ ...event, timestamp: Date.now() / 1000 - 60 + index })),
    );
    const { page, expectClean } = await visit(`${server.url}/#/runs?q=gartenstrasse`);
    await page.locator('.run-list .row').click();
    await texts(page, '.matches .chip .clip').toEqual(['orders', 'reader', 'aside', 'note']);
    await server.publish([
      ...modelCall('r', 'writer', []),
      ...['To Garten', 'straße'].map((text) => delta('r', 'r-writer', text)),
    ]);
    await page.getByText('and 1 more').waitFor();
    async function expectMatch(title, text) {
      await texts(page, '.inspector :is(h2 .clip, mark)').toEqual([title, text]);
      await inView(page.locator('.inspector mark')).toBe(true);
    }
    for (const match of [
      ['orders', 'Gartenstraße'],
      ['reader', 'GARTENSTRASSE'],
      ['aside', 'Gartenstraße'],
      ['note', 'gartenstrasse'],
      ['writer', 'Gartenstraße'],
    ]) {
      await page.getByRole('button', { name: 'Next match' }).click();
      await expectMatch(...match);
    }
    await page.locator('.matches .chip').first().click();
    await page.reload();
    await expectMatch('orders', 'Gartenstraße');
    expectClean();
  });

  it('finds in a run the words that are split over deltas, and joins no two streams', async () => {
    const server = await startServer();
    let seconds = Date.now() / 1000 - 60;
    const stream = (span, ...pieces) =>
      pieces.map((text) => ({ ...delta('r', span, text), timestamp: seconds++ }));
    await server.publish([
      ...[...agentRun('r', 'Talk', null), ...modelCall('r', 'a', []), ...modelCall('r', 'b', [])].map(
        (event) => ({ ...event, timestamp: seconds++ }),
      ),
      ...stream('r-a', 'The', ' quick br', 'ow'),
      ...stream('r-b', 'n fox, or a brown'),
      ...stream('r-a', 'n fox', ' jumps'),
    ]);
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=r&view=events`);
    await page.getByLabel('Find in this run').fill('Brown fox');
    const found = () =>
      expect.poll(async () =>
        (await page.locator('.event-list .summary').allTextContents()).map((text) => text.trim()),
      );
    await found().toEqual(['quick br', 'ow', 'n fox']);
    await server.publish(stream('r-b', ' fox'));
    await found().toEqual(['quick br', 'ow', 'n fox, or a brown', 'n fox', 'fox']);
    await page.getByLabel('Find in this run').fill('jumps high');
    await page.getByText('No events match.').waitFor();
    expectClean();
  });
});
