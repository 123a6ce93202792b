import type { Parts } from '../cold/parts.js';
import type { EventRecord } from '../header.js';
import type { Tables } from '../hot/tables.js';
import { type Audience, FULL_RIGHTS, type Surroundings } from '../hot/visibility/audience.js';
import { judgePlainly } from '../hot/visibility/plain-events.js';
import { mayHaveLateEvents, type TextTimeline } from '../hot/visibility/text-timeline.js';
import type { VisibleText } from '../hot/visibility/visible-text.js';
import type { Task } from '../task.js';

export interface Verdict {
  /** The position at which the event is delivered. Infinite while its text cannot be judged. */
  dueAt: number;
  /** Whether its text is left out. */
  hidden: boolean;
}

/** For each event of a run that is due after its own position, from that position to the one at which it is due. */
export interface LateEvents {
  inMemory: Map<number, number>;
  /** The same of the run's chunks, for at least the events that are due after one position and up to another. */
  inChunks?(after: number, through: number): Task<Map<number, number>>;
}

function lateIn(
  { events, cutFrom }: Tables,
  timeline: TextTimeline,
  prompts: boolean,
  late = new Map<number, number>(),
) {
  for (const row of timeline.lateRows(prompts)) {
    const [position, dueAt] = [events.position.get(row), timeline.dueAt(row, prompts)];
    if (dueAt > position && !cutFrom?.context.has(position)) late.set(position, dueAt);
  }
  return late;
}

/** What a scoped view needs to know of which text an audience sees, and from when. */
export class VisibilityReader {
  constructor(private readonly parts: Parts) {}

  /** An event that has been erased is hidden. */
  *judge(event: EventRecord, audience: Audience): Task<Verdict> {
    const [visible, row] = yield* this.#visible(event, audience);
    if (!visible) return { dueAt: event.position, hidden: true };
    return { dueAt: visible.timeline.dueAt(row, audience.prompts), hidden: !visible.showsEvent(row) };
  }

  /** The same at once, for an event that is due at its own position and needs no spans to be judged. Else undefined. */
  judgePlainly(event: EventRecord, toolData: boolean): 'shown' | 'hidden' | undefined {
    return judgePlainly(this.parts.tables, event, toolData);
  }

  /** The tool that an event concerns. A result that names none has its call's. */
  *toolOf(event: EventRecord): Task<string | null> {
    const { tables } = yield* this.parts.at(event.position, event.runId);
    return tables.events.names.text(tables.events.name.get(tables.rowOf(event)));
  }

  *surroundings(event: EventRecord): Task<Surroundings> {
    const [visible, row] = yield* this.#visible(event, FULL_RIGHTS);
    return visible?.surroundings(row) ?? { inTool: true, internal: true };
  }

  *lateEvents(runId: string, prompts: boolean): Task<LateEvents> {
    const { tables, timelines } = yield* this.parts.ofRun(runId);
    const run = tables.runs.get(runId);
    const timeline = run && (yield* timelines.of(run));
    if (!timeline) return { inMemory: new Map() };
    const inMemory = lateIn(tables, timeline, prompts);
    if (!run.chunks?.overview.releasedAt && !run.chunks?.overview.haveWaitingText) return { inMemory };
    const chunks = this.parts.chunksOf(run);
    function* inChunks(after: number, through: number): Task<Map<number, number>> {
      const late = new Map<number, number>();
      for (const { chunk, load } of chunks) {
        const isDue =
          (chunk.releasedAt > after && chunk.first < through) ||
          (chunk.hasWaitingText && through === Infinity);
        const part = isDue ? yield* load() : undefined;
        const inChunk = part?.tables.runs.get(runId);
        const own = part && inChunk && (yield* part.timelines.of(inChunk));
        if (part && own) lateIn(part.tables, own, prompts, late);
      }
      return late;
    }
    return { inMemory, inChunks };
  }

  /** The last position at which an earlier event of a run became due, or its text was decided on; else 0. */
  *releasedAt(runId: string): Task<number> {
    const { tables, timelines } = yield* this.parts.ofRun(runId);
    const run = tables.runs.get(runId);
    return run && mayHaveLateEvents(run)
      ? Math.max((yield* timelines.of(run))?.releasedAt ?? 0, run.chunks?.overview.releasedAt ?? 0)
      : 0;
  }

  *#visible(event: EventRecord, audience: Audience): Task<[VisibleText | null, row: number]> {
    const { tables, timelines } = yield* this.parts.at(event.position, event.runId);
    const run = tables.runs.get(event.runId);
    const visible = run ? yield* timelines.visibleText(run, audience) : null;
    const row = tables.rowOf(event);
    return [row ? visible : null, row];
  }
}
