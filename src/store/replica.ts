import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../log/log.js';
import type { Header } from '../system/header.js';
import { ReadModel } from '../system/read-model.js';
import { decodeEntry, type Tombstone } from './entry-codec.js';
import { pause } from './scheduler.js';
import { unavailable } from './unavailable.js';

const READ_ENTRIES = 2000;
const RETRY_MS = 250;

interface ReplicaEvents {
  /** Committed entries have become visible. The list holds the events among them. */
  applied: [events: Header[]];
  /**
   * Events were erased. If retention took them, `expiredThrough` is the highest of their positions, and
   * `unseen` says that some may have gone before this server, cut off from the log, could read them.
   */
  erased: [expiredThrough: number, unseen: boolean];
}

/** Keeps a read model equal to the log: at start, after this server's commits and after other servers'. */
export class Replica extends EventEmitter<ReplicaEvents> {
  readonly model = new ReadModel();
  /** Retention has erased events up to this position. */
  expiredThrough = 0;
  /** The latest `receivedAt`. */
  receivedAt = 0;
  readonly #log: Log;
  #following = false;
  #woken = false;
  #closed = false;
  /** The first gap in the present catch-up. The tombstone that explains it comes before the head. */
  #skipped = Number.POSITIVE_INFINITY;

  constructor(log: Log) {
    super();
    this.#log = log;
  }

  /** Applies entries in log order. Those applied already are passed over, so readers and the writer may race. */
  apply(entries: readonly (Header | Tombstone)[]): void {
    const { model } = this;
    const events: Header[] = [];
    const before = model.head;
    for (const entry of entries) {
      if (entry.position <= model.head) continue;
      if (entry.position > model.head + 1) this.#skipped = Math.min(this.#skipped, model.head + 1);
      if ('id' in entry) {
        model.add(entry);
        this.receivedAt = entry.receivedAt;
        events.push(entry);
      } else {
        // Subscribers must know of these before they can tell whether the erasure took something of theirs.
        if (events.length > 0) this.emit('applied', events.splice(0));
        this.#erase(entry);
      }
    }
    if (model.head > before) this.emit('applied', events);
  }

  /** Reads the log until a position, by default its head, is applied. It ends early at the head. */
  async catchUp(position = Number.POSITIVE_INFINITY): Promise<void> {
    while (this.model.head < position) {
      const entries = await this.#log
        .read(this.model.head, READ_ENTRIES)
        .catch((error) => Promise.reject(unavailable(error)));
      this.apply(entries.map((entry) => decodeEntry(entry.position, entry.header)));
      if (entries.length < READ_ENTRIES) {
        this.#skipped = Number.POSITIVE_INFINITY;
        return;
      }
      await pause();
    }
  }

  /** Catches up in the background, and keeps trying while the log is down. */
  async wake(): Promise<void> {
    this.#woken = true;
    if (this.#following) return;
    this.#following = true;
    while (this.#woken && !this.#closed) {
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

  #erase({ position, runs, runlessThrough, expiredThrough }: Tombstone): void {
    const { model } = this;
    model.head = position;
    for (const first of runs) {
      const row = model.rowAt(first);
      if (row) model.erase(model.runOf(row));
    }
    const runless = model.runs.get(null);
    if (runless && runlessThrough) model.erase(runless, runlessThrough);
    this.expiredThrough = Math.max(this.expiredThrough, expiredThrough);
    this.emit('erased', expiredThrough, this.#skipped <= expiredThrough);
  }
}
