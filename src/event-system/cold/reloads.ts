import type { Header } from '../header.js';
import type { ErasedRun } from '../part/erased-run.js';
import { type Task, waitFor } from '../task.js';
import { eventsOf, type Family, firstOf } from './index-segment.js';
import { eventKey } from './keys.js';
import type { Parts } from './parts.js';
import type { ReloadListener } from './staging.js';
import { Staging } from './staging.js';

/** Families are recalled in groups of about this many events. */
const GROUP_EVENTS = 2000;
const NONE: readonly Family[] = [];

export type Links = Pick<Header, 'id' | 'runId' | 'parentEventId'>;

/**
 * Brings families back from the shelf, before the entry of the log that changes them is applied. So an entry only
 * ever meets open runs.
 */
export class Returns {
  readonly #staging: Staging;
  /** By first position, the families that are on their way back. Each promise resolves when that is over. */
  readonly #underWay = new Map<number, Promise<void>>();

  constructor(
    private readonly parts: Parts,
    onReload: ReloadListener,
  ) {
    this.#staging = new Staging(parts, onReload);
  }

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
    const run = this.#staging.erased.get(origin) ?? null;
    this.#staging.erased.delete(origin);
    return run;
  }

  /**
   * Reads families into memory, where they still count as away. Returns the function that makes them open, which must
   * be called before anything else is added or adopted. Null means that the next entry has been erased since it was read.
   * @param position Of the next entry.
   * @param erased The origins of the runs that it erases. Those are not read.
   */
  *bringBack(
    wanted: readonly Family[],
    position: number,
    erased: readonly number[],
  ): Task<(() => void) | null> {
    yield* this.#waitFor(wanted.map(firstOf));
    const families = wanted.filter(({ volume, index }) => volume.has(index));
    const done = this.#begin(families);
    let open: (() => void) | undefined;
    try {
      const fetched = yield* this.#staging.fetch(families, new Set(erased));
      // Without its run's first event it would begin a run of its own, which no tombstone names.
      if (erased.length === 0 && fetched.some(({ missing }) => missing.length > 0)) {
        const [entry] = yield* waitFor(() => this.parts.loader.archive.headers([position]));
        if (!entry) return null;
      }
      open = yield* this.#staging.stage(fetched);
    } finally {
      if (!open) done();
    }
    return () => {
      this.parts.tables.head = position;
      open();
      done();
    };
  }

  /**
   * Opens families ahead of the entries that will need them, while other entries go on being applied. No answer changes
   * by it. A family of which another server has erased a part is left for {@link bringBack}.
   * @param positions Of an event of each family.
   */
  *recall(positions: readonly number[]): Task<void> {
    const rest = positions.toSorted((a, b) => b - a);
    const elsewhere: number[] = [];
    while (rest.length > 0) {
      const group = new Map<number, Family>();
      for (let events = 0; events < GROUP_EVENTS && rest.length > 0; ) {
        const family = this.parts.shelf.familyAt(rest.pop() as number);
        if (!family) continue;
        if (this.#underWay.has(firstOf(family))) elsewhere.push(firstOf(family));
        else group.set(firstOf(family), family);
        events += eventsOf(family);
      }
      if (group.size > 0) yield* this.#recallGroup([...group.values()]);
    }
    yield* this.#waitFor(elsewhere);
  }

  *#recallGroup(families: readonly Family[]): Task<void> {
    const done = this.#begin(families);
    try {
      const fetched = yield* this.#staging.fetch(families, new Set());
      const open = yield* this.#staging.stage(fetched.filter(({ missing }) => missing.length === 0));
      open();
    } finally {
      done();
    }
  }

  /** Keeps others from bringing these families back, until the function that it returns is called. */
  #begin(families: readonly Family[]): () => void {
    let end!: () => void;
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    for (const family of families) this.#underWay.set(firstOf(family), ended);
    return () => {
      for (const family of families) this.#underWay.delete(firstOf(family));
      end();
    };
  }

  /** Ends when none of the families with these first positions is under way. */
  *#waitFor(firsts: readonly number[]): Task<void> {
    for (;;) {
      const underWay = firsts.flatMap((first) => this.#underWay.get(first) ?? []);
      if (underWay.length === 0) return;
      yield* waitFor(() => Promise.all(underWay));
    }
  }
}

function distinct(families: readonly Family[]): Family[] {
  return [...new Map(families.map((family) => [`${family.volume.id} ${family.index}`, family])).values()];
}
