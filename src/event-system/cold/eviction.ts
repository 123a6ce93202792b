import { PositionSet } from '../../core/position-set.js';
import { now } from '../../core/time.js';
import { type Run, SILENCE } from '../hot/run.js';
import { familyOf } from '../hot/runs/delegation.js';
import { lastReceived, runningUntil } from '../hot/runs/run-status.js';
import { RUNNING } from '../hot/spans/span-table.js';
import type { Tables } from '../hot/tables.js';
import type { Task } from '../task.js';
import type { SheetName } from './archive.js';
import type { SpineContent, Volume } from './index-segment.js';
import type { Parts } from './parts.js';
import type { Content } from './segment-content.js';
import { readFamilies } from './segment-content.js';
import type { Choice } from './segment-writer.js';
import { writeSheets, writeSpine } from './segment-writer.js';

/** A family's number must fit a key's tag. */
export const MOST_FAMILIES = 8192;
/** A family leaves memory in one step, so one of more runs than this stays. */
const MOST_RUNS = 2048;
/** Offsets in a spine take 32 bits. */
const MOST_POSITIONS = 2 ** 32 - 1;
/** Another server's clock may be this far behind, in microseconds. */
const MARGIN = 60 * 1e6;
/** A larger family waits longer in proportion. */
const LARGE_EVENTS = 16_384;
const SLICE_RUNS = 64;

export type VolumeContent = SpineContent & Record<SheetName, Buffer>;

const eventsIn = (runs: Iterable<Run>) => [...runs].reduce((sum, run) => sum + run.byTime.size, 0);

function lastPositionIn({ events }: Tables, runs: Iterable<Run>): number {
  return [...runs].reduce((last, run) => Math.max(last, events.position.get(run.byPosition.last)), 0);
}

/** Whether time alone can no longer change a run or one of its spans. It must be up to date. */
function isSettled(tables: Tables, run: Run): boolean {
  const { spans } = tables;
  const time = now() - MARGIN;
  if (runningUntil(tables, run) > time) return false;
  if (lastReceived(tables, run) + SILENCE <= time) return true;
  return spans.descendantsOf(run.root).every((span) => spans.status.get(span) !== RUNNING);
}

/** Moves finished families from memory to the shelf. */
export class Shelving {
  /** The families that have gone to the shelf but still have rows, each with the epoch at which it went. */
  readonly #leaving = new Map<Set<Run>, number>();

  /** @param beforeRelease Runs while the evicted runs still have their rows. */
  constructor(
    private readonly parts: Parts,
    private readonly beforeRelease: () => Task<void>,
  ) {}

  get volumes(): readonly Volume[] {
    return this.parts.shelf.volumes;
  }

  /**
   * Fills the empty shelf of a read model that has applied nothing yet. Where two volumes have one event, the later
   * one counts. Returns the positions that it holds; all other entries of the log have yet to be applied.
   */
  *start(volumes: readonly Volume[]): Task<PositionSet> {
    const { shelf } = this.parts;
    const held = new PositionSet(
      volumes.reduce((first, volume) => Math.min(first, volume.first), volumes[0]?.first ?? 0),
      volumes.reduce((last, volume) => Math.max(last, volume.last), 0),
    );
    const latestFirst = volumes.toSorted((a, b) => b.summary.asOf - a.summary.asOf);
    let heldFrom = Number.POSITIVE_INFINITY;
    for (const volume of latestFirst) {
      for (let row = volume.offsets.length - 1; row >= 0 && volume.positionOf(row) >= heldFrom; row--) {
        const family = volume.familyOfRow[row] as number;
        if (held.has(volume.positionOf(row)) && volume.has(family)) volume.markAbsent(family, shelf.epoch);
      }
      const isPresent = (_: number, row: number) => volume.has(volume.familyOfRow[row] as number);
      held.addAll(volume.first, volume.wornAt ? volume.offsets.filter(isPresent) : volume.offsets);
      heldFrom = Math.min(heldFrom, volume.first);
      yield;
    }
    yield* shelf.learnKeys(volumes);
    shelf.set(latestFirst.reverse());
    return held;
  }

