import { FATAL, INTERNAL, TRACED } from '../../../conventions/index.js';
import { AGENTS, ANYWHERE, type Family, HOLDERS, isAgent, spanRole } from '../../../events/roles.js';
import type { EventTable } from '../event-table.js';

/** Events without links are matched among this many of the latest open spans, and the outermost. */
const KEPT_OPEN = 256;
const OUTSIDE_TOOLS = ANYWHERE.filter((family) => family !== 'TOOL');

/** A span, as far as it was known when its start was stored. */
export interface Frame {
  /** The row of its start. */
  start: number;
  family: Family;
  outer: Frame | null;
  /** Whether it is, or lies in, an agent. */
  inAgent: boolean;
  /** Whether it is, or lies in, a tool or internal work. */
  isAside: boolean;
  /** The position from which it is known to stream. */
  streamsSince: number | undefined;
  /** The rows of its events that wait to be judged. */
  waiting: number[];
}

/** Nests a run's events in log order: by their links, and else in the latest open span that can hold them. */
export class Frames {
  /** For a start, its own frame. For an event that another names as its parent, the frame of what follows it. */
  readonly #byRow = new Map<number, Frame | null>();
  readonly #open: Frame[] = [];

  constructor(
    private readonly events: EventTable,
    private readonly root: number,
  ) {}

  get size(): number {
    return this.#byRow.size;
  }

  /** Whether one event is of this run, and was stored before another. */
  isEarlier(row: number, other: number): boolean {
    const { run, position } = this.events;
    return run.get(row) === this.root && position.get(row) < position.get(other);
  }

  startedBy(row: number): Frame | undefined {
    const frame = this.#byRow.get(row);
    return frame?.start === row ? frame : undefined;
  }

  start(row: number): Frame {
    const { events } = this;
    const family = events.familyOf(row);
    const outer = events.parent.get(row) ? this.#linked(row) : this.#innermost(HOLDERS[family], row);
    const frame: Frame = {
      start: row,
      family,
      outer,
      inAgent: isAgent(family) || Boolean(outer?.inAgent),
      isAside: family === 'TOOL' || events.is(row, INTERNAL) || Boolean(outer?.isAside),
      streamsSince: undefined,
      waiting: [],
    };
    this.#byRow.set(row, frame);
    if (!events.is(row, TRACED) && this.#open.push(frame) > KEPT_OPEN) this.#open.splice(1, 1);
    return frame;
  }

  /** Takes an end or a fatal error, and returns the frame that it ends. */
  end(row: number): Frame | null {
    const { events } = this;
    const isError = events.is(row, FATAL);
    const named = this.startedBy(events.parent.get(row));
    const fits = named && (isError || events.is(row, TRACED) || named.family === events.familyOf(row));
    const frame = fits ? named : this.#innermost(isError ? AGENTS : [events.familyOf(row)], row);
    // An agent may go on after these two, and then ends again.
    const mayGoOn = (isError && frame?.family === 'AGENT') || events.typeOf(row) === 'cancellation';
    if (frame && !mayGoOn) this.#close(frame);
    return frame;
  }

  /** The frame of an event that neither starts nor ends one. Only a link puts it into a tool. */
  around(row: number): Frame | null {
    return this.#linked(row) ?? this.#innermost(OUTSIDE_TOOLS, row);
  }

  #close(frame: Frame): void {
    const index = this.#open.lastIndexOf(frame);
    if (index < 0) return;
    // What is still open in it is abandoned.
    const later = this.#open.splice(index).slice(1);
    const inner = new Set<Frame | null>([frame]);
    for (const each of later) {
      if (inner.has(each.outer)) inner.add(each);
      else this.#open.push(each);
    }
  }

  #linked(row: number): Frame | null {
    const { events } = this;
    const path: number[] = [];
    let [child, parent] = [row, events.parent.get(row)];
    for (
      ;
      !this.#byRow.has(parent) && this.isEarlier(parent, child);
      [child, parent] = [parent, events.parent.get(parent)]
    )
      path.push(parent);
    let frame = this.#byRow.get(parent) ?? null;
    for (const each of path.reverse()) {
      // What follows a span's end lies beside that span.
      if (frame && spanRole(events.typeOf(each))?.family === frame.family) frame = frame.outer;
      this.#byRow.set(each, frame);
    }
    return frame;
  }

  #innermost(families: readonly Family[], row: number): Frame | null {
    const { agent } = this.events;
    const fits = ({ start, family }: Frame) =>
      family === 'RUN' || !agent.get(row) || !agent.get(start) || agent.get(start) === agent.get(row);
    return this.#open.findLast((frame) => families.includes(frame.family) && fits(frame)) ?? null;
  }
}
