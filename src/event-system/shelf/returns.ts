import { EventailError } from '../../core/errors.js';
import type { BodyRef, Header } from '../header.js';
import type { Parts } from '../parts.js';
import { familyOf } from '../queries/runs.js';
import type { Run } from '../run.js';
import type { ListedRun } from '../runs/listed-run.js';
import { ANCESTORS } from '../runs/run-change.js';
import { listed } from '../runs/table-run.js';
import { type Task, waitFor } from '../task.js';
import { describeErased, type ErasedRun } from '../watches/erasures.js';
import type { Watches } from '../watches/watches.js';
import { fetchHeaders } from './archive.js';
import { eventKey } from './keys.js';
import type { Family } from './volume.js';

const SLICE_EVENTS = 256;
const NONE: readonly Family[] = [];

export type Links = Pick<Header, 'id' | 'runId' | 'parentEventId'>;

/** A family as it was read from the shelf. */
interface Fetched {
  family: Family;
  /** Its runs as they were there. */
  before: ListedRun[];
  /** The events of the runs that come back, and of those that are erased. */
  headers: Header[];
  erased: BodyRef[];
  /** The positions of those that another server has removed already. */
  missing: number[];
}

/**
 * Brings families back from the shelf, just before the entry of the log that changes them is applied.
 * So an entry only ever meets open runs, and every server brings back the same ones.
 */
export class Returns {
  /** By origin, the runs that did not come back with their family, until their tombstone is applied. */
  readonly #erased = new Map<number, ErasedRun>();

  constructor(
    private readonly parts: Parts,
    private readonly watches: Watches,
  ) {}

  /**
   * The families that a new event may join, or that wait for it.
   * @param position Its own, if it has one. A start replays events that a volume has taken account of already.
   */
  touchedBy({ id, runId, parentEventId }: Links, position = Infinity): readonly Family[] {
    const { parts } = this;
    if (parts.shelf.last === 0) return NONE;
    const ofRun = parts.familiesOfRun(runId);
    const ofParent = parentEventId === null ? NONE : parts.familiesOfEvent(parentEventId);
    const ofId = parts.shelf.familiesWith(eventKey(id));
    if (ofRun.length + ofParent.length + ofId.length === 0) return NONE;
    return distinct([...ofRun, ...ofParent, ...ofId].filter(({ volume }) => volume.summary.asOf < position));
  }

  /** The families that have one of the runs that an erasure names. */
  erasedBy(position: number, origins: readonly number[]): readonly Family[] {
    const { shelf } = this.parts;
    if (!shelf.volumes.some(({ summary }) => summary.asOf < position)) return NONE;
    return distinct(origins.flatMap((origin) => shelf.familyAt(origin) ?? []));
  }

  /** Notes which volumes hold something of erased runs, also in families that have come back earlier. */
  taint(position: number, origins: readonly number[]): void {
    for (const volume of this.parts.shelf.volumes)
      if (volume.summary.asOf < position)
        volume.tainted ||= origins.some((origin) => volume.rowAt(origin) >= 0);
  }

  /** A run that a tombstone names and that is not open. Null if it was removed before this server could read it. */
  takeErased(origin: number): ErasedRun | null {
    const run = this.#erased.get(origin) ?? null;
    this.#erased.delete(origin);
    return run;
  }

