import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openLog } from '../../src/log/open-log.js';
import { TAIL } from '../faults/load.js';
import { query, subscribeWs } from '../support/clients.js';
import { inPostgres, OLD_STORES } from '../support/old-stores.js';
import { NO_POSTGRES, sql } from '../support/postgres.js';
import { fixture, startServer } from '../support/servers.js';

// A server with --redact stored inputs.json. Retention took the run "expired", and deleteRun the run "erased".
// If this fails, the stores that people have no longer read the same: change the code, not the fixture.
const DUMP = readFileSync(fixture('format-1/store.sql'), 'utf8');
const INPUTS = JSON.parse(readFileSync(fixture('format-1/inputs.json'), 'utf8'));
const KEPT = INPUTS.filter(({ id }) => id !== 'expired' && id !== 'erased');

for (const [name, skip, create] of OLD_STORES) {
  test.skipIf(skip)(`a ${name} store of format 1 is marked 3, and gets a secret once`, async () => {
    const store = await create(DUMP);
    const secrets = [];
    for (const _ of [1, 2]) {
      const log = await openLog(store);
      secrets.push(log.secret);
      await log.close();
    }
    expect(secrets[0]).toHaveLength(32);
    expect(secrets[1]).toEqual(secrets[0]);
    if (name === 'SQLite') expect(readFileSync(store).readUInt32BE(60)).toBe(3);
    else expect(await sql(store, 'SELECT format FROM eventail_log')).toEqual([{ format: 3 }]);
  });

  test.skipIf(skip)(`a ${name} store of format 1 opens whole`, async () => {
    const server = await startServer({ store: await create(DUMP) });
    const { url } = server;
    const { headCursor, events, run, errorPatterns } = await query(
      url,
      `{
        headCursor
        events { nodes { id type timestamp agentName runId threadId parentEventId details metadata } }
        run(id: "r") { usage { inputTokens outputTokens cost } spans { nodes { name status durationMs } } }
        errorPatterns { pattern count }
      }`,
    );
    expect(headCursor).toBe('e52e1013-00000000000c-myb9fr59');
    const redacted = JSON.parse(JSON.stringify(KEPT).replace('not kept', '[REDACTED]'));
    expect(events.nodes).toMatchObject(redacted.map(({ timestamp, ...rest }) => rest));
    expect(events.nodes.at(-1).timestamp).toBe('2025-03-04T05:06:07.123456Z');
    expect(run.usage).toEqual({ inputTokens: 120, outputTokens: 30, cost: 0.25 });
    expect(run.spans.nodes.filter(({ durationMs }) => durationMs)).toEqual([
      { name: 'search', status: 'FAILED', durationMs: 2000 },
      { name: 'm', status: 'SUCCEEDED', durationMs: 1000 },
    ]);
    expect(errorPatterns).toEqual([{ pattern: 'Timeout after <n> s', count: 1 }]);

    const retries = await server.publish([...KEPT, { ...KEPT[0], agentName: 'other' }]);
    expect(retries.map(({ status, code }) => code ?? status)).toEqual([
      ...KEPT.map(() => 'DUPLICATE'),
      'ID_CONFLICT',
    ]);

    // The run's clock is still tied, and its open call is still known by its id.
    await server.publish([
      { id: 'late', type: 'tool_result', runId: 'r', timestamp: 160.5, details: { call_id: 'c2' } },
    ]);
    const late = await query(
      url,
      '{ events(filter: { toolName: "read" }, last: 1) { nodes { id timestamp } } }',
    );
    expect(events.nodes[0].timestamp).toBe('2026-12-31T07:46:24.533919Z');
    expect(late.events.nodes).toEqual([{ id: 'late', timestamp: '2026-12-31T07:47:24.533919Z' }]);

    const [resumed, expired] = ['e52e1013-00000000000a-myb9fr59', 'e52e1013-000000000000'].map((after) =>
      subscribeWs(url, TAIL, { after }),
    );
    await expect.poll(() => resumed.items.map(({ id }) => id)).toEqual(['dated', 'late']);
    expect(resumed.items[1].cursor).toMatch(/^e52e1013-00000000000d-/);
    await expect.poll(() => expired.errors?.[0].extensions.code).toBe('CURSOR_EXPIRED');
  });
}

test.skipIf(NO_POSTGRES)(
  'a store of format 1 later on the search path is never passed over in silence',
  async () => {
    const url = await inPostgres(DUMP);
    await sql(url, 'CREATE SCHEMA team');
    const idAt = async (path) => {
      const log = await openLog(`${url}?options=-csearch_path%3D${path}`);
      await log.close();
      return log.id;
    };
    const remedy = /"public" alone to go on with it, or to "team" alone/;
    await expect(idAt('team,public')).rejects.toThrow(remedy);
    expect(await idAt('public')).toBe('e52e1013');
    await expect(idAt('team,public')).rejects.toThrow(remedy);
    const created = await idAt('team');
    expect(await idAt('team,public')).toBe(created);
  },
);
