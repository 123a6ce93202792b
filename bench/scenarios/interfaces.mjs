import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { createClient } from '../../dist/client/index.js';
import { newStorePath } from '../harness/folder.mjs';
import { timed } from '../harness/measure.mjs';
import { POSTGRES, withDatabase } from '../harness/postgres.mjs';
import { startProcess } from '../harness/processes.mjs';
import { CLI, folderOf } from '../harness/released.mjs';
import { duration, heading, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { agentRun, simulatedClock } from '../load/agent-runs.mjs';

/** The path of a browser. Without it, the viewer is left out. */
const { CHROMIUM } = process.env;
const AUDIT = { types: ['audit'] };

const command = (url, ...args) => promisify(execFile)(process.execPath, [CLI, ...args, '--url', url]);

/** Calls `note` for each of `count` things. `all` resolves at the last. */
function countdown(count) {
  let [left, done] = [count, undefined];
  const all = new Promise((resolve) => {
    done = resolve;
  });
  return { all, note: () => void (--left === 0 && done()) };
}

async function openViewer(browser, url) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.locator('.run-list .title').first().click();
  await page.locator('.span-list .label').last().waitFor();
  await page.close();
}

/** What a user does, in order, with a new server. A query's answer is checked; a command must exit with 0. */
function stepsOf({ url, client, folder, events, runs, posts, browser }) {
  const ask = (document, holds) => async () => assert.ok(holds(await client.query(document)), document);
  const [{ runId }] = events;
  const audits = () => Array.from({ length: runs }, () => client.publish({ type: 'audit' }));
  const input = join(folder, 'in.jsonl');
  writeFileSync(input, events.map((event) => JSON.stringify(event)).join('\n'));
  return {
    '`eventail import` of all events': () => command(url, 'import', input),
    'a page of 50 runs': ask(
      '{ runs(first: 50) { nodes { id title status totalUsage { cost } } } }',
      (data) => data.runs.nodes.length === Math.min(runs, 50),
    ),
    "a run's spans": ask(
      `{ run(id: "${runId}") { spans { nodes { name arguments result } } } }`,
      ({ run }) => run.spans.nodes.length > 0,
    ),
    'a search that finds nothing': ask(
      '{ runs(filter: { text: "order QK-7" }) { nodes { id } } }',
      (data) => data.runs.nodes.length === 0,
    ),
    'statistics by name': ask(
      '{ spanStatsBy(groupBy: [NAME]) { stats { durationMs { p95 } } } }',
      ({ spanStatsBy }) => spanStatsBy.length > 0,
    ),
    async 'the client replays all events'() {
      let seen = 0;
      for await (const _ of client.iterate('subscription { events(from: BEGINNING) { id details } }'))
        if (++seen === events.length) break;
    },
    '`eventail runs`': () => command(url, 'runs'),
    '`eventail trace`': () => command(url, 'trace', runId),
    '`eventail export` of all events': () => command(url, 'export', '-o', join(folder, 'out.jsonl')),
    ...(browser && { 'the viewer loads, and opens a run': () => openViewer(browser, url) }),
    async 'a webhook gets an event for each run'() {
      audits();
      await posts.all;
    },
    async 'a consumer handles them'() {
      const handled = countdown(runs);
      const consumer = client.consume('reader', AUDIT, handled.note, { from: 'BEGINNING' });
      await Promise.all([consumer.ready, handled.all]);
      await consumer.close();
    },
    async 'the client publishes all events again, under new ids'() {
      for (const { id, parentEventId, runId, ...event } of events)
        client.publish({ ...event, runId: `again ${runId}` });
      await client.flush();
    },
  };
}

async function measure(store, runs, browser) {
  const posts = countdown(runs);
  const receiver = createServer((request, response) =>
    request.resume().on('end', () => response.end(posts.note)),
  );
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    url: `http://127.0.0.1:${receiver.address().port}`,
    secret: `whsec_${randomBytes(24).toString('base64')}`,
    filter: AUDIT,
  };
  const server = await startProcess('servers/eventail.mjs', { profileAs: 'interfaces' });
  const port = await server.call('listen', folderOf(false), store, null, { webhooks: { bench: webhook } });
  const url = `http://127.0.0.1:${port}`;
  const client = createClient({ url });
  const now = simulatedClock();
  const events = Array.from({ length: runs }, () => [...agentRun(now)]).flat();
  const folder = dirname(newStorePath());
  const times = {};
  for (const [name, step] of Object.entries(stepsOf({ url, client, folder, events, runs, posts, browser })))
    times[name] = await timed(step);
  await client.close();
  await server.kill();
  receiver.close().closeAllConnections();
  return times;
}

export default async function interfaces() {
  const sizes = [20, size(2000, 100)];
  const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  const browser = CHROMIUM && (await chromium.launch({ executablePath: CHROMIUM, args }));
  const columns = new Map();
  try {
    for (const runs of sizes) {
      columns.set(`SQLite, ${whole(runs)} runs`, await measure(newStorePath(), runs, browser));
      if (POSTGRES)
        columns.set(`PostgreSQL, ${whole(runs)}`, await withDatabase((url) => measure(url, runs, browser)));
    }
  } finally {
    await browser?.close();
  }
  heading(
    'Interfaces',
    'Each step is timed once, on a server that has not done it before. A run has about 28 events.',
  );
  const all = [...columns.values()];
  table(
    ['step', ...columns.keys()],
    Object.keys(all[0]).map((name) => [name, ...all.map((times) => duration(times[name])), '', '']),
  );
}
