import { pathToFileURL } from 'node:url';
import { newStorePath } from '../harness/folder.mjs';
import { startProcess } from '../harness/processes.mjs';
import { buildRelease } from '../harness/released.mjs';
import { settings } from '../harness/settings.mjs';

const built = new Map();

async function inWorker(profileAs, name, ...args) {
  // The worker reaches into the package, so a release needs its own.
  const folder = settings.released ? `${pathToFileURL(buildRelease())}/bench/` : '';
  const worker = await startProcess(`${folder}stores/worker.mjs`, { profileAs, flags: ['--expose-gc'] });
  const result = await worker.call(name, ...args);
  await worker.stop();
  return result;
}

/** A store of so many events, built once in a run of the benchmarks. */
export async function storeOf(events, { shortRuns = false } = {}) {
  const key = `${events} ${shortRuns} ${settings.released}`;
  if (!built.has(key)) {
    const path = newStorePath();
    built.set(key, { path, events, ...(await inWorker(null, 'build', path, events, shortRuns)) });
  }
  return built.get(key);
}

/** Times of start-up, and bytes per event: `{ readyMs, settledMs, events, bytes, estimate }`. */
export const measureStart = ({ path, events }) => inWorker(`start-${events}`, 'start', path);
