import { pause } from '../core/scheduler.js';
import { Semaphore } from '../core/semaphore.js';
import type { CursorValue } from '../store/cursor-value.js';
import type { Store } from '../store/store.js';
import { EventGroup, type EventHost } from './event-group.js';
import type { Feeds } from './feeds.js';
import type { Delivery, Group, Member } from './group.js';
import type { Sink } from './sink.js';
import { StateGroup } from './state-group.js';
import type { Topic } from './topic.js';

/** How often subscribers that have had nothing are told how far the log has come. */
const PROGRESS_MS = 10_000;
/** Each replay holds about a megabyte of bodies while it has a permit. */
const REPLAYS_AT_ONCE = 16;

export interface Subscription extends Delivery {
  topic: Topic;
  sink: Sink;
}

/** Fans out. Subscribers that have caught up share one feed, one execution and one serialisation per key. */
export class Hub implements EventHost {
  readonly replays = new Semaphore(REPLAYS_AT_ONCE);
  readonly #shared = new Map<string, Group<unknown>>();
  readonly #members = new Set<Member>();
  readonly #timer = setInterval(() => this.tellProgress(), PROGRESS_MS).unref();
  readonly #bySink = new WeakMap<Sink, Member>();
  #expiryIsTold = true;

  constructor(
    readonly store: Store,
    private readonly feeds: Feeds,
  ) {
    store.follower.on('expired', () => this.#tellOfExpiry());
  }

  get groupCount(): number {
    return this.#shared.size;
  }

  /**
   * Returns the function that unsubscribes, which must also be called after a failure.
   * The sink hears nothing before this returns. Throws if the topic's cursor has expired.
   */
  subscribe({ topic, sink, ...delivery }: Subscription): () => void {
    const { position: told = -1, sortKey } = topic.after ?? {};
    const member: Member = { sink, group: null, position: 0, backlog: 0, told, sortKey: () => sortKey };
    this.#open(member, topic, delivery);
    this.#members.add(member);
    this.#bySink.set(sink, member);
    return () => {
      this.#members.delete(member);
      member.group?.remove(member);
    };
  }

  /** Where a subscriber would resume that has all that its sink was sent. Null if that is not known at present. */
  placeOf(sink: Sink): CursorValue | null {
    const { follower, model } = this.store;
    const member = this.#bySink.get(sink);
    const place = member?.group?.placeOf(member);
    if (!place || follower.hasGap || place.position > model.head) return null;
    return { ...place, stamp: follower.clock.stampAt(place.position), score: null };
  }

  /** Gives a newer cursor to each subscriber whose last one lies before a position. */
  async tellProgress(before = Number.POSITIVE_INFINITY): Promise<void> {
    for (const member of this.#members) {
      // What was in a gap may have been erased unseen, so no cursor may pass it until that is known.
      if (member.told >= before || this.store.follower.hasGap) continue;
      member.group?.tellProgress(member);
      const paused = pause();
      if (paused) await paused;
    }
  }

  share(group: Group<unknown>): void {
    const shared = this.#shared.get(group.key);
    if (!shared) {
      group.shared = true;
      this.#shared.set(group.key, group);
    } else if (shared.canTakeOver(group)) {
      for (const member of group.members) {
        member.position = group.feed.through;
        member.backlog = 0;
        group.remove(member);
        shared.add(member);
      }
    }
  }

  closed(group: Group<unknown>): void {
    if (group.shared) this.#shared.delete(group.key);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #open(member: Member, topic: Topic, delivery: Delivery): void {
    const group: Group<unknown> =
      topic.kind === 'states'
        ? new StateGroup(this, delivery, topic)
        : new EventGroup(this, delivery, this.feeds.events(topic), (leaver, after) =>
            this.#open(leaver, { ...topic, after }, delivery),
          );
    group.add(member);
    group.serve();
  }

  /** A cursor that retention has passed may be refused, so its holder gets a new one without waiting for the timer. */
  #tellOfExpiry(): void {
    if (!this.#expiryIsTold) return;
    this.#expiryIsTold = false;
    setImmediate(() => {
      this.#expiryIsTold = true;
      void this.tellProgress(this.store.follower.expiry.through);
    });
  }
}
