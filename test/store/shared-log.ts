import { vi } from 'vitest';
import { MemoryLog } from '../../src/log/memory-log.js';
import { Store } from '../../src/store/store.js';
import { startServer } from '../support/servers.js';

/** A log for several stores, which counts as on disk. Each hears of the others' commits only when it catches up. */
export const sharedLog = () => Object.assign(new MemoryLog(), { inMemory: false, close: async () => {} });

/** A server on such a log, and its `store`. */
export async function serverOn(log, options = {}) {
  const { open } = Store;
  const opening = vi.spyOn(Store, 'open').mockImplementation((given) => open({ ...given, log }));
  try {
    const server = await startServer(options);
    return Object.assign(server, { store: await opening.mock.results[0].value });
  } finally {
    opening.mockRestore();
  }
}

/** Makes the calls of a method for which `holds` is true wait, until `release`. `held` counts them. */
export function hold(owner, method, holds = () => true) {
  const original = owner[method].bind(owner);
  const gate = { held: 0, release() {} };
  const released = new Promise((resolve) => Object.assign(gate, { release: resolve }));
  owner[method] = async (...args) => {
    if (holds(...args)) {
      gate.held++;
      await released;
    }
    return original(...args);
  };
  return gate;
}
