import { SPAN_LOG } from '../conventions/index.js';
import { pause, type Requester } from '../core/scheduler.js';
import { now } from '../core/time.js';
import type { EventRecord, RunFilter, RunToErase } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';
import type { CompiledFilter } from '../events/filter.js';
import {
  BLOCKED_SECONDS,
  isFromAgUi,
  mayDelegate,
  parentHashes,
  scoresOf,
  shareThread,
  spared,
} from './blocklist.js';
import {
  commitErasure,
  type ErasingParts,
  type Erasure,
  eventsOfRun,
  TOMBSTONE_EVENTS,
  URGENT,
} from './erasure.js';
import { Damage } from './history/damage.js';

// Erasing on request. In each function, `beforeCommit` may throw to stop it.

/** Each of a user's runs may be in another index segment, and all their columns should fit the cache. */
const TOMBSTONE_RUNS = 64;
/** A tombstone reloads the chunks of its events, so these must lie within so many of the events without a run. */
const TOMBSTONE_REACH = 32_768;

export interface Erased {
  runs: number;
  events: number;
}

/** Erases runs in one tombstone. What it can, it reads before the write lock is taken, since a run may be very long. */
class RunEraser {
  /** For each run, the hashes of its events up to a position that a delegate may name. */
  readonly #parents = new Map<string, { hashes: string; through: number }>();

  constructor(private readonly store: ErasingParts) {}

  /** Fetches what is in the cold index, so that it is at hand under the lock. */
  async prepare(id: string): Promise<RunToErase | null> {
    const run = await this.store.run(this.store.model.erasing.run(id), URGENT);
    if (run) await this.#parentsIn(run);
    return run;
  }

  /** Adds a run alone. Of one that has ended, only late scores are blocked, so that it can be imported again. */
  async addAlone(erasure: Erasure, id: string): Promise<void> {
    const { store } = this;
    const run = await store.run(store.model.erasing.run(id), URGENT);
    if (!run) return;
    erasure.addRun(run);
    erasure.orphans.push(...(await store.run(store.orphans.leftBy(id, run.delegates), URGENT)));
    for (const delegate of run.delegates) erasure.blockRun(spared(delegate.id));
    if (run.hasEnded) erasure.blockRun(scoresOf(id));
    else await this.#block(erasure, run);
  }

  /** Adds runs with the delegates that they have by now, and blocks them all. Those that are gone are passed over. */
  async addWithDelegates(erasure: Erasure, ids: Iterable<string>): Promise<void> {
    const all = new Set(ids);
    for (const id of all) {
      const run = await this.store.run(this.store.model.erasing.run(id), URGENT);
      if (!run) continue;
      erasure.addRun(run);
      await this.#block(erasure, run);
      for (const delegate of run.delegates) all.add(delegate.id);
    }
  }

  async #block(erasure: Erasure, run: RunToErase): Promise<void> {
    erasure.blockRun(run.id);
    erasure.blockParents(await this.#parentsIn(run, URGENT));
  }

  /** A run that ended long ago gets no more delegates, which spares reading every event of an old history. */
  async #parentsIn({ id, hasEnded, lastHeard }: RunToErase, requester?: Requester): Promise<string> {
    if (hasEnded && this.store.model.receivedAtOf(lastHeard) < now() - BLOCKED_SECONDS * 1e6) return '';
    const read = this.#parents.get(id) ?? { hashes: '', through: 0 };
    this.#parents.set(id, read);
    try {
      for await (const events of eventsOfRun(this.store, id, read.through, requester)) {
        for (const event of events) if (mayDelegate(event)) read.hashes += parentHashes(event);
        read.through = events.at(-1)?.position ?? read.through;
      }
    } catch (error) {
      // A run that cannot be read must be erased all the same.
      if (!(error instanceof Damage)) throw error;
    }
    return read.hashes;
  }
}

/** Erases a run but not its delegates, and returns how many events it had. */
export async function deleteRun(store: ErasingParts, id: string, beforeCommit: () => void): Promise<number> {
  const eraser = new RunEraser(store);
  beforeCommit();
  await eraser.prepare(id);
  const { events } = await commitErasure(store, (erasure) => eraser.addAlone(erasure, id));
  await store.remover.finish();
  return events;
}

