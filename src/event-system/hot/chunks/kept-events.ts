import { ANSWERS, CONTENT, INTERNAL, TRACED } from '../../../conventions/index.js';
import { spanRole } from '../../../events/roles.js';
import { lastToolBefore } from '../content/run-answer.js';
import type { Run } from '../run.js';
import { isFollowing } from '../runs/delegation.js';
import { rowInRun } from '../spans/pass-run.js';
import type { SpanPass } from '../spans/span-pass.js';
import {
  DECIDING_SPAN,
  DECLARED_ANSWER,
  DECLARED_REQUEST,
  DELEGATED_START,
  LAST_END,
  LAST_FATAL,
  ROOT_END,
  TITLE,
} from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { Calls, speakerOf } from '../visibility/calls.js';
import type { TextTimeline } from '../visibility/text-timeline.js';

/** The span around a failure may repeat it much later, so the last failure is kept for this many causes. */
const KEPT_CAUSES = 64;

/** Whether an event starts, ends or describes its span, and does not just lie in it. */
export function definesSpan({ events, spans }: Tables, row: number): boolean {
  const span = spans.spanOf.get(row);
  if (spans.start.get(span) === 0) return false;
  const role = spanRole(events.typeOf(row));
  if (!role) return spans.error.get(span) === row || events.is(row, CONTENT);
  return role.starts || role.family === spans.familyOf(span) || events.is(row, TRACED);
}

/** The events that say what a run is, which each of its chunks is read with. */
export function identifyingEvents({ spans }: Tables, run: Run): number[] {
  if (run.id === null) return [];
  const declared = [DECLARED_REQUEST, DECLARED_ANSWER].map((total) => spans.total(run.root, total));
  return [run.byPosition.first, run.threadRow, run.firstThreadRow, ...declared].filter(Boolean);
}

/**
 * Finds the old events of a run that must stay in memory, because what is known of the whole run follows from them. They
 * are few however long it is, but for its scores, its requests and its links to other runs.
 */
export class KeptEvents {
  /** The open spans of each kind and agent, oldest first. */
  readonly openSpans = new Map<number, number[]>();
  readonly #rows: number[] = [];
  readonly #firstOfAgent = new Map<number, number>();
  readonly #lastOfKind = new Map<string, number>();
  readonly #lastOfCause = new Map<number, number>();
  /** For each span that has streamed, whether it lies outside tools and internal work. */
  readonly #speaksToUser = new Map<number, boolean>();

  constructor(
    private readonly tables: Tables,
    private readonly run: Run,
    private readonly pass: SpanPass,
    private readonly timeline: TextTimeline | null,
  ) {}

  /** The event that first showed a span to stream, or 0. */
  firstStreamed(span: number): number {
    const { events, spans } = this.tables;
    return rowInRun(events, this.run, this.timeline?.streamsSince(spans.start.get(span)) ?? 0);
  }

  /** Takes the next old event in time. */
  add(row: number): void {
    const { events, spans } = this.tables;
    if (this.run.isLinked && this.#joinsRuns(row)) this.#rows.push(row);
    if (spans.failure.get(row)) {
      this.#lastOfCause.delete(events.cause.get(row));
      this.#lastOfCause.set(events.cause.get(row), row);
    }
    const span = spans.startedBy.get(row);
    if (span && this.pass.builder.isOpen(span)) {
      const key = spans.agent.get(span) * 16 + spans.family.get(span);
      if (!this.openSpans.get(key)?.push(span)) this.openSpans.set(key, [span]);
    }
    if (this.run.id !== null) this.#addOfRun(row);
  }

  /** Call it after the last event. Some rows are 0. */
  rows(): number[] {
    const { run, pass } = this;
    const { spans } = this.tables;
    const guards = [...this.openSpans.values()].map((open) => spans.start.get(open.at(-1) as number));
    return this.#rows.concat(
      [run.first, run.last],
      guards,
      pass.failures.unpaired,
      [...this.#lastOfCause.values()].slice(-KEPT_CAUSES),
      [...this.#firstOfAgent.values(), ...this.#lastOfKind.values()],
      run.id === null ? [] : this.#namedByRun(),
    );
  }

  #addOfRun(row: number): void {
    const { events, spans } = this.tables;
    const [type, span] = [events.typeOf(row), spans.spanOf.get(row)];
    const isStart = spans.startedBy.get(row) !== 0;
    if (events.isAnnotation(row)) this.#rows.push(row);
    const agent = isStart ? spans.agent.get(span) : definesSpan(this.tables, row) ? 0 : events.agentOf(row);
    if (!this.#firstOfAgent.has(agent)) this.#firstOfAgent.set(agent, row);
    // A run's answer and its error are looked for from its end.
    if (isStart || type === 'text_delta') this.#lastOfKind.set(type, row);
    if (type === 'text_delta' && this.#isForUser(row)) this.#lastOfKind.set('said', row);
    // Any agent may speak next, and its message then begins after its own last tool.
    if (isStart && spans.familyOf(span) === 'TOOL') this.#lastOfKind.set(`tool ${agent}`, row);
    if (events.is(row, ANSWERS)) this.#lastOfKind.set('answer', row);
    if (isStart && spans.level.get(span) === 1) this.#lastOfKind.set(`top ${spans.status.get(span)}`, row);
  }

  #isForUser(delta: number): boolean {
    const { tables, run, timeline } = this;
    if (!timeline || tables.events.is(delta, INTERNAL)) return false;
    const span = speakerOf(tables, delta);
    if (!this.#speaksToUser.has(span)) {
      const { inTool, internal } = new Calls(tables, run, timeline).placeOf(span);
      this.#speaksToUser.set(span, !inTool && !internal);
    }
    return this.#speaksToUser.get(span) as boolean;
  }

  #namedByRun(): number[] {
    const { tables, run } = this;
    const { events, spans } = tables;
    const total = (which: number) => spans.total(run.root, which);
    const leasedAt = [...(run.control?.leases.values() ?? [])];
    const positions = [run.arrivedAt, ...run.conflicts.map(([, position]) => position), ...leasedAt];
    const deltas = ['text_delta', 'said'].flatMap((kind) => this.#lastOfKind.get(kind) ?? []);
    return [
      identifyingEvents(tables, run),
      // A streamed answer begins after one of these.
      deltas.map((delta) => lastToolBefore(tables, spans.spanOf.get(delta), delta)),
      [run.lastHeard, run.byPosition.last, run.clockRow, run.agUiEnd, run.control?.resumedBy ?? 0],
      [TITLE, LAST_END, LAST_FATAL, ROOT_END, DELEGATED_START].map(total),
      [total(DECIDING_SPAN), ...this.pass.summary.resuming].map((span) => spans.start.get(span)),
      positions.map((position) => rowInRun(events, run, position)),
      run.labelRows ?? [],
      run.formerLabels?.map(([, , row]) => row) ?? [],
      run.control?.rows ?? [],
    ].flat();
  }

  /** Whether a link of the event keeps two runs together. */
  #joinsRuns(row: number): boolean {
    const { tables } = this;
    const { events } = tables;
    const joins = (parent: number, child: number) => {
      if (!events.isStored(parent) || events.run.get(parent) === events.run.get(child)) return false;
      const isRunless = tables.runOf(parent).id === null || tables.runOf(child).id === null;
      return isRunless || !isFollowing(tables, parent, child);
    };
    return joins(events.parent.get(row), row) || events.childrenOf(row).some((child) => joins(row, child));
  }
}
