import { setImmediate as nextTurn } from 'node:timers/promises';
import { openLog } from '../../dist/log/open-log.js';
import { createLogger } from '../../dist/server/logger.js';
import { createBus, loadPrices, openStore } from '../../dist/server/open-store.js';
import { readOptions } from '../../dist/server/options.js';

/** A store as the server opens it. */
export async function open(path) {
  const settings = readOptions({ store: path });
  const logger = createLogger(settings.logLevel);
  const [bus, prices] = [createBus(settings, logger), await loadPrices()];
  return openStore(settings, { log: await openLog(path), bus, prices, logger });
}

/** It needs `--expose-gc`. */
export async function liveBytes() {
  // Buffers are freed some time after the collection that finds them dead.
  for (let pass = 0; pass < 3; pass++) {
    globalThis.gc();
    await nextTurn();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}
