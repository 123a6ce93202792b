import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startApp, WRITER } from '../server/tokens/support.js';
import { SMALL, serverWithStore } from '../store/history/support.js';
import { post, query, subscribeWs } from '../support/clients.js';
import { createDatabase, NO_POSTGRES } from '../support/postgres.js';
import { startServer, tempDir } from '../support/servers.js';
import { ended, FAILED, failedRun, matches, started } from './support.js';

const call = (runId) => ({
  runId,
  type: 'tool_call',
  details: { tool_name: 'search', arguments: { q: 'a' } },
});
const score = (runId, value) => ({ runId, type: 'run_score', details: { name: 'thumbs', value } });
const marked = (server, headers = {}) => expect.poll(() => matches(server.url, headers));

describe('a rule', () => {
  it('marks a run once, while it goes on', async () => {
    const server = await startServer({ rules: { loop: { filter: { minRepeatedCalls: 3 } } } });
    await server.publish([started('a'), call('a'), call('a'), started('b'), call('b')]);
    await server.publish([call('a')]);
    await marked(server).toEqual(['loop a']);
    expect((await query(server.url, '{ run(id: "a") { status } }')).run.status).toBe('RUNNING');
    await server.publish([call('a'), ended('a', true)]);
    await server.publish([call('b'), call('b')]);
    await marked(server).toEqual(['loop a', 'loop b']);
  });

  it('marks a silent run when time alone makes it match, and not one that has ended in time', async () => {
    const server = await startServer({ rules: { slow: { filter: { minDurationMs: 400 } } } });
    const timestamp = new Date();
    await server.publish([started('quick', { timestamp }), { ...ended('quick', true), timestamp }]);
    await server.publish([started('silent')]);
    await marked(server).toEqual(['slow silent']);
  });

  it('marks each of many runs that match at once', async () => {
    const server = await startServer({ rules: { failed: FAILED } });
    const ids = Array.from({ length: 300 }, (_, index) => `run ${index}`);
    await server.publish(ids.flatMap(failedRun));
    await expect
      .poll(async () => (await matches(server.url)).sort())
      .toEqual(ids.map((id) => `failed ${id}`).sort());
  });

  it('does not mark a run for leaving its filter', async () => {
    const store = join(tempDir(), 'events.db');
    const before = await startServer({ store });
    await before.publish([...failedRun('old'), score('old', 0)]);
    await before.close();
    const server = await startServer({
      store,
      rules: { bad: { filter: { score: { name: 'thumbs', max: 0 } } } },
    });
    await server.publish([score('old', 1)]);
    await server.publish([...failedRun('new'), score('new', 0)]);
    await marked(server).toEqual(['bad new']);
  });

  it('leaves old runs alone when it is new or changed, whatever is said of them later', async () => {
    const store = join(tempDir(), 'events.db');
    const before = await startServer({ store });
    await before.publish([...failedRun('old'), started('going'), started('fine'), ended('fine', true)]);
    await before.close();

    const thumbs = { filter: { score: { name: 'thumbs', max: 0 } } };
    const server = await startServer({ store, rules: { failed: FAILED, thumbs } });
    await server.publish([score('old', 0)]);
    await marked(server).toEqual(['thumbs old']);
    await server.publish([ended('going', false)]);
    await marked(server).toEqual(['thumbs old', 'failed going']);
    await server.close();

    const changed = await startServer({ store, rules: { failed: { filter: { isRoot: true } } } });
    await changed.publish([score('fine', 1), score('going', 1)]);
    await changed.publish([started('last')]);
    await marked(changed).toEqual(['thumbs old', 'failed going', 'failed last']);
  });

  it('leaves alone a run that is imported, unless it happened while the rule held', async () => {
    const server = await startServer({ rules: { failed: FAILED } });
    const history = failedRun('history').map((event) => ({ ...event, timestamp: '2025-01-01T10:00:00Z' }));
    for (const events of [history, failedRun('recent')]) {
      const body = events.map((event) => JSON.stringify(event)).join('\n');
      const headers = { 'content-type': 'application/x-ndjson' };
      expect((await fetch(`${server.url}/events?imported=true`, { method: 'POST', headers, body })).ok).toBe(
        true,
      );
    }
    await marked(server).toEqual(['failed recent']);
  });

  it('marks a run that has left memory meanwhile, and a scoped token does not count that there', async () => {
    const store = join(tempDir(), 'events.db');
    const options = { store, rules: { failed: FAILED } };
    const sizes = { ...SMALL, indexSegmentEvents: 1 };
    async function evict({ publish, store }) {
      // The last event of the log always stays.
      await publish([{ type: 'note' }]);
      await store.evictor.evict();
      expect(
        await store.run(store.model.writing.evictedFor([{ id: 'x', runId: 'a', parentEventId: null }])),
      ).toMatchObject({ positions: [1] });
    }
    await (await startServer(options)).close();
    const without = await serverWithStore({ store }, sizes, startApp);
    await without.publish(failedRun('a'));
    await evict(without);
    await without.server.close();

    const app = await serverWithStore(options, sizes, startApp);
    await marked(app, WRITER).toEqual(['failed a']);
    await evict(app);
    const count = '{ run(id: "a") { eventCount events { totalCount } } }';
    expect((await app.query(count)).run).toEqual({ eventCount: 3, events: { totalCount: 3 } });
    expect((await (await app.holder({ runId: 'a' })).query(count)).run).toEqual({
      eventCount: 2,
      events: { totalCount: 2 },
    });
  });

  it('catches up with what was stored while no server had it, and repeats nothing', async () => {
    const store = join(tempDir(), 'events.db');
    const rules = { failed: FAILED };
    const first = await startServer({ store, rules });
    await first.publish(failedRun('a'));
    await marked(first).toEqual(['failed a']);
    await first.close();
    const without = await startServer({ store });
    await without.publish([...failedRun('b'), { runId: 'a', type: 'note' }]);
    await without.close();
    await marked(await startServer({ store, rules })).toEqual(['failed a', 'failed b']);
  });

  it.skipIf(NO_POSTGRES)('marks a run once when two servers have it', async () => {
    const options = { store: await createDatabase(), rules: { failed: FAILED } };
    const servers = [await startServer(options), await startServer(options)];
    const ids = Array.from({ length: 30 }, (_, index) => `run ${index}`);
    for (const [index, id] of ids.entries()) await servers[index % 2].publish(failedRun(id));
    const expected = ids.map((id) => `failed ${id}`).sort();
    await expect.poll(async () => (await matches(servers[0].url)).sort()).toEqual(expected);
    await Promise.all(servers.map((server) => server.close()));
    expect((await matches((await startServer(options)).url)).sort()).toEqual(expected);
  });

  it('is not silenced by `only` or by middleware', async () => {
    const dropsMatches = {
      process: (event, next) => (event.type === 'rule_matched' ? undefined : next(event)),
    };
    const server = await startServer({
      only: ['run_*'],
      middleware: [dropsMatches],
      rules: { failed: FAILED },
    });
    await server.publish(failedRun('a'));
    await marked(server).toEqual(['failed a']);
  });

  it('with `cancel` asks a held run to stop, once, and leaves a finished run as it is', async () => {
    const server = await startServer({ rules: { loop: { filter: { minRepeatedCalls: 2 }, cancel: true } } });
    const held = started('held', { details: { lease_id: 'lease' } });
    await server.publish([started('over'), call('over'), call('over'), ended('over', true)]);
    await server.publish([held, call('held'), call('held')]);
    await server.publish([call('held')]);
    const requests = '{ events(filter: { types: ["cancel_request"] }) { nodes { runId details } } }';
    await expect
      .poll(async () => (await query(server.url, requests)).events.nodes)
      .toMatchObject([{ runId: 'held', details: { reason: 'It matched the rule "loop".' } }]);
    await expect.poll(async () => (await matches(server.url)).sort()).toEqual(['loop held', 'loop over']);
    expect((await query(server.url, '{ run(id: "over") { status } }')).run.status).toBe('SUCCEEDED');
  });

  it('with `cancel` stops a run that read as finished when it matched, and then goes on', async () => {
    const server = await startServer({ rules: { spend: { filter: { minCost: 1 }, cancel: true } } });
    await server.publish([{ runId: 'a', type: 'step_cost', details: { cost: 2 } }]);
    await marked(server).toEqual(['spend a']);
    await server.publish([started('a')]);
    await expect
      .poll(() => query(server.url, '{ run(id: "a") { status } }'))
      .toEqual({ run: { status: 'CANCELLED' } });
  });

  it('cancels a run that a crash left marked but not stopped', async () => {
    const store = join(tempDir(), 'events.db');
    const filter = { minRepeatedCalls: 2 };
    await (await startServer({ store, rules: { loop: { filter, cancel: true } } })).close();
    const crashed = await startServer({ store });
    const mark = { runId: 'a', type: 'rule_matched', details: { rule: 'loop' }, metadata: { rule: 'loop' } };
    await crashed.publish([started('a'), call('a'), call('a'), mark]);
    await crashed.close();
    const server = await startServer({ store, rules: { loop: { filter, cancel: true } } });
    await expect
      .poll(async () => (await query(server.url, '{ run(id: "a") { status } }')).run.status)
      .toBe('CANCELLED');
    expect(await matches(server.url)).toEqual(['loop a']);
  });
});

