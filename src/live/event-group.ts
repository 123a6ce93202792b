import type { Semaphore } from '../core/semaphore.js';
import { type EventRecord, logKey } from '../event-system/index.js';
import type { CursorValue } from '../store/cursors.js';
import type { EventFeed } from './event-feed.js';
import { type Delivery, Group, type Host, type Member, type Place } from './group.js';
import type { Batch } from './sink.js';

export interface EventHost extends Host {
  readonly replays: Semaphore;
}

/** The position at which an event is due: its own, unless it had to wait. */
const dueAt = (event: EventRecord) => event.dueAt ?? event.position;

/** A member whose sink is full leaves, reads on from its own position in a group of its own, and comes back. */
export class EventGroup extends Group<EventRecord> {
  /** The feed's `checked` from before the items in hand were read. */
  #checked = 0;

  /** @param goOnAlone Opens a group for a member that has left. It throws if retention has overtaken that member. */
  constructor(
    protected override readonly host: EventHost,
    delivery: Delivery,
    override readonly feed: EventFeed,
    private readonly goOnAlone: (member: Member, after: CursorValue) => void,
  ) {
    super(host, delivery, feed);
  }

  /** It may be further back than the newcomer, which then skips what it has. */
  canTakeOver(from: Group<EventRecord>): boolean {
    return this.feed.through <= from.feed.through;
  }

  override placeOf(member: Member): Place {
    const position = super.placeOf(member)?.position ?? 0;
    const checked = this.hasItemsInHand ? this.#checked : this.feed.checked;
    if (member.position < position) return { position, backlog: 0, checked };
    return { position: member.position, backlog: member.backlog, checked };
  }

  protected pass(): Promise<void> | undefined {
    return this.feed.priority === 'urgent' ? this.#pass() : this.host.replays.run(async () => this.#pass());
  }

  #pass(): Promise<void> | undefined {
    if (this.feed.aborted) return undefined;
    this.#checked = this.feed.checked;
    const checked = this.host.store.follower.expiry.latest;
    const deliver = (events: EventRecord[], results: string[]) => this.#deliver(events, results, checked);
    const read = this.feed.read();
    return read instanceof Promise
      ? read.then((events) => this.renderAll(events, deliver))
      : this.renderAll(read, deliver);
  }

  #deliver(events: EventRecord[], results: string[], checked: number): void {
    const first = dueAt(events[0] as EventRecord);
    const last = dueAt(events.at(-1) as EventRecord);
    const end = logKey(events.at(-1) as EventRecord);
    const sortKey = this.cursors.sortKeyOf(events.at(-1) as EventRecord);
    const batch = this.#batch(events, results);
    for (const member of this.members) {
      const { position, sink } = member;
      if (position >= last) continue;
      if (this.cannotTake(member, results)) {
        this.#letGo(member, Math.max(position, first - 1), checked);
        continue;
      }
      member.position = member.told = end.position;
      member.backlog = end.time;
      member.sortKey = sortKey;
      if (position < first) sink.send(batch);
      else {
        const from = events.findIndex((event) => dueAt(event) > position);
        sink.send(this.#batch(events.slice(from), results.slice(from)));
      }
    }
  }

  #batch(events: EventRecord[], results: string[]): Batch {
    const { cursors } = this;
    return { results, cursorAt: (index) => cursors.of(events[index] as EventRecord), encoded: {} };
  }

  #letGo(member: Member, position: number, checked: number): void {
    this.remove(member);
    const backlog = position === member.position ? member.backlog : 0;
    try {
      this.goOnAlone(member, { position, backlog, checked, stamp: Number.POSITIVE_INFINITY, score: null });
    } catch (error) {
      member.sink.fail(error);
    }
  }
}
