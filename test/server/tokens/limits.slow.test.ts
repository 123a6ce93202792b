import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { idsOf, startApp } from './support.js';

const EVENTS = 'subscription { events { id } }';
const limitOf = ({ errors }) => errors?.[0].extensions.limit;

test('a holder past its rate is told to try again, and another is served', async () => {
  const app = await startApp({ limits: { tokenRate: 1 } });
  const [eager, other] = [await app.holder({ runId: 'a' }), await app.holder({ runId: 'a' })];
  const answers = await Promise.all(Array.from({ length: 30 }, () => eager.post('{ headCursor }')));
  const refused = answers.filter(({ status }) => status !== 200);
  expect(answers.length - refused.length).toBeGreaterThanOrEqual(5);
  expect([refused[0].status, limitOf(refused[0])]).toEqual([503, 'tokenRate']);
  expect((await other.post('{ headCursor }')).status).toBe(200);
});

test('subscriptions and sockets are counted for each token, over both transports', async () => {
  const app = await startApp({ limits: { tokenSubscriptions: 2 } });
  const holder = await app.holder({ runId: 'a' });
  const [first] = [holder.sse(EVENTS), holder.ws(EVENTS)];
  await expect.poll(() => app.server.subscriptionCount).toBe(2);
  const third = holder.sse(EVENTS);
  await expect.poll(() => limitOf(third)).toBe('tokenSubscriptions');
  (await app.holder({ runId: 'a' })).ws(EVENTS);
  await expect.poll(() => app.server.subscriptionCount).toBe(3);
  first.stop();
  await expect.poll(() => app.server.subscriptionCount).toBe(2);
  holder.ws(EVENTS);
  await expect.poll(() => app.server.subscriptionCount).toBe(3);
  const socket = holder.ws(EVENTS);
  await expect.poll(() => socket.errors?.reason).toBe('LIMIT_EXCEEDED: tokenSubscriptions');
});

test("a holder's cost limit is smaller than the server's", async () => {
  const app = await startApp();
  const document = `{ ${Array.from({ length: 21 }, (_, index) => `a${index}: runs { totalCount }`).join(' ')} }`;
  expect(limitOf(await (await app.holder({ runId: 'a' })).post(document))).toBe('queryCost');
  expect((await app.query(document)).a20).toEqual({ totalCount: 0 });
});

test('a holder that does not read its answers gets no more until it does', async () => {
  const app = await startApp();
  await app.publish([{ type: 'step', runId: 'a', details: { content: 'x'.repeat(7_000_000) } }]);
  const holder = await app.holder({ runId: 'a' });
  const unread = [];
  for (let count = 0; count < 2; count++) {
    const asking = request(`${app.url}/graphql`, {
      method: 'POST',
      agent: false,
      headers: { ...holder.headers, 'content-type': 'application/json' },
    });
    onTestFinished(() => void asking.destroy());
    asking
      .on('error', () => {})
      .end(JSON.stringify({ query: '{ events { nodes { a: details b: details } } }' }));
    unread.push((await once(asking, 'response'))[0]);
  }
  expect(limitOf(await holder.post('{ headCursor }'))).toBe('tokenBytes');
  for (const response of unread) response.resume();
  await expect.poll(async () => (await holder.post('{ headCursor }')).status).toBe(200);
});

test("another's delivery overtakes those of a holder that has all the costly subscriptions it may", async () => {
  const app = await startApp();
  const [heavy, light] = [await app.holder({ runId: 'heavy' }), await app.holder({ runId: 'light' })];
  const fields = Array.from({ length: 100 }, (_, index) => `f${index}: formatted`).join(' ');
  const costly = Array.from({ length: 50 }, (_, index) =>
    heavy.sse(`subscription { s${index}: events { ${fields} } }`),
  );
  const inbox = light.ws(EVENTS);
  await expect.poll(() => app.server.subscriptionCount).toBe(51);
  await app.publish([
    ...Array(100).fill({ type: 'step', runId: 'heavy' }),
    { id: 'mine', type: 'step', runId: 'light' },
  ]);
  await expect.poll(() => idsOf(inbox.items)).toEqual(['mine']);
  expect(costly.filter(({ items }) => items.length === 100).length).toBeLessThan(5);
});
