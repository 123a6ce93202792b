import { execFileSync } from 'node:child_process';
import { createServer } from '../../dist/index.js';
import { expose } from '../harness/child.mjs';
import { liveBytes } from '../stores/open.mjs';

/** The resident bytes of each child process, `ps` itself aside. */
function children() {
  const lines = execFileSync('ps', ['-A', '-o', 'ppid=,rss=,comm='], { encoding: 'utf8' }).trim().split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([parent, , name]) => Number(parent) === process.pid && name !== 'ps')
    .map(([, kilobytes]) => kilobytes * 1024);
}

expose({
  async listen(options) {
    const server = await createServer({ port: 0, logLevel: 'silent', ...options });
    return Number(new URL(server.url).port);
  },
  async footprint() {
    const live = await liveBytes();
    const sizes = children();
    const resident = sizes.reduce((sum, bytes) => sum + bytes, process.memoryUsage.rss());
    return { live, resident, processes: sizes.length };
  },
});
