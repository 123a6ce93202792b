import {
  ANSWERS,
  DECLARES_ANSWER,
  DECLARES_REQUEST,
  FATAL,
  INTERNAL,
  TITLED,
  TRACED,
} from '../../../conventions/index.js';
import type { EventTable } from '../event-table.js';
import { DecidingSpan } from './deciding-span.js';
import type { PassRun } from './pass-run.js';
import {
  DECLARED_ANSWER,
  DECLARED_REQUEST,
  LAST_FATAL,
  MOST_REPEATS,
  OPEN_PAUSES,
  PAUSED,
  type SpanTable,
  TITLE,
} from './span-table.js';
import type { UndoLog } from './undo-log.js';

const KEPT_PAUSES = 64;
const HAS_TEXT = TITLED | ANSWERS | DECLARES_REQUEST | DECLARES_ANSWER;

/** The same for calls of one tool with the same arguments, in any tables. */
export function repeatKey({ names }: EventTable, name: number, argumentsHash: number): string {
  return `${argumentsHash} ${names.text(name) ?? ''}`;
}

/** Gathers what a run's events say of the run as a whole: its agents, request, answer, end, pauses and loops. */
export class RunSummary {
  /** The spans that wait for a person. */
  paused: readonly number[] = [];
  /** The latest model call that began during a pause. */
  lastCall = 0;
  /** The spans that have ended a pause. */
  readonly resuming: number[] = [];
  /** How often each tool was called with the same arguments. */
  readonly #calls = new Map<number, number>();
  readonly #deciding: DecidingSpan;

  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly run: PassRun,
    private readonly undoLog: UndoLog,
  ) {
    this.#deciding = new DecidingSpan(events, spans, run.root, undoLog);
    for (const count of run.seams?.repeats.values() ?? [])
      if (count > this.#get(MOST_REPEATS)) this.#set(MOST_REPEATS, count);
  }

  /** Takes the next event, once it has its span. `ends` says whether it is an end of that span. */
  add(row: number, ends: boolean): void {
    const { events, spans } = this;
    if (this.run.id === null) return;
    const started = spans.startedBy.get(row);
    const span = spans.spanOf.get(row);
    const source = spans.source.get(started) || row;
    this.#addAgent(started ? spans.agent.get(span) : ends ? 0 : events.agentOf(row));
    if (events.is(source, HAS_TEXT) || events.is(row, TITLED)) this.#noteText(row, source, span);
    if (events.is(row, FATAL)) this.#set(LAST_FATAL, row);
    if (started || ends || spans.end.get(span) === row) this.#deciding.add(span);
    if (started === span && this.paused.length > 0 && !this.#isAfterEnd(span)) this.#resume(span);
    if (started && spans.familyOf(span) === 'TOOL') this.#countCall(span, row);
    if (ends && spans.status.get(span) === PAUSED && !this.paused.includes(span) && !this.#isAfterEnd(span))
      this.#setPaused([...this.paused.slice(1 - KEPT_PAUSES), span]);
  }

  /** @param source The event that describes the span which `row` starts; else `row`. */
  #noteText(row: number, source: number, span: number): void {
    const { events, spans } = this;
    const titled = events.is(source, TITLED) ? source : events.is(row, TITLED) ? row : 0;
    if (titled && !this.#get(TITLE)) this.#set(TITLE, titled);
    if (events.is(source, INTERNAL)) return;

    const isOfRun =
      spans.familyOf(span) === 'RUN' && spans.level.get(span) === 1 && events.familyOf(row) === 'RUN';
    const declares = (declared: number, said: number) => events.is(source, isOfRun ? said : declared);
    if (declares(DECLARES_REQUEST, TITLED) && !this.#get(DECLARED_REQUEST))
      this.#set(DECLARED_REQUEST, source);
    if (declares(DECLARES_ANSWER, ANSWERS)) this.#set(DECLARED_ANSWER, source);
  }

  /** Whether a span lies in a RUN span that has ended. Its run's status is settled by then. */
  #isAfterEnd(span: number): boolean {
    const top = this.spans.topOf(span);
    return top !== span && this.spans.familyOf(top) === 'RUN' && this.spans.end.get(top) !== 0;
  }

  #addAgent(agent: number): void {
    if (agent !== 0 && !this.run.agents.includes(agent)) this.undoLog.push(this.run.agents, agent);
  }

  /** Counts a call once, at the first of its starts that gives its arguments. */
  #countCall(span: number, start: number): void {
    const { events, spans } = this;
    const sourceOf = (row: number) => spans.source.get(spans.startedBy.get(row));
    const hashOf = (row: number) => events.argumentsHash.get(sourceOf(row));
    if (!hashOf(start) || spans.startsOf(span).some((each) => each !== start && hashOf(each))) return;
    const name = events.name.get(sourceOf(start)) || events.name.get(spans.source.get(span));
    const key = name * 2 ** 31 + hashOf(start);
    const before =
      this.#calls.get(key) ?? this.run.seams?.repeats.get(repeatKey(events, name, hashOf(start)));
    const count = (before ?? 0) + 1;
    this.undoLog.put(this.#calls, key, count);
    if (count > this.#get(MOST_REPEATS)) this.#set(MOST_REPEATS, count);
  }

  /** A pause is over when the paused work starts again, or new work starts at the top of the run. */
  #resume(span: number): void {
    const { events, spans } = this;
    const family = spans.familyOf(span);
    if (family === 'MODEL') this.undoLog.assign(this as RunSummary, 'lastCall', span);
    const nameOf = (each: number) => events.name.get(spans.source.get(each)) || spans.agent.get(each);
    const follows = (later: number, paused: number) =>
      later !== 0 &&
      events.timestamp.get(spans.start.get(later)) >= events.timestamp.get(spans.end.get(paused));
    // A model may ask for one tool twice at once. The other call is then no repeat of the one that waits.
    const isOtherCall = (paused: number) =>
      spans.call.get(paused) !== 0 &&
      spans.call.get(span) !== 0 &&
      spans.call.get(paused) !== spans.call.get(span) &&
      !follows(this.lastCall, paused);
    const redoes = (paused: number) =>
      spans.familyOf(paused) === family && nameOf(paused) === nameOf(span) && !isOtherCall(paused);
    const top = this.#topOfNewWork(span);
    const paused = this.paused.filter((each) => !redoes(each) && top !== span && !follows(top, each));
    if (paused.length < this.paused.length) this.undoLog.push(this.resuming, span);
    this.#setPaused(paused);
  }

  /**
   * The top span whose work a span shows to be new, or 0. In a trace that takes an agent or a model call,
   * since other spans, such as one that saves the paused state, are at the top whenever their parent is not exported.
   */
  #topOfNewWork(span: number): number {
    const { events, spans } = this;
    if (!events.is(spans.start.get(span), TRACED)) {
      const level = spans.level.get(span);
      return level === 1 || (level === 2 && spans.familyOf(spans.parent.get(span)) === 'RUN') ? span : 0;
    }
    return spans.familyOf(span) === 'AGENT' || spans.familyOf(span) === 'MODEL' ? spans.topOf(span) : 0;
  }

  #setPaused(paused: readonly number[]): void {
    this.undoLog.assign(this as RunSummary, 'paused', paused);
    this.#set(OPEN_PAUSES, paused.length);
  }

  #get(total: number): number {
    return this.spans.total(this.run.root, total);
  }

  #set(total: number, value: number): void {
    this.undoLog.set(this.spans.totals, this.spans.totalSlot(this.run.root, total), value);
  }
}
