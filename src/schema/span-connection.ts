import type {
  SpanFilter as Filter,
  SpanPage,
  SpanPageRequest,
  SpanView,
  Task,
} from '../event-system/index.js';
import type { Builder } from './builder.js';
import { type Page, pageSize } from './connection.js';
import { andThen, type Context } from './context.js';
import { rankedPage, rankedPageArgs } from './ranking.js';
import type { Refs } from './refs.js';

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

/** Adds the list of the spans of all runs. */
export function addSpanList(builder: Builder, { Ranking, SpanConnection, SpanFilter }: Refs): void {
  builder.queryField('spans', (t) =>
    t.field({
      type: SpanConnection,
      description: 'The spans of all runs that match a filter, ranked.',
      extensions: { scans: true },
      args: {
        filter: t.arg({ type: SpanFilter, description: 'Which spans.' }),
        ...rankedPageArgs(t.arg, Ranking),
      },
      resolve: (_, args, context) =>
        rankedPage(context, 'spans', args, (size, after) =>
          context.model.spans.rank(args.filter ?? {}, args.orderBy, size, after),
        ),
    }),
  );
}
