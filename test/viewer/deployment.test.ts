import { describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { publish, query } from '../support/clients.js';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { spawnServer } from '../support/servers.js';
import { NO_NGINX, startNginx } from './nginx.js';
import { agentRun, delta, openTab, texts, toolCall, visit } from './pages.js';

const TOKEN = 'writer-secret';
const send = (server, events) => publish(server.url, events, { authorization: `Bearer ${TOKEN}` });

async function signIn(url) {
  const visited = await visit(url, { ignoreHTTPSErrors: true });
  await visited.page.getByLabel('Token').fill(TOKEN);
  await visited.page.keyboard.press('Enter');
  await texts(visited.page, '.connection').toEqual(['Live']);
  return visited;
}

describe.skipIf(NO_BROWSER || NO_NGINX)('the viewer behind nginx, with TLS and under a path', () => {
  it('follows a run, scores it and opens GraphiQL, all within that path', async () => {
    const server = await spawnServer(['--store', 'memory', '--token', TOKEN]);
    const url = await startNginx([server]);
    const { page, expectClean } = await signIn(url);
    await texts(page, '.welcome pre').toContainEqual(expect.stringContaining(`curl '${url}events?`));
    await send(server, agentRun('r', 'Proxied', null));
    await page.getByText('Proxied').click();
    await send(server, toolCall('r', 'live'));
    await texts(page, '.span-list .label').toEqual(['worker', 'live']);
    await page.getByRole('button', { name: 'Score' }).click();
    await page.getByLabel('Value').fill('1');
    await page.keyboard.press('Enter');
    await texts(page, '.chip.score').toEqual(['quality1']);
    await page.reload();
    const graphiql = await openTab(page.locator('.run').getByRole('link', { name: 'Open in GraphiQL' }));
    await texts(graphiql, '.graphiql-tab-button').toContain('Waterfall');
    expect(graphiql.url().startsWith(`${url}graphql`)).toBe(true);
    expectClean();
  });

  it.skipIf(NO_POSTGRES)('goes on through a second PostgreSQL server when the first is killed', async () => {
    const flags = ['--store', await createDatabase(), '--token', TOKEN];
    const [first, second] = [await spawnServer(flags), await spawnServer(flags)];
    const url = await startNginx([first, second]);
    const [run, chat] = [await signIn(`${url}#/runs?run=r`), await signIn(`${url}#/threads?thread=t`)];
    const step = (word) => [...toolCall('r', word), delta('r', 'r-start', `${word} `)];
    await send(second, [
      ...agentRun('gone', 'Erased'),
      ...agentRun('r', 'Count', null, { threadId: 't' }),
      ...step('one'),
    ]);
    await texts(run.page, '.run-list .title, .run-text .text').toEqual(['Count', 'Erased', 'one']);

    // While it is frozen, the first server hears of nothing, and so neither do its pages.
    first.child.kill('SIGSTOP');
    await send(second, step('two'));
    await query(second.url, 'mutation { deleteRun(id: "gone") }', {}, { authorization: `Bearer ${TOKEN}` });
    await first.kill();
    await send(second, [...step('three'), agentRun('r', '')[1]]);
    await texts(run.page, '.span-list .label').toEqual(['worker', 'one', 'two', 'three']);
    await texts(run.page, '.connection, .run-list .title, .run-head .badge').toEqual([
      'Live',
      'Count',
      'Succeeded',
    ]);
    await texts(chat.page, '.turn :is(.text, code)').toEqual(['Count', 'one', 'two', 'three', 'three']);
    run.expectClean();
    chat.expectClean();
  });
});
