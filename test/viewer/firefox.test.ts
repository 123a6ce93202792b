import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { startServer, tempDir } from '../support/servers.js';
import { agentRun, delta, modelCall } from './pages.js';

const FIREFOX = process.env.PATH.split(delimiter)
  .flatMap((dir) => ['firefox-esr', 'firefox'].map((name) => join(dir, name)))
  .find(existsSync);

/** A profile without telemetry. All but loopback goes to a proxy that hangs up, so nothing leaves the machine. */
async function quietProfile() {
  const proxy = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => proxy.close());
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.http_port': proxy.address().port,
    'network.proxy.ssl_port': proxy.address().port,
    'network.proxy.failover_direct': false,
    'network.proxy.allow_bypass': false,
    'network.dns.disabled': true,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'datareporting.healthreport.uploadEnabled': false,
    'datareporting.policy.dataSubmissionEnabled': false,
    'datareporting.usage.uploadEnabled': false,
    'toolkit.telemetry.unified': false,
    'app.normandy.enabled': false,
  };
  const profile = tempDir();
  const lines = Object.entries(preferences).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, 'user.js'), lines.join('\n'));
  return profile;
}

/** Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi to the installed one. */
async function openFirefox() {
  const profile = await quietProfile();
  const args = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', '0'];
  const env = { PATH: process.env.PATH, HOME: profile, MOZ_CRASHREPORTER_DISABLE: '1' };
  const firefox = spawn(FIREFOX, args, { env, detached: true, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(firefox, 'close');
  onTestFinished(() => process.kill(-firefox.pid, 'SIGKILL') && exited);
  let output = '';
  firefox.stderr.on('data', (text) => {
    output += text;
  });
  await expect.poll(() => output).toMatch(/listening on ws:\S+\n/);
  const socket = new WebSocket(`${/ws:\S+/.exec(output)[0]}/session`);
  await once(socket, 'open');
  onTestFinished(() => socket.terminate());

  const errors = [];
  socket.on('message', (text) => {
    const { method, params } = JSON.parse(text);
    if (method === 'log.entryAdded' && params.level === 'error') errors.push(params.text);
  });
  let commands = 0;
  async function send(method, params) {
    const id = ++commands;
    socket.send(JSON.stringify({ id, method, params }));
    for await (const [text] of on(socket, 'message')) {
      const answer = JSON.parse(text);
      if (answer.id === id) return answer.result ?? Promise.reject(new Error(answer.message));
    }
  }
  await send('session.new', { capabilities: {} });
  await send('session.subscribe', { events: ['log.entryAdded'] });
  const [{ context }] = (await send('browsingContext.getTree', {})).contexts;
  const texts = async (selector) => {
    const expression = `JSON.stringify([...document.querySelectorAll('${selector}')].map((each) => each.textContent))`;
    return JSON.parse(
      (await send('script.evaluate', { expression, target: { context }, awaitPromise: false })).result.value,
    );
  };
  return {
    errors,
    go: (url) => send('browsingContext.navigate', { context, url, wait: 'complete' }),
    texts: (selector) => expect.poll(() => texts(selector)),
  };
}

it.skipIf(!FIREFOX && !process.env.EVENTAIL_TEST_ALL)(
  'shows each page in Firefox, live',
  async () => {
    const server = await startServer();
    await server.publish([
      ...agentRun('r', 'Ask', null, { threadId: 't' }),
      ...modelCall('r', 'm', [{ role: 'user', content: 'Ask' }]),
    ]);
    const { go, texts, errors } = await openFirefox();
    await go(`${server.url}/#/runs?run=r&span=r-m`);
    await texts('.span-list .label, .message .text').toEqual(['worker', 'm', 'Ask']);
    await server.publish([delta('r', 'r-m', 'In **Firefox**')]);
    await texts('.output strong').toEqual(['Firefox']);
    await go(`${server.url}/#/threads?thread=t`);
    await texts('.turn .text').toEqual(['Ask', 'In Firefox']);
    await go(`${server.url}/#/tail`);
    await texts('.event-list .type').toEqual(['text_delta', 'model_request', 'agent_start']);
    await go(`${server.url}/#/overview`);
    await texts('.tile [data-measure=count], .plot canvas').toEqual(['1', '', '', '']);
    expect(errors).toEqual([]);
  },
  120_000,
);
