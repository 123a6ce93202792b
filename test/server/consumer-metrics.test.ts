import { expect, test } from 'vitest';
import { notes, SECRET, startReceiver } from '../alerts/support.js';
import { startServer } from '../support/servers.js';

test('the metrics say how far behind each consumer is, by project', async () => {
  const receiver = await startReceiver(({ message }) => (message.event.id === 'refused' ? 400 : 503));
  const hook = { url: receiver.url, secret: SECRET, filter: {}, attempts: 1 };
  const server = await startServer({ projects: { billing: { webhooks: { hook } } } });
  await server.project('billing').publish(notes('refused', '1', '2'));
  const read = async () => {
    const text = await (await fetch(`${server.url}/metrics`)).text();
    const lines = text.matchAll(/^eventail_consumer_(\w+)\{consumer="hook",project="billing"\} (.*)/gm);
    return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value)]));
  };
  const positive = expect.toSatisfy((value) => value > 0);
  await expect.poll(read).toEqual({
    waiting: 2,
    lag_seconds: positive,
    failures: positive,
    set_aside: 1,
    missed_timestamp_seconds: 0,
  });
});
