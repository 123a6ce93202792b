import { nodeProcess } from '../../core/node-process.js';

/** The worker's program. It counts in `progress[0]` the requests that were accepted, and sets `progress[1]` at its end. */
const PROGRAM = `
  const { url, headers, bodies, progress } = process.getBuiltinModule('node:worker_threads').workerData;
  (async () => {
    for (const body of bodies) {
      const response = await fetch(url, { method: 'POST', headers, body });
      const answer = await response.json();
      if (!response.ok || answer.errors) break;
      Atomics.add(progress, 0, 1);
    }
  })().catch(() => {}).finally(() => {
    Atomics.store(progress, 1, 1);
    Atomics.notify(progress, 1);
  });`;

/**
 * Posts bodies in order, and returns how many were accepted in time. A process that is exiting turns its event loop
 * no more, so a worker thread makes the requests while this thread blocks.
 */
export function postBlocking(url: URL, headers: Headers, bodies: string[], timeoutMs: number): number {
  const threads = nodeProcess()?.getBuiltinModule('node:worker_threads');
  if (!threads || timeoutMs <= 0) return 0;
  const progress = new Int32Array(new SharedArrayBuffer(8));
  const workerData = { url: url.href, headers: Object.fromEntries(headers), bodies, progress };
  // Without the options and variables of this process, it does not load the application's preloaded modules again.
  new threads.Worker(PROGRAM, { eval: true, workerData, execArgv: [], env: {} }).unref();
  Atomics.wait(progress, 1, 0, timeoutMs);
  return Atomics.load(progress, 0);
}
