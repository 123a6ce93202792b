import { TRACED, UNNAMED } from '../../../conventions/index.js';
import type { Family } from '../../../events/roles.js';
import { INPUT, OUTPUT } from '../../part/amounts.js';
import type { EventTable } from '../event-table.js';
import type { PassRun } from './pass-run.js';
import { callsInside } from './span-sources.js';
import type { SpanTable } from './span-table.js';
import type { UndoLog } from './undo-log.js';
import type { UnendedSpans } from './unended-spans.js';

const FAMILIES: readonly Family[] = ['AGENT', 'TOOL', 'MODEL', 'OPERATION'];
/** Two routes time one call a little differently, in microseconds. */
const SLACK = 5000;
/** A framework's span for a model call begins at most this long before its client library's. */
const HAND_OVER = 50_000;
/** How many of the latest open spans, and of the latest ended ones, are looked through for a copy without an id. */
const [OPEN_REACH, ENDED_REACH] = [256, 16];

/** How many spans up the tool is looked for that an inner one repeats. */
const TOOL_REACH = 8;

/** Whether two values could be of one call. 0 and NaN say nothing. */
function agree(a: number, b: number): boolean {
  return !a || !b || a === b;
}

/** Whether two names are of one model. One may have its provider in front, or a date or version after it. */
function sameModel(one: string, other: string): boolean {
  const [short, long] = one.length < other.length ? [one, other] : [other, one];
  const at = long.lastIndexOf(short);
  return at >= 0 && /^(?:$|[-@:](?:v?\d|latest|preview))/.test(long.slice(at + short.length));
}

/** Whether two names are of one tool. A framework may put the name of the tool's MCP server in front. */
function sameTool(outer: string, inner: string): boolean {
  return outer === inner || (outer.endsWith(inner) && /[-_.:/]$/.test(outer.slice(0, -inner.length)));
}

/** Tells when a start only repeats a span that the run has already, so that one call is one span. */
export class SpanCopies {
  ended: readonly number[] = [];
  /** The latest span with each call or response id, of those that may yet get a copy or a further end. */
  readonly #byCall = new Map<number, number>();

  constructor(
    private readonly events: EventTable,
    private readonly spans: SpanTable,
    private readonly run: PassRun,
    private readonly undoLog: UndoLog,
    private readonly unended: UnendedSpans,
  ) {}

