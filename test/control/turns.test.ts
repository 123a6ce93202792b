import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { query } from '../support/clients.js';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { startServer } from '../support/servers.js';

async function claim({ url }, id) {
  const document = 'mutation ($id: ID!) { claimTurn(threadId: "chat", id: $id) { refusal } }';
  return (await query(url, document, { id })).claimTurn.refusal;
}

it('holds a claim for its retries, and frees one whose turn never begins', async () => {
  const server = await startServer();
  expect([await claim(server, 'a'), await claim(server, 'a'), await claim(server, 'b')]).toEqual([
    null,
    null,
    'RUNNING',
  ]);
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 16_000);
  onTestFinished(() => later.mockRestore());
  expect(await claim(server, 'b')).toBeNull();
});

describe.skipIf(NO_POSTGRES)('two servers on one database', () => {
  it('give each turn to one of those who ask at once, and the next only when its run has ended', async () => {
    const store = await createDatabase();
    const servers = [await startServer({ store }), await startServer({ store })];
    for (const runId of ['first', 'second', 'third']) {
      const ids = Array.from({ length: 8 }, (_, index) => `${runId}-${index}`);
      const refusals = await Promise.all(ids.map((id, index) => claim(servers[index % 2], id)));
      expect(refusals.filter((refusal) => refusal !== 'RUNNING')).toEqual([null]);
      const id = ids[refusals.indexOf(null)];
      await servers[0].publish([
        { type: 'run_start', runId, threadId: 'chat' },
        { type: 'ui_turn', runId, id },
      ]);
      expect(await claim(servers[1], 'late')).toBe('RUNNING');
      await servers[0].publish([{ type: 'run_complete', runId }]);
    }
  });
});