  /**
   * The oldest finished families, until they have `events`; none if there are too few. Those that began long before
   * the rest get a volume of their own, or every volume would reach far back and no scan could pass over any.
   * @param quiet For how many positions a family must have had nothing. A large one waits longer, as it is slow to fetch back.
   * @param after Runs that began at or before this position are passed over.
   */
  *choose(events: number, quiet: number, after: number): Task<Choice[]> {
    const { tables, shelf } = this.parts;
    const asOf = tables.head;
    // The last event stays, so that a start always finds the head and the time of the last commit.
    const latest = tables.events.position.get(tables.indexes.all.last);
    const seen = new Set<Run>();
    const families: Choice['families'] = [];
    let [count, looked] = [0, 0];
    if (tables.indexes.all.size < events) return [];
    for (const first of tables.runs.values()) {
      if (++looked % SLICE_RUNS === 0) yield;
      if (first.id === null || first.isAway || seen.has(first) || first.origin >= latest - quiet) continue;
      const family = [...familyOf(first)];
      for (const run of family) seen.add(run);
      const isQuiet = () => {
        const last = lastPositionIn(tables, familyOf(first));
        return !first.isDropped && last < latest - quiet * Math.max(1, eventsIn(family) / LARGE_EVENTS);
      };
      const mayGo = (run: Run) =>
        run.isListed && !run.tiedToRunless && run.origin > Math.max(after, asOf - MOST_POSITIONS);
      if (family.length > MOST_RUNS || !family.every(mayGo) || !isQuiet()) continue;
      for (const run of family) yield* tables.updater.updateInSlices(run);
      if (!isQuiet() || familyOf(first).size !== family.length) continue;
      if (!family.every((run) => mayGo(run) && isSettled(tables, run))) continue;
      const positions = family.flatMap((run) =>
        run.byPosition.toArray().map((row) => tables.events.position.get(row)),
      );
      count += positions.length;
      const erasedAt = Math.max(...family.map((run) => run.bereftAt));
      if (families.push({ positions, erasedAt }) < MOST_FAMILIES && count < events) continue;
      const isOld = ({ positions: [position] }: (typeof families)[number]) =>
        (position as number) < shelf.last - 4 * events;
      return [families.filter(isOld), families.filter((each) => !isOld(each))]
        .filter(({ length }) => length > 0)
        .map((some) => ({ families: some, asOf }));
    }
    return [];
  }

  /** The present families of some volumes, to be written anew as one. */
  chooseAgain(volumes: readonly Volume[]): Choice {
    const families = volumes.flatMap((volume) =>
      volume
        .allPositions()
        .flatMap((positions, family) =>
          volume.has(family) ? { positions, erasedAt: volume.erasedAt(family) } : [],
        ),
    );
    return { families, asOf: this.parts.tables.head };
  }

  /** Null if one of its events has been erased meanwhile. */
  *write(choice: Choice, clock: number[]): Task<VolumeContent | null> {
    const content = yield* this.#read(choice);
    return content && { ...(yield* writeSpine(content, choice, clock)), ...(yield* writeSheets(content)) };
  }

  /** The same for a volume that is not stored, whose sheets are worked out from the log if they are needed. */
  *writeSpine(choice: Choice, clock: number[]): Task<SpineContent | null> {
    const content = yield* this.#read(choice);
    return content && (yield* writeSpine(content, choice, clock));
  }

  *#read({ families }: Choice): Task<Content | null> {
    const { loader, tables } = this.parts;
    const positions = families.flatMap((family) => family.positions);
    const content = yield* readFamilies(loader.archive, positions, tables.prices);
    return content.rows.includes(0) ? null : content;
  }

  /**
   * Puts a new volume on the shelf, whichever server wrote it. It takes over each family that has not changed since.
   * The read model must have reached its `asOf`. Call the function that this returns between two entries of the log.
   * That gives the epoch for {@link release}.
   */
  *adopt(volume: Volume): Task<() => number> {
    yield* this.parts.shelf.learnKeys([volume]);
    return () => this.#takeOver(volume);
  }

  #takeOver(volume: Volume): number {
    const { parts } = this;
    const { shelf, tables, away } = parts;
    const epoch = ++shelf.epoch;
    let positions: number[][] | undefined;
    for (const [index, events] of volume.families.events.entries()) {
      const [first, last] = volume.boundsOf(index);
      const shelved = shelf.familyAt(first);
      const row = shelved ? 0 : tables.rowAt(first);
      const open = row ? familyOf(tables.runOf(row)) : undefined;
      const isFree = ({ tiedToRunless, isAway }: Run) => !tiedToRunless && !isAway;
      if (
        shelved?.volume.families.events[shelved.index] === events &&
        shelved.volume.boundsOf(shelved.index)[1] === last
      ) {
        shelved.volume.markAbsent(shelved.index, epoch);
        parts.loader.forget(shelved);
      } else if (
        open &&
        eventsIn(open) === events &&
        lastPositionIn(tables, open) === last &&
        [...open].every(isFree)
      ) {
        for (const run of open) run.moves = [...(run.moves ?? []), epoch];
        away.runs += open.size;
        away.events += events;
        this.#leaving.set(open, epoch);
      } else {
        volume.markAbsent(index, epoch);
        positions ??= volume.allPositions();
        volume.tainted ||= !positions[index]?.every((position) => parts.holds(position));
      }
    }
    shelf.set([...shelf.volumes, volume]);
    return epoch;
  }

  /** Takes a volume that has no present family off the shelf. */
  retire(volume: Volume): void {
    const { shelf, loader } = this.parts;
    shelf.set(shelf.volumes.filter((each) => each !== volume));
    loader.forgetSheets(volume);
  }

  /** Frees the memory of the families that went up to an epoch. No task that began before it may be running. */
  *release(epoch: number): Task<void> {
    const { tables, away, open } = this.parts;
    yield* this.beforeRelease();
    for (const [family, leftAt] of this.#leaving) {
      if (leftAt > epoch) break;
      this.#leaving.delete(family);
      // It may have come back since.
      if (![...family].every((run) => run.moves?.at(-1) === leftAt && !run.isReturning)) continue;
      away.runs -= family.size;
      away.events -= eventsIn(family);
      for (const run of family) {
        open.forget(run);
        tables.dropRun(run);
      }
      yield* tables.dropped.clearAll();
    }
  }
}
