import assert from 'node:assert/strict';
import { expose } from '../harness/child.mjs';
import { conversations } from '../load/conversations.mjs';
import { embed } from './embedded.mjs';

// A server whose store can be filled, and told when to seal.

const BATCH = 500;
const SAMPLES = 300;
const SEAL_EVERY = 250_000;
let server;
let store;
let seal;

expose({
  async listen(folder, path, limits) {
    const embedded = await embed(folder, { store: path, limits, logLevel: 'error' });
    ({ server, store, seal } = embedded);
    return { port: embedded.port, readyMs: embedded.readyMs };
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
      if (shape.sealing && batch.length === 0 && sent.events % SEAL_EVERY < BATCH) await seal();
    }
    await publish();
    return sent;
  },
  settle: () => store.run(store.model.updateSpans()),
  seal: () => seal(),
  expire: (through) => store.expire(through),
  close: () => server.close(),
});
