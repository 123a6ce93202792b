import { eventsOf, firstOf } from '../cold/index-segment.js';
import type { Parts } from '../cold/parts.js';
import type { EventIds, Reloads } from '../cold/reloads.js';
import type { EventRecord } from '../header.js';
import type { Run } from '../hot/run.js';
import type { Tables } from '../hot/tables.js';
import { hasConflict } from '../part/conflicts.js';
import { pairsOf } from '../part/labels.js';
import type { Task } from '../task.js';

const SLICE_EVENTS = 1024;
/** Events that are stored already change nothing, so their run groups stay in the cold index if the cache can hold them. */
const CACHED_GROUPS = 256;

/** Run groups in the cold index: the first position of each, and how many events they have in all. */
export interface EvictedGroups {
  positions: number[];
  events: number;
}

/** What a commit needs to know of a stored run. */
export interface KnownRun {
  /** When its monotonic clock read zero, if an event has tied it. */
  clockZero: number | null;
  /** For each key of its own labels, the time of the earliest event that has it, and its value unless it has had two. */
  labels: Map<string, { time: number; onlyValue: string | null }>;
}

/** What is stored already under a new event's id, and of its run. */
export interface Known {
  holder: EventRecord | null;
  run: KnownRun | null;
}

function describe({ events }: Tables, { clockZero, ownLabels, labelRows, conflicts }: Run): KnownRun {
  const labels = pairsOf(ownLabels).map(([key, value], at) => {
    const time = events.timestamp.get(labelRows?.[at] as number);
    return [key, { time, onlyValue: hasConflict(conflicts, key) ? null : value }] as const;
  });
  return { clockZero, labels: new Map(labels) };
}

/** What the write path needs to know. */
export class WritingReader {
  constructor(
    private readonly parts: Parts,
    private readonly reloads: Reloads,
  ) {}

  /** Whether an event's run may be in the cold index. */
  mayBeCold({ runId }: EventIds): boolean {
    return this.parts.groupsOfRun(runId).length > 0;
  }

  /**
   * The run groups that some events would reload.
   * @param position Of the first event, if they are in the log already.
   */
  *evictedFor(events: readonly EventIds[], position?: number): Task<EvictedGroups> {
    const [joined, repeated] = [new Map<number, number>(), new Map<number, number>()];
    for (const [index, event] of events.entries()) {
      for (const group of this.reloads.touchedBy(event, position)) {
        const isStored = this.parts.groupsOfEvent(event.id).length > 0;
        (isStored ? repeated : joined).set(firstOf(group), eventsOf(group));
      }
      if (index % SLICE_EVENTS === SLICE_EVENTS - 1) yield;
    }
    const groups = repeated.size > CACHED_GROUPS ? new Map([...joined, ...repeated]) : joined;
    return {
      positions: [...groups.keys()],
      events: [...groups.values()].reduce((sum, each) => sum + each, 0),
    };
  }

  /** See {@link Reloads.recall}. */
  recall(positions: readonly number[]): Task<void> {
    return this.reloads.recall(positions);
  }

  /** It also reads each run group that an event would reload, so it fails where applying that event would. */
  *lookUp(events: readonly EventIds[]): Task<Known[]> {
    const { parts } = this;
    const runs = new Map<string | null, KnownRun | null>([[null, null]]);
    const found: Known[] = [];
    for (const event of events) {
      const { id, runId } = event;
      const groups = this.reloads.touchedBy(event);
      for (const group of groups) yield* parts.loader.group(group);
      if (!runs.has(runId)) {
        const { tables } = groups.length > 0 ? yield* parts.ofRun(runId) : parts;
        const run = tables.runs.get(runId);
        runs.set(runId, run ? describe(tables, run) : null);
      }
      const { tables } = groups.length > 0 ? yield* parts.ofEvent(id) : parts;
      const row = tables.events.find(id);
      if (
        found.push({ holder: row ? tables.record(row) : null, run: runs.get(runId) ?? null }) %
          SLICE_EVENTS ===
        0
      )
        yield;
    }
    return found;
  }
}
