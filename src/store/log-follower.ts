import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventailError } from '../core/errors.js';
import { Mutex } from '../core/mutex.js';
import type { PositionSet } from '../core/position-set.js';
import { pause } from '../core/scheduler.js';
import { SharedStep } from '../core/shared-step.js';
import type { Header, ReadModel, Task } from '../event-system/index.js';
import { CommitClock } from './commit-clock.js';
import { decodeEntry, type StampedHeader, type StoredHeader, type Tombstone } from './entry-codec.js';
import { Expiry } from './expiry.js';
import type { History } from './history/history.js';
import { reread } from './rereading.js';
import { wasRolledBack } from './rollback.js';
import type { TaskRunner } from './task-runner.js';
import { asUnavailable, unavailable } from './unavailable.js';

const READ_ENTRIES = 2000;
const RETRY_MS = 250;
/** A server is near the head if this many reads get it there. */
const NEAR_STRETCHES = 8;
/** How long catching up may take under the write lock. */
const LOCKED_MS = 250;
const URGENT = { aborted: false, priority: 'urgent' } as const;

interface FollowerEvents {
  /** Committed entries have become visible. The list holds the events among them. */
  applied: [events: Header[]];
  /** Events were erased. */
  erased: [tombstone: Tombstone];
  /** It was retention that erased them. From `unseenFrom` on, some may have gone before this server could read them. */
  expired: [unseenFrom: number];
  /** Reading the log has begun to fail. */
  failed: [cause: unknown];
  /** The log no longer holds what was read from it. Only a restart mends that. */
  diverged: [error: EventailError];
}

export type Entry = StampedHeader | Tombstone;

type BringBack = (() => void) | null;

/** What one read of the log has applied. */
interface Stretch {
  /** Those of its headers that an earlier release had read. */
  outdated: StoredHeader[];
  /** Whether it reached the head. */
  isLast: boolean;
}

/** Keeps a read model equal to the log: at start, after this server's commits and after other servers'. */
export class LogFollower extends EventEmitter<FollowerEvents> {
  readonly expiry: Expiry;
  readonly clock: CommitClock;
  /** False from a failed read until the next that succeeds. */
  healthy = true;
  /** Called before reading on, if the last read brought something new. It must not wait for the log to be read. */
  makeRoom: ((isBehind: boolean) => Promise<void>) | undefined;
  readonly #log: History;
  /** All who catch up share the reads, so the log is read once, and no faster than there is room for it. */
  readonly #stretches = new SharedStep(() => this.#applyNextStretch());
  /** How many entries the last read brought. */
  #lastRead = 0;
  /** Taken while runs are fetched from the cold index, since later entries must wait for that. */
  readonly #mutex = new Mutex();
  #ticketsTaken = 0;
  /** While it starts, the positions that the cold index holds. */
  #evicted: PositionSet | undefined;
  /** The entry at the head. */
  #last: Entry | undefined;
  #diverged: EventailError | undefined;
  #following = false;
  #woken = false;
  #closed = false;
  /** The first gap in the present catch-up. The tombstone that explains it comes before the head. */
  #skipped = Number.POSITIVE_INFINITY;
  /** How often an event has been found missing, and how often before the last read that reached the head. */
  #missed = 0;
  #explained = 0;

  constructor(
    log: History,
    readonly model: ReadModel,
    private readonly runner: TaskRunner,
  ) {
    super();
    this.expiry = new Expiry(this.model);
    this.clock = new CommitClock(this.model);
    this.#log = log;
  }

  /** Whether events have been passed over whose tombstone may be yet to come. No cursor may pass them until it is known. */
  get hasGap(): boolean {
    return this.#skipped !== Number.POSITIVE_INFINITY || this.#missed > this.#explained;
  }

