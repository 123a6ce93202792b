import type { EventRecord } from '../header.js';
import type { Parts } from '../parts.js';
import type { Run } from '../run.js';
import { hasConflict } from '../runs/conflicts.js';
import { pairsOf } from '../runs/labels.js';
import type { Links, Returns } from '../shelf/returns.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';

const SLICE_EVENTS = 1024;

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
    private readonly returns: Returns,
  ) {}

  /** Whether an event's run may be on the shelf. */
  needsShelf({ runId }: Links): boolean {
    return this.parts.familiesOfRun(runId).length > 0;
  }

  /** It also reads each family that an event would bring back, so it fails where applying that event would. */
  *lookUp(events: readonly Links[]): Task<Known[]> {
    const { parts } = this;
    const runs = new Map<string | null, KnownRun | null>([[null, null]]);
    const found: Known[] = [];
    for (const event of events) {
      const { id, runId } = event;
      const families = this.returns.touchedBy(event);
      for (const family of families) yield* parts.loader.family(family);
      if (!runs.has(runId)) {
        const { tables } = families.length > 0 ? yield* parts.ofRun(runId) : parts;
        const run = tables.runs.get(runId);
        runs.set(runId, run ? describe(tables, run) : null);
      }
      const { tables } = families.length > 0 ? yield* parts.ofEvent(id) : parts;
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
