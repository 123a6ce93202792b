import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { query } from './clients.js';
import { fixture, startServer } from './servers.js';

async function send(url, route, body) {
  const response = await fetch(url + route, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
  });
  expect(response.status, await response.text()).toBe(200);
}

/** Sends a file of OTLP requests, one a line, as their exporter did. */
export async function sendRecording(url, path) {
  for (const line of readFileSync(path, 'utf8').trim().split('\n')) {
    await send(url, JSON.parse(line).resourceLogs ? '/v1/logs' : '/v1/traces', line);
  }
}

function matcherOf(wanted) {
  if (typeof wanted === 'number') return expect.closeTo(wanted, 10);
  if (typeof wanted === 'string' && wanted.startsWith('~')) return expect.stringContaining(wanted.slice(1));
  if (wanted === null || typeof wanted !== 'object') return wanted;
  if (Array.isArray(wanted)) return wanted.map(matcherOf);
  return Object.fromEntries(Object.entries(wanted).map(([key, value]) => [key, matcherOf(value)]));
}

/** Makes a test of each case in a folder of test/fixtures/cases. test/fixtures/README.md gives their form. */
export function testCases(folder) {
  test.each(readdirSync(fixture(`cases/${folder}`)))('%s', async (name) => {
    const path = fixture(`cases/${folder}/${name}`);
    const { options, posts = [], files = [], absent = [], ...asked } = JSON.parse(readFileSync(path, 'utf8'));
    const { url } = await startServer(options);
    for (const { route, body } of posts) await send(url, route, JSON.stringify(body));
    for (const file of files) await sendRecording(url, join(dirname(path), file));
    const data = await query(url, asked.query);
    expect(data, asked.about).toMatchObject(matcherOf(asked.expect));
    for (const text of absent) expect(JSON.stringify(data)).not.toContain(text);
  });
}
