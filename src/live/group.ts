import { pause, type Requester } from '../core/scheduler.js';
import type { Store } from '../store/store.js';
import { type Feed, sitOut } from './feed.js';
import type { Sink } from './sink.js';

/** Results are sent once they add up to this many characters. */
const BATCH_LENGTH = 256 * 1024;

/** Executes a subscription for one item and serialises the result. Null means that the item has been erased. */
export type Render = (item: unknown, requester: Requester) => string | null | Promise<string | null>;

export interface Member {
  readonly sink: Sink;
  group: Group<unknown> | null;
  /** It has been sent all up to this position. */
  position: number;
  /** And this much of what arrives late just before the next one. See `CursorValue.backlog`. */
  backlog: number;
  /** The position of the last cursor that it was given. */
  told: number;
}

/** What a group needs of the hub. */
export interface Host {
  readonly store: Store;
  /** Offers a group that has caught up for sharing. The hub shares it, moves its member to another, or leaves it be. */
  share(group: Group<unknown>): void;
  /** The group has no members any more. */
  closed(group: Group<unknown>): void;
}

/**
 * One feed, executed once for all its members. Each subscriber begins in a group of its own, which reads at
 * that subscriber's pace. A shared group never waits for a member.
 */
export abstract class Group<Item> {
  readonly members = new Set<Member>();
  shared = false;
  /** While it has items in hand, the position that its feed had before them. */
  #before: number | null = null;

  /** @param key Equal for subscriptions whose results for any item are equal. */
  constructor(
    protected readonly host: Host,
    readonly key: string,
    protected readonly render: Render,
    readonly feed: Feed<Item>,
  ) {}

  /** Whether the member of a group that has caught up can go on in this one, without a gap or a step back. */
  abstract canTakeOver(from: Group<Item>): boolean;

  /** Reads from the feed once, and sends the results. */
  protected abstract pass(): Promise<void>;

  /** Whether the member has all that the group has sent. */
  protected isLevel(_member: Member): boolean {
    return true;
  }

  add(member: Member): void {
    this.members.add(member);
    member.group = this;
  }

  remove(member: Member): void {
    member.group = null;
    if (!this.members.delete(member) || this.members.size > 0) return;
    this.feed.close();
    this.host.closed(this);
  }

  /** Tells a member how far it has come, unless it knows. */
  tellProgress(member: Member): void {
    const position = this.#before ?? this.feed.through;
    if (position <= member.told || member.sink.full || !this.isLevel(member)) return;
    member.told = position;
    member.sink.progress(this.host.store.cursors.encode(position));
  }

  /** Delivers until the last member has left. */
  async serve(): Promise<void> {
    const { feed } = this;
    try {
      while (!feed.aborted) {
        if (feed.idle) {
          feed.priority = 'urgent';
          if (!this.shared) this.host.share(this);
          if (!feed.aborted) await feed.woken();
        } else await pause(feed.priority);
        if (!this.shared)
          for (const { sink } of this.members) while (sink.full && !feed.aborted) await sink.drained();
        if (feed.aborted || feed.idle) continue;
        this.#before = feed.through;
        try {
          await this.pass();
        } catch (error) {
          await sitOut(error);
        } finally {
          feed.release();
        }
        this.#before = null;
      }
    } catch (error) {
      for (const member of this.members) this.fail(member, error);
    }
  }

  /** Whether a shared group must pass a member over, for want of room in its socket or in the server. */
  protected cannotTake({ sink }: Member, results: readonly string[]): boolean {
    if (!this.shared) return false;
    const { length } = results[results.length - 1] as string;
    return sink.full || (length >= BATCH_LENGTH && !this.host.store.budget.hasRoom(length));
  }

  protected fail(member: Member, error: unknown): void {
    this.remove(member);
    member.sink.fail(error);
  }

  /** Executes items in order, and hands over their results in batches of bounded size. */
  protected async renderAll(
    items: readonly Item[],
    deliver: (items: Item[], results: string[], isLast: boolean) => void,
  ): Promise<void> {
    const { feed } = this;
    let kept: Item[] = [];
    let results: string[] = [];
    let length = 0;
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Item;
      let result = this.render(item, feed);
      if (result instanceof Promise) {
        // It may be waiting for room of its own, and two claims could wait for each other.
        feed.release();
        result = await result;
      }
      if (feed.aborted) return;
      if (result !== null) {
        kept.push(item);
        results.push(result);
        length += result.length;
      }
      const isLast = index === items.length - 1;
      if (length >= BATCH_LENGTH || (isLast && length > 0)) {
        deliver(kept, results, isLast);
        kept = [];
        results = [];
        length = 0;
      }
      const paused = isLast ? undefined : pause(feed.priority);
      if (paused) await paused;
    }
  }
}
