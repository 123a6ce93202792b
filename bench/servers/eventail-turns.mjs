import { existsSync, readFileSync } from 'node:fs';
import { createServer } from '../../dist/index.js';
import { expose } from '../harness/child.mjs';

// Linux tells the main thread's own processor time. Elsewhere the whole process's is used, which is more.
const THREAD = '/proc/thread-self/schedstat';
const cpuMs = existsSync(THREAD)
  ? () => Number.parseInt(readFileSync(THREAD, 'latin1'), 10) / 1e6
  : () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

const peaks = { turnCpuMs: 0, heap: 0, rss: 0 };
/** When each of the canary's events was committed, in milliseconds since 1970. */
const commits = [];

expose({
  async listen(store) {
    const server = await createServer({ port: 0, store });
    server.bus.subscribe('canary', () => void commits.push(performance.timeOrigin + performance.now()));
    return Number(new URL(server.url).port);
  },
  /** From now on, a timer notes the most processor time that passes between two of its ticks. */
  watch() {
    let last = cpuMs();
    setInterval(() => {
      const now = cpuMs();
      peaks.turnCpuMs = Math.max(peaks.turnCpuMs, now - last);
      last = now;
    }, 2);
    setInterval(() => {
      const { heapUsed, rss } = process.memoryUsage();
      Object.assign(peaks, { heap: Math.max(peaks.heap, heapUsed), rss: Math.max(peaks.rss, rss) });
    }, 100);
  },
  peaks: () => peaks,
  commits: () => commits,
});
