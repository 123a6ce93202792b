import { expect, test } from 'vitest';
import { Share } from '../../src/live/share.js';

const URGENT = { aborted: false, priority: 'urgent' };

function work(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

test("deliveries leave the urgent lane once they have had their share, and another's stay in it", async () => {
  const order = [];
  const render = (name, ms) =>
    new Share().paced(() => {
      work(ms);
      order.push(name);
      return name;
    });
  const [heavy, light] = [render('heavy', 10), render('light', 0)];
  const results = await Promise.all([heavy, heavy, heavy, light].map((each) => each(null, URGENT)));
  expect(results).toEqual(['heavy', 'heavy', 'heavy', 'light']);
  expect(order).toEqual(['heavy', 'light', 'heavy', 'heavy']);
});

test('a read that spends the share goes on in the background, and the next pauses before it begins', () => {
  const share = new Share();
  const requester = share.requester(URGENT);
  function* read() {
    work(10);
    return yield ['wanted'];
  }
  const first = share.timed(read());
  expect(requester.priority).toBe('urgent');
  expect(first.next().value).toEqual(['wanted']);
  expect(requester.priority).toBe('background');
  expect(share.timed(read()).next()).toEqual({ done: false, value: undefined });
  expect(first.next(['body'])).toEqual({ done: true, value: ['body'] });
});
