import type { EventRecord } from '../header.js';
import type { Parts } from '../parts.js';
import type { Run } from '../run.js';
import type { Links, Returns } from '../shelf/returns.js';
import type { Tables } from '../tables.js';
import type { Task } from '../task.js';

const SLICE_EVENTS = 1024;

/** What a commit needs to know of a stored run. */
export interface KnownRun {
  /** When its monotonic clock read zero, if an event has tied it. */
  clockZero: number | null;
  /** For each key of its own labels, the time of the event that gave its value. */
  labelTimes: Map<string, number>;
}

/** What is stored already under a new event's id, and of its run. */
export interface Known {
  holder: EventRecord | null;
  run: KnownRun | null;
}

function describe({ events }: Tables, { clockZero, ownLabels, labelRows }: Run): KnownRun {
  const times = labelRows?.map(
    (row, at) => [ownLabels[at * 2] as string, events.timestamp.get(row)] as const,
  );
  return { clockZero, labelTimes: new Map(times) };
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
