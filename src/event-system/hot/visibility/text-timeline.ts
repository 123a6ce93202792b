import {
  ANSWERS,
  AWAITS_PARENT,
  CANCELS,
  CONTENT,
  DECLARES_ANSWER,
  DECLARES_REQUEST,
  FAILURE,
  FATAL,
  INTERNAL,
  PAUSES,
  STREAMS,
  TITLED,
  TRACED,
} from '../../../conventions/index.js';
import { firstIndex } from '../../../core/first-index.js';
import { type Family, isAgent, spanRole } from '../../../events/roles.js';
import { type ChunkSizes, isLongRun } from '../../part/chunk.js';
import type { Seams } from '../chunks/seams.js';
import type { EventTable } from '../event-table.js';
import type { Run } from '../run.js';
import { type Frame, Frames } from './frames.js';

const NEVER = Number.POSITIVE_INFINITY;

/** Whether an event of a run may be due after its own position. Only a request, an answer or what is traced can be. */
export function mayHaveLateEvents(run: Run): boolean {
  return (run.flags & (TITLED | ANSWERS | TRACED)) !== 0;
}

export type Progress = 'running' | 'succeeded' | 'stopped';

/**
 * Says from which position of the log each of a run's texts can be judged. A traced span cannot be until the spans
 * around it have arrived, since one may be a tool. Nor can the text of a call that does not stream, until the run has ended.
 * A run that has become long may never end, so from then on such text is judged at once.
 *
 * It takes the events in log order and never revises a position, so a live subscriber and a replay agree.
 * The run's spans cannot tell this, because a late event changes them. They decide what is shown; see visible-text.ts.
 */
export class TextTimeline {
  /** The last position at which an earlier event became due. */
  releasedAt = 0;
  /** The position at which the run became long, or 0. */
  longSince: number;
  /** The run's when this began. It holds only until a chunk comes or goes. */
  readonly seams: Seams | null;
  /** The position of the last event taken, and how many that makes. */
  #through = 0;
  #taken = 0;
  readonly #frames: Frames;

  /** For each event that came before a span around it, the position at which all of those had come. */
  readonly #placedAt = new Map<number, number>();
  /** The events that have yet to be placed, by their parents. */
  readonly #unplaced = new Map<number, number[]>();
  /** How many of them start an agent or a model call. A trace lacks an agent while there is one. */
  #unplacedCalls = 0;

  /** For each event whose text had to wait, the position at which it could be judged. */
  readonly #judgedAt = new Map<number, number>();
  readonly #unjudged = new Set<number>();

  /** The open spans that keep the run from having ended. */
  readonly #running = new Set<Frame>();
  /** How the last of those ended. */
  #outcome: Progress = 'running';
  readonly #history: { since: number; progress: Progress }[] = [];
  /** The run's RUN span, if its first event starts one. */
  #declared: Frame | undefined;
  /** Whether some of its spans were published directly. Those of a trace are then copies. */
  #isPublished = false;

  constructor(
    private readonly events: EventTable,
    private readonly run: Run,
    private readonly sizes?: ChunkSizes,
  ) {
    this.longSince = run.judged?.longSince ?? 0;
    this.seams = run.seams;
    this.#frames = new Frames(events, run.root);
  }

  /** About how many entries it holds. */
  get size(): number {
    return this.#frames.size + this.#placedAt.size + this.#judgedAt.size;
  }

  /** Whether some event waits for a span around it. */
  get lacksSpans(): boolean {
    return this.#unplaced.size > 0;
  }

