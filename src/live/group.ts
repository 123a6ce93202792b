import { pause } from '../core/scheduler.js';
import type { CursorValue, CursorWriter } from '../store/cursor-value.js';
import { withoutPositions } from '../store/history/damage.js';
import type { Store } from '../store/store.js';
import { type Feed, sitOut } from './feed.js';
import type { Render } from './render.js';
import type { Sink } from './sink.js';

/** Results are sent once they add up to this many characters. */
const BATCH_LENGTH = 256 * 1024;

export interface Member {
  readonly sink: Sink;
  group: Group<unknown> | null;
  /** It has been sent all up to this position. */
  position: number;
  /** How far it has been sent the earlier events of a run that joins its scope next. See `CursorValue.backlog`. */
  backlog: number;
  /** The position of the last cursor that it was given. */
  told: number;
  /** Gives what that cursor sorts by, if it is opaque. */
  sortKey: () => string | undefined;
}

/** How far a member has come. */
export type Place = Pick<CursorValue, 'position' | 'backlog' | 'checked'>;

/** How a subscription's items are written. */
export interface Delivery {
  /** Equal for subscriptions whose results for any item are equal. */
  key: string;
  render: Render;
  cursors: CursorWriter;
}

/** What a group needs of the hub. */
export interface Host {
  readonly store: Store;
  /** Offers a group that has caught up for sharing. The hub shares it, moves its member to another, or leaves it be. */
  share(group: Group<unknown>): void;
  /** The group takes no more members. */
  closed(group: Group<unknown>): void;
}

/**
 * One feed, executed once for all its members. Each subscriber begins in a group of its own, which reads at
 * that subscriber's pace. A shared group never waits for a member.
 */
export abstract class Group<Item> {
  readonly members = new Set<Member>();
  readonly key: string;
  shared = false;
  protected readonly cursors: CursorWriter;
  /** Set once the feed has failed. A member that is not level stays until it is, and then fails. */
  protected failure: { error: unknown } | null = null;
  readonly #render: Render;
  /** While it has items in hand, the position that its feed had before them. */
  #before: number | null = null;

  constructor(
    protected readonly host: Host,
    { key, render, cursors }: Delivery,
    readonly feed: Feed<Item>,
  ) {
    this.key = key;
    this.cursors = cursors;
    this.#render = render;
  }

  /** Whether the member of a group that has caught up can go on in this one, without a gap or a step back. */
  abstract canTakeOver(from: Group<Item>): boolean;

  /** Reads from the feed once, and sends the results. It returns a promise only if it has to wait. */
  protected abstract pass(): Promise<void> | undefined;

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

  /** The member has been sent all that concerns it up to here. Null if no such place is known at present. */
  placeOf(member: Member): Place | null {
    const position = this.#before ?? this.feed.through;
    return position >= 0 && this.isLevel(member) ? { position, backlog: 0, checked: 0 } : null;
  }

  protected get hasItemsInHand(): boolean {
    return this.#before !== null;
  }

  /** Tells a member how far it has come, unless it knows. */
  tellProgress(member: Member): void {
    const position = this.#before ?? this.feed.through;
    // A scoped token is told each time, or it could see from the silence that the store has had no event.
    const repeats = this.cursors.isOpaque && this.#before === null && this.feed.idle;
    const isDue = position > member.told || (repeats && position === member.told);
    if (!isDue || member.sink.full || !this.isLevel(member)) return;
    member.told = position;
    member.sink.progress?.(this.cursors.encode(position, member.sortKey()));
  }

  /**
   * Delivers until the last member has left. Thousands of groups may each wake for one event, so a pass whose
   * items and results are at hand takes no promise.
   */
  serve(): void {
    const { feed } = this;
    if (feed.aborted) return;
    if (!feed.idle) {
      void Promise.resolve(pause(feed.priority)).then(this.#step);
      return;
    }
    feed.priority = 'urgent';
    if (!this.shared) this.host.share(this);
    feed.whenWoken(this.#step);
  }

  /** Makes one pass if it can, and serves on. Returns whether that is done already. */
  readonly #step = (): boolean => {
    const { feed } = this;
    let waiting: Promise<unknown> | undefined;
    try {
      const full = this.shared || feed.aborted ? undefined : [...this.members].find(({ sink }) => sink.full);
      if (full) waiting = full.sink.drained();
      else if (!feed.aborted && !feed.idle) {
        this.#before = feed.through;
        waiting = this.pass();
      }
    } catch (error) {
      waiting = Promise.reject(error);
    }
    if (waiting)
      waiting.catch(sitOut).then(
        () => this.#afterStep(),
        (error) => this.#failAll(error),
      );
    else this.#afterStep();
    return !waiting && feed.idle;
  };

  #afterStep(): void {
    this.feed.release();
    this.#before = null;
    this.serve();
  }

  #failAll(error: unknown): void {
    this.feed.release();
    this.failure = { error };
    this.host.closed(this);
    this.shared = false;
    for (const member of this.members) if (this.isLevel(member)) this.fail(member, error);
  }

  /** Whether a shared group must pass a member over, for want of room in its socket or in the server. */
  protected cannotTake({ sink }: Member, results: readonly string[]): boolean {
    if (!this.shared) return false;
    const { length } = results[results.length - 1] as string;
    return sink.full || (length >= BATCH_LENGTH && !this.host.store.budget.hasRoom(length));
  }

  protected fail(member: Member, error: unknown): void {
    this.remove(member);
    member.sink.fail(this.cursors.isOpaque ? withoutPositions(error) : error);
  }

  /** Executes items in order, and hands over their results in batches of bounded size. It returns a promise only if it has to wait. */
  protected renderAll(
    items: readonly Item[],
    deliver: (items: Item[], results: string[], isLast: boolean) => void,
  ): Promise<void> | undefined {
    const { feed } = this;
    let next = 0;
    let kept: Item[] = [];
    let results: string[] = [];
    let length = 0;
    const add = (result: string | null) => {
      if (feed.aborted) return undefined;
      const item = items[next++] as Item;
      if (result !== null) {
        kept.push(item);
        results.push(result);
        length += result.length;
      }
      const isLast = next === items.length;
      if (length >= BATCH_LENGTH || (isLast && length > 0)) {
        deliver(kept, results, isLast);
        kept = [];
        results = [];
        length = 0;
      }
      return isLast ? undefined : pause(feed.priority);
    };
    const goOn = (): Promise<void> | undefined => {
      while (next < items.length && !feed.aborted) {
        const result = this.#render(items[next], feed);
        // It may be waiting for room of its own, and two reservations could wait for each other.
        if (result instanceof Promise) feed.release();
        const waiting = result instanceof Promise ? result.then(add) : add(result);
        if (waiting) return waiting.then(goOn);
      }
      return undefined;
    };
    return goOn();
  }
}
