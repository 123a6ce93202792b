import { pause, type Requester } from '../core/scheduler.js';
import type { ErasableRun, EventRecord, ReadModel } from '../event-system/index.js';
import { compileFilter } from '../events/filter.js';
import type { Change } from '../log/log.js';
import { BLOCKED_SECONDS, type Blocklist } from './blocklist.js';
import { encodeTombstone } from './entry-codec.js';
import { Traits } from './expiry.js';
import { hashId } from './id-set.js';
import type { Orphan, Orphans } from './orphans.js';
import type { Remover } from './remover.js';
import type { TaskRunner } from './task-runner.js';
import type { Writer } from './writer.js';

/** A tombstone takes on no more once it names this many events, so that publishing goes on in between. */
export const TOMBSTONE_EVENTS = 1000;
/** Erased events are removed from the log once there are this many, which bounds the list of them. */
const REMOVAL_EVENTS = 200_000;

/** For what is read under the write lock, which other requests wait for. */
export const URGENT = { aborted: false, priority: 'urgent' } as const;

/** The parts of the store that work out and commit a tombstone. */
export interface ErasingParts extends Pick<TaskRunner, 'run'> {
  readonly model: ReadModel;
  readonly writer: Writer;
  readonly remover: Remover;
  readonly blocklist: Blocklist;
  readonly orphans: Orphans;
  /** See `Evictor.keepUp`. What a tombstone reloads and does not erase must leave memory again. */
  keepUp(): Promise<void> | undefined;
}

/** What one tombstone says. */
export class Erasure {
  /** How many events it erases. */
  events = 0;
  /** The first position of each run, by id. */
  readonly runs = new Map<string, number>();
  readonly orphans: Orphan[] = [];
  readonly #runless: number[] = [];
  #runlessThrough = 0;
  readonly #blocks = { runs: '', parents: '' };
  /** Only what expires has any. */
  readonly #traits = new Traits();

  /** @param traits Of its events, if it has expired. */
  addRun({ id, firstPosition, eventCount }: ErasableRun, traits?: Traits): void {
    this.runs.set(id, firstPosition);
    this.events += eventCount;
    if (traits) this.#traits.merge(traits);
  }

  addRunless(events: readonly EventRecord[]): void {
    for (const { position } of events) this.#runless.push(position);
    this.events += events.length;
  }

  /** @param events The oldest of those without a run. */
  expireRunless(events: readonly EventRecord[]): void {
    this.#traits.add(events);
    this.events += events.length;
    this.#runlessThrough = events.at(-1)?.position ?? 0;
  }

  blockRun(id: string): void {
    this.#blocks.runs += hashId(id);
  }

  /** @param hashes From `parentHashes`. */
  blockParents(hashes: string): void {
    this.#blocks.parents += hashes;
  }

  toChange(): Change {
    const isBlocking = Boolean(this.#blocks.runs || this.#blocks.parents);
    if (this.events === 0 && !isBlocking) return { entries: [] };
    const expiredThrough = this.#traits.through;
    const header = encodeTombstone({
      runs: [...this.runs.values()],
      runlessThrough: this.#runlessThrough,
      expiredThrough,
      traits: expiredThrough ? this.#traits.toList() : undefined,
      runless: this.#runless.length > 0 ? this.#runless : undefined,
      blocks: isBlocking
        ? { ...this.#blocks, until: Math.ceil(Date.now() / 1000) + BLOCKED_SECONDS }
        : undefined,
      orphans: this.orphans.length > 0 ? this.orphans : undefined,
    });
    return { entries: [{ header, body: 'null' }] };
  }
}

/** Commits a tombstone that `fill` works out under the write lock. Its events are hidden from then on. */
export async function commitErasure(
  { writer, remover, keepUp }: ErasingParts,
  fill: (erasure: Erasure) => Promise<void>,
): Promise<Erasure> {
  const erasure = new Erasure();
  if (remover.backlog >= REMOVAL_EVENTS) await remover.finish();
  await keepUp();
  await writer.change(async () => {
    await fill(erasure);
    return erasure.toChange();
  });
  return erasure;
}

/** A run's events after a position, in log order, a page at a time. */
export async function* eventsOfRun(store: ErasingParts, runId: string, after: number, requester?: Requester) {
  const selection = { filter: compileFilter({ runId }), order: 'RECEIVED', head: store.model.head } as const;
  for (let position = after; ; await pause(requester?.priority)) {
    const from = { time: 0, position };
    const events = await store.run(store.model.events.find(selection, { from }, TOMBSTONE_EVENTS), requester);
    yield events;
    if (events.length < TOMBSTONE_EVENTS) return;
    position = (events.at(-1) as EventRecord).position;
  }
}
