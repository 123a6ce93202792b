import { createHash } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser.js';
import { post, publish, query, TRANSPORTS } from '../support/clients.js';
import { agentRun, openTab, texts, toolCall, visit } from '../viewer/pages.js';
import { installPacked, readyUrl, startNode } from './support.js';

const WRITER = { authorization: 'Bearer secret' };
const project = mkdtempSync(join(tmpdir(), 'eventail-'));

beforeAll(async () => {
  await installPacked(project, [
    '@envelop/on-resolve',
    '@graphql-yoga/plugin-apq',
    '@graphql-yoga/plugin-persisted-operations',
    'express',
    'fastify',
  ]);
  cpSync(new URL('mounted-program.mjs', import.meta.url), join(project, 'app.mjs'));
}, 120_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

async function startApp(host) {
  const output = startNode(['app.mjs', host], { cwd: project });
  return { output, url: await readyUrl(output) };
}

async function send(url, body, bearer = WRITER) {
  const headers = { 'content-type': 'application/json', ...bearer };
  return (await fetch(`${url}/graphql`, { method: 'POST', headers, body: JSON.stringify(body) })).json();
}

describe.each(['node:http', 'Express', 'Fastify'])('the packed package in %s', (host) => {
  it("runs Yoga's plugins, and none of them lets a scoped token further", async () => {
    const { url, output } = await startApp(host);
    await publish(url, agentRun('r', 'Mounted'), WRITER);

    const text = '{ runs { totalCount } }';
    const sha256Hash = createHash('sha256').update(text).digest('hex');
    const extensions = { persistedQuery: { version: 1, sha256Hash } };
    expect((await send(url, { extensions })).errors[0].message).toBe('PersistedQueryNotFound');
    await send(url, { query: text, extensions });
    expect((await send(url, { extensions })).data).toEqual({ runs: { totalCount: 1 } });

    const mint = 'mutation { createToken(scope: { runId: "r" }) { token } }';
    const scoped = { authorization: `Bearer ${(await query(url, mint, {}, WRITER)).createToken.token}` };
    const erased = await send(url, { extensions: { operation: 'erase' } }, scoped);
    expect(erased.errors[0].extensions.code).toBe('FORBIDDEN');
    const counted = await send(url, { extensions: { operation: 'count' } });
    expect(counted.data).toEqual({ events: { totalCount: 2 } });

    await expect.poll(() => output.stdout).toMatch(/execute-start\nresolved Query\.runs\n.*execute-end/s);

    const refused = await post(url, 'query Forbidden { headCursor }', {}, WRITER);
    expect(refused.errors[0].message).toBe('Not that one.');
    for (const { subscribe } of TRANSPORTS) {
      const box = subscribe(url, 'subscription Forbidden { events { id } }', {}, WRITER);
      await expect.poll(() => box.errors?.[0].message).toBe('Not that one.');
    }
  });

  it.skipIf(NO_BROWSER)('shows a run live in the viewer, and opens it in GraphiQL', async () => {
    const { url } = await startApp(host);
    const { page, expectClean } = await visit(url);
    await page.getByLabel('Token').fill('secret');
    await page.keyboard.press('Enter');
    await texts(page, '.connection').toEqual(['Live']);
    await publish(url, agentRun('r', 'Mounted', null), WRITER);
    await page.getByText('Mounted').click();
    await publish(url, toolCall('r', 'live'), WRITER);
    await texts(page, '.span-list .label').toEqual(['worker', 'live']);
    await page.reload();
    const graphiql = await openTab(page.locator('.run').getByRole('link', { name: 'Open in GraphiQL' }));
    await texts(graphiql, '.graphiql-tab-button').toContain('Waterfall');
    expect(graphiql.url().startsWith(`${url}/graphql`)).toBe(true);
    expectClean();
  });
});