  /**
   * Applies entries in log order. Those applied already are passed over, so readers and the writer may race.
   * It returns a promise only if it has to wait for the cold index.
   */
  apply(entries: readonly Entry[]): Promise<void> | undefined {
    if (this.#ticketsTaken === 0 && !this.#applyWhatIsReady(entries)) return undefined;
    return this.betweenEntries(async () => {
      let rest = entries;
      if (this.#applyWhatIsReady(rest)) await this.#recallFor(rest);
      for (let fetching = this.#applyWhatIsReady(rest); fetching; ) {
        const bringBack = await this.runner.run(fetching, URGENT);
        if (!bringBack) rest = rest.filter(({ position }) => position > this.model.head).slice(1);
        fetching = this.#applyWhatIsReady(rest, bringBack);
      }
    });
  }

  /** Runs `work` while no entry is half applied. */
  betweenEntries<T>(work: () => Promise<T>): Promise<T> {
    this.#ticketsTaken++;
    return this.#mutex.run(work).finally(() => this.#ticketsTaken--);
  }

  /**
   * Reads all of the log that the cold index does not hold.
   * @param afterEach Called after each stretch, with those of its headers that an earlier release had read.
   */
  async start(evicted: PositionSet, afterEach: (outdated: StoredHeader[]) => Promise<void>): Promise<void> {
    this.#evicted = evicted;
    for (let more = true; more; ) {
      const { outdated, isLast } = await this.#stretches.run();
      await afterEach(outdated);
      more = !isLast;
    }
    this.#evicted = undefined;
  }

  /** Reads the log until a position, by default its head, is applied. It ends early at the head. */
  async catchUp(position = Number.POSITIVE_INFINITY): Promise<void> {
    while (this.model.head < position) if ((await this.#stretches.run()).isLast) return;
  }

  /** For a task, which must not wait long: no evicted run leaves memory until the tasks under way have ended. */
  async catchUpIfNear(): Promise<void> {
    for (let count = 0; count < NEAR_STRETCHES; count++) if ((await this.#stretches.run()).isLast) return;
    throw new EventailError('STORE_UNAVAILABLE', 'This server is catching up with the store. Try again.');
  }

  /**
   * For the holder of the write lock, whom all other servers wait for. It catches up if that is quick. If it
   * resolves to false, let go of the lock, catch up and try again.
   * @param patience How many times the usual work it may take.
   */
  async reachesSoon(head: number, patience: number): Promise<boolean> {
    if (head === this.model.head) return true;
    if (head - this.model.head > READ_ENTRIES * patience) return false;
    let timer: NodeJS.Timeout | undefined;
    const tooLate = new Promise<boolean>((resolve) => {
      timer = setTimeout(resolve, LOCKED_MS * patience, false);
    });
    return Promise.race([this.catchUp().then(() => true), tooLate]).finally(() => clearTimeout(timer));
  }

  /** Call it on finding that an event has left the log. Another server has erased it, and this one has yet to hear. */
  noteMissing(): void {
    this.#missed++;
    void this.wake();
  }

  /** Catches up in the background, and keeps trying while the log is down. */
  async wake(): Promise<void> {
    this.#woken = true;
    if (this.#following) return;
    this.#following = true;
    while (this.#woken && !this.#closed && !this.#diverged) {
      this.#woken = false;
      try {
        await this.catchUp();
      } catch {
        this.#woken = true;
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
    this.#following = false;
  }

  close(): void {
    this.#closed = true;
  }

  async #applyNextStretch(): Promise<Stretch> {
    const isBehind = this.#lastRead >= READ_ENTRIES;
    if (isBehind) await pause();
    // Each read begins with the entry at the head, which is not new.
    if (this.#lastRead > 1) await this.makeRoom?.(isBehind).catch(asUnavailable);
    const missed = this.#missed;
    const entries = await this.#read();
    const headers = entries.filter((entry) => 'id' in entry);
    const outdated = await reread(this.#log, headers).catch(asUnavailable);
    await this.apply(entries);
    this.#lastRead = entries.length;
    const isLast = entries.length < READ_ENTRIES;
    if (isLast) [this.#skipped, this.#explained] = [Number.POSITIVE_INFINITY, missed];
    return { outdated, isLast };
  }

  /** Reloads all the run groups that some entries need, which is much quicker than one by one. */
  async #recallFor(entries: readonly Entry[]): Promise<void> {
    const { model, runner } = this;
    const events = entries.filter((entry) => 'id' in entry).filter(({ position }) => position > model.head);
    const { positions } = await runner.run(model.writing.evictedFor(events, model.head + 1), URGENT);
    // The entry that a failure concerns meets it again.
    await Promise.resolve(runner.run(model.writing.recall(positions), URGENT)).catch(() => {});
  }

  /**
   * Stops at an entry that concerns runs in the cold index, and returns the task that fetches them.
   * @param bringBack What that task gave, if the first entry that is new is such a one.
   */
  #applyWhatIsReady(entries: readonly Entry[], bringBack?: BringBack): Task<BringBack> | null {
    const { model } = this;
    const events: Header[] = [];
    const before = model.head;
    let fetching: Task<BringBack> | null = null;
    for (const entry of entries) {
      if (entry.position <= model.head) continue;
      const isFetched = bringBack && model.head === before;
      fetching = isFetched ? null : model.prepare(entry);
      if (fetching) break;
      if (entry.position > model.head + 1) this.#skipped = Math.min(this.#skipped, model.head + 1);
      if (isFetched) bringBack();
      this.#last = entry;
      if ('id' in entry) {
        model.add(entry);
        this.clock.note(entry);
        events.push(entry);
      } else {
        // Subscribers must know of these before they can tell whether the erasure took something of theirs.
        if (events.length > 0) this.emit('applied', events.splice(0));
        this.#erase(entry);
      }
    }
    if (model.head !== before) {
      model.announce();
      this.emit('applied', events);
    }
    return fetching;
  }

  /** Reads on from the head entry itself, which shows whether the log has been rolled back under this server. */
  async #read(): Promise<(StoredHeader | Tombstone)[]> {
    if (this.#diverged) throw this.#diverged;
    const last = this.#last;
    const read = await this.#log
      .read(last ? last.position - 1 : 0, READ_ENTRIES, this.#evicted)
      .catch((error) => {
        if (this.healthy && !this.#closed) this.emit('failed', error);
        this.healthy = false;
        throw unavailable(error);
      });
    const entries = read.map((entry) => decodeEntry(entry.position, entry.header));
    if (last && (await wasRolledBack(this.#log, last, entries[0]).catch(asUnavailable))) this.#diverge();
    if (this.#diverged) throw this.#diverged;
    this.healthy = true;
    return entries;
  }

  #diverge(): void {
    if (this.#diverged) return;
    this.healthy = false;
    this.#diverged = new EventailError(
      'STORE_UNAVAILABLE',
      'The store has lost events that this server has read, as after a restore from a backup. Restart the server.',
    );
    this.emit('diverged', this.#diverged);
  }

  #erase(tombstone: Tombstone): void {
    this.model.erase(tombstone.position, tombstone.runs, tombstone.runlessThrough, tombstone.runless);
    this.emit('erased', tombstone);
    if (!tombstone.expiredThrough) return;
    this.expiry.add(tombstone);
    this.emit('expired', this.#skipped);
  }
}
