import { badInput } from '../core/errors.js';
import { type SpanFilter as Filter, rankSpans, spanMatcher } from '../event-system/queries/span-search.js';
import { type SpanView, viewSpan } from '../event-system/queries/spans.js';
import { builder } from './builder.js';
import { connectionOf, type Page, pageArgs, pageSize } from './connection.js';
import type { Context } from './context.js';
import { Status } from './outcome-types.js';
import { Ranking, rankedPage } from './ranking.js';
import { Span } from './refs.js';

export const SpanConnection = connectionOf(Span);

export const SpanKind = builder.enumType('SpanKind', {
  description: 'What kind of work a span is.',
  values: {
    RUN: { description: 'A whole run, where the producer marks it.' },
    AGENT: { description: "An agent's work on one request." },
    TURN: { description: "One round of an agent's loop." },
    MODEL: { description: 'A call to a model.' },
    STREAM: { description: "The streaming of a model's answer." },
    TOOL: { description: 'A call to a tool.' },
    TASK: { description: "A team's task." },
    OPERATION: { description: 'Any other work.' },
  },
});

export const SpanFilter = builder.inputType('SpanFilter', {
  description: 'Fields combine with AND; an empty string or list does not filter.',
  fields: (t) => ({
    kind: t.field({ type: [SpanKind], description: 'Of any of these kinds.' }),
    name: t.string({ description: 'With this name.' }),
    agentName: t.string({ description: 'Of this agent.' }),
    runId: t.id({ description: 'In this run.' }),
    rootRunId: t.id({ description: 'In this run or its delegates.' }),
    threadId: t.id({ description: 'In this thread.' }),
    status: t.field({ type: [Status], description: 'With any of these statuses.' }),
    since: t.field({ type: 'DateTime', description: 'Started at or after this.' }),
    until: t.field({ type: 'DateTime', description: 'Started before this.' }),
  }),
});

/** A page of some spans of one up to date run, in the order given. */
export function spanPage(
  context: Context,
  args: {
    filter?: Filter | null | undefined;
    first?: number | null | undefined;
    after?: string | null | undefined;
  },
  collect: () => number[],
): Page<SpanView> {
  const { model, store } = context;
  const size = pageSize(context, args.first);
  const all = context.gather(collect);
  let passed = 0;
  if (args.after != null) {
    // The cursor is looked up before filtering, since its span may have stopped matching.
    const start = model.rowAt(store.cursors.decode(args.after).position);
    passed = all.indexOf(model.spans.startedBy.get(start)) + 1;
    if (passed === 0) throw badInput('"after" must be a cursor from an earlier page of this list.');
  }
  const matches = args.filter ? spanMatcher(model, args.filter).matches : () => true;
  const [before, rest] = [all.slice(0, passed).filter(matches), all.slice(passed).filter(matches)];
  const nodes = rest.slice(0, size).map((span) => viewSpan(model, span) as SpanView);
  return {
    nodes,
    head: model.head,
    cursorAt: (index) => store.cursors.encode((nodes[index] as SpanView).start.position),
    hasNext: () => rest.length > size,
    hasPrevious: () => before.length > 0,
    total: () => before.length + rest.length,
  };
}

builder.queryField('spans', (t) =>
  t.field({
    type: SpanConnection,
    description: 'The spans of all runs that match a filter, ranked.',
    extensions: { scans: true },
    args: {
      filter: t.arg({ type: SpanFilter, description: 'Which spans.' }),
      orderBy: t.arg({ type: Ranking, required: true, defaultValue: 'NEWEST', description: 'Their order.' }),
      ...pageArgs(t.arg),
    },
    resolve(_, args, context) {
      const { model } = context;
      return rankedPage(
        context,
        args,
        (size, after) => rankSpans(model, args.filter ?? {}, args.orderBy, size, after),
        (span, position) =>
          model.events.position.get(model.spans.start.get(span)) === position ? viewSpan(model, span) : null,
      );
    },
  }),
);
