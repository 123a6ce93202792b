import { EventailError } from '../../core/errors.js';
import type { BodyRef, Header } from '../header.js';
import type { Run } from '../hot/run.js';
import { familyOf } from '../hot/runs/delegation.js';
import { ANCESTORS } from '../hot/runs/run-change.js';
import { listed } from '../hot/runs/table-run.js';
import type { ErasedRun } from '../part/erased-run.js';
import { describeErased } from '../part/erased-run.js';
import type { ListedRun } from '../part/listed-run.js';
import type { Task } from '../task.js';
import { fetchHeaders } from './archive.js';
import { type Family, firstOf } from './index-segment.js';
import type { Parts } from './parts.js';

const SLICE_EVENTS = 256;

/** Told of each run that has been reloaded, and of its state in the cold index. */
export type ReloadListener = (run: Run, was: ListedRun) => void;

/** A family as it was read from the shelf. */
export interface Fetched {
  family: Family;
  /** Its runs as they were there. */
  before: ListedRun[];
  /** The origins of those that are being erased. */
  named: number[];
  /** The events of the runs that come back, and of those that are erased. */
  headers: Header[];
  erased: BodyRef[];
  /** The positions of those that another server has removed already. */
  missing: number[];
}

/** A family that has rows in the open tables, and still counts as away. */
interface Staged extends Fetched {
  runs: Set<Run>;
  /** False if it still had its rows from before it was shelved. */
  isRestored: boolean;
}

/** The steps by which families return from the shelf: they are fetched, staged in the open tables, and opened. */
export class Staging {
  /** By origin, the runs that did not come back with their family, until their tombstone is applied. */
  readonly erased = new Map<number, ErasedRun>();

  constructor(
    private readonly parts: Parts,
    private readonly onReload: ReloadListener,
  ) {}

  /**
   * Reads the families' headers together. It changes nothing, and is the only step that can fail.
   * @param origins Of the runs that are being erased. A family of only such runs is not read.
   */
  *fetch(families: readonly Family[], origins: ReadonlySet<number>): Task<Fetched[]> {
    const all: Fetched[] = [];
    const toRead: [Fetched, positions: number[]][] = [];
    for (const family of families) {
      const { volume, index } = family;
      const positions = volume.positionsOf(index);
      const named = positions.filter((position) => origins.has(position));
      const before = yield* this.#runsOf(family);
      const fetched: Fetched = { family, before, named, headers: [], erased: [], missing: [] };
      const bodyBytes = volume.families.largestBody[index] as number;
      if (named.length !== volume.families.runs[index]) toRead.push([fetched, positions]);
      else fetched.erased = positions.map((position) => ({ position, bodyBytes }));
      if (all.push(fetched) % 64 === 0) yield;
    }
    const headers = yield* fetchHeaders(
      toRead.flatMap(([, positions]) => positions),
      (some) => this.parts.loader.archive.headers(some),
    );
    let next = 0;
    for (const [fetched, positions] of toRead) {
      const gone = new Set<string | null>();
      for (const position of positions) {
        const header = headers[next++];
        if (header && origins.has(position)) gone.add(header.runId);
        if (header) (gone.has(header.runId) ? fetched.erased : fetched.headers).push(header);
        else fetched.missing.push(position);
      }
    }
    return all;
  }

  /** Returns the function that makes them open. No entry that concerns them may be applied before that is called. */
  *stage(families: readonly Fetched[]): Task<() => void> {
    const { tables, away } = this.parts;
    const staged: Staged[] = [];
    let sincePause = 0;
    for (const fetched of families) {
      const { family, headers } = fetched;
      const row = tables.rowAt(firstOf(family));
      if (row) {
        // Its rows have yet to be released. They stay, and an erasure finds them as any others.
        const runs = familyOf(tables.runOf(row));
        for (const run of runs) run.isReturning = true;
        staged.push({ ...fetched, runs, isRestored: false });
        continue;
      }
      const runs = new Set<Run>();
      const runIds = new Set(headers.map(({ runId }) => runId));
      for (let from = 0; from < headers.length; from += SLICE_EVENTS) {
        const [slice, known] = [headers.slice(from, from + SLICE_EVENTS), runs.size];
        tables.restore(slice, runIds);
        for (const { runId } of slice) runs.add(tables.runs.get(runId) as Run);
        away.runs += runs.size - known;
        away.events += slice.length;
        sincePause += slice.length;
        if (sincePause < SLICE_EVENTS) continue;
        sincePause = 0;
        yield;
      }
      staged.push({ ...fetched, runs, isRestored: true });
    }
    return () => {
      const epoch = ++this.parts.shelf.epoch;
      for (const each of staged) this.#open(each, epoch);
      const restored = staged.filter(({ isRestored }) => isRestored);
      tables.recentRuns.restore(restored.flatMap(({ runs }) => [...runs]));
      for (const each of restored) this.#announce(each);
    };
  }

  /** Only watches need these, so damage to other runs of the volume must not keep the log from being applied. */
  *#runsOf({ volume, index }: Family): Task<ListedRun[]> {
    try {
      return (yield* this.parts.loader.sheet(volume, 'runs')).runsOf(index);
    } catch (error) {
      if (error instanceof EventailError && error.code !== 'STORE_UNAVAILABLE') return [];
      throw error;
    }
  }

  #open({ family, runs, isRestored }: Staged, epoch: number): void {
    const { shelf, loader, away } = this.parts;
    // A new volume may have taken it over meanwhile.
    const present = family.volume.has(family.index) ? family : (shelf.familyAt(firstOf(family)) as Family);
    shelf.markAbsent(present, epoch);
    loader.forget(present);
    const erasedAt = family.volume.erasedAt(family.index);
    for (const run of runs) {
      run.moves?.push(epoch);
      run.isReturning = false;
      away.runs--;
      away.events -= run.byTime.size;
      if (!isRestored) continue;
      run.bereftAt = erasedAt;
      run.changedAt = Math.max(run.changedAt, erasedAt);
    }
  }

  /** Passes on what has returned, and what has not. */
  #announce({ runs, before, named, erased, missing }: Staged): void {
    const { tables } = this.parts;
    // A run's first event is removed last, so that the tombstone finds whatever is left after a crash.
    tables.dropped.addCleared(erased.reverse());
    const gone = new Set([...named, ...missing]);
    for (const run of describeErased(before.filter(({ origin }) => gone.has(origin))))
      this.erased.set(run.origin, run);
    for (const was of before) {
      const run = tables.runs.get(was.id);
      if (run) this.onReload(run, was);
    }
    if (named.length > 0) this.#noteLosses(runs, before, gone);
  }

  /** Tells of the runs that have lost a parent or a delegate. The rest of their family is as it was. */
  #noteLosses(runs: ReadonlySet<Run>, before: readonly ListedRun[], gone: ReadonlySet<number>): void {
    const { tables } = this.parts;
    const known = new Map(before.map((was) => [was.origin, was]));
    const isGone = (run: ListedRun | null) => run !== null && gone.has(run.origin);
    for (const run of runs) {
      const was = known.get(run.origin);
      // A span that has lost its parent may also change the status of a run that was not that one's delegate.
      if (!was || isGone(was.parent) || (run.traced && was.settledAt !== listed(tables, run).settledAt))
        tables.noteLoss(run);
      else if (was.children.some(isGone)) tables.noteLoss(run, ANCESTORS);
      else {
        // The shelf knows an erasure only for a whole family, so a watch that resumes gets all of it wherever it is.
        run.bereftAt = run.changedAt = tables.head;
        tables.recentRuns.note(run);
      }
    }
  }
}
