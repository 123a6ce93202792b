import type { Header } from '../header.js';
import type { ErasedRun } from '../part/erased-run.js';
import { type Task, waitFor } from '../task.js';
import { ChunkReloads } from './chunks/chunk-reloads.js';
import { chunkOf, type Erased, eventsOf, firstOf, latestOf, type RunGroup } from './index-segment.js';
import { eventKey } from './keys.js';
import type { Parts } from './parts.js';
import type { ReloadListener } from './staging.js';
import { Staging } from './staging.js';

/** Run groups are recalled in batches of about this many events. */
const BATCH_EVENTS = 2000;
const NONE: readonly RunGroup[] = [];

export type EventIds = Pick<Header, 'id' | 'runId' | 'parentEventId'>;

/**
 * Reloads evicted run groups into the hot index, before the entry of the log that changes them is applied. So an
 * entry only ever meets hot runs.
 */
export class Reloads {
  readonly chunks: ChunkReloads;
  readonly #staging: Staging;
  /** The groups that are being reloaded, by first position. Each promise resolves when that is over. */
  readonly #underWay = new Map<number, Promise<void>>();

  constructor(
    private readonly parts: Parts,
    onReload: ReloadListener,
  ) {
    this.#staging = new Staging(parts, onReload);
    this.chunks = new ChunkReloads(parts, (positions) => this.recall(positions));
  }

  /** The groups that must be hot before an entry of the log is applied. */
  neededBy(entry: Header | (Erased & { position: number })): readonly RunGroup[] {
    const { position } = entry;
    const isEvent = 'id' in entry;
    const groups = isEvent ? this.touchedBy(entry, position) : this.#erasedBy(position, entry.runs);
    const chunks = isEvent ? this.chunks.namedBy(entry) : this.chunks.erasedBy(position, entry);
    return chunks.length === 0 ? groups : distinct([...groups, ...chunks]);
  }

  /**
   * The groups that a new event may join, or that wait for it.
   * @param position Its own, if it has one. A start replays events that a segment has taken account of already.
   */
  touchedBy({ id, runId, parentEventId }: EventIds, position = Infinity): readonly RunGroup[] {
    const { parts } = this;
    if (parts.cold.last === 0) return NONE;
    const ofRun = parts.groupsOfRun(runId);
    const ofParent = parentEventId === null ? NONE : parts.groupsOfEvent(parentEventId);
    const ofId = this.#naming(id);
    if (ofRun.length + ofParent.length + ofId.length === 0) return NONE;
    return distinct(
      [...ofRun, ...ofParent, ...ofId].filter(({ segment }) => segment.summary.asOf < position),
    );
  }

  /** The groups that hold an event or wait for it. Any number of chunks may name one, so only the latest count. */
  #naming(id: string): readonly RunGroup[] {
    const { parts } = this;
    const groups = parts.cold.groupsWith(eventKey(id));
    if (!groups.some(chunkOf)) return groups;
    const holding = parts.groupsOfEvent(id);
    if (holding.length > 0 || parts.tables.events.find(id)) return holding;
    const chunks = latestOf(groups.filter(chunkOf), parts.loader.archive.sizes.mostReloadedChunks);
    return [...groups.filter((group) => !chunkOf(group)), ...chunks];
  }

  /** The groups that have one of the runs that an erasure names. */
  #erasedBy(position: number, firstPositions: readonly number[]): readonly RunGroup[] {
    const { cold } = this.parts;
    if (!cold.segments.some(({ summary }) => summary.asOf < position)) return NONE;
    return distinct(firstPositions.flatMap((firstPosition) => cold.groupAt(firstPosition) ?? []));
  }

  /** Marks the segments that hold something that is erased, also in groups that have been reloaded since. */
  markForPurge(position: number, erased: Erased): void {
    for (const segment of this.parts.cold.segments)
      if (segment.summary.asOf < position) segment.needsPurge ||= segment.holdsAnyOf(erased);
  }

  /** A run that a tombstone names and that is not hot. Null if it was removed before this server could read it. */
  takeErased(firstPosition: number): ErasedRun | null {
    const run = this.#staging.erased.get(firstPosition) ?? null;
    this.#staging.erased.delete(firstPosition);
    return run;
  }

  /**
   * Reads groups into the hot tables, where they still count as evicted. Returns the function that makes them hot,
   * which must be called before anything else is added or adopted. Null means that the next entry has been erased
   * since it was read.
   * @param position Of the next entry.
   * @param erased The first positions of the runs that it erases. Those are not read.
   */
  *reload(
    wanted: readonly RunGroup[],
    position: number,
    erased: readonly number[],
  ): Task<(() => void) | null> {
    yield* this.#waitFor(wanted.map(firstOf));
    const groups = wanted.filter(({ segment, index }) => segment.has(index));
    const done = this.#begin(groups);
    let activate: (() => void) | undefined;
    try {
      const fetched = yield* this.#staging.fetch(groups, new Set(erased));
      // Without its run's first event it would begin a run of its own, which no tombstone names.
      if (erased.length === 0 && fetched.some(({ missing }) => missing.length > 0)) {
        const [entry] = yield* waitFor(() => this.parts.loader.archive.headers([position]));
        if (!entry) return null;
      }
      activate = yield* this.#staging.stage(fetched);
    } finally {
      if (!activate) done();
    }
    return () => {
      this.parts.tables.head = position;
      activate();
      done();
    };
  }

  /**
   * Reloads groups ahead of the entries that will need them, while other entries go on being applied. No answer
   * changes by it. A group of which another server has erased a part is left for {@link reload}.
   * @param positions Of an event of each group.
   */
  *recall(positions: readonly number[]): Task<void> {
    const rest = positions.toSorted((a, b) => b - a);
    const elsewhere: number[] = [];
    while (rest.length > 0) {
      const batch = new Map<number, RunGroup>();
      for (let events = 0; events < BATCH_EVENTS && rest.length > 0; ) {
        const group = this.parts.cold.groupAt(rest.pop() as number);
        if (!group) continue;
        if (this.#underWay.has(firstOf(group))) elsewhere.push(firstOf(group));
        else batch.set(firstOf(group), group);
        events += eventsOf(group);
      }
      if (batch.size > 0) yield* this.#recallBatch([...batch.values()]);
    }
    yield* this.#waitFor(elsewhere);
  }

  *#recallBatch(groups: readonly RunGroup[]): Task<void> {
    const done = this.#begin(groups);
    try {
      const fetched = yield* this.#staging.fetch(groups, new Set());
      const activate = yield* this.#staging.stage(fetched.filter(({ missing }) => missing.length === 0));
      activate();
    } finally {
      done();
    }
  }

  /** Keeps others from reloading these groups, until the function that it returns is called. */
  #begin(groups: readonly RunGroup[]): () => void {
    let end!: () => void;
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    for (const group of groups) this.#underWay.set(firstOf(group), ended);
    return () => {
      for (const group of groups) this.#underWay.delete(firstOf(group));
      end();
    };
  }

  /** Ends when none of the groups with these first positions is under way. */
  *#waitFor(firsts: readonly number[]): Task<void> {
    for (;;) {
      const underWay = firsts.flatMap((first) => this.#underWay.get(first) ?? []);
      if (underWay.length === 0) return;
      yield* waitFor(() => Promise.all(underWay));
    }
  }
}

function distinct(groups: readonly RunGroup[]): RunGroup[] {
  return [...new Map(groups.map((group) => [`${group.segment.id} ${group.index}`, group])).values()];
}
