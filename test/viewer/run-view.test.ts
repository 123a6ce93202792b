import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { publish } from '../support/clients.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';
import { MODEL, sendSpans, spansFrom } from '../support/traces.js';
import { agentRun, DELEGATING_RUN, importBedrock, length, texts, toolCall, visit } from './pages.js';

describe.skipIf(NO_BROWSER)('a run in the viewer', () => {
  it("marks a cost that leaves out a delegate's unpriced call, in lists and threads too", async () => {
    const server = await startServer();
    await server.publish([
      { runId: 'boss', threadId: 't', type: 'agent_start', id: 'asks', details: { message: 'Any tea?' } },
      { runId: 'boss', type: 'model_request', details: { model: 'gpt-4o' } },
      { runId: 'boss', type: 'model_response', details: { input_tokens: 2_000_000 } },
      { runId: 'local', type: 'model_request', parentEventId: 'asks', details: { model: 'our-own' } },
      { runId: 'local', type: 'model_response', details: { input_tokens: 5 } },
    ]);
    const { page, expectClean } = await visit(server.url);
    const partial = [expect.stringMatching(/^≈5[.0]*\+$/)];
    await texts(page, '.run-list .amounts [title]').toEqual(partial);
    await page.getByText('Any tea?').click();
    await texts(page, '.run-head .notice').toEqual([expect.stringMatching(/leaves out 1 model call/)]);
    await texts(page, '.run-head .figures [title*="no price"]').toEqual(partial);
    await page.goto(`${server.url}/#/threads?thread=t`);
    for (const place of ['.amounts', 'dd', '.turn footer'])
      await texts(page, `${place} [title*="no price"]`).toEqual(partial);
    expectClean();
  });

  it('says what its figures leave out, and shows what an unknown span recorded', async () => {
    const { url } = await startServer();
    const span = spansFrom(Date.now());
    await sendSpans(
      url,
      [span(1, 0, [0, 9], { 'app.input': 'Any tea?' }), span(2, 1, [1, 2], MODEL())],
      'app',
    );
    await sendSpans(
      url,
      [span(3, 1, [3, 8], { 'acme.args': '{"sku":"kettle"}' }, { name: 'look up' })],
      'acme',
    );
    const { page, expectClean } = await visit(url);
    await page.getByText('Any tea?').click();
    await texts(page, '.run-head .notice').toEqual([
      expect.stringMatching(/leaves out 1 model call .* in the spans of acme,/),
    ]);
    await page.getByText('look up').click();
    await page.locator('[aria-label=Arguments]').getByText('kettle').waitFor();
    expectClean();
  });

  it('shows the Bedrock Swarm delegation as a waterfall, by mouse and by keyboard', async () => {
    const { url } = await startServer();
    await importBedrock(url);
    const { page, expectClean } = await visit(url);
    await page.getByText('Ask the calculator for 12 * 12').click();
    const names = ['coordinator', 'send_message', 'calculator', 'calculator'];
    await texts(page, '.span-list .label').toEqual(names);
    await texts(page, '.span-list .time').toEqual(['2.49 ms', '2.19 ms', '1.12 ms', '763 µs']);
    const bars = await page
      .locator('.bar')
      .evaluateAll((all) => all.map((bar) => bar.getBoundingClientRect().toJSON()));
    for (const [index, inner] of bars.slice(1).entries()) {
      expect(inner.left).toBeGreaterThan(bars[index].left);
      expect(inner.right).toBeLessThan(bars[index].right);
    }
    expect(bars[2].width / bars[0].width).toBeCloseTo(1.12 / 2.49, 1);

    await page.keyboard.press('Enter');
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('j');
    await texts(page, '.inspector h2 .clip').toEqual(['send_message']);
    await texts(page, '[aria-label=Result] :is(.text, .literal)').toEqual(['144']);
    await page.keyboard.press('ArrowLeft');
    await texts(page, '.span-list .label').toEqual(names.slice(0, 2));
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('End');
    await page.keyboard.press('z');
    await texts(page, '.tick').toEqual(['0', '200 µs', '400 µs', '600 µs']);

    await page.getByRole('button', { name: 'Raw events' }).click();
    await page.getByRole('link', { name: 'Event and chain' }).first().click();
    expect(page.url()).toContain(`run=${DELEGATING_RUN}`);
    await page.reload();
    await texts(page, '.chain .type').toEqual(['agent_start', 'tool_start', 'agent_start', 'tool_start']);
    await texts(page, '.span-list .label').toEqual(names);
    await page.keyboard.press('Escape');
    await texts(page, '.inspector h2 .clip').toEqual(['calculator']);
    expectClean();
  });

  it('follows a live run across a kill and a restart, with nothing missing or doubled', async () => {
    const store = ['--store', join(tempDir(), 'events.db')];
    const first = await spawnServer(store);
    const { page, expectClean } = await visit(`${first.url}/#/runs?run=live`);
    await page.getByText('This server has no run').waitFor();
    const step = (word) => [
      ...toolCall('live', word),
      { runId: 'live', type: 'text_delta', details: { content: `${word} ` } },
    ];
    await publish(first.url, [...agentRun('live', 'Count', null), ...step('one')]);
    await texts(page, '.run-text .text').toEqual(['one']);
    const events = await page.context().browser().newPage();
    await events.goto(`${first.url}/#/runs?run=live&view=events`);
    await length(events, '.event-list').toBe(4);

    await publish(first.url, step('two'));
    await first.kill();
    await texts(page, '.connection').toEqual(['Reconnecting']);
    // On another port, so that the pages cannot be connected when these are stored.
    const meanwhile = await spawnServer(store);
    await publish(meanwhile.url, step('three'));
    await meanwhile.kill();
    const { url } = await spawnServer([...store, '--port', first.port]);
    await texts(page, '.connection').toEqual(['Live']);
    const usage = { model: 'm', input_tokens: 1200, output_tokens: 34, cost: 0.25 };
    await publish(url, [
      ...step('four'),
      { runId: 'live', type: 'model_request', details: { model: 'm' } },
      { runId: 'live', type: 'model_response', details: usage },
      { runId: 'live', type: 'error', details: { error: 'Out of numbers' } },
    ]);

    await texts(page, '.span-list .label').toEqual(['worker', 'one', 'two', 'three', 'four', 'm']);
    await texts(page, '.run-text .text').toEqual(['four']);
    await texts(page, '.run-head .badge, .run-head .problem').toEqual(['Failed', 'Out of numbers']);
    await texts(page, '.span-list .summary').toEqual(['Out of numbers']);
    await texts(page, '.figures div').toEqual(
      expect.arrayContaining(['Total tokens1,234', 'Total cost0.2500']),
    );
    await texts(page, '.run-list .title').toEqual(['Count']);
    await texts(events, '.event-list .summary').toEqual([
      'Count',
      ...['one', 'two', 'three', 'four'].flatMap((word) => [word, `${word} · done`, `${word} `]),
      'm',
      'm · input_tokens: 1200 · output_tokens: 34 · cost: 0.25',
      'Out of numbers',
    ]);
    expectClean();
  });

  it('starts over when the server comes back with another store', async () => {
    const first = await startServer();
    await first.publish([...agentRun('r', 'Before', null), ...toolCall('r', 'old')]);
    const { page, expectClean } = await visit(`${first.url}/#/runs?run=r`);
    await texts(page, '.span-list .label').toEqual(['worker', 'old']);
    await first.close();
    const second = await startServer({ port: Number(new URL(first.url).port) });
    await second.publish([...agentRun('r', 'After', null), ...toolCall('r', 'new')]);
    await texts(page, '.span-list .label').toEqual(['worker', 'new']);
    await texts(page, '.run-list .title, .problem').toEqual(['After']);
    expectClean();
  });

  it('draws and fetches only what is in view, of 10,000 events and a 5 MB result', async () => {
    const server = await startServer();
    const calls = Array.from({ length: 4998 }, (_, index) => toolCall('big', `tool${index}`));
    const [start, end] = agentRun('big', 'Many');
    await server.publish([start, ...calls.flat(), ...toolCall('big', 'huge', 'x'.repeat(5e6)), end]);
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=big`);
    let requests = 0;
    page.on('request', () => requests++);
    await length(page, '.span-list').toBe(5000);
    await page.locator('.span-list').press('End');
    await texts(page, '.span-list [aria-selected=true] .label').toEqual(['huge']);
    await texts(page, '.more').toEqual(['Show more (4,998,000 characters left)']);
    await page.locator('.more').click();
    await texts(page, '.more').toEqual(['Show more (4,950,000 characters left)']);
    expect(await page.locator('.row').count()).toBeLessThan(60);

    await page.keyboard.press('e');
    await length(page, '.event-list').toBe(10_000);
    await page.locator('.event-list').press('End');
    await texts(page, '.event-list .summary').toContain(`huge · ${'x'.repeat(160)}…`);
    expect(await page.locator('.row').count()).toBeLessThan(60);
    expect(requests).toBeLessThan(30);
    expectClean();
  });

  it('links to the delegates that one socket cannot follow, and ends its subscriptions on leaving', async () => {
    const server = await startServer();
    const delegates = Array.from({ length: 250 }, (_, index) =>
      agentRun(`d${index}`, `Part ${index}`, {}, { parentEventId: 'boss-start' }),
    );
    await server.publish([...agentRun('boss', 'Share out', null), ...delegates.flat()]);
    const { page, expectClean } = await visit(`${server.url}/#/runs?run=boss`);
    await texts(page, '.span-list .label').toContain('worker');
    await length(page, '.span-list').toBe(251);
    await page.locator('.span-list').press('End');
    await page.getByRole('link', { name: 'Open the delegate d249' }).click();
    await texts(page, 'h1, .problem').toEqual(['Part 249']);
    await page.getByRole('link', { name: 'Overview' }).click();
    await page.locator('.tile').first().waitFor();
    await expect.poll(() => server.subscriptionCount).toBe(1);
    expectClean();
  });
});
