import { ANSWERS, INTERNAL, type TITLED, TRACED } from '../../../conventions/index.js';
import { isAgent, spanRole } from '../../../events/roles.js';
import type { Run } from '../run.js';
import { DECIDING_SPAN, PAUSED } from '../spans/span-table.js';
import type { Tables } from '../tables.js';
import type { Surroundings } from './audience.js';
import type { TextTimeline } from './text-timeline.js';

/** The tools by which frameworks hand the conversation to another agent, such as `handoff_to_billing`. */
const HAND_OVER = /^(?:hand_?off|transfer)[ _]to[ _](.+)$/i;
/** How many spans back, and how many levels down, the tool that handed over is looked for. */
const [HAND_OVER_REACH, HAND_OVER_DEPTH] = [16, 2];

/** Where a span lies. Each of these spans may be the span itself, and is 0 if there is none. */
export interface Place extends Surroundings {
  /** The innermost agent around it, and the outermost, which is a top call of the run. */
  agent: number;
  call: number;
  /** A model call and an operation between it and `agent`. */
  model: number;
  operation: number;
  /** It lies beside its run's RUN span, because its parent is missing. That may be a tool. */
  isDetached: boolean;
}

/** The span that an event speaks for. An agent may go on talking while its tool runs, so only a link puts words into a tool. */
export function speakerOf({ events, spans }: Tables, row: number): number {
  const span = spans.spanOf.get(row);
  const isBeside =
    spans.start.get(span) !== 0 &&
    spans.familyOf(span) === 'TOOL' &&
    !events.parent.get(row) &&
    spanRole(events.typeOf(row))?.family !== 'TOOL';
  return isBeside ? spans.parent.get(span) : span;
}

/**
 * A run's spans, as the rules for visible text look at them. A *top call* is an agent or a model call that lies in
 * no other, nor in a tool or in internal work. The run's spans must be up to date.
 */
export class Calls {
  constructor(
    private readonly tables: Tables,
    private readonly run: Run,
    private readonly timeline: TextTimeline,
  ) {}

  placeOf(span: number): Place {
    const { events, spans } = this.tables;
    const place = {
      inTool: false,
      internal: false,
      agent: 0,
      call: 0,
      model: 0,
      operation: 0,
      isDetached: false,
    };
    let top = 0;
    for (const next of this.#lineOf(span)) {
      const family = spans.familyOf(next);
      place.internal ||= this.#isInternal(next);
      place.inTool ||= family === 'TOOL';
      if (family === 'MODEL' && !place.agent) place.model ||= next;
      if (family === 'OPERATION' && !place.agent) place.operation ||= next;
      if (isAgent(family)) [place.agent, place.call] = [place.agent || next, next];
      top = next;
    }
    const [parent, decider] = [
      events.parent.get(spans.start.get(top)),
      spans.total(this.run.root, DECIDING_SPAN),
    ];
    const isBesideRun = decider !== 0 && spans.familyOf(decider) === 'RUN' && spans.familyOf(top) !== 'RUN';
    place.isDetached = isBesideRun && parent !== 0 && !events.isStored(parent);
    return place;
  }

