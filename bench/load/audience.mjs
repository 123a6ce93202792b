import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { publishBatch, publishOne } from './publish.mjs';
import { EventSubscriber } from './subscriber.mjs';
import { Tally } from './tally.mjs';

/** Fewer than any server's backlog of connections. */
const CONNECT_AT_ONCE = 200;

/** The protocol does not acknowledge a subscription, so the server's process is asked. */
export async function untilSubscriptions(server, count) {
  const deadline = performance.now() + 30_000;
  while ((await server.call('subscriptions')) !== count) {
    if (performance.now() > deadline) throw new Error(`The server did not reach ${count} subscriptions.`);
    await sleep(5);
  }
}

/** Subscribers of one server, and the count of all their deliveries. */
export class Audience extends Tally {
  subscribers = [];
  /** The deliveries that what was published must lead to. */
  due = 0;

  /** Connects one subscriber for each entry of `sources`. */
  static async gather(server, sources, Subscriber = EventSubscriber) {
    const audience = Object.assign(new Audience(), { server });
    const before = await server.call('subscriptions');
    for (let at = 0; at < sources.length; at += CONNECT_AT_ONCE) {
      const some = sources.slice(at, at + CONNECT_AT_ONCE).map((each) => new Subscriber(audience, each));
      audience.subscribers.push(...some);
      await Promise.all(some.map(({ sent }) => sent));
    }
    await untilSubscriptions(server, before + sources.length);
    return audience;
  }

  /**
   * Publishes batches, one request at a time, until `nextBatch` gives none. At most two are undelivered,
   * which keeps a server busy and no queue overflows. Returns the number of deliveries, once all are in.
   */
  async pump(nextBatch, deliveriesPerEvent) {
    const before = this.due;
    for (let batch = nextBatch(); batch; batch = nextBatch()) {
      const earlier = this.due;
      this.due += batch.length * deliveriesPerEvent;
      await publishBatch(this.server, batch);
      await this.reach(earlier);
    }
    await this.reach(this.due);
    return this.due - before;
  }

  /** Publishes one event for all, and returns the milliseconds until the last subscriber had it. */
  async timeOne(source) {
    const events = source.take(1);
    this.due += this.subscribers.length;
    const started = performance.now();
    const [arrived] = await Promise.all([
      this.reach(this.due).then(() => performance.now()),
      publishOne(this.server, events),
    ]);
    return arrived - started;
  }

  /** Checks that each subscriber has had all its events and no more, and disconnects. */
  async dismiss() {
    // A doubled last delivery could still be on its way.
    await sleep(100);
    await this.reach(this.due);
    for (const { received, source, socket } of this.subscribers) {
      assert.equal(received, source.count, `A subscriber got ${received} of ${source.count} events.`);
      socket.close();
    }
  }
}

/** For `pump`: gives what `make` makes until the time is up. */
export function during(ms, make) {
  const end = performance.now() + ms;
  return () => (performance.now() < end ? make() : null);
}
