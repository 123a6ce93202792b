import { expose } from '../harness/child.mjs';
import { embed } from './embedded.mjs';

let embedded;

expose({
  async listen(folder, store, token, options) {
    embedded = await embed(folder, { store, token: token ?? undefined, ...options });
    return embedded.port;
  },
  subscriptions: () => embedded.server.subscriptionCount,
  seal: () => embedded.seal(),
  /** Does all that the server would do in the background. */
  async finishWork() {
    const { store } = embedded;
    await store.run(store.model.updateSpans());
    await embedded.seal();
  },
  /** Has runs leave memory after fewer events, so that a short benchmark pays for eviction as a long one does. */
  evictSooner() {
    // The second name of each pair is that of earlier builds.
    const { sizes } = embedded.store.evictor ?? embedded.store.shelver;
    Object.assign(sizes, { quietPositions: 1024, indexSegmentEvents: 4096, volumeEvents: 4096 });
  },
  /** It needs `--expose-gc`. */
  liveBytes() {
    globalThis.gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  },
  hotEvents() {
    const { size } = embedded.store.model;
    return size.hotEvents ?? size.openEvents;
  },
});