  /**
   * The agents and model calls in a span, or at the top of the run, in the order of their starts. It leaves out what
   * is inside those, and inside tools and internal work.
   */
  *within(outer = this.run.root): Generator<number> {
    const { spans } = this.tables;
    const stack = spans.childrenOf(outer).reverse();
    for (let span = stack.pop(); span; span = stack.pop()) {
      const family = spans.familyOf(span);
      if (family === 'TOOL' || this.#isInternal(span)) continue;
      if (!isAgent(family) && family !== 'MODEL')
        for (const child of spans.childrenOf(span).reverse()) stack.push(child);
      // A published span lies where its own link says, and not where a traced copy has put it.
      else if (this.placeOf(this.#around(span)).agent === this.placeOf(outer).agent) yield span;
    }
  }

  /** Whether a top call is its run's only one, with the agents that it handed over to. A part of the run that paused has no say in a later one. */
  isOnly(call: number, asOf: number): boolean {
    const { spans } = this.tables;
    if (this.#mayHaveCallsElsewhere) return false;
    const isOfPausedPart = (other: number) => {
      const top = spans.topOf(other);
      return top !== spans.topOf(call) && spans.familyOf(top) === 'RUN' && spans.status.get(top) === PAUSED;
    };
    let count = 0;
    for (const each of this.within()) {
      if (isOfPausedPart(each)) continue;
      if (this.#counts(each) && !this.#wasHandedOver(each, asOf) && ++count > 1) return false;
    }
    return this.#counts(call);
  }

  /** Whether an agent is a top call, or was handed the conversation by one. Any other works for the agent around it. */
  hasTheTurn(agent: number, asOf: number): boolean {
    const agents = this.#lineOf(agent).filter((span) => isAgent(this.tables.spans.familyOf(span)));
    return agents.slice(0, -1).every((inner) => this.#wasHandedOver(inner, asOf));
  }

  /**
   * Whether a span in an agent gives that agent's request or text. One inside an operation may be a check or a
   * note, as in a graph's node. But a trace's agent that records nothing itself has only such steps.
   */
  speaksFor({ agent, operation }: Place, flag: typeof TITLED | typeof ANSWERS): boolean {
    const { events, spans } = this.tables;
    const source = spans.source.get(agent);
    return operation === 0 || (events.is(spans.shownStart(agent), TRACED) && !events.is(source, flag));
  }

  /**
   * The same for a traced event that was judged before the published copy of its span came. That copy gives the span
   * another place, so this goes by the trace alone, and a replay shows what was shown live.
   */
  answeredInTrace(row: number): boolean {
    const { events, spans } = this.tables;
    let isInOperation = false;
    let start = row;
    for (let left = this.run.byTime.size; start && left > 0; left--) {
      const source = spans.source.get(spans.startedBy.get(start));
      const family = source ? events.familyOf(source) : undefined;
      if (family && isAgent(family)) return !isInOperation || !events.is(source, ANSWERS);
      isInOperation ||= family === 'OPERATION';
      start = events.parent.get(start);
    }
    return false;
  }

  /** Whether the run is cut into chunks, and these tables may lack one of its top calls. In doubt, text is hidden. */
  get #mayHaveCallsElsewhere(): boolean {
    const hot = this.tables.cutFrom?.tables;
    if (!hot) return this.run.chunks?.overview.haveTopCalls ?? false;
    const whole = hot.runs.get(this.run.id);
    if (!whole || whole.chunks?.overview.haveTopCalls) return true;
    hot.updater.update(whole);
    const [, second] = new Calls(hot, whole, this.timeline).within();
    return second !== undefined;
  }

  /** A call that was stored after its RUN span's end is background work. A model call with no text is an embedding. */
  #counts(call: number): boolean {
    const { events, spans } = this.tables;
    const decider = spans.total(this.run.root, DECIDING_SPAN);
    const end = decider && spans.familyOf(decider) === 'RUN' ? spans.end.get(decider) : 0;
    if (end && events.position.get(spans.shownStart(call)) > events.position.get(end)) return false;
    if (spans.familyOf(call) !== 'MODEL') return true;
    const hasText = (row: number) => events.is(row, ANSWERS) || this.timeline.streamsBy(row, Infinity);
    return spans.ownEvents(call).some(hasText);
  }

  #wasHandedOver(agent: number, asOf: number): boolean {
    const { events, spans } = this.tables;
    const name = events.names.text(spans.agent.get(agent))?.toLowerCase();
    const handsOver = (tool: number) => {
      const to = HAND_OVER.exec(
        events.names.text(events.name.get(spans.source.get(tool))) ?? '',
      )?.[1]?.toLowerCase();
      const isKnown = spans.startsOf(tool).some((start) => events.position.get(start) <= asOf);
      return to !== undefined && (to === 'agent' || to === name) && isKnown;
    };
    const isAmong = (last: number, depth: number): boolean => {
      for (
        let span = last, left = HAND_OVER_REACH;
        span && left > 0;
        span = spans.previousSibling.get(span), left--
      ) {
        if (this.#isInternal(span)) continue;
        if (
          spans.familyOf(span) === 'TOOL'
            ? handsOver(span)
            : depth > 0 && isAmong(spans.lastChild.get(span), depth - 1)
        )
          return true;
      }
      return false;
    };
    return isAgent(spans.familyOf(agent)) && isAmong(spans.previousSibling.get(agent), HAND_OVER_DEPTH);
  }

  /** An adapter's word holds against that of a traced copy. */
  #isInternal(span: number): boolean {
    const { events, spans } = this.tables;
    const start = spans.shownStart(span);
    if (!events.is(start, TRACED)) return events.is(start, INTERNAL);
    return spans
      .startsOf(span)
      .some((each) => events.is(spans.source.get(spans.startedBy.get(each)), INTERNAL));
  }

  /** A span and those around it, innermost first. Copies that were paired wrongly can make a circle, where it stops. */
  #lineOf(span: number): number[] {
    const line: number[] = [];
    const most = this.run.byTime.size;
    for (let next = span; this.tables.spans.start.get(next) && line.length < most; next = this.#around(next))
      line.push(next);
    return line;
  }

  /** The span around one. A traced copy that began first gives the span its parent, which may have yet to arrive. */
  #around(span: number): number {
    const { events, spans } = this.tables;
    const start = spans.shownStart(span);
    if (start === spans.start.get(span) || events.is(start, TRACED)) return spans.parent.get(span);
    const parent = events.parent.get(start);
    return events.run.get(parent) === this.run.root ? spans.spanOf.get(parent) : spans.parent.get(span);
  }
}