  /** Takes up to `count` more events. Returns whether that was all. */
  advance(count: number): boolean {
    const { events, run } = this;
    if (events.position.get(run.byPosition.last) <= this.#through) return true;
    const rows = run.byPosition.slice({ time: 0, position: this.#through }, events.byPosition, count);
    for (const row of rows) {
      this.#through = events.position.get(row);
      if (this.#mustWaitForParent(row)) this.#setAside(row);
      else this.#placeWithWaiting(row);
      this.#noteLength();
      this.#noteProgress();
    }
    return rows.length < count;
  }

  /** The position from which it is known what lies around an event. */
  placedAt(row: number): number {
    return this.#placedAt.get(row) ?? this.events.position.get(row);
  }

  /**
   * The position at which an event is delivered: its own, unless its text had to wait. Infinite while it still does.
   * @param prompts Whether the reader sees prompts. It then needs to know only whether the text lies in a tool.
   */
  dueAt(row: number, prompts: boolean): number {
    if (prompts && this.#hasText(row)) return this.placedAt(row);
    return (prompts ? undefined : this.#judgedAt.get(row)) ?? this.events.position.get(row);
  }

  /** The rows of the events that may be due after their own positions. */
  lateRows(prompts: boolean): Iterable<number> {
    return (prompts ? this.#placedAt : this.#judgedAt).keys();
  }

  /** The position from which the agent or model call that an event starts is known to stream. */
  streamsSince(start: number): number | undefined {
    return this.#frames.startedBy(start)?.streamsSince;
  }

  streamsBy(start: number, position: number): boolean {
    const since = this.streamsSince(start);
    return since !== undefined && since <= position;
  }

  progressAt(position: number): Progress {
    const history = this.#history;
    const next = firstIndex(history.length, (index) => (history[index]?.since as number) > position);
    return history[next - 1]?.progress ?? 'running';
  }

  #mustWaitForParent(row: number): boolean {
    const { events } = this;
    const parent = events.parent.get(row);
    if (parent === 0) return false;
    if (this.#frames.isEarlier(parent, row)) return this.#placedAt.get(parent) === NEVER;
    // Other links may lead anywhere, and never be met.
    return events.is(row, TRACED) && events.is(row, AWAITS_PARENT | CONTENT);
  }

  #setAside(row: number): void {
    const parent = this.events.parent.get(row);
    if (!this.#unplaced.get(parent)?.push(row)) this.#unplaced.set(parent, [row]);
    this.#placedAt.set(row, NEVER);
    if (this.#startsCall(row)) this.#unplacedCalls++;
    if (this.#mayBeForUser(row)) this.#judgedAt.set(row, NEVER);
  }

  #placeWithWaiting(first: number): void {
    const rows = [first];
    for (const row of rows) {
      this.#place(row);
      for (const child of this.#unplaced.get(row) ?? []) {
        rows.push(child);
        this.#placedAt.set(child, this.#through);
        this.releasedAt = Math.max(this.releasedAt, this.#through);
        if (this.#startsCall(child)) this.#unplacedCalls--;
      }
      this.#unplaced.delete(row);
    }
  }

  #place(row: number): void {
    const { events } = this;
    const type = events.typeOf(row);
    const role = spanRole(type);
    let frame: Frame | null;
    if (role?.starts) frame = this.#start(row);
    else if (role || events.is(row, FATAL)) frame = this.#end(row);
    else frame = this.#frames.around(row);

    if ((type === 'text_delta' || events.is(row, STREAMS)) && !events.is(row, INTERNAL)) this.#stream(frame);
    const judgedAt = this.run.judged?.judgedAt.get(events.position.get(row));
    if (judgedAt) {
      this.#judgedAt.set(row, judgedAt);
      this.releasedAt = Math.max(this.releasedAt, judgedAt);
    } else if (frame && !this.longSince && this.#dependsOnEnd(row, frame)) {
      this.#judgedAt.set(row, NEVER);
      this.#unjudged.add(row);
      frame.waiting.push(row);
    } else if (this.#judgedAt.has(row)) this.#judgedAt.set(row, this.#through);
  }

  #start(row: number): Frame {
    const { events } = this;
    const frame = this.#frames.start(row);
    const { outer, family } = frame;
    const isTraced = events.is(row, TRACED);
    if (family === 'RUN' && row === this.run.byPosition.first) this.#declared = frame;
    this.#isPublished ||= !isTraced;
    if (family === 'AGENT' && !outer && !isTraced) this.#abandonEarlier(row);
    // An agent may outlive the request that started it.
    const decides = outer ? isTraced && family === 'AGENT' && !frame.isAside : true;
    if (decides && (!this.#declared || family === 'RUN')) this.#running.add(frame);
    // Each step of an agent that was called for a stream is streamed, also one that has no text.
    if (family === 'MODEL' && outer && events.is(outer.start, STREAMS)) frame.streamsSince = this.#through;
    return frame;
  }

  /** An agent that begins anew will never end its earlier attempt. */
  #abandonEarlier(start: number): void {
    const { agent } = this.events;
    for (const frame of this.#running)
      if (frame.family === 'AGENT' && agent.get(frame.start) === agent.get(start))
        this.#running.delete(frame);
  }

  #end(row: number): Frame | null {
    const { events } = this;
    const frame = this.#frames.end(row);
    if (!frame) return this.#frames.around(row);
    // An end may also overrule an error or a cancellation.
    if (this.#running.delete(frame) || (!frame.outer && !this.#declared)) {
      const stopped = [row, frame.start].some((each) => events.is(each, FAILURE | CANCELS | PAUSES));
      this.#outcome = stopped ? 'stopped' : 'succeeded';
    }
    return frame;
  }

  /** Notes that the model call and the agents around some text stream. */
  #stream(innermost: Frame | null): void {
    if (innermost?.isAside) return;
    for (let frame = innermost; frame && frame.streamsSince === undefined; frame = frame.outer) {
      frame.streamsSince = this.#through;
      for (const row of frame.waiting.splice(0)) this.#release(row);
    }
  }

  #noteLength(): void {
    const { sizes, run } = this;
    if (this.longSince || !sizes || !isLongRun(sizes, ++this.#taken, this.#through - run.firstPosition))
      return;
    this.longSince = this.#through;
    for (const row of this.#unjudged) this.#release(row);
  }

  #noteProgress(): void {
    const lacksAgent = this.#unplacedCalls > 0 && !this.#isPublished;
    const progress = this.#running.size > 0 || lacksAgent ? 'running' : this.#outcome;
    if (progress !== this.progressAt(NEVER)) this.#history.push({ since: this.#through, progress });
    if (progress !== 'running') for (const row of this.#unjudged) this.#release(row);
  }

  #release(row: number): void {
    if (!this.#unjudged.delete(row)) return;
    if (this.events.position.get(row) === this.#through) this.#judgedAt.delete(row);
    else {
      this.#judgedAt.set(row, this.#through);
      this.releasedAt = this.#through;
    }
  }

  /** Whether an event holds the request or the text of a call that has not streamed. */
  #dependsOnEnd(row: number, frame: Frame): boolean {
    if (frame.isAside || !frame.inAgent || frame.streamsSince !== undefined) return false;
    if (!this.#mayBeForUser(row) || this.events.is(row, INTERNAL)) return false;
    if (row !== frame.start) return this.#says(row, ANSWERS);
    // With nothing around it, it is the run's own agent. A declared request takes the place of every agent's.
    return frame.outer !== null && !(this.#declared && this.events.is(this.#declared.start, TITLED));
  }

  /** Whether an event has text that a reader may see who is not shown prompts. */
  #mayBeForUser(row: number): boolean {
    const { events } = this;
    const family = this.#startedFamily(row);
    // What a span declares takes the place of its own text, and needs no judging.
    if (family) return isAgent(family) && events.is(row, TITLED) && !events.is(row, DECLARES_REQUEST);
    return this.#hasText(row) && !events.is(row, CONTENT) && !this.#says(row, DECLARES_ANSWER);
  }

  #hasText(row: number): boolean {
    const { events } = this;
    return events.is(row, TITLED) || this.#says(row, ANSWERS) || events.typeOf(row).endsWith('_delta');
  }

  /** Whether an event has a flag. A traced span's start has those of its answer, and its end repeats the text. */
  #says(row: number, flag: number): boolean {
    const { events } = this;
    const isTracedEnd = events.is(row, TRACED) && spanRole(events.typeOf(row))?.starts === false;
    return events.is(row, flag) || (isTracedEnd && events.is(events.parent.get(row), flag));
  }

  #startsCall(row: number): boolean {
    const family = this.#startedFamily(row);
    return family === 'AGENT' || family === 'MODEL';
  }

  #startedFamily(row: number): Family | undefined {
    return spanRole(this.events.typeOf(row))?.starts ? this.events.familyOf(row) : undefined;
  }
}
