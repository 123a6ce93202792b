import { ANSWERS, INTERNAL, TRACED } from '../../../conventions/index.js';
import { now } from '../../../core/time.js';
import { type Family, isAgent, spanRole } from '../../../events/roles.js';
import { type Run, SILENCE } from '../run.js';
import { isHeld, lastReceived, runStatus } from '../runs/run-status.js';
import { DECLARED_ANSWER, DECLARED_REQUEST } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import { type Audience, NOTHING_AROUND, type Surroundings } from './audience.js';
import { Calls, type Place, speakerOf } from './calls.js';
import type { TextTimeline } from './text-timeline.js';

/** As a position: all that is stored. */
const NOW = Number.MAX_SAFE_INTEGER;

/** The run where its status is known. A chunk's tables do not show that. */
function wholeRun(tables: Tables, run: Run): [Tables, Run] {
  const hot = tables.cutFrom?.tables;
  const whole = hot?.runs.get(run.id);
  if (!hot || !whole) return [tables, run];
  hot.updater.update(whole);
  return [hot, whole];
}

/** From when what a run lacks is taken never to come, if nothing more arrives. */
export function silenceBegins(tables: Tables, run: Run): number {
  const whole = wholeRun(tables, run);
  return isHeld(...whole) ? Number.POSITIVE_INFINITY : lastReceived(...whole) + SILENCE;
}

/** The same for all readings that are shown the same of a run, for as long as its events and its status stay. */
export function keyOf(tables: Tables, run: Run, { toolData, prompts, around, at }: Audience): string {
  const isSilent = (at ?? now()) >= silenceBegins(tables, run);
  return `${+toolData}${+prompts}${+around.inTool}${+around.internal}${+isSilent}`;
}

/**
 * Decides which of a run's texts an audience sees. Without prompts, that is the request and what the run said to
 * its user; docs/tokens.md has the rules. The run's spans and timeline must be up to date, so it lasts until the next pause.
 *
 * An event is judged as of the position at which it is due. What came later can hide its text, and never shows it.
 */
export class VisibleText {
  readonly calls: Calls;

  constructor(
    private readonly tables: Tables,
    private readonly run: Run,
    readonly timeline: TextTimeline,
    readonly audience: Audience,
  ) {
    this.calls = new Calls(tables, run, timeline);
  }

  /** The same for what {@link showsDelta} says of each of the run's deltas. */
  get key(): string {
    return keyOf(this.tables, this.run, this.audience);
  }

  /** Whether the run has ended and lacks nothing, so that time alone will not change what is shown. */
  get isFinal(): boolean {
    const progress = this.timeline.progressAt(NOW);
    const status = runStatus(...wholeRun(this.tables, this.run), this.#time);
    if (progress === 'running' || status === 'RUNNING' || this.timeline.lacksSpans) return false;
    return progress === 'succeeded' || status !== 'SUCCEEDED';
  }

  /** Only what the run said to its user, of all that this audience sees. */
  forUser(): VisibleText {
    return this.#without({ prompts: false });
  }

  /** Leaves out what is said in the run's tools. */
  outsideTools(): VisibleText {
    return this.#without({ toolData: false });
  }

  /** What surrounds an event. Until that is known, it may be anything. */
  surroundings(row: number): Surroundings {
    const place = this.calls.placeOf(speakerOf(this.tables, row));
    const isUnknown = !this.#isKnown(row, place, NOW);
    return { inTool: isUnknown || place.inTool, internal: isUnknown || place.internal };
  }

  /** Whether the text in an event's body is shown. */
  showsEvent(row: number): boolean {
    const { events, spans } = this.tables;
    const asOf = Math.min(this.timeline.dueAt(row, this.audience.prompts), NOW);
    const span = speakerOf(this.tables, row);
    const role = spanRole(events.typeOf(row));
    if (!this.reads(row, span, asOf)) return false;
    if (role?.starts && isAskable(spans.familyOf(span))) return this.#showsRequest(row, span, asOf);
    if (role?.starts === false ? events.familyOf(row) !== 'TOOL' : events.is(row, ANSWERS))
      return this.#showsAnswer(row, span, asOf);
    return this.#showsInPlace(row, span, asOf);
  }

  /** Whether a piece of streamed text, or another event that is neither request nor answer, is shown. */
  showsDelta(row: number): boolean {
    return this.#showsInPlace(row, speakerOf(this.tables, row), NOW);
  }

  /** Whether what a span was given is shown. */
  showsInput(span: number): boolean {
    const start = this.tables.spans.shownStart(span);
    if (isAskable(this.tables.spans.familyOf(span))) return this.#showsRequest(start, span, NOW);
    return this.#showsInPlace(start, span, NOW);
  }

  /** Whether what a span gave back is shown, or a `step` event in it. */
  showsOutput(span: number, row = this.tables.spans.shownStart(span)): boolean {
    return this.#showsAnswer(row, span, NOW);
  }

  /** Whether a declared request or answer is shown. */
  get showsDeclared(): boolean {
    return this.#byRights({ inTool: false, internal: false }) ?? true;
  }

  /**
   * Whether one of a span's events counts for its content. Copies are paired by their times, so the traced copy of a
   * published span may really be that of another call.
   */
  reads(row: number, span: number, asOf = NOW): boolean {
    const { events, spans } = this.tables;
    const shown = spans.shownStart(span);
    const isPublished = !events.is(shown, TRACED) && events.position.get(shown) <= asOf;
    return this.audience.prompts || !events.is(row, TRACED) || !isPublished;
  }

  /** Where the audience may see a run that a tool has delegated to, that tool no longer matters. */
  #without(rights: Partial<Audience>): VisibleText {
    const around = this.showsDeclared ? NOTHING_AROUND : this.audience.around;
    return new VisibleText(this.tables, this.run, this.timeline, { ...this.audience, ...rights, around });
  }