/** By id, how many events each run has that a filter erases. Delegates come first, so that a second try finds whatever is left. */
export async function runsToErase(store: ErasingParts, filter: RunFilter): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for (const each of [...(await store.run(store.orphans.filtersFor(filter))), filter])
    for (const { id, eventCount } of await store.run(store.model.runs.withDelegates(each)))
      found.set(id, eventCount);
  return found;
}

/** Erases runs in the order given, a few in each commit. */
export async function eraseRuns(
  store: ErasingParts,
  ids: readonly string[],
  beforeCommit: () => void,
): Promise<Erased> {
  const erased = { runs: 0, events: 0 };
  for (let next = 0; next < ids.length; await pause()) {
    beforeCommit();
    const eraser = new RunEraser(store);
    const chosen: string[] = [];
    for (let count = 0; next < ids.length && count < TOMBSTONE_EVENTS && chosen.length < TOMBSTONE_RUNS; ) {
      chosen.push(ids[next] as string);
      count += (await eraser.prepare(ids[next++] as string))?.eventCount ?? 0;
    }
    const { runs, events } = await commitErasure(store, (erasure) =>
      eraser.addWithDelegates(erasure, chosen),
    );
    erased.runs += runs.size;
    erased.events += events;
  }
  await store.remover.finish();
  return erased;
}

/**
 * Blocks what a commit has dropped, where that is news: the run of a late delegate, and each event that a further
 * delegate may name. Events arrive in any order, so some of such a delegate may be stored already. That is erased.
 */
export async function blockDropped(store: ErasingParts, events: readonly AgentEvent[]): Promise<void> {
  const { blocklist, model } = store;
  // These two may be dropped although the run that they name is not blocked.
  const dropped = events.filter(({ type }) => type !== 'run_score' && type !== SPAN_LOG);
  const runIds = [...new Set(dropped.map(({ runId }) => runId as string))].filter(
    (id) => !blocklist.runs.has(id),
  );
  const parents: AgentEvent[] = [];
  for (const event of dropped) {
    if (mayDelegate(event) && !blocklist.parents.has(event.id)) parents.push(event);
    await pause();
  }
  if (runIds.length + parents.length === 0) return;
  await commitErasure(store, async (erasure) => {
    const delegates = new Set(runIds);
    for (const parent of parents) {
      erasure.blockParents(parentHashes(parent));
      for (const child of await store.run(model.erasing.awaiting(parent.id), URGENT)) {
        if (isFromAgUi(parent) && shareThread(parent, child)) continue;
        if (await store.run(blocklist.opensDelegate(model, child), URGENT))
          delegates.add(child.runId as string);
      }
      await pause('urgent');
    }
    await new RunEraser(store).addWithDelegates(erasure, delegates);
    for (const id of runIds) if (!erasure.runs.has(id)) erasure.blockRun(id);
  });
}

/** Erases the events without a run that match a filter, a few in each commit. Returns how many. */
export async function eraseEvents(
  store: ErasingParts,
  filter: CompiledFilter,
  dryRun: boolean,
  beforeCommit: () => void,
): Promise<number> {
  const { events, erasing, head } = store.model;
  const matches: EventRecord[] = [];
  let count = 0;
  for (let after = 0, reach = 0, more = true; more; await pause()) {
    const positions = erasing.runless(after, head, TOMBSTONE_EVENTS);
    const selection = { filter, order: 'RECEIVED', head, within: { positions } } as const;
    matches.push(...(await store.run(events.find(selection, {}, TOMBSTONE_EVENTS))));
    after = positions.at(-1) ?? head;
    more = positions.length === TOMBSTONE_EVENTS;
    reach = matches.length > 0 ? reach + positions.length : 0;
    if (dryRun) count += matches.splice(0).length;
    else if (matches.length >= (more && reach < TOMBSTONE_REACH ? TOMBSTONE_EVENTS : 1)) {
      reach = 0;
      beforeCommit();
      // Another server may have erased some since they were found.
      const erasure = await commitErasure(store, async (erasure) =>
        erasure.addRunless(matches.splice(0).filter(({ position }) => erasing.holds(position))),
      );
      count += erasure.events;
    }
  }
  if (!dryRun) await store.remover.finish();
  return count;
}
