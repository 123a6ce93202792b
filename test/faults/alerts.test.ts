import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { consumerAt, ended, FAILED, matches, SECRET, started, startReceiver } from '../alerts/support.js';
import { DURABLE_STORES } from '../support/postgres.js';
import { seeded } from '../support/random.js';
import { spawnServer, tempDir } from '../support/servers.js';
import { tryPublish } from './load.js';

// Runs fail and loop without pause, while servers are killed and the webhook's receiver goes down, hangs or is slow.
// EVENTAIL_TEST_FAULTS=all injects 200 faults. Otherwise it is a tenth, chosen by the number given.

const SEED = process.env.EVENTAIL_TEST_FAULTS || '1';
/** For each of the two stores. */
const FAULTS = SEED === 'all' ? 100 : 10;
const TIMEOUT_MS = 400;

/** Publishes runs in two batches each, and sends a batch again until some server has acknowledged it. */
function startAgents(random, servers) {
  const agents = { expected: [], stop };
  let [stopped, abandoned] = [false, false];
  async function send(events) {
    while (!abandoned) {
      const statuses = await tryPublish(random.pick(servers).url, events).catch(() => '');
      if (/^(?:STORED|DUPLICATE)/.test(statuses)) return;
      await sleep(20);
    }
  }
  async function work() {
    for (let count = 0; !stopped; count++) {
      const runId = `run-${count}`;
      const [fails, loops] = [random.chance(0.5), random.chance(0.3)];
      const details = { tool_name: 'search', arguments: { q: 'again' } };
      const calls = [1, 2, 3]
        .slice(0, loops ? 3 : 2)
        .map((n) => ({ id: `${runId}-${n}`, runId, type: 'tool_call', details }));
      await send([started(runId), ...calls]);
      await send([ended(runId, !fails)]);
      if (fails) agents.expected.push(`failed ${runId}`);
      if (loops) agents.expected.push(`loop ${runId}`);
      await sleep(random.below(30));
    }
  }
  const done = work();
  function stop() {
    stopped = true;
    return done;
  }
  onTestFinished(() => {
    abandoned = true;
    return stop();
  });
  return agents;
}

describe.each(DURABLE_STORES)('alerts on $name', ({ name, skip, create }) => {
  it.skipIf(skip)(
    `are neither lost nor doubled by ${FAULTS} faults`,
    { timeout: FAULTS * 20_000 },
    async () => {
      const seed = SEED === 'all' ? 0 : Number(SEED);
      const random = seeded(seed);
      const receiver = await startReceiver();
      const config = join(tempDir(), 'config.mjs');
      const options = {
        store: await create(),
        rules: { failed: FAILED, loop: { filter: { minRepeatedCalls: 3 } } },
        webhooks: { hook: { url: receiver.url, secret: SECRET, timeoutMs: TIMEOUT_MS } },
        limits: { consumerLeaseMs: 800 },
      };
      writeFileSync(config, `export default ${JSON.stringify(options)};`);
      const serve = () => spawnServer(['--config', config]);
      const servers = await Promise.all(name === 'SQLite' ? [serve()] : [serve(), serve()]);
      const agents = startAgents(seeded(seed + 1), servers);

      async function restart(index) {
        await servers[index].kill('SIGKILL');
        servers[index] = await serve();
      }
      /** Answers the next request in another way, and resolves once that is done. */
      const onNextRequest = (answer) =>
        new Promise((done) => {
          receiver.answer = async (...request) => {
            receiver.answer = () => 200;
            const status = await answer(...request);
            done();
            return status;
          };
        });
      const faults = [
        () => restart(random.below(servers.length)),
        // Whichever server holds the webhook dies between the receiver's work and its own note of that.
        () => onNextRequest(() => Promise.all(servers.map((_, index) => restart(index))).then(() => 200)),
        () => onNextRequest(() => random.pick([500, 503, 429])),
        () => onNextRequest((_, response) => void response.destroy()),
        () => onNextRequest(() => sleep(TIMEOUT_MS + 100, null)),
        () => onNextRequest(() => sleep(TIMEOUT_MS / 2, 200)),
        async () => {
          receiver.down();
          await expect
            .poll(async () => (await consumerAt(servers[0].url, 'hook')).failures)
            .toBeGreaterThan(0);
          await receiver.up();
        },
      ];
      for (let count = 0; count < FAULTS; count++) {
        await sleep(random.below(60));
        await (count < faults.length ? faults[count] : random.pick(faults))();
        // Without a delivery in between, the pauses would grow to half a minute.
        const before = receiver.accepted.length;
        await expect.poll(() => receiver.accepted.length).toBeGreaterThan(before + 1);
      }

      await agents.stop();
      const { url } = servers[0];
      await expect.poll(async () => (await matches(url)).sort()).toEqual(agents.expected.toSorted());
      await expect.poll(() => consumerAt(url, 'hook')).toMatchObject({ waiting: 0, setAside: 0 });
      const stored = await matches(url);
      const named = ({ event }) => `${event.details.rule} ${event.runId}`;
      expect([...new Set(receiver.accepted.map(named))]).toEqual(stored);
      const ids = new Set(receiver.requests.map(({ id }) => id));
      const pairs = new Set(receiver.requests.map(({ id, message }) => `${id} ${named(message)}`));
      expect([ids.size, pairs.size]).toEqual([stored.length, stored.length]);
      expect(receiver.requests.filter(({ verified }) => !verified)).toEqual([]);
      // The faults did make it send some again.
      expect(receiver.requests.length).toBeGreaterThan(stored.length);
    },
  );
});
