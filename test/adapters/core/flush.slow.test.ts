import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { describe, expect, test } from 'vitest';
import { flush } from '../../../src/adapters/core/index.js';
import { Recorder } from '../../../src/adapters/core/recorder.js';
import { EventailSpanProcessor } from '../../../src/adapters/otel/index.js';
import { openClient } from '../../client/support.js';
import { startServer } from '../../support/servers.js';
import { printed, runsOn, startGateway } from './support.js';

const flushAll = () => flush({ timeoutMs: 25_000 });

/** Each makes a run of a name, and has a flush that says whether all was stored. */
const SENDERS = {
  'an adapter'(options) {
    const recorder = new Recorder(options);
    return { send: (name) => recorder.start({ kind: 'operation', name }).end(), flush: flushAll };
  },
  'the span processor'(options) {
    const provider = new BasicTracerProvider({ spanProcessors: [new EventailSpanProcessor(options)] });
    return { send: (name) => provider.getTracer('app').startSpan(name).end(), flush: flushAll };
  },
  'the client'({ url, token }) {
    const client = openClient(url, { token });
    return {
      send: (name) => client.publish({ type: 'note', runId: name }),
      flush: () =>
        client.flush().then(
          () => true,
          () => false,
        ),
    };
  },
};

describe.each(Object.keys(SENDERS))('%s', (name) => {
  test.each([
    [404, '404 page not found'],
    [401, '{"message":"Unauthorized"}'],
    [403, '{"code":403,"errors":[{"message":"Denied"}]}'],
    [200, '{"status":"starting"}'],
    [200, '<html>Sign in'],
  ])("takes a proxy's %i with %s for an outage, also as its first answer", async (...answer) => {
    const { url } = await startServer();
    printed('warn');
    const answers = [answer];
    const sender = SENDERS[name]({ url: await startGateway(url, () => answers.pop()) });
    sender.send('first');
    expect(await sender.flush()).toBe(true);
    expect(await runsOn(url)).toHaveLength(1);
  });

  test.each(['a-token-that-is-wrong', 'a-token-that-reads'])('has one flush fail for %s', async (token) => {
    const { url } = await startServer({ token: 'a-token-that-writes', readToken: 'a-token-that-reads' });
    printed('error');
    const sender = SENDERS[name]({ url, token });
    sender.send('first');
    expect([await sender.flush(), await sender.flush()]).toEqual([false, true]);
  });
});

test('what a firewall refuses for its content is given up on, and holds up nothing else', async () => {
  const { url } = await startServer();
  const gateway = await startGateway(url, (body) => body.includes('<script>') && [403, 'Blocked']);
  const sender = SENDERS['the client']({ url: gateway });
  for (const name of ['<script>', 'after']) sender.send(name);
  expect(await sender.flush()).toBe(false);
  expect(await runsOn(url)).toMatchObject([{ id: 'after' }]);
}, 60_000);

test("a loss fails the next flush though the platform's waitUntil has flushed before", async () => {
  const { url } = await startServer({ token: 'a-token-that-writes' });
  printed('error');
  const promises = [];
  SENDERS['an adapter']({ url, token: 'wrong', waitUntil: (promise) => promises.push(promise) }).send(
    'first',
  );
  await Promise.all(promises);
  expect(await flush()).toBe(false);
});

test('a span that the server rejects, or that there is no room for, fails the next flush', async () => {
  const { url } = await startServer();
  const errors = printed('error');
  const provider = new BasicTracerProvider({ spanProcessors: [new EventailSpanProcessor({ url })] });
  const tracer = provider.getTracer('app');
  tracer.startSpan('large', { attributes: { text: 'x'.repeat(2 ** 26) } }).end();
  expect(await flush()).toBe(false);
  tracer.startSpan('late').end([1e10, 0]);
  expect(await flush()).toBe(false);
  expect(errors.flat()).toEqual([expect.stringMatching('64 MiB'), expect.stringMatching('year 2255')]);
});
