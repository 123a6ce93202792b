import type { CompiledFilter } from '../../events/filter.js';
import type { EventRecord } from '../header.js';
import type { RankedPage } from '../queries/ranking.js';
import type { RunView } from '../queries/runs.js';
import type { SpanView } from '../queries/spans.js';
import type { Meter, Task } from '../task.js';
import type { Grant } from './grant.js';
import { type Member, Members, type Whole } from './members.js';
import { showBody } from './shown-body.js';
import { showSpan, showUsage } from './shown-content.js';

export function placed(event: EventRecord, { joinedAt }: Member): EventRecord {
  return event.position < joinedAt ? { ...event, joinedAt } : event;
}

/** Every event, run and span passes through this on its way into a scoped view. What is outside does not come out. */
export class Lens {
  readonly members: Members;

  constructor(
    readonly whole: Whole,
    readonly grant: Grant,
    readonly meter?: Meter,
  ) {
    this.members = new Members(whole, grant.scope, meter);
  }

  /** One that remembers nothing, for a watch's next read. */
  fresh(): Lens {
    return new Lens(this.whole, this.grant);
  }

  *events(events: readonly EventRecord[]): Task<EventRecord[]> {
    const shown: EventRecord[] = [];
    for (const event of events) {
      const member = yield* this.#owner(event);
      if (member) shown.push(placed(event, member));
    }
    return shown;
  }

  *run(run: RunView | null): Task<RunView | null> {
    if (!run || (yield* this.members.of(run.id))?.ties.origin !== run.origin) return null;
    const { id, origin, threadId, agentNames, status, errorCount, startedAt, endedAt, eventCount } = run;
    const usage = showUsage(this.grant, run.usage);
    return { id, origin, threadId, agentNames, status, errorCount, startedAt, endedAt, eventCount, usage };
  }

  *span(span: SpanView | null): Task<SpanView | null> {
    const member = span && (yield* this.#owner(span.start));
    if (!member) return null;
    return showSpan(this.grant, {
      ...span,
      start: placed(span.start, member),
      end: span.end && placed(span.end, member),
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

  /** The same filter, which sees of each body only what is shown. */
  filter(filter: CompiledFilter): CompiledFilter {
    const { matchesBody } = filter;
    if (!matchesBody) return filter;
    return { ...filter, matchesBody: (body, type) => matchesBody(showBody(this.grant, type, body), type) };
  }

  /** An erased run's id may have gone to another run since the event was read. */
  *#owner({ runId, position }: EventRecord): Task<Member | null> {
    const member = yield* this.members.of(runId);
    return member && member.ties.origin <= position ? member : null;
  }
}
