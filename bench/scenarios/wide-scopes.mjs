import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient, watchThread } from '../../dist/client/index.js';
import { newStorePath } from '../harness/folder.mjs';
import { interleave, medians, timed } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { atMost, duration, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { graphql } from '../load/http.mjs';
import { publishBatch } from '../load/publish.mjs';

const SCOPES = 4;
const TURNS = 5;
const BATCH_THREADS = 100;
/** The server has done all that the views asked for once it uses less than a tenth of this time. */
const IDLE_MS = 500;

const orgOf = (thread) => `org ${thread % SCOPES}`;

function* eventsOf(thread) {
  for (let turn = 0; turn < TURNS; turn++) {
    const [id, run] = [randomUUID(), { runId: randomUUID(), threadId: `thread ${thread}` }];
    yield { ...run, id, type: 'agent_start', metadata: { org: orgOf(thread) }, details: { message: 'Hi' } };
    yield { ...run, parentEventId: id, type: 'agent_complete', details: { response: 'Hello' } };
  }
}

async function fill(server, threads) {
  for (let first = 0; first < threads; first += BATCH_THREADS) {
    const batch = Array.from({ length: BATCH_THREADS }, (_, at) => [...eventsOf(first + at)]).flat();
    await publishBatch(
      server,
      batch.map((event) => JSON.stringify(event)),
    );
  }
  await server.call('seal');
}

/** A token for each view, as each user has their own. */
async function viewsOf(server, threads, scopeOf) {
  const mutation =
    'mutation ($scope: TokenScope!) { createToken(scope: $scope, expiresInSeconds: 3600) { token } }';
  const views = [];
  for (const thread of threads) {
    const { createToken } = await graphql(server, mutation, JSON.stringify({ scope: scopeOf(thread) }));
    views.push({ threadId: `thread ${thread}`, token: createToken.token });
  }
  return views;
}

/** Resolves once the view shows all its turns. It stays open until its client is closed. */
function load(client, threadId) {
  const view = watchThread(client, threadId);
  return new Promise((resolve, reject) => {
    view.subscribe(() => {
      const { status, turns, error } = view.getSnapshot();
      if (status === 'ready') resolve(turns.length);
      else if (status !== 'loading') reject(error ?? new Error(`The view of ${threadId} is ${status}.`));
    });
  });
}

async function cpuMs(server) {
  const { user, system } = await server.call('cpuUsage');
  return (user + system) / 1000;
}

async function cpuMsWhenIdle(server) {
  for (let last = await cpuMs(server); ; ) {
    await sleep(IDLE_MS);
    const now = await cpuMs(server);
    if (now - last < IDLE_MS / 10) return now;
    last = now;
  }
}

async function measure(start, views) {
  const server = await start();
  const before = await cpuMsWhenIdle(server);
  const clients = views.map(({ token }) => createClient({ url: `http://127.0.0.1:${server.port}`, token }));
  const ms = await timed(async () => {
    const turns = await Promise.all(views.map(({ threadId }, at) => load(clients[at], threadId)));
    assert.deepEqual(new Set(turns), new Set([TURNS]));
  });
  const cpu = (await cpuMsWhenIdle(server)) - before;
  const rss = await server.call('rss');
  await Promise.all(clients.map((client) => client.close()));
  await server.stop();
  return { ms, cpu, rss };
}

export default async function wideScopes() {
  const [runs, viewCount] = [size(40_000, 2000), size(1000, 50)];
  const threads = (SCOPES * runs) / TURNS;
  const [path, token] = [newStorePath(), randomUUID()];
  const start = () => startEventail('views', path, { token, flags: ['--max-old-space-size=512'] });
  // From all over the store, and from each scope in turn.
  const opened = Array.from({ length: viewCount }, (_, at) => at * (threads / viewCount) + (at % SCOPES));

  const first = await start();
  await fill(first, threads);
  const contenders = [
    await viewsOf(first, opened, (thread) => ({ labels: { org: orgOf(thread) } })),
    await viewsOf(first, opened, (thread) => ({ threadId: `thread ${thread}` })),
  ];
  await first.stop();
  const samples = await interleave(contenders, (views) => measure(start, views), { warmUp: false });
  const [wide, narrow] = samples.map(medians);

  heading(
    'Views in wide scopes',
    `${whole(viewCount)} views of threads of ${TURNS} turns load together after a restart, each with a token of its own. ` +
      `The store has ${SCOPES} organisations of ${whole(runs)} runs, and the server a heap of 512 MB.`,
  );
  const cells = ({ ms, rss, cpu }) => [duration(ms), megabytes(rss), duration(cpu)];
  table(
    ['a token names', 'until all have loaded', 'resident memory', 'server CPU', 'against the thread'],
    [
      ['the organisation', ...cells(wide), ...atMost(wide.cpu / narrow.cpu, 2)],
      ['the thread', ...cells(narrow), ...reported(1)],
    ],
  );
}