  /**
   * The span that a new one is a copy of, or 0.
   * @param linked The span of its start's parent event.
   */
  originalOf(copy: number, family: Family, linked: number): number {
    const { events, spans } = this;
    if (!FAMILIES.includes(family)) return 0;
    const start = spans.start.get(copy);
    const announced = (span: number) =>
      events.type.get(spans.start.get(span)) !== events.type.get(start) && !spans.lastCopy.get(span);
    if (family === 'TOOL' && !this.run.traced) {
      // A tool_call that announces a call, and the tool_start that carries it out.
      const isSame = (span: number) => announced(span) && this.#agrees(span, copy, family);
      return this.unended.otherHalf(
        spans.call.get(copy),
        start,
        events.agentOf(spans.source.get(copy)),
        isSame,
      );
    }
    if (!this.run.traced) return 0;
    const outer = spans.startedBy.get(events.parent.get(start));
    const nested = family === 'MODEL' && events.is(start, TRACED) && linked && outer;
    if (nested && spans.familyOf(linked) === 'MODEL' && callsInside(events, spans, outer) === 1)
      return this.#isOtherCall(outer, copy) ? 0 : linked;

    const around = family === 'TOOL' && events.is(start, TRACED) ? this.#toolAround(linked) : 0;
    if (around && this.#isSameToolCall(around, copy)) return around;

    const same = this.#byCall.get(spans.call.get(copy));
    if (same && spans.familyOf(same) === family && this.#isFromOtherLibrary(same, copy)) return same;
    if (same && this.#agrees(same, copy, family)) {
      if (this.#lacksRoute(same, start)) return same;
      const twice = events.is(start, TRACED) ? this.#saysSame(same, copy) : announced(same);
      if (twice && this.unended.has(same)) return same;
    }
    return (family === 'MODEL' && this.#byOtherInstrumentor(copy)) || this.#byOtherRoute(copy, family);
  }

  /** The span with copies that an end without a link belongs to, though another copy's end has come. */
  withCall(call: number, family: Family): number {
    const span = this.#byCall.get(call) ?? 0;
    return this.spans.lastCopy.get(span) && this.spans.familyOf(span) === family ? span : 0;
  }

  /** Makes `copy` a part of `span`. If they are the same, the span is new. */
  add(span: number, copy: number): void {
    const { events, spans, undoLog } = this;
    if (spans.call.get(copy) && (this.run.traced || span !== copy))
      undoLog.put(this.#byCall, spans.call.get(copy), span);
    if (span === copy) return;
    undoLog.set(spans.previousCopy, copy, spans.lastCopy.get(span));
    undoLog.set(spans.lastCopy, span, copy);
    // The span goes by the copy that usually arrives first, so that its id seldom changes under a subscriber:
    // one that is published live, else the innermost. The choice cannot depend on the actual order of arrival.
    const [shown, start] = [spans.shownStart(span), spans.start.get(copy)];
    const tied =
      events.timestamp.get(shown) === events.timestamp.get(start) && events.parent.get(start) !== shown;
    const wins = !events.is(start, TRACED) || !tied || events.ids.get(start) > events.ids.get(shown);
    if (events.is(shown, TRACED) && wins) undoLog.set(spans.shown, span, start);
  }

  noteEnd(span: number): void {
    if (this.run.traced && FAMILIES.includes(this.spans.familyOf(span)))
      this.undoLog.assign(this as SpanCopies, 'ended', [...this.ended.slice(1 - ENDED_REACH), span]);
  }

  /** The tool that a span is, or lies in with only a few operations between, such as an HTTP request. */
  #toolAround(linked: number): number {
    const { spans } = this;
    let span = linked;
    for (let left = TOOL_REACH; left > 0 && spans.start.get(span); left--, span = spans.parent.get(span)) {
      if (spans.familyOf(span) !== 'OPERATION') return spans.familyOf(span) === 'TOOL' ? span : 0;
    }
    return 0;
  }

  /** Whether a tool inside another is the same call, as a framework, its MCP client and the server each trace it. */
  #isSameToolCall(outer: number, inner: number): boolean {
    const { events, spans } = this;
    const [a, b] = [spans.source.get(outer), spans.source.get(inner)];
    const [outerCall, innerCall] = [spans.call.get(outer), spans.call.get(inner)];
    if (outerCall && innerCall) return outerCall === innerCall;
    const isNamedAlike = events.is(b, UNNAMED) || sameTool(this.#nameOf(a), this.#nameOf(b));
    // Within one library, other arguments mean that a tool calls itself. Two libraries may only write them differently.
    const isOneLibrary = events.instrumentor.get(a) === events.instrumentor.get(b);
    return isNamedAlike && (!isOneLibrary || agree(events.argumentsHash.get(a), events.argumentsHash.get(b)));
  }

  /** Whether a span with the same id is that call as another library has reported it, whenever that was. */
  #isFromOtherLibrary(span: number, copy: number): boolean {
    const { events, spans } = this;
    const libraryOf = (start: number) =>
      events.instrumentor.get(spans.source.get(spans.startedBy.get(start)));
    const start = spans.start.get(copy);
    const [own, others] = [libraryOf(start), spans.startsOf(span).map(libraryOf)];
    // Some servers give every call the same id, so the two must also be close in time.
    const isNear =
      this.unended.has(span) ||
      events.timestamp.get(spans.end.get(span)) + HAND_OVER >= events.timestamp.get(start);
    return own !== 0 && others.some(Boolean) && !others.includes(own) && isNear && this.#usesSame(span, copy);
  }

  /** The same model call as two libraries have traced it, such as a framework and the provider's client below it. */
  #byOtherInstrumentor(copy: number): number {
    const { events, spans } = this;
    const instrumentorOf = (start: number) =>
      events.instrumentor.get(spans.source.get(spans.startedBy.get(start)));
    const start = spans.start.get(copy);
    const own = instrumentorOf(start);
    const fits = (span: number) =>
      events.timestamp.get(spans.start.get(span)) + HAND_OVER >= events.timestamp.get(start) &&
      spans.startsOf(span).some(instrumentorOf) &&
      spans.startsOf(span).every((each) => instrumentorOf(each) !== own) &&
      this.#agrees(span, copy, 'MODEL') &&
      this.#saysSame(span, copy);
    return (own && this.unended.open('MODEL', 0)?.latest(OPEN_REACH).find(fits)) || 0;
  }

  /** The same work as a trace has it and as it was published directly. Each span is paired once, the oldest first. */
  #byOtherRoute(copy: number, family: Family): number {
    const { events, spans } = this;
    const start = spans.start.get(copy);
    if (!this.run.untraced) return 0;
    const justEnded = (span: number) =>
      events.timestamp.get(spans.end.get(span)) + SLACK >= events.timestamp.get(start);
    const candidates = [
      ...(this.unended.open(family, 0)?.latest(OPEN_REACH) ?? []),
      ...this.ended.filter(justEnded),
    ].filter((span) => this.#lacksRoute(span, start) && this.#agrees(span, copy, family));
    const sharing = (read: (span: number) => number) =>
      candidates.find((span) => read(span) !== 0 && read(span) === read(copy));
    return (
      sharing((span) => spans.call.get(span)) ??
      sharing((span) => events.argumentsHash.get(spans.source.get(span))) ??
      candidates[0] ??
      0
    );
  }

  /** Whether none of a span's copies came the way that a start did: in a trace, or not. */
  #lacksRoute(span: number, start: number): boolean {
    const traced = this.events.is(start, TRACED);
    return this.spans.startsOf(span).every((each) => this.events.is(each, TRACED) !== traced);
  }

  #agrees(span: number, copy: number, family: Family): boolean {
    const { events, spans } = this;
    if (spans.familyOf(span) !== family || !agree(spans.call.get(span), spans.call.get(copy))) return false;
    const [a, b] = [spans.source.get(span), spans.source.get(copy)];
    if (family === 'AGENT') return agree(events.agentOf(a), events.agentOf(b));
    if (family === 'TOOL') {
      const sameAgent = this.run.traced || this.unended.fitsAgent(span, events.agentOf(b));
      return sameAgent && agree(events.name.get(a), events.name.get(b));
    }
    if (family === 'OPERATION') return events.name.get(a) === events.name.get(b);
    // Some traces learn a call's model only from its answer, so one that failed or is still open has any name.
    const unanswered = (row: number) => events.is(row, UNNAMED) && !events.usage.has(row);
    const sameId = spans.call.get(span) !== 0 && spans.call.get(span) === spans.call.get(copy);
    return sameId || unanswered(a) || unanswered(b) || sameModel(this.#nameOf(a), this.#nameOf(b));
  }

  /** Whether a call inside another is one of its own, as when a cache embeds the prompt: another model, with other tokens. */
  #isOtherCall(outer: number, inner: number): boolean {
    const { events, spans } = this;
    const [a, b] = [spans.source.get(outer), spans.source.get(inner)];
    return (
      !events.is(a, UNNAMED) &&
      !events.is(b, UNNAMED) &&
      !sameModel(this.#nameOf(a), this.#nameOf(b)) &&
      !agree(events.usage.get(a, INPUT), events.usage.get(b, INPUT)) &&
      (!agree(spans.call.get(outer), spans.call.get(inner)) ||
        events.usage.get(a, OUTPUT) !== events.usage.get(b, OUTPUT))
    );
  }

  #nameOf(row: number): string {
    return this.events.names.text(this.events.name.get(row)) ?? '';
  }

  /** Some servers give every call the same id, so two traced calls must also agree in what they report. */
  #saysSame(span: number, copy: number): boolean {
    const { argumentsHash } = this.events;
    const [a, b] = [this.spans.source.get(span), this.spans.source.get(copy)];
    return agree(argumentsHash.get(a), argumentsHash.get(b)) && this.#usesSame(span, copy);
  }

  #usesSame(span: number, copy: number): boolean {
    const { usage } = this.events;
    const [a, b] = [this.spans.source.get(span), this.spans.source.get(copy)];
    return [INPUT, OUTPUT].every((measure) => agree(usage.get(a, measure), usage.get(b, measure)));
  }
}
