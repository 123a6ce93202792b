import { onTestFinished, vi } from 'vitest';
import { EventBus } from '../../../src/bus/event-bus.js';
import { DEFAULT_LIMITS } from '../../../src/core/limits.js';
import { openLog } from '../../../src/log/open-log.js';
import { SIZES } from '../../../src/store/history/sizes.js';
import { Store } from '../../../src/store/store.js';
import { startServer } from '../../support/servers.js';

/** So small that a few hundred events meet every bound. */
export const SMALL = {
  ...SIZES,
  leastBytes: 1,
  segmentPositions: 200,
  segmentBytes: 60_000,
  recordBytes: 3000,
  mostRecordBytes: 12_000,
  mostRecordEntries: 40,
  stepRows: 50,
};

export async function openStore(name, sizes = SMALL, log = undefined) {
  const store = await Store.open({
    log: log ?? (await openLog(name)),
    bus: new EventBus(),
    limits: DEFAULT_LIMITS,
    sizes,
    onMiddlewareError() {},
  });
  onTestFinished(() => store.close());
  return store;
}

/** A server that seals with these sizes, and its `store`. */
export async function serverWithStore(options, sizes = SMALL) {
  const { open } = Store;
  const opening = vi.spyOn(Store, 'open').mockImplementation((given) => open({ ...given, sizes }));
  try {
    const server = await startServer(options);
    return Object.assign(server, { store: await opening.mock.results[0].value });
  } finally {
    opening.mockRestore();
  }
}
