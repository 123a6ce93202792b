import type { LiveSpan } from '../../client/index.js';
import { toMs } from '../ui/format.js';

export type Span = LiveSpan & { startMs: number };

/** One line of a waterfall: a span, or a delegate whose spans are not shown. */
export interface Line {
  id: string;
  depth: number;
  runId: string;
  span: Span | null;
  /** Whether a delegate's work begins here. */
  delegated: boolean;
  hasChildren: boolean;
}

/** What the id of a line without a span begins with. */
export const DELEGATE_LINE = 'run ';

/** A live store keeps the objects of unchanged spans, so each start is parsed once. */
const timed = new WeakMap<LiveSpan, Span>();

/** The spans of a run and its delegates, as a tree. */
export class SpanTree {
  readonly spans = new Map<string, Span>();

  /** @param spans Oldest first. */
  constructor(spans: readonly LiveSpan[]) {
    for (const span of spans) {
      if (!timed.has(span)) timed.set(span, { ...span, startMs: toMs(span.startedAt) });
      this.spans.set(span.id, timed.get(span) as Span);
    }
  }

  /** The model call before this one in its run: its own agent's, if that made one. */
  callBefore({ id, kind, runId, agentName }: Span): Span | undefined {
    if (kind !== 'MODEL') return undefined;
    const calls = [...this.spans.values()].filter((span) => span.kind === 'MODEL' && span.runId === runId);
    const earlier = calls.slice(
      0,
      calls.findIndex((call) => call.id === id),
    );
    return earlier.findLast((call) => call.agentName === agentName) ?? earlier.at(-1);
  }

  /**
   * Depth first, with each delegate below the span that called it.
   * @param delegates The root's delegates. Any that no span accounts for come last.
   */
  lines(rootId: string, delegates: readonly string[]): Line[] {
    const [children, tops] = [new Map<string, Span[]>(), new Map<string, Span[]>()];
    const called = new Set<string>();
    for (const span of this.spans.values()) {
      const [groups, key] = span.parent ? [children, span.parent.id] : [tops, span.runId];
      const group = groups.get(key);
      if (group) group.push(span);
      else groups.set(key, [span]);
      for (const { id } of span.childRuns) called.add(id);
    }

    const entered = new Set<string>();
    const line = (span: Span, depth: number): Line => ({
      id: span.id,
      depth,
      runId: span.runId,
      span,
      delegated: !span.parent && span.runId !== rootId,
      hasChildren: children.has(span.id) || span.childRuns.length > 0,
    });
    const enter = (runId: string, depth: number): Line[] => {
      if (entered.has(runId)) return [];
      entered.add(runId);
      const spans = tops.get(runId)?.map((span) => line(span, depth));
      if (spans || runId === rootId) return spans ?? [];
      return [{ id: DELEGATE_LINE + runId, depth, runId, span: null, delegated: true, hasChildren: false }];
    };

    // A stack, since spans may nest deeper than calls can.
    const lines: Line[] = [];
    const stack = [rootId, ...delegates.filter((id) => !called.has(id))]
      .flatMap((id) => enter(id, 0))
      .reverse();
    for (let next = stack.pop(); next; next = stack.pop()) {
      lines.push(next);
      if (!next.span || !next.hasChildren) continue;
      const depth = next.depth + 1;
      const inside = [
        ...(children.get(next.id) ?? []).map((span) => line(span, depth)),
        ...next.span.childRuns.flatMap(({ id }) => enter(id, depth)),
      ];
      if (next.span.childRuns.length > 0) {
        const startOf = ({ span }: Line) => span?.startMs ?? Number.MAX_VALUE;
        inside.sort((a, b) => startOf(a) - startOf(b));
      }
      for (const each of inside.reverse()) stack.push(each);
    }
    return lines;
  }
}