  /**
   * Reads families into memory, where they still count as away. Returns the function that makes them open, which must
   * be called before anything else is added or adopted. Null means that the next entry has been erased since it was read.
   * @param position Of the next entry.
   * @param erased The origins of the runs that it erases. Those are not read.
   */
  *bringBack(
    families: readonly Family[],
    position: number,
    erased: readonly number[],
  ): Task<(() => void) | null> {
    const origins = new Set(erased);
    const fetched: Fetched[] = [];
    for (const family of families) fetched.push(yield* this.#fetch(family, origins));
    // Without its run's first event it would begin a run of its own, which no tombstone names.
    if (fetched.some(({ missing }) => missing.length > 0)) {
      const [entry] =
        erased.length > 0 ? [true] : yield* waitFor(() => this.parts.loader.archive.headers([position]));
      if (!entry) return null;
    }
    // Nothing can fail from here on.
    const finishes: ((epoch: number) => void)[] = [];
    for (const each of fetched) finishes.push(yield* this.#stage(each, origins));
    return () => {
      const epoch = ++this.parts.shelf.epoch;
      this.parts.tables.head = position;
      for (const finish of finishes) finish(epoch);
    };
  }

  *#fetch(family: Family, origins: ReadonlySet<number>): Task<Fetched> {
    const { loader } = this.parts;
    const { volume, index } = family;
    const positions = volume.positionsOf(index);
    const fetched: Fetched = {
      family,
      before: yield* this.#runsOf(family),
      headers: [],
      erased: [],
      missing: [],
    };
    if (positions.filter((position) => origins.has(position)).length === volume.families.runs[index]) {
      const bodyBytes = volume.families.largestBody[index] as number;
      return { ...fetched, erased: positions.map((position) => ({ position, bodyBytes })) };
    }
    const gone = new Set<string | null>();
    for (const [at, header] of (yield* fetchHeaders(positions, (some) =>
      loader.archive.headers(some),
    )).entries()) {
      if (header && origins.has(header.position)) gone.add(header.runId);
      if (header) (gone.has(header.runId) ? fetched.erased : fetched.headers).push(header);
      else fetched.missing.push(positions[at] as number);
    }
    return fetched;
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

  *#stage(
    { family, before, headers, erased, missing }: Fetched,
    origins: ReadonlySet<number>,
  ): Task<(epoch: number) => void> {
    const { tables, away, loader } = this.parts;
    const { volume, index } = family;
    const leave = (epoch: number) => {
      this.parts.shelf.markAbsent(family, epoch);
      loader.forget(family);
    };
    const row = tables.rowAt(volume.boundsOf(index)[0]);
    if (row) {
      // Its rows have yet to be released. They stay, and an erasure finds them as any others.
      const runs = familyOf(tables.runOf(row));
      for (const run of runs) run.isReturning = true;
      return (epoch) => {
        leave(epoch);
        this.#open(runs, epoch);
      };
    }
    const runs = new Set<Run>();
    const runIds = new Set(headers.map(({ runId }) => runId));
    for (let from = 0; from < headers.length; from += SLICE_EVENTS) {
      const [slice, known] = [headers.slice(from, from + SLICE_EVENTS), runs.size];
      tables.restore(slice, runIds);
      for (const { runId } of slice) runs.add(tables.runs.get(runId) as Run);
      away.runs += runs.size - known;
      away.events += slice.length;
      yield;
    }
    return (epoch) => {
      leave(epoch);
      this.#open(runs, epoch);
      const erasedAt = volume.erasedAt(index);
      for (const run of runs) {
        run.bereftAt = erasedAt;
        run.changedAt = Math.max(run.changedAt, erasedAt);
      }
      tables.recentRuns.restore([...runs]);
      // A run's first event is removed last, so that the tombstone finds whatever is left after a crash.
      tables.erased.addCleared(erased.reverse());
      const named = volume.positionsOf(index).filter((position) => origins.has(position));
      const gone = new Set([...named, ...missing]);
      for (const run of describeErased(before.filter(({ origin }) => gone.has(origin))))
        this.#erased.set(run.origin, run);
      for (const was of before) {
        const run = tables.runs.get(was.id);
        if (run) this.watches.noteReturn(run, was);
      }
      if (named.length > 0) this.#noteLosses(runs, before, gone);
    };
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
    }
  }

  #open(runs: Iterable<Run>, epoch: number): void {
    const { away } = this.parts;
    for (const run of runs) {
      run.moves?.push(epoch);
      run.isReturning = false;
      away.runs--;
      away.events -= run.byTime.size;
    }
  }
}

function distinct(families: readonly Family[]): Family[] {
  return [...new Map(families.map((family) => [`${family.volume.id} ${family.index}`, family])).values()];
}
