import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startRelay } from '../client/support.js';
import { NO_BROWSER, openPage } from '../support/browser.js';
import { startServer, tempDir } from '../support/servers.js';

/** A page with stock `EventSource`s, which reaches the server through a relay. */
async function visit(server) {
  const relay = await startRelay(server.url);
  const { page } = await openPage();
  await page.goto(`${relay.url}/healthz`);
  const listen = async (selection) => {
    const source = await page.evaluateHandle((text) => {
      const source = Object.assign(new EventSource(`/graphql?query=${encodeURIComponent(text)}`), {
        got: [],
      });
      source.addEventListener('next', ({ data }) => {
        const result = JSON.parse(data);
        source.got.push(
          result.errors?.[0].extensions.code ?? Object.values(Object.values(result.data)[0]).join(' '),
        );
      });
      return source;
    }, `subscription { ${selection} }`);
    return {
      got: () => source.evaluate(({ got }) => got),
      state: () => source.evaluate(({ readyState }) => ['connecting', 'open', 'closed'][readyState]),
    };
  };
  return { relay, listen };
}

const start = (id, runId) => ({ id, type: 'agent_start', runId, agentName: id });

describe.skipIf(NO_BROWSER)('a stock EventSource', () => {
  it('resumes across restarts without a gap or a repeat, also before its first event', async () => {
    const store = join(tempDir(), 'events.db');
    let server = await startServer({ store });
    await server.publish([start('old', 'done')]);
    const { relay, listen } = await visit(server);
    const sources = [
      await listen('events { id }'),
      await listen('events(from: BEGINNING) { id }'),
      await listen('runUpdated { id eventCount }'),
      await listen('spanUpdated(runId: "a") { name status }'),
    ];
    const got = () => Promise.all(sources.map((source) => source.got()));
    const restartWith = async (events) => {
      await server.close();
      relay.cut();
      server = await startServer({ store });
      await server.publish(events);
      Object.assign(relay, { target: server.url }).restore();
    };
    await expect
      .poll(() => Promise.all(sources.map((source) => source.state())))
      .toEqual(Array(4).fill('open'));

    await restartWith([start('1', 'a')]);
    await expect.poll(got).toEqual([['1'], ['old', '1'], ['a 1'], ['1 RUNNING']]);
    await restartWith([start('2', 'b')]);
    await expect.poll(() => server.subscriptionCount).toBe(4);
    await server.publish([{ ...start('1', 'a'), id: '3', type: 'agent_end' }]);
    await expect.poll(got).toEqual([
      ['1', '2', '3'],
      ['old', '1', '2', '3'],
      ['a 1', 'b 1', 'a 2'],
      ['1 RUNNING', '1 SUCCEEDED'],
    ]);
  });

  it('waits out a full server, and stops with the reason when no retry can help', async () => {
    const store = join(tempDir(), 'events.db');
    const first = await startServer({ store });
    const { relay, listen } = await visit(first);
    const [invalid, source] = [await listen('events { nothing }'), await listen('events { id }')];
    await expect.poll(async () => [await invalid.state(), await source.state()]).toEqual(['closed', 'open']);
    expect(await invalid.got()).toEqual(['BAD_USER_INPUT']);

    await first.close();
    const full = await startServer({ store, limits: { subscriptions: 1 } });
    const document = encodeURIComponent('subscription { events { id } }');
    const other = await fetch(`${full.url}/graphql?query=${document}`, {
      headers: { accept: 'text/event-stream' },
    });
    await full.publish([start('1', 'a')]);
    relay.target = full.url;
    await expect.poll(source.got).toContain('LIMIT_EXCEEDED');
    await other.body.cancel();
    await expect.poll(async () => (await source.got()).at(-1)).toBe('1');

    await full.close();
    const replaced = await startServer();
    relay.target = replaced.url;
    await expect.poll(source.state).toBe('closed');
    expect((await source.got()).slice(-2)).toEqual(['1', 'UNKNOWN_CURSOR']);
  });
});
