import { pause } from '../core/scheduler.js';
import type { ErasableRun, EventRecord, ReadModel } from '../event-system/index.js';
import { compileFilter } from '../events/filter.js';
import type { Change } from '../log/log.js';
import { encodeTombstone } from './entry-codec.js';
import { Traits } from './expiry.js';
import type { Store } from './store.js';

/** A tombstone takes on no more once it names this many events, so that publishing goes on in between. */
const TOMBSTONE_EVENTS = 1000;
/** Each of a user's runs may be in another volume, and all their sheets should fit the cache. */
const TOMBSTONE_RUNS = 64;
/** Retention looks for this many runs at a time. */
const EXPIRED_RUNS = 4096;
const URGENT = { aborted: false, priority: 'urgent' } as const;
/** Erased events are removed from the log once there are this many, which bounds the list of them. */
const REMOVAL_EVENTS = 200_000;

export interface Erased {
  runs: number;
  events: number;
}

/** What one tombstone erases. */
class Erasure {
  events = 0;
  readonly runs: number[] = [];
  #runlessThrough = 0;
  /** Only retention has any. */
  readonly #traits = new Traits();

  constructor(private readonly model: ReadModel) {}

  addRun(run: ErasableRun | null, traits?: Traits): void {
    if (!run) return;
    this.runs.push(run.firstPosition);
    this.events += run.eventCount;
    if (traits) this.#traits.merge(traits);
  }

  /** Expires the oldest events without a run, up to a position, while there is room. */
  addRunless(through: number): void {
    const events = this.model.erasing.runless(through, TOMBSTONE_EVENTS - this.events);
    this.#traits.add(events);
    this.events += events.length;
    this.#runlessThrough = events.at(-1)?.position ?? 0;
  }

  toChange(head: number): Change {
    if (this.events === 0) return { entries: [] };
    const expiredThrough = this.#traits.through;
    const header = encodeTombstone({
      position: head + 1,
      runs: this.runs,
      runlessThrough: this.#runlessThrough,
      expiredThrough,
      traits: expiredThrough ? this.#traits.toList() : undefined,
    });
    return { entries: [{ header, body: 'null' }] };
  }
}

const runOf = (store: Store, id: string) => store.run(store.model.erasing.run(id), URGENT);

/** Commits a tombstone that `choose` fills under the write lock. Its events are hidden from then on. */
async function commit(
  { writer, model, remover }: Store,
  choose: (erasure: Erasure) => Promise<void>,
): Promise<Erasure> {
  const erasure = new Erasure(model);
  if (remover.backlog >= REMOVAL_EVENTS) await remover.finish();
  await writer.change(async (head) => {
    await choose(erasure);
    return erasure.toChange(head);
  });
  return erasure;
}

/** Erases runs in the order given, a few in each commit. `beforeCommit` may throw to stop it. */
export async function eraseRuns(
  store: Store,
  ids: readonly string[],
  beforeCommit: () => void,
): Promise<Erased> {
  const erased = { runs: 0, events: 0 };
  for (let next = 0; next < ids.length; await pause()) {
    beforeCommit();
    // Chosen before the write lock is taken, so that what must be fetched from the shelf is at hand under it.
    const chosen: string[] = [];
    for (let count = 0; next < ids.length && count < TOMBSTONE_EVENTS && chosen.length < TOMBSTONE_RUNS; ) {
      chosen.push(ids[next] as string);
      count += (await runOf(store, ids[next++] as string))?.eventCount ?? 0;
    }
    const { runs, events } = await commit(store, async (erasure) => {
      // Another server may have erased a run since it was chosen.
      for (const id of chosen) erasure.addRun(await runOf(store, id));
    });
    erased.runs += runs.length;
    erased.events += events;
  }
  await store.remover.finish();
  return erased;
}

/** Read before the write lock is taken, since a run may be very long. */
async function traitsOf(store: Store, runId: string): Promise<Traits> {
  const traits = new Traits();
  const selection = { filter: compileFilter({ runId }), order: 'RECEIVED', head: store.model.head } as const;
  for (let events: EventRecord[] | undefined; !events || events.length === TOMBSTONE_EVENTS; await pause()) {
    const from = { time: 0, position: traits.through };
    events = await store.run(store.model.events.find(selection, { from }, TOMBSTONE_EVENTS));
    traits.add(events);
  }
  return traits;
}

/**
 * Erases the runs that have received nothing after a position, and the events without a run up to it.
 * It stops between commits once `stopped` says so. Returns how many events were erased.
 */
export async function eraseExpired(store: Store, through: number, stopped: () => boolean): Promise<number> {
  const { erasing } = store.model;
  const chosen: { run: ErasableRun; traits: Traits }[] = [];
  let [chosenEvents, erased] = [0, 0];
  const sweep = async () => {
    const { events } = await commit(store, async (erasure) => {
      for (const { run, traits } of chosen.splice(0)) {
        // A run may have received an event, or been erased by another server, since it was chosen.
        const now = await runOf(store, run.id);
        if (now?.firstPosition === run.firstPosition && now.eventCount === run.eventCount)
          erasure.addRun(run, traits);
      }
      erasure.addRunless(through);
    });
    erased += events;
    chosenEvents = 0;
    await pause();
  };

  for (let more = true; more && !stopped(); ) {
    const runs = await store.run(erasing.expired(through, EXPIRED_RUNS));
    for (const run of runs) {
      if (stopped()) break;
      await pause();
      chosen.push({ run, traits: await traitsOf(store, run.id) });
      chosenEvents += run.eventCount;
      if (chosenEvents >= TOMBSTONE_EVENTS) await sweep();
    }
    more = runs.length >= EXPIRED_RUNS;
    if (more && chosen.length > 0 && !stopped()) await sweep();
  }
  while (!stopped() && (chosen.length > 0 || erasing.runless(through, 1).length > 0)) await sweep();
  if (!stopped()) await store.remover.finish();
  return erased;
}
