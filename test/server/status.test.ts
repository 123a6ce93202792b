import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { metric, note, TAIL } from '../faults/load.js';
import { subscribeSse, subscribeWs } from '../support/clients.js';
import { startServer } from '../support/servers.js';

// test/faults shows /healthz while the store is down, and as it comes back.

test('/healthz is open and holds no data, and /metrics takes either token', async () => {
  const server = await startServer({ token: 'write', readToken: 'read' });
  await server.publish([note('zebra', { type: 'zebra', runId: 'zebra', agentName: 'zebra' })]);
  const health = await fetch(`${server.url}/healthz`);
  expect([health.status, await health.json()]).toEqual([200, { status: 'ok' }]);
  const get = (token) =>
    fetch(`${server.url}/metrics`, { headers: token && { authorization: `Bearer ${token}` } });
  const responses = await Promise.all([undefined, 'wrong', 'read', 'write'].map(get));
  expect(responses.map(({ status }) => status)).toEqual([401, 401, 200, 200]);
  expect(responses[2].headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
  expect(await responses[2].text()).not.toContain('zebra');
});

test('each server counts its own events, commits, subscribers and memory', async () => {
  const [server, idle] = [await startServer(), await startServer()];
  const inboxes = [subscribeWs, subscribeWs, subscribeSse].map((subscribe) => subscribe(server.url, TAIL));
  await server.publish([note('a', { runId: 'r' }), note('b')]);
  await server.publish([note('b'), note('c')]);
  for (const { items } of inboxes) await expect.poll(() => items.length).toBe(3);
  const counts = {
    events_stored_total: 3,
    commit_duration_seconds_count: 2,
    head_position: 3,
    events: 3,
    runs: 1,
    websockets: 2,
    subscriptions: 3,
    subscription_groups: 1,
    subscriber_lag_positions: 0,
    commit_failures_total: 0,
  };
  for (const [name, value] of Object.entries(counts)) {
    expect([name, await metric(server.url, `eventail_${name}`)]).toEqual([name, value]);
    expect([name, await metric(idle.url, `eventail_${name}`)]).toEqual([name, 0]);
  }
  for (const name of [
    'eventail_store_up',
    'eventail_index_bytes',
    'process_resident_memory_bytes',
    'process_cpu_seconds_total',
  ])
    expect(await metric(server.url, name)).toBeGreaterThan(0);
  for (const inbox of inboxes) inbox.stop();
  await expect.poll(() => metric(server.url, 'eventail_subscriptions')).toBe(0);
  expect(await metric(server.url, 'eventail_subscription_groups')).toBe(0);
});

test('the manual lists exactly the metrics that there are', async () => {
  const text = await (await fetch(`${(await startServer()).url}/metrics`)).text();
  const manual = readFileSync(new URL('../../docs/operations.md', import.meta.url), 'utf8');
  const listed = manual.split('\n## ').find((section) => section.startsWith('Health and metrics'));
  expect(new Set(listed.match(/(?<=`)(?:eventail|process|nodejs)_\w+/g))).toEqual(
    new Set(text.match(/(?<=^# TYPE )\w+/gm)),
  );
});
