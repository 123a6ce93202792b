import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { publish, query } from '../support/clients.js';
import { spawnServer, startServer, tempDir } from '../support/servers.js';
import {
  consumerAt,
  FAILED,
  failedRun,
  gate,
  isSigned,
  notes,
  SECRET,
  started,
  startReceiver,
} from './support.js';

const NOTES = { types: ['note'] };

function serveTo(receiver, webhook = {}, options = {}) {
  return startServer({
    webhooks: { hook: { url: receiver.url, secret: SECRET, filter: NOTES, ...webhook } },
    ...options,
  });
}

const hook = (server) => expect.poll(() => consumerAt(server.url, 'hook'));
const accepted = (receiver) => expect.poll(() => receiver.accepted.map(({ event }) => event.id));

describe('a webhook', () => {
  it("by default posts rules' events, signed, with the run and a link to it", async () => {
    const receiver = await startReceiver();
    const other = `whsec_${Buffer.from('the secret that comes next').toString('base64')}`;
    const server = await startServer({
      rules: { failed: FAILED },
      webhooks: {
        hook: { url: receiver.url, secret: [SECRET, other], headers: { Authorization: 'Token abc' } },
      },
    });
    const [start, end] = failedRun('run 1&é');
    await server.publish([{ ...start, agentName: 'billing', threadId: 't', metadata: { user: 'ada' } }, end]);
    await expect.poll(() => receiver.accepted).toHaveLength(1);
    const [request] = receiver.requests;
    expect(request.message).toEqual({
      event: {
        id: expect.any(String),
        type: 'rule_matched',
        timestamp: expect.stringMatching(/Z$/),
        agentName: null,
        runId: 'run 1&é',
        threadId: null,
        parentEventId: null,
        details: { rule: 'failed' },
        metadata: { rule: 'failed' },
      },
      run: expect.objectContaining({
        id: 'run 1&é',
        title: 'Do run 1&é',
        status: 'FAILED',
        error: 'It broke',
        threadId: 't',
        agentNames: ['billing'],
        labels: { user: 'ada' },
      }),
      url: `${server.url}/#/runs?run=run+1%26%C3%A9`,
    });
    expect(request.headers).toMatchObject({ authorization: 'Token abc', 'content-type': 'application/json' });
    expect([SECRET, other, 'whsec_AAAA'].map((secret) => isSigned(request, secret))).toEqual([
      true,
      true,
      false,
    ]);
  });

  it('belongs to its project, links below `publicUrl`, and can choose one rule', async () => {
    const receiver = await startReceiver();
    const filter = { types: ['rule_matched'], metadata: { rule: 'failed' } };
    const rules = { any: { filter: { isRoot: true } }, failed: FAILED };
    const server = await startServer({
      publicUrl: 'https://events.example.com/eventail/',
      rules,
      projects: { billing: { rules, webhooks: { hook: { url: receiver.url, secret: SECRET, filter } } } },
    });
    await publish(server.url, failedRun('elsewhere'));
    await publish(`${server.url}/p/billing`, failedRun('a'));
    await expect.poll(() => consumerAt(`${server.url}/p/billing`, 'hook')).toMatchObject({ waiting: 0 });
    await expect
      .poll(() => receiver.accepted)
      .toMatchObject([
        {
          event: { details: { rule: 'failed' } },
          url: 'https://events.example.com/eventail/p/billing/#/runs?run=a',
        },
      ]);
    expect(await query(server.url, '{ consumers { name } }')).toEqual({ consumers: [] });
  });

  it('waits out a receiver that is down or busy, across a restart, and sets nothing aside', async () => {
    const store = join(tempDir(), 'events.db');
    const receiver = await startReceiver(() => 503);
    receiver.down();
    const first = await serveTo(receiver, { attempts: 1 }, { store });
    await first.publish(notes('1', 'ü\n2'));
    await hook(first).toMatchObject({
      kind: 'WEBHOOK',
      waiting: 2,
      waitingSince: expect.any(String),
      lastError: 'The receiver could not be reached: ECONNREFUSED.',
    });
    await receiver.up();
    await hook(first).toMatchObject({ waiting: 2, setAside: 0, lastError: 'The receiver answered 503.' });
    await first.close();
    receiver.answer = () => 200;
    const second = await serveTo(receiver, { attempts: 1 }, { store });
    await accepted(receiver).toEqual(['1', 'ü\n2']);
    await hook(second).toMatchObject({ waiting: 0, waitingSince: null, failures: 0, lastError: null });
    expect(new Set(receiver.requests.map(({ id }) => id)).size).toBe(2);
    expect(receiver.requests.every(({ verified }) => verified)).toBe(true);
  });

  it('waits as long as Retry-After asks', async () => {
    const receiver = await startReceiver(
      (_, response) => void response.writeHead(429, { 'retry-after': '120' }).end(),
    );
    const server = await serveTo(receiver);
    const before = Date.now();
    await server.publish(notes('1'));
    await hook(server).toMatchObject({ failures: 1 });
    expect(Date.parse((await consumerAt(server.url, 'hook')).retryAt)).toBeGreaterThanOrEqual(
      before + 120_000,
    );
  });

  it('sets aside what is refused and goes on, and sends it again under the same id', async () => {
    const receiver = await startReceiver(({ message }) => (message.event.id.startsWith('bad') ? 422 : 200));
    const server = await serveTo(receiver, { attempts: 2 });
    await server.publish(notes('1', 'bad 1', '2', 'bad 2', 'bad 3', '3'));
    await accepted(receiver).toEqual(['1', '2', '3']);
    const reason = 'The receiver answered 422.';
    await hook(server).toMatchObject({
      waiting: 0,
      setAside: 3,
      lastError: reason,
      setAsideEvents: ['bad 3', 'bad 2', 'bad 1'].map((id) => ({ reason, event: { id } })),
    });

    receiver.answer = () => 200;
    const { cursor } = (await consumerAt(server.url, 'hook')).setAsideEvents[1];
    const settle = `mutation ($cursor: Cursor) {
      discardSetAside(consumer: "hook", cursor: $cursor)
      resendSetAside(consumer: "hook")
    }`;
    expect(await query(server.url, settle, { cursor })).toEqual({ discardSetAside: 1, resendSetAside: 2 });
    await accepted(receiver).toEqual(['1', '2', '3', 'bad 1', 'bad 3']);
    await hook(server).toMatchObject({ waiting: 0, setAside: 0, lastError: null });
    const ids = receiver.requests.filter(({ message }) => message.event.id === 'bad 1').map(({ id }) => id);
    expect(ids).toEqual([ids[0], ids[0], ids[0]]);
  });

  it('follows no redirect', async () => {
    const target = await startReceiver();
    const receiver = await startReceiver(
      (_, response) => void response.writeHead(307, { location: target.url }).end(),
    );
    const server = await serveTo(receiver, { attempts: 1 });
    await server.publish(notes('1'));
    await hook(server).toMatchObject({
      setAside: 1,
      lastError: 'The receiver answered 307, and redirects are not followed.',
    });
    expect(target.requests).toEqual([]);
  });

  it('hangs up on a receiver that does not answer, and on one that answers without end', async () => {
    const closings = [];
    const receiver = await startReceiver((_, response) => void closings.push(once(response, 'close')));
    const server = await serveTo(receiver, { timeoutMs: 500 });
    await server.publish(notes('1', '2'));
    await hook(server).toMatchObject({ waiting: 2, lastError: 'The receiver did not answer in 500 ms.' });

    let sent = 0;
    const chunk = Buffer.alloc(65_536);
    receiver.answer = (_, response) => {
      closings.push(once(response, 'close'));
      const pour = () => {
        do sent += chunk.length;
        while (response.write(chunk));
      };
      response.writeHead(200).on('drain', pour);
      pour();
    };
    await hook(server).toMatchObject({ waiting: 0, setAside: 0 });
    await Promise.all(closings);
    // What the sockets' buffers hold, and no more.
    expect(sent).toBeLessThan(64 * 1024 * 1024);
  });

  it('does not keep a server from closing, and is free at once for the next', async () => {
    const store = join(tempDir(), 'events.db');
    const receiver = await startReceiver(() => {});
    const limits = { consumerLeaseMs: 600_000 };
    const first = await serveTo(receiver, { timeoutMs: 600_000 }, { store, limits });
    await first.publish(notes('1'));
    await expect.poll(() => receiver.requests).toHaveLength(1);
    await first.close();
    receiver.answer = () => 200;
    await serveTo(receiver, {}, { store, limits });
    await accepted(receiver).toEqual(['1']);
  });

  it('does not send what was erased while it waited', async () => {
    const answer = gate();
    const receiver = await startReceiver(() => answer.opened);
    const server = await serveTo(receiver);
    const [first, erased, last] = notes('1', '2', '3');
    await server.publish([first, { ...erased, runId: 'r' }, last]);
    await expect.poll(() => receiver.requests).toHaveLength(1);
    await query(server.url, 'mutation { deleteRun(id: "r") }');
    answer.open(200);
    await accepted(receiver).toEqual(['1', '3']);
    await hook(server).toMatchObject({ waiting: 0, missedAt: null });
  });

  it('tells its receiver when retention has passed it, and goes on', async () => {
    const receiver = await startReceiver(() => 503);
    const server = await serveTo(receiver, {}, { retain: '2s' });
    await server.publish(notes('lost'));
    await hook(server).toMatchObject({ waiting: 0, missedAt: expect.any(String) });
    receiver.answer = () => 200;
    await expect
      .poll(() => receiver.accepted)
      .toMatchObject([{ event: { type: 'events_missed', details: { consumer: 'hook' } }, run: null }]);
    await server.publish(notes('next'));
    await expect.poll(() => receiver.accepted.at(-1).event.id).toBe('next');
    await hook(server).toMatchObject({ lastError: 'Retention erased events before this consumer had them.' });
    expect(receiver.requests.every(({ verified }) => verified)).toBe(true);
  });

  it('keeps its URL, its secret, its headers and the answers out of logs, the API and the store', async () => {
    const dir = tempDir();
    const receiver = await startReceiver(({ url }, response) => void response.writeHead(400, url).end(url));
    const closed = await startReceiver();
    closed.down();
    const webhook = {
      secret: SECRET,
      filter: NOTES,
      attempts: 1,
      headers: { authorization: 'T0-private-key' },
    };
    const webhooks = { hook: { ...webhook, url: receiver.url }, down: { ...webhook, url: closed.url } };
    const consumers = `{ throws: { attempts: 1, handler() { throw new Error('T0-private-message'); } } }`;
    const config = join(tempDir(), 'config.mjs');
    writeFileSync(
      config,
      `export default { webhooks: ${JSON.stringify(webhooks)}, consumers: ${consumers} };`,
    );
    const server = await spawnServer([
      '--config',
      config,
      '--store',
      join(dir, 'events.db'),
      '--log-level',
      'debug',
    ]);
    await publish(server.url, notes('1'));
    const states = () => Promise.all(['hook', 'down', 'throws'].map((name) => consumerAt(server.url, name)));
    await expect.poll(async () => (await states()).every(({ lastError }) => lastError)).toBe(true);
    const answers = JSON.stringify(await states()) + (await (await fetch(`${server.url}/metrics`)).text());
    await server.kill();
    const stored = readdirSync(dir)
      .map((name) => readFileSync(join(dir, name), 'latin1'))
      .join();
    expect(server.stderr).toContain('The receiver answered 400.');
    expect(stored).toContain('The receiver answered 400.');
    for (const text of [server.stderr, server.stdout, answers, stored])
      for (const secret of ['T0-private', SECRET.slice(6), 'only these tests'])
        expect(text).not.toContain(secret);
  });
});

