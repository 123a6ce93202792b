import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expose } from '../harness/child.mjs';
import { conversations } from '../load/conversations.mjs';

// A server whose store can be filled, and told when to seal.

const BATCH = 500;
const SAMPLES = 300;
const SEAL_EVERY = 250_000;
let server;
let store;

async function seal() {
  await store.shelver.shelve();
  await store.seal();
}

expose({
  /** @param folder Holds the built package. */
  async listen(folder, path, limits) {
    const load = (file) => import(pathToFileURL(join(folder, 'dist', file)));
    const [{ createServer }, { Store }] = [await load('index.js'), await load('store/store.js')];
    const { open } = Store;
    Store.open = async (options) => {
      store = await open(options);
      return store;
    };
    const started = performance.now();
    server = await createServer({ port: 0, store: path, limits, logLevel: 'error' });
    return { port: Number(new URL(server.url).port), readyMs: performance.now() - started };
  },

  /** Returns what was sent, and some model requests from all over it. */
  async fill(shape) {
    const sent = { events: 0, bytes: 0, samples: [] };
    const every = Math.ceil((shape.count * (shape.turns ?? 30)) / SAMPLES);
    let [batch, batchBytes, requests] = [[], 0, 0];
    const publish = async () => {
      for (const { status, reason } of await server.publish(batch)) assert.equal(status, 'STORED', reason);
      sent.events += batch.length;
      sent.bytes += batchBytes;
      [batch, batchBytes] = [[], 0];
    };
    for (const event of conversations(shape)) {
      batchBytes += JSON.stringify(event).length;
      if (event.type === 'model_request' && requests++ % every === 0)
        sent.samples.push({ id: event.id, runId: event.runId });
      if (batch.push(event) === BATCH || batchBytes > 4e6) await publish();
      // At full speed sealing would fall ever further behind, and the rows would take gigabytes.
      if (store.shelver && shape.sealing && batch.length === 0 && sent.events % SEAL_EVERY < BATCH)
        await seal();
    }
    await publish();
    return sent;
  },
  settle: () => store.run(store.model.updateSpans()),
  seal,
  expire: (share) => store.expire(Math.floor(store.model.head * share)),
  close: () => server.close(),
});
