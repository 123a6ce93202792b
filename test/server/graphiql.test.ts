import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { startServer } from '../support/servers.js';
import { agentRun, importBedrock, openTab, texts, visit } from '../viewer/pages.js';

const TABS = '.graphiql-tab-button';
/** Tall, since the editors draw only the lines in view. */
const WINDOW = { viewport: { width: 1500, height: 1200 } };

/** Waits for an editor's text, in the order of its lines and with single spaces. */
const editor = (page, selector) =>
  expect.poll(() =>
    page.locator(`${selector} .view-line`).evaluateAll((lines) =>
      lines
        .sort((a, b) => a.offsetTop - b.offsetTop)
        .map((line) => line.textContent)
        .join(' ')
        .replace(/\s+/g, ' '),
    ),
  );
const result = (page) => editor(page, '.result-window');

async function execute(page, operation) {
  await editor(page, '.graphiql-query-editor').toContain(operation);
  await page.locator('.graphiql-execute-button').click();
}

async function expectLiveEvent(page, server) {
  const frames = [];
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => frames.push(payload)));
  await page.locator(TABS, { hasText: 'LiveTail' }).click();
  // For a moment after a change of tab, GraphiQL still looks for the old tab's operation, and gives up.
  await expect
    .poll(
      async () => {
        if (await page.getByLabel('Execute query').isVisible()) await execute(page, 'subscription LiveTail');
        return server.subscriptionCount;
      },
      { interval: 500 },
    )
    .toBe(1);
  await server.publish([{ type: 'steering', details: { content: 'Arrived live' } }]);
  await result(page).toContain('"content": "Arrived live"');
  expect(frames.join()).toContain('Arrived live');
}

describe.skipIf(NO_BROWSER)('GraphiQL', { timeout: 120_000 }, () => {
  it('opens on the examples with no network, shows a chain and receives a live event', async () => {
    const server = await startServer();
    await importBedrock(server.url);
    const { page, expectClean } = await visit(`${server.url}/graphql`, WINDOW);
    const examples = readdirSync(new URL('../../schema/examples', import.meta.url));
    await texts(page, TABS).toHaveLength(examples.length);
    await execute(page, 'query Chain');
    await result(page).toMatch(
      /"complete": true.*"agent_start".*"tool_start".*"tool_error".*SendMessage not found/,
    );
    await expectLiveEvent(page, server);
    expectClean();
  });

  it('asks for the token, and uses it for queries, the schema and subscriptions', async () => {
    const server = await startServer({ token: 'writer-secret' });
    await server.publish(agentRun('r', 'Private'));
    const query = 'query Linked { run(id: "r") { title } }';
    const { page, expectClean } = await visit(
      `${server.url}/graphql?${new URLSearchParams({ query })}`,
      WINDOW,
    );
    await page.getByLabel('Token').fill('writer-secret');
    await page.keyboard.press('Enter');
    await execute(page, query);
    await result(page).toContain('"title": "Private"');
    await expectLiveEvent(page, server);
    await page.getByLabel('Show Documentation Explorer').click();
    await page.locator('.graphiql-doc-explorer').getByText('EventConnection').waitFor();
    expect(await page.evaluate(() => JSON.stringify([localStorage, location.href]))).not.toContain('secret');
    expectClean();
  });

  it("opens the viewer's links with their variables and its token, beside the examples", async () => {
    const server = await startServer({ token: 'writer-secret' });
    const id = 'a "quoted" & #odd id';
    await server.publish([{ id, runId: 'r', type: 'agent_start', details: { message: 'Private' } }]);
    const { page } = await visit(
      `${server.url}/#/runs?${new URLSearchParams({ run: 'r', event: id })}`,
      WINDOW,
    );
    await page.getByLabel('Token').fill('writer-secret');
    await page.keyboard.press('Enter');

    const first = await openTab(page.locator('.inspector .graphiql'));
    await execute(first, 'query Event(');
    await result(first).toMatch(/"message": "Private".*"chain"/);
    await texts(first, TABS).toEqual(expect.arrayContaining(['Event', 'Chain', 'LiveTail']));
    // By now GraphiQL has stored its tabs, and it takes another path when it finds them.
    await expect.poll(() => first.evaluate(() => JSON.stringify(localStorage))).toContain('LiveTail');
    await first.close();

    const second = await openTab(page.locator('.run .graphiql'));
    await execute(second, 'query Waterfall(');
    await result(second).toMatch(/"title": "Private".*"kind": "AGENT"/);
    await texts(second, TABS).toEqual(expect.arrayContaining(['Waterfall', 'Event', 'Chain']));
  });
});
