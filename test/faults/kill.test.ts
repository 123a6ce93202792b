import { expect, test } from 'vitest';
import { DURABLE_STORES } from '../support/postgres.js';
import { seeded } from '../support/random.js';
import { spawnServer } from '../support/servers.js';
import { expectAllAcknowledged, progress, resume, startWriters, wholeLog } from './load.js';

const ROUNDS = 20;

for (const { name, skip, create } of DURABLE_STORES) {
  test.skipIf(skip)(
    `${ROUNDS} rounds of kill -9 under load on ${name} lose no acknowledged event, and double none`,
    { timeout: 600_000 },
    async () => {
      const store = await create();
      const random = seeded(9);
      const received = [];
      let url: string | undefined;
      const load = startWriters(4, () => url);
      for (let round = 0; round < ROUNDS; round++) {
        const server = await spawnServer(['--store', store]);
        url = server.url;
        const before = received.length;
        const subscription = resume(url, received);
        await expect.poll(() => received.length).toBeGreaterThan(before);
        await progress(load, 200 + random.below(600));
        url = undefined;
        await server.kill('SIGKILL');
        await subscription;
      }
      ({ url } = await spawnServer(['--store', store]));
      void resume(url, received);
      await load.stop();

      const log = await wholeLog(url);
      expectAllAcknowledged(log, load);
      await expect.poll(() => received.at(-1).cursor).toBe(log.at(-1).cursor);
      expect(received).toEqual(log);
      expect(load.retries).toBeGreaterThanOrEqual(ROUNDS / 2);
      console.log(
        `${name}: ${log.length} events, ${load.retries} requests cut off, ${load.duplicates} events committed without an answer`,
      );
    },
  );
}
