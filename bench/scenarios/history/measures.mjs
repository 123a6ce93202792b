import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { median, timed } from '../../harness/measure.mjs';
import { startProcess } from '../../harness/processes.mjs';
import { folderOf } from '../../harness/released.mjs';
import { RARE_PHRASES } from '../../load/conversations.mjs';
import { graphql } from '../../load/http.mjs';

export const DELTAS = 200;
/** The shape of about so many events, nearly all of which are deltas. */
export const streamed = (events) => ({ count: Math.ceil(events / 30 / (DELTAS + 6)), deltas: DELTAS });

/** Limits under which every read of a body goes to the store. */
export const COLD = { bodyCacheBytes: 1 };

export async function serve(path, { released = false, limits = {}, label = 'history' } = {}) {
  const folder = folderOf(released);
  const { call, stop, kill } = await startProcess('servers/eventail-history.mjs', {
    profileAs: released ? undefined : label,
  });
  return {
    ...(await call('listen', folder, path, limits)),
    call,
    kill,
    /** Returns the size of the store. */
    async stop() {
      await call('close');
      await stop();
      return statSync(path).size;
    },
  };
}

export const LOOKUPS = {
  event: ({ id }) => `{ event(id: "${id}") { id details } }`,
  chain: ({ id }) => `{ chain(eventId: "${id}") { formatted } }`,
  trace: ({ runId }) => `{ run(id: "${runId}") { spans { nodes { name status arguments result } } } }`,
};

/** The median time of each lookup. */
export async function lookUp(server, samples) {
  const medians = [];
  for (const documentOf of Object.values(LOOKUPS)) {
    const times = [];
    for (const sample of samples) times.push(await timed(() => graphql(server, documentOf(sample))));
    medians.push(median(times));
  }
  return medians;
}

export const SEARCHES = ['search for a phrase with a rare word', 'search for a rare phrase of common words'];

/** The time to count the events that have each rare phrase. They are a turn's start and its prompt. */
export async function search(server) {
  const times = [];
  for (const text of Object.values(RARE_PHRASES)) {
    const ms = await timed(async () => {
      const { events } = await graphql(
        server,
        `{ events(filter: { text: "${text}" }, first: 0) { totalCount } }`,
      );
      assert.equal(events.totalCount, 2);
    });
    times.push(ms);
  }
  return times;
}

/** Events a second, when the stored ones, or the first `most` of them, are read in log order with their bodies. */
export async function replay({ port }, stored, most = Number.POSITIVE_INFINITY) {
  const events = Math.min(stored, most);
  let lines = 0;
  const ms = await timed(async () => {
    for await (const chunk of (await fetch(`http://127.0.0.1:${port}/events`)).body) {
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
      if (lines >= most) break;
    }
  });
  assert.equal(Math.min(lines, most), events);
  return (events / ms) * 1000;
}

/** Runs `work` while single events are timed from their request to a subscriber. */
export async function besideDelivery(server, work) {
  const canary = await startProcess('load/canary.mjs');
  await canary.call('start', { port: server.port });
  // Its first event also waits for its connection.
  while (!(await graphql(server, '{ event(id: "canary-1") { id } }')).event);
  const ms = await timed(work);
  const delays = (await canary.call('stop')).slice(1).map(({ sent, delivered }) => delivered - sent);
  await canary.stop();
  await graphql(server, 'mutation { deleteRun(id: "canary") }');
  return { ms, longest: Math.max(...delays), median: median(delays) };
}

/** Erases the samples' runs one by one, beside live delivery. */
export const eraseBesideDelivery = (server, samples) =>
  besideDelivery(server, async () => {
    for (const { runId } of samples) await graphql(server, `mutation { deleteRun(id: "${runId}") }`);
  });