  #showsInPlace(row: number, span: number, asOf: number): boolean {
    const place = this.calls.placeOf(span);
    return this.#byPlace(row, span, place, asOf) ?? (place.agent !== 0 || place.model === 0);
  }

  #showsRequest(row: number, span: number, asOf: number): boolean {
    const { spans } = this.tables;
    const place = this.calls.placeOf(span);
    const decided = this.#byPlace(row, span, place, asOf);
    if (decided !== undefined) return decided;
    if (spans.familyOf(span) === 'RUN') return spans.level.get(span) === 1;
    if (this.#declares(DECLARED_REQUEST) || !this.calls.hasTheTurn(span, asOf)) return false;
    if (this.#streams(span, asOf)) return true;
    const isSettled = spans.level.get(place.call) === 1 || this.#hasEnded(asOf);
    return isSettled && this.calls.isOnly(place.call, asOf);
  }

  #showsAnswer(row: number, span: number, asOf: number): boolean {
    const { events, spans } = this.tables;
    const place = this.calls.placeOf(span);
    if (spanRole(events.typeOf(row)))
      place.internal ||= this.#endsAsInternal(span, events.is(row, TRACED) ? asOf : NOW);
    const decided = this.#byPlace(row, span, place, asOf);
    if (decided !== undefined) return decided;

    const family = spanRole(events.typeOf(row)) ? this.#familyOf(row, span) : null;
    if (family === 'RUN') return spans.level.get(span) <= 1;
    // An operation's output is a framework's state, or a step on the way.
    if (family === 'OPERATION') return false;
    if (place.agent === 0) return place.model === 0 && family !== 'MODEL';
    const speaker = family === 'MODEL' ? span : place.model || place.agent;
    if (this.#streams(speaker, asOf)) return true;

    if (this.#declares(DECLARED_ANSWER) || !this.calls.hasTheTurn(place.agent, asOf)) return false;
    const isCopy = events.is(row, TRACED) && !events.is(spans.shownStart(place.agent), TRACED);
    if (!(isCopy ? this.calls.answeredInTrace(row) : this.calls.speaksFor(place, ANSWERS))) return false;
    return this.#hasSucceeded(asOf) && this.calls.isOnly(place.call, asOf);
  }

  /** An end may say that only the span's output is internal. A span with a traced copy has two ends, and either may be its last. */
  #endsAsInternal(span: number, asOf: number): boolean {
    const { events, spans } = this.tables;
    const isEnd = (row: number) => spanRole(events.typeOf(row))?.starts === false;
    const ends = spans.lastCopy.get(span) ? spans.ownEvents(span).filter(isEnd) : [spans.end.get(span)];
    return ends.some(
      (end) => events.is(end, INTERNAL) && events.position.get(end) <= asOf && this.reads(end, span),
    );
  }

  /** Undefined if the text is for the user unless the run's calls say otherwise. */
  #byPlace(row: number, span: number, place: Place, asOf: number): boolean | undefined {
    const { events, spans } = this.tables;
    // A tool's own arguments and result are its data, whatever lies around it.
    const isTools =
      (spans.start.get(span) !== 0 && spans.familyOf(span) === 'TOOL') ||
      (events.familyOf(row) === 'TOOL' && !events.is(row, TRACED));
    const isUnknown = !isTools && !this.#isKnown(row, place, asOf);
    const isOwnInternal =
      events.is(row, INTERNAL) || (events.is(row, TRACED) && events.is(events.parent.get(row), INTERNAL));
    return this.#byRights({
      inTool: isTools || isUnknown || place.inTool,
      internal: isUnknown || place.internal || isOwnInternal,
    });
  }

  #byRights({ inTool, internal }: Surroundings): boolean | undefined {
    const { toolData, prompts, around } = this.audience;
    if ((inTool || around.inTool) && !toolData) return false;
    if (prompts) return true;
    if (internal || around.internal) return false;
    return inTool || around.inTool || undefined;
  }

  /** Whether all that lies around an event had arrived by a position. What is missing after a quiet hour never comes. */
  #isKnown(row: number, place: Place, asOf: number): boolean {
    if (place.isDetached) return false;
    return this.timeline.placedAt(row) <= asOf || (asOf === NOW && this.#isSilent);
  }

  #streams(span: number, asOf: number): boolean {
    const { spans } = this.tables;
    const streams = (start: number) => this.reads(start, span, asOf) && this.timeline.streamsBy(start, asOf);
    return spans.startsOf(span).some(streams);
  }

  #hasEnded(asOf: number): boolean {
    return this.timeline.progressAt(asOf) !== 'running' || (asOf === NOW && this.#isSilent);
  }

  #hasSucceeded(asOf: number): boolean {
    const succeeded = this.timeline.progressAt(asOf) === 'succeeded' || (asOf === NOW && this.#isSilent);
    return succeeded && runStatus(...wholeRun(this.tables, this.run), this.#time) === 'SUCCEEDED';
  }

  get #time(): number {
    return this.audience.at ?? now();
  }

  get #isSilent(): boolean {
    return this.#time >= silenceBegins(this.tables, this.run);
  }

  #declares(total: number): boolean {
    return this.tables.spans.total(this.run.root, total) !== 0;
  }

  /** A traced span's kind may be known only from its end. Any other end has its own, also if it lost its start. */
  #familyOf(row: number, span: number): Family {
    const { events, spans } = this.tables;
    return events.is(row, TRACED) && spans.start.get(span) ? spans.familyOf(span) : events.familyOf(row);
  }
}

/** Whether a span of this family can be given the user's request. */
function isAskable(family: Family): boolean {
  return family === 'RUN' || isAgent(family);
}
