import { describe, expect, test } from 'vitest';
import { createKey, startOwned, TOKEN } from '../server/keys/support.js';
import { NO_BROWSER } from '../support/browser.js';
import { agentRun, openTab, texts, visit } from './pages.js';

async function signIn(url, token) {
  const opened = await visit(url);
  await opened.page.getByLabel('Token or key').fill(token);
  await opened.page.getByRole('button', { name: 'Continue' }).click();
  return opened;
}

describe.skipIf(NO_BROWSER)('the pages of a server with projects', () => {
  test('switch between the projects that the caller may read', async () => {
    const server = await startOwned({ projects: { staging: {}, billing: {} } });
    await server.publish(agentRun('a', 'Live question'));
    await server.project('staging').publish(agentRun('a', 'Test question'));
    const { page, expectClean } = await signIn(server.url, TOKEN);
    await page.getByText('Live question').first().waitFor();
    await texts(page, '.project option').toEqual(['default', 'staging', 'billing']);
    await page.getByLabel('Project').selectOption('staging');
    await page.getByText('Test question').first().waitFor();
    expect(page.url()).toContain('/p/staging/#/runs');
    await expect.poll(() => page.getByLabel('Project').inputValue()).toBe('staging');
    expect(await page.title()).toBe('staging · Eventail');
    await server.project('staging').publish(agentRun('b', 'Another question'));
    await page.getByText('Another question').first().waitFor();

    const graphiql = await openTab(page.getByRole('link', { name: 'GraphiQL', exact: true }));
    await texts(graphiql, '.brand').toEqual(['Eventail · staging']);
    expect(graphiql.url()).toContain('/p/staging/graphql');
    await page.goBack();
    await expect.poll(() => page.getByLabel('Project').inputValue()).toBe('default');
    expectClean();

    const key = await createKey(`${server.url}/p/billing`, 'reader', ['READ']);
    await texts((await signIn(server.url, key)).page, 'span.project').toEqual(['billing']);
  });
});
