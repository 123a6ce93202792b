// The work that sealing.test.ts injects faults into. Run as a program, it is the server that is killed or whose disk fills.
import { execFileSync } from 'node:child_process';
import { statSync, writeSync } from 'node:fs';
import { EventBus } from '../../dist/bus/event-bus.js';
import { DEFAULT_LIMITS } from '../../dist/core/limits.js';
import { compileFilter } from '../../dist/events/filter.js';
import { openLog } from '../../dist/log/open-log.js';
import { SIZES } from '../../dist/store/history/sizes.js';
import { Store } from '../../dist/store/store.js';

const sizes = {
  ...SIZES,
  leastBytes: 1,
  segmentPositions: 64,
  blockBytes: 2500,
  mostBlockEntries: 9,
  stepRows: 8,
  stepBytes: 3000,
  indexSegmentEvents: 12,
  quietPositions: 0,
};

/** Three runs that take turns, and some events without a run. Only the erased runs say "secret". */
function batch(round, runs) {
  return Array.from({ length: 24 }, (_, at) => {
    const runId = at % 8 === 7 ? null : runs[at % 3];
    const text = `${runId} said ${round} ${at}. `.repeat(at % 5 ? 1 : 60);
    return {
      id: `${round}-${at}`,
      type: 'note',
      runId,
      details: { text },
      metadata: { user: `user of ${runId}` },
    };
  });
}

async function publish(store, events) {
  for (const { status, reason } of await store.publish(events))
    if (status === 'REJECTED') throw new Error(reason);
}

/** Each may be done again after a fault. */
export const STEPS = [
  (store) => publish(store, batch(1, ['old secret', 'a', 'long secret'])),
  (store) => store.seal(),
  (store) => store.evictor.evict(),
  (store) => publish(store, batch(2, ['b', 'a', 'long secret'])),
  (store) => store.seal(),
  (store) => publish(store, batch(3, ['b', 'c', 'long secret'])),
  (store) => store.seal(store.model.head - 10),
  (store) => store.evictor.evict(),
  (store) => store.deleteRun('long secret'),
  (store) => store.expire(36),
  (store) => store.seal(),
  (store) => publish(store, batch(4, ['b', 'c', 'd'])),
  (store) => store.evictor.evict(),
  (store) => store.seal(),
];

/** `around(commit)` is called in the place of each commit of the back end. */
export async function open(name, around = (commit) => commit()) {
  const log = await openLog(name);
  for (const method of ['append', 'rewriteHeaders']) {
    const original = log[method].bind(log);
    log[method] = (argument) => around(() => original(argument));
  }
  const options = { log, bus: new EventBus(), limits: DEFAULT_LIMITS, sizes, onMiddlewareError() {} };
  return Store.open(options).catch(async (error) => {
    await log.close();
    throw error;
  });
}

/** Every event in log order, with its body. */
export async function contentOf(store) {
  await store.follower.catchUp();
  const all = { filter: compileFilter({}), order: 'RECEIVED', head: store.model.head };
  const events = await store.run(store.model.events.find(all, {}, Infinity));
  const bodies = await store.bodies.read(events);
  return events.map(({ id, runId }, at) => ({ id, runId, ...bodies[at] }));
}

if (process.argv[1] === import.meta.filename) {
  const [name, fault, target, delay] = process.argv.slice(2);
  const limitFiles = (bytes) => execFileSync('prlimit', [`--pid=${process.pid}`, `--fsize=${bytes}:`]);
  const die = () => process.kill(process.pid, 'SIGKILL');
  let commits = 0;
  const around = async (commit) => {
    if (commits++ !== Number(target)) return commit();
    if (fault === 'kill') {
      // Before the commit, some way into it, or just after it.
      if (delay === '0') die();
      setTimeout(die, Number(delay));
      return commit().finally(die);
    }
    writeSync(1, 'full\n');
    limitFiles(statSync(`${name}-wal`).size + 1000);
    return commit().finally(() => limitFiles('unlimited'));
  };
  const store = await open(name, around).catch(() => open(name));
  for (const step of STEPS) {
    await step(store).catch(() => step(store));
    writeSync(1, 'done\n');
  }
  await store.close();
}