describe('rule_matched', () => {
  const headers = { authorization: 'Bearer owner' };

  it('changes nothing of its run or its thread', async () => {
    const run = `{
      run(id: "a") { status startedAt endedAt durationMs labels title agentNames errorCount spans { nodes { id status endedAt } } }
      thread(id: "t") { lastActivityAt }
      labelKeys
    }`;
    const events = [
      started('a', { timestamp: '2026-01-01T10:00:00Z', threadId: 't', metadata: { user: 'ada' } }),
      { runId: 'a', type: 'error', timestamp: '2026-01-01T10:00:05Z', details: { error: 'It broke' } },
    ];
    const [plain, ruled] = [
      await startServer(),
      await startServer({ rules: { errors: { filter: { hasErrors: true } } } }),
    ];
    for (const server of [plain, ruled]) await server.publish(events);
    await marked(ruled).toEqual(['errors a']);
    expect(await query(ruled.url, run)).toEqual(await query(plain.url, run));
  });

  it('cannot bring back a run that has been erased', async () => {
    const server = await startServer();
    const [result] = await server.publish([{ runId: 'gone', type: 'rule_matched', details: { rule: 'a' } }]);
    expect(result).toMatchObject({ status: 'REJECTED', reason: expect.stringContaining('first of its run') });
  });

  it('is neither read, counted, found nor delivered with a scoped token that reveals everything', async () => {
    const server = await startServer({
      token: 'owner',
      rules: { runaway: { filter: { minRepeatedCalls: 2 } } },
    });
    const mint = `mutation { createToken(scope: { runId: "a" }, reveal: [TOOL_DATA, PROMPTS, ERRORS, USAGE, METADATA]) { token } }`;
    const scoped = {
      authorization: `Bearer ${(await query(server.url, mint, {}, headers)).createToken.token}`,
    };
    const inbox = subscribeWs(server.url, 'subscription { events(from: BEGINNING) { type } }', {}, scoped);
    await server.publish([started('a'), call('a')]);
    await expect.poll(() => inbox.items).toHaveLength(2);
    await server.publish([call('a')]);
    await marked(server, headers).toEqual(['runaway a']);
    await server.publish([ended('a', true)]);

    const types = ['run_start', 'tool_call', 'tool_call', 'run_complete'].map((type) => ({ type }));
    await expect.poll(() => inbox.items).toEqual(types);
    const { events } = await query(
      server.url,
      '{ events(filter: { types: ["rule_matched"] }) { nodes { id } } }',
      {},
      headers,
    );
    const { data, errors } = await post(
      server.url,
      `query ($id: ID!) {
        event(id: $id) { id }
        events { totalCount nodes { type } }
        last: events(last: 2) { nodes { type } }
        asked: events(filter: { types: ["rule_*"] }) { totalCount }
        run(id: "a") { eventCount events { totalCount } }
        byText: runs(filter: { text: "runaway" }) { totalCount }
        byType: runs(filter: { search: "rule_matched" }) { totalCount }
        eventTypes { type count }
      }`,
      events.nodes[0],
      scoped,
    );
    expect(errors).toBeUndefined();
    expect(data).toMatchObject({
      event: null,
      events: { totalCount: 4, nodes: types },
      last: { nodes: types.slice(2) },
      asked: { totalCount: 0 },
      run: { eventCount: 4, events: { totalCount: 4 } },
      byText: { totalCount: 0 },
      byType: { totalCount: 0 },
      eventTypes: expect.arrayContaining([{ type: 'rule_matched', count: 0 }]),
    });
  });
});
