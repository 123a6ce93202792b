import { pause } from '../core/scheduler.js';
import type { EventRecord } from '../event-system/index.js';
import type { Store } from '../store/store.js';
import { cursorExpired, type EventFeed, type EventRequest } from './event-feed.js';
import type { Feeds } from './feeds.js';

/** Results are sent once they add up to this many characters. */
const BATCH_LENGTH = 256 * 1024;

/** Serialised results. A group's members all get the same object. */
export interface Batch {
  results: readonly string[];
  /** Sinks may keep their encoding of it here, so that it is built once. */
  encoded: unknown;
}

/** Where one subscription's results go. */
export interface Sink {
  /** Whether so much is unsent that it should be given no more for now. */
  readonly full: boolean;
  /** Resolves when it can take more, or is closed. */
  drained(): Promise<void>;
  send(batch: Batch): void;
  fail(error: unknown): void;
}

export interface Subscription extends EventRequest {
  /** Equal for subscriptions whose results for any event are equal. */
  key: string;
  /** Executes the subscription for an event and serialises the result. */
  render: (event: EventRecord) => string | Promise<string>;
  sink: Sink;
}

interface Member extends Subscription {
  /** Leaves its group, or closes its own feed. */
  leave(): void;
}

interface Group {
  feed: EventFeed;
  members: Set<Member>;
}

type Render = Subscription['render'];
type Deliver = (events: EventRecord[], results: string[]) => void;

/**
 * Fans events out. Subscribers that have caught up share one feed, one execution and one serialisation
 * per key. One whose socket is full leaves its group, reads on from its own position, and rejoins.
 */
export class Hub {
  readonly #groups = new Map<string, Group>();

  constructor(
    private readonly store: Store,
    private readonly feeds: Feeds,
  ) {}

  get groupCount(): number {
    return this.#groups.size;
  }

  /** Returns the function that unsubscribes. */
  subscribe(subscription: Subscription): () => void {
    const member = { ...subscription, leave() {} };
    void this.#catchUp(member);
    return () => member.leave();
  }

  async #catchUp(member: Member): Promise<void> {
    const { sink } = member;
    const feed = this.feeds.events({ ...member });
    member.leave = () => feed.close();
    try {
      while (!feed.caughtUp && !feed.aborted) {
        await pause();
        while (sink.full && !feed.aborted) await sink.drained();
        await this.#pass(feed, member.render, (_, results) => sink.send({ results, encoded: undefined }));
      }
      if (!feed.aborted) this.#join(member);
    } catch (error) {
      if (!feed.aborted) sink.fail(error);
    } finally {
      feed.close();
    }
  }

  /** The member has had all up to the head. Its group may be further back, so it skips what it has. */
  #join(member: Member): void {
    member.after = this.store.model.head;
    const group = this.#groups.get(member.key) ?? this.#openGroup(member);
    group.members.add(member);
    member.leave = () => {
      if (!group.members.delete(member) || group.members.size > 0) return;
      this.#groups.delete(member.key);
      group.feed.close();
    };
  }

  #openGroup({ key, filter, after, withBodies, render }: Member): Group {
    const group = { feed: this.feeds.events({ filter, after, withBodies }), members: new Set<Member>() };
    this.#groups.set(key, group);
    void this.#serve(group, render);
    return group;
  }

  async #serve({ feed, members }: Group, render: Render): Promise<void> {
    const deliver: Deliver = (events, results) => {
      const [first, last] = [(events[0] as EventRecord).position, (events.at(-1) as EventRecord).position];
      const batch = { results, encoded: undefined };
      for (const member of members) {
        if (member.after >= last) continue;
        if (member.sink.full) {
          member.leave();
          member.after = Math.max(member.after, first - 1);
          // The group has these events in hand, but a feed of its own would not find them any more.
          if (member.after < this.store.follower.expiredThrough) member.sink.fail(cursorExpired());
          else void this.#catchUp(member);
        } else if (member.after < first) {
          member.sink.send(batch);
        } else {
          const from = events.findIndex((event) => event.position > member.after);
          member.sink.send({ results: results.slice(from), encoded: undefined });
        }
      }
    };
    try {
      while (!feed.aborted) {
        await this.#pass(feed, render, deliver);
        if (!feed.caughtUp) await pause();
      }
    } catch (error) {
      for (const member of members) {
        member.leave();
        member.sink.fail(error);
      }
    }
  }

  /** Reads once from a feed, and delivers the results in batches of bounded size. */
  async #pass(feed: EventFeed, render: Render, deliver: Deliver): Promise<void> {
    const events = (await feed.next()) ?? [];
    let results: string[] = [];
    let length = 0;
    for (let index = 0; index < events.length; index++) {
      const rendered = render(events[index] as EventRecord);
      const result = typeof rendered === 'string' ? rendered : await rendered;
      if (feed.aborted) return;
      results.push(result);
      length += result.length;
      if (length >= BATCH_LENGTH || index === events.length - 1) {
        deliver(events.slice(index + 1 - results.length, index + 1), results);
        [results, length] = [[], 0];
      }
      await pause('urgent');
    }
  }
}
