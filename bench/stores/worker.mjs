import assert from 'node:assert/strict';
import { expose } from '../harness/child.mjs';
import { agentRun, shortRun, take, traffic } from '../load/agent-runs.mjs';
import { liveBytes, open } from './open.mjs';

// Work on a store without a server around it. Each function is called once, in a fresh process.

const BATCH = 2000;
const SEAL_EVERY = 250_000;
const SAMPLES = 2000;
/** Samples come from this first share of a store, so that a page after any of them is full. */
const SAMPLED = 0.75;

/** Fills a store. Returns some of its tool results, for queries to start from. */
async function build(path, count, short) {
  const store = await open(path);
  const source = traffic(short ? shortRun : agentRun);
  const samples = [];
  const seal = () => store.evictor.evict().then(() => store.seal());
  let eventBytes;
  for (let done = 0; done < count; done += BATCH) {
    const events = take(source, Math.min(BATCH, count - done));
    eventBytes ??= JSON.stringify(events).length / events.length;
    if (done > 0 && done % SEAL_EVERY === 0) await seal();
    for (const { status, reason, event } of await store.publish(events)) {
      assert.equal(status, 'STORED', reason ?? status);
      const { type, id, runId, agentName, timestamp, position } = event;
      if (type !== 'tool_result' || samples.length >= SAMPLES) continue;
      if (position < (samples.length / SAMPLES) * count * SAMPLED || position > count * SAMPLED) continue;
      const since = new Date(timestamp / 1000).toISOString();
      samples.push({ id, runId, agentName, since, cursor: store.cursors.encode(position) });
    }
  }
  await seal();
  await store.close();
  return { samples, eventBytes };
}

/** Opens a store as the server does, works out all spans, and weighs what that left in memory. */
async function start(path) {
  const before = await liveBytes();
  const started = performance.now();
  const store = await open(path);
  const readyMs = performance.now() - started;
  const { model } = store;
  await store.run(model.updateSpans());
  const settledMs = performance.now() - started;
  assert(!model.hasStaleSpans, 'A run was left without its spans.');
  assert.equal(store.bodies.cache.bytes, 0, 'Start-up filled the body cache.');
  const bytes = (await liveBytes()) - before;
  const { events, indexBytes } = model.size;
  await store.close();
  return { readyMs, settledMs, events, bytes: bytes / events, estimate: indexBytes / events };
}

expose({ build, start });
