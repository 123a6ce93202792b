import type {
  SpanFilter as Filter,
  SpanPage,
  SpanPageRequest,
  SpanView,
  Task,
} from '../event-system/index.js';
import { builder } from './builder.js';
import { connectionOf, type Page, pageArgs, pageSize } from './connection.js';
import { andThen, type Context } from './context.js';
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
    labels: t.field({ type: 'Labels', description: 'In a run with each of these labels.' }),
    status: t.field({ type: [Status], description: 'With any of these statuses.' }),
    since: t.field({ type: 'DateTime', description: 'Started at or after this.' }),
    until: t.field({ type: 'DateTime', description: 'Started before this.' }),
  }),
});

/** A page of some spans of one run, in the order in which `read` gives them. */
export function spanPage(
  context: Context,
  args: {
    filter?: Filter | null | undefined;
    first?: number | null | undefined;
    after?: string | null | undefined;
  },
  read: (request: SpanPageRequest) => Task<SpanPage>,
): Page<SpanView> | Promise<Page<SpanView>> {
  const { store, meter } = context;
  const size = pageSize(context, args.first);
  const after = args.after == null ? null : context.readCursor(args.after, 'spans').position;
  return andThen(context.run(read({ filter: args.filter ?? null, size, after, meter })), (page) => ({
    nodes: page.spans,
    head: store.model.head,
    cursorAt: (index) => context.cursors.inList('spans', (page.spans[index] as SpanView).start.position),
    hasNext: () => page.before + size < page.total,
    hasPrevious: () => page.before > 0,
    total: () => page.total,
  }));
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
    resolve: (_, args, context) =>
      rankedPage(context, 'spans', args, (size, after) =>
        context.model.spans.rank(args.filter ?? {}, args.orderBy, size, after),
      ),
  }),
);