describe('the format for Slack', () => {
  it('names a project other than the default one', async () => {
    const receiver = await startReceiver();
    const staging = { rules: { failed: FAILED }, webhooks: { hook: { url: receiver.url, format: 'slack' } } };
    const server = await startServer({ projects: { staging } });
    await server.project('staging').publish(failedRun('a'));
    await expect
      .poll(() => receiver.accepted[0]?.text)
      .toMatch(/^\[staging\] A run matched the rule failed\n/);
  });

  it('marks a cost that leaves out a call with no price', async () => {
    const receiver = await startReceiver();
    const server = await startServer({
      webhooks: { hook: { url: receiver.url, format: 'slack', filter: { types: ['note'] } } },
    });
    const call = (model) => [
      { runId: 'r', type: 'model_request', details: { model } },
      { runId: 'r', type: 'model_response', details: { input_tokens: 2_000_000 } },
    ];
    await server.publish([...call('gpt-4o'), ...call('our-own'), { runId: 'r', type: 'note' }]);
    await expect.poll(() => receiver.accepted[0]?.text).toContain('$5+ ·');
  });

  it("keeps an event's text from mentioning, linking or formatting, and within Slack's limits", async () => {
    const receiver = await startReceiver();
    const hostile = '<!channel> <https://evil.example|*click*> &amp; :fire:\nError: forged';
    const server = await startServer({
      rules: { failed: FAILED },
      webhooks: { hook: { url: receiver.url, format: 'slack', filter: { types: ['rule_matched', 'note'] } } },
    });
    const runId = 'a|b> <!here>';
    const error = { runId, type: 'error', details: { error: '&'.repeat(10_000) } };
    await server.publish([started(runId, { agentName: hostile, details: { message: hostile } }), error]);
    await server.publish([
      { runId, type: 'run_complete', details: { success: false, error: error.details.error } },
    ]);
    await expect.poll(() => receiver.accepted).toHaveLength(1);
    await server.publish([{ type: 'note', details: { content: hostile } }]);
    await expect.poll(() => receiver.accepted).toHaveLength(2);

    const shown = '&lt;!channel&gt; &lt;https://evil.example|*click*&gt; &amp;amp; :fire: Error: forged';
    for (const { text, mrkdwn, blocks } of receiver.accepted) {
      const [link, ...lines] = blocks.map((block) => block.text).reverse();
      expect([text.includes(shown), /[<>]/.test(text), mrkdwn]).toEqual([true, false, false]);
      for (const line of lines) {
        expect(line).toEqual({
          type: 'plain_text',
          emoji: false,
          text: expect.stringMatching(/^[^<>\n]{1,3000}$/),
        });
      }
      expect(link.text).toMatch(/^<http:\/\/127\.0\.0\.1:\d+\/#\/[\w?=%+]+\|Open in Eventail>$/);
    }
    expect(receiver.accepted[0].blocks[0].text.text).toBe('A run matched the rule failed');
  });
});
