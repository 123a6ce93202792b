import type { CompiledFilter } from '../../events/filter.js';
import { RULE_MATCHED } from '../../events/roles.js';
import type { Range } from '../columns/order.js';
import type { EventRecord } from '../header.js';
import type { SpanView } from '../hot/spans/span-view.js';
import type { Selection } from '../part/event-source.js';
import { dueNoSooner } from '../query/log-order.js';
import type { RankedPage } from '../query/ranking.js';
import type { RunView } from '../query/runs.js';
import { eachBody, type Meter, type Task } from '../task.js';
import type { Grant } from './grant.js';
import { type Member, Members, type Whole } from './members.js';
import { ScopedText } from './scoped-text.js';
import { showBody } from './shown-body.js';
import { showSpan, showUsage } from './shown-content.js';

const RECHECK_EVENTS = 16;

export function withoutRuleMatches(filter: CompiledFilter): CompiledFilter {
  const { matchesType } = filter;
  if (matchesType?.(RULE_MATCHED) === false) return filter;
  return { ...filter, matchesType: (type) => type !== RULE_MATCHED && matchesType?.(type) !== false };
}

/**
 * Every event, run and span passes through this filter on its way into a scoped view. What lies outside the scope is
 * left out, and so is every `rule_matched`.
 */
export class ScopeFilter {
  readonly members: Members;
  readonly visibleText: ScopedText;

  constructor(
    readonly whole: Whole,
    readonly grant: Grant,
    readonly meter?: Meter,
  ) {
    this.members = new Members(whole, grant.scope, meter);
    this.visibleText = new ScopedText(whole, this.members, grant);
  }

  /** One that remembers nothing, for a watch's next read. */
  fresh(): ScopeFilter {
    return new ScopeFilter(this.whole, this.grant);
  }

  *events(events: readonly EventRecord[]): Task<EventRecord[]> {
    const shown: EventRecord[] = [];
    for (const event of events) {
      const member = event.type !== RULE_MATCHED && (yield* this.#owner(event));
      if (member) shown.push(yield* this.#placed(event, member));
    }
    return shown;
  }

  *run(run: RunView | null): Task<RunView | null> {
    const links = run && (yield* this.members.of(run.id))?.links;
    if (!run || links?.firstPosition !== run.firstPosition) return null;
    const { id, firstPosition, threadId, agentNames, status, errorCount, startedAt, endedAt } = run;
    const eventCount = run.eventCount - links.ruleMatches;
    const usage = showUsage(this.grant, run.usage);
    return {
      id,
      firstPosition,
      threadId,
      agentNames,
      status,
      errorCount,
      startedAt,
      endedAt,
      eventCount,
      usage,
    };
  }

  *span(span: SpanView | null): Task<SpanView | null> {
    const member = span && (yield* this.#owner(span.start));
    if (!member) return null;
    return showSpan(this.grant, {
      ...span,
      start: yield* this.#placed(span.start, member),
      end: span.end && (yield* this.#placed(span.end, member)),
    });
  }

  *runs(runs: readonly RunView[]): Task<RunView[]> {
    const shown: (RunView | null)[] = [];
    for (const run of runs) shown.push(yield* this.run(run));
    return shown.filter((run) => run !== null);
  }

  *spans(spans: readonly SpanView[]): Task<SpanView[]> {
    const shown: (SpanView | null)[] = [];
    for (const span of spans) shown.push(yield* this.span(span));
    return shown.filter((span) => span !== null);
  }

  *page<Item>(page: RankedPage<Item>, show: (item: Item) => Task<Item | null>): Task<RankedPage<Item>> {
    const items: RankedPage<Item>['items'] = [];
    for (const ranked of page.items) {
      const item = yield* show(ranked.item);
      if (item) items.push({ ...ranked, item });
    }
    return { ...page, items };
  }

  /** The same filter, which passes no `rule_matched`, and sees of each body only what is shown of an event whose text is hidden, or of one whose text is not. */
  filter(asked: CompiledFilter, hidesText: boolean): CompiledFilter {
    const filter = withoutRuleMatches(asked);
    const { matchesBody } = filter;
    if (!matchesBody) return filter;
    return {
      ...filter,
      // What is shown may have words that the stored body lacks.
      needle: null,
      matchesBody: (body, type) => matchesBody(showBody(this.grant, { type, hidesText }, body), type),
    };
  }

  /** Whether a filter's answer may depend on where an event lies, which the store's own search does not know. */
  mustRecheck(filter: CompiledFilter): boolean {
    return this.visibleText.hidesSome && Boolean(filter.matchesBody);
  }

  /** The first matches of a selection, by what is shown of them. */
  *find(selection: Selection, range: Range, limit: number): Task<EventRecord[]> {
    const { filter, order } = selection;
    const widest = { ...selection, asStored: true, filter: this.filter(filter, false) };
    const matches = this.mustRecheck(filter) && this.filter(filter, true).matchesBody;
    if (!matches) return yield* this.events(yield* this.whole.events.find(widest, range, limit));
    const found: EventRecord[] = [];
    const size = Math.max(limit, RECHECK_EVENTS);
    for (let { from } = range; found.length < limit; yield) {
      const page = yield* this.whole.events.find(widest, { ...range, from }, size);
      const events = yield* this.events(page);
      const passed = new Set<EventRecord>();
      yield* eachBody(
        events.filter(({ hidesText }) => hidesText),
        (event, body) => void (matches(body, event.type) && passed.add(event)),
      );
      for (const event of events) if (!event.hidesText || passed.has(event)) found.push(event);
      const last = page[size - 1];
      if (!last) break;
      from = { time: order === 'TIMESTAMP' ? last.timestamp : 0, position: last.position };
    }
    return found.slice(0, limit);
  }

  *#placed(event: EventRecord, member: Member): Task<EventRecord> {
    const verdict = yield* this.visibleText.judge(event, member);
    const isHeld = verdict.dueAt === Number.POSITIVE_INFINITY;
    const placed = dueNoSooner(event, isHeld ? member.joinedAt : Math.max(member.joinedAt, verdict.dueAt));
    const { hidden, revealsTool } = verdict;
    return hidden || isHeld || revealsTool ? { ...placed, isHeld, hidesText: hidden, revealsTool } : placed;
  }

  /** An erased run's id may have gone to another run since the event was read. */
  *#owner({ runId, position }: EventRecord): Task<Member | null> {
    const member = yield* this.members.of(runId);
    return member && member.links.firstPosition <= position ? member : null;
  }
}
