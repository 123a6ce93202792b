import { EventailError } from '../core/errors.js';
import { pause } from '../core/scheduler.js';
import { type Delivery, Group, type Host, type Member } from './group.js';
import { StateFeed } from './state-feed.js';
import type { StateTopic } from './topic.js';

/** A member that is owed this many states is told to subscribe again. */
const MOST_OWED = 100_000;
const OWED_AT_ONCE = 64;

/** A member whose sink is full stays. It is owed the last state of each thing, and gets those when it can. */
export class StateGroup<Item> extends Group<Item> {
  readonly #idOf: (item: Item) => string;
  readonly #owed = new Map<Member, Map<string, Item>>();
  /** Members that came after the items in hand were read, and so have those states or later ones. */
  readonly #newcomers = new Set<Member>();

  constructor(host: Host, delivery: Delivery, topic: StateTopic<Item>) {
    super(host, delivery, new StateFeed(host.store, topic));
    this.#idOf = topic.idOf;
  }

  /** A watch remembers what it has reported, so the two must have reported the same state of the store. */
  canTakeOver(): boolean {
    return this.feed.idle;
  }

  override add(member: Member): void {
    super.add(member);
    this.#newcomers.add(member);
  }

  override remove(member: Member): void {
    super.remove(member);
    this.#newcomers.delete(member);
    this.#owed.delete(member);
  }

  protected override isLevel(member: Member): boolean {
    return !this.#owed.has(member);
  }

  protected async pass(): Promise<void> {
    this.#newcomers.clear();
    const read = await this.feed.read();
    const { through } = this.feed;
    await this.renderAll(read, (items, results, isLast) => {
      const position = isLast && !this.host.store.follower.hasGap ? through : -1;
      const cursorAt = (index: number) =>
        position >= 0 && index === results.length - 1 ? this.cursors.encode(position) : null;
      const batch = { results, cursorAt, encoded: {} };
      for (const member of this.members) {
        if (this.#newcomers.has(member)) continue;
        if (this.#owed.has(member) || this.cannotTake(member, results)) this.#owe(member, items);
        else member.sink.send(batch);
      }
    });
  }

  #owe(member: Member, items: readonly Item[]): void {
    const owed = this.#owed.get(member) ?? new Map<string, Item>();
    const isFirst = !this.#owed.has(member);
    this.#owed.set(member, owed);
    for (const item of items) owed.set(this.#idOf(item), item);
    if (owed.size > MOST_OWED) {
      const message = 'This subscriber has fallen too far behind. Subscribe again.';
      this.fail(member, new EventailError('STORE_UNAVAILABLE', message));
    } else if (isFirst) this.#repay(member, owed).catch((error) => this.fail(member, error));
  }

  async #repay(member: Member, owed: Map<string, Item>): Promise<void> {
    const { sink } = member;
    const stays = () => this.members.has(member);
    while (owed.size > 0 && stays()) {
      while (sink.full && stays()) await sink.drained();
      await pause();
      const items: Item[] = [];
      for (const [id, item] of owed) {
        owed.delete(id);
        if (items.push(item) === OWED_AT_ONCE) break;
      }
      await this.renderAll(items, (_, results) => {
        if (stays()) sink.send({ results, cursorAt: () => null, encoded: {} });
      });
    }
    this.#owed.delete(member);
    if (this.failure && stays()) this.fail(member, this.failure.error);
  }
}
