import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SqliteLog } from '../../src/log/sqlite/sqlite-log.js';
import { publish, TRANSPORTS } from '../support/clients.js';
import { startServer, tempDir } from '../support/servers.js';

test.each(TRANSPORTS)(
  'a delivery by $name that needs other bodies waits while the store is down',
  async ({ subscribe }) => {
    const server = await startServer({ store: join(tempDir(), 'events.db'), limits: { bodyCacheBytes: 1 } });
    await publish(server.url, [
      { id: 'start', type: 'agent_start', runId: 'r', details: { message: 'Hello' } },
    ]);
    const [events, runs] = [
      subscribe(server.url, 'subscription { events { id run { request } } }'),
      subscribe(server.url, 'subscription { runUpdated { id request } }'),
    ];
    await expect.poll(() => server.subscriptionCount).toBe(2);
    const reads = vi
      .spyOn(SqliteLog.prototype, 'readBodies')
      .mockRejectedValue(new Error('The disk is gone.'));
    onTestFinished(() => reads.mockRestore());
    await publish(server.url, [{ id: 'next', type: 'step', runId: 'r' }]);
    await expect.poll(() => events.results.length > 0 || reads.mock.calls.length > 6).toBe(true);
    reads.mockRestore();

    await expect.poll(() => Math.min(events.results.length, runs.results.length)).toBe(1);
    expect(events.results).toEqual([{ data: { events: { id: 'next', run: { request: 'Hello' } } } }]);
    expect(runs.results).toEqual([{ data: { runUpdated: { id: 'r', request: 'Hello' } } }]);
  },
);
