import { badInput } from '../core/errors.js';
import type { Rank, RankedPage } from '../event-system/queries/ranking.js';
import type { Task } from '../event-system/task.js';
import { builder } from './builder.js';
import { type Page, pageSize } from './connection.js';
import type { Context } from './context.js';

export const Ranking = builder.enumType('Ranking', {
  description: 'The order of a list of runs or spans.',
  values: {
    NEWEST: { description: 'The latest start first.' },
    SLOWEST: { description: 'The longest first; those without an end last.' },
    COSTLIEST: { description: 'The highest own cost first; then those without a cost, by tokens.' },
  },
});

export async function rankedPage<Item, Node>(
  context: Context,
  args: { first?: number | null | undefined; after?: string | null | undefined },
  rank: (size: number, after: Rank | null) => Task<RankedPage<Item>>,
  view: (item: Item, position: number) => Node | null,
): Promise<Page<Node>> {
  const { head, store } = context;
  const { score, position = 0 } =
    args.after == null ? { score: undefined } : store.cursors.decode(args.after);
  if (score === null) throw badInput('"after" must be a cursor from an earlier page of this list.');
  const page = await context.run(
    rank(pageSize(context, args.first), score === undefined ? null : { score, position }),
  );
  const edges = page.items.flatMap(({ item, position, score }) => {
    const node = view(item, position);
    return node ? [{ node, cursor: store.cursors.encode(position, score) }] : [];
  });
  return {
    nodes: edges.map((edge) => edge.node),
    head,
    cursorAt: (index) => edges[index]?.cursor as string,
    hasNext: () => page.hasNext,
    hasPrevious: () => page.hasPrevious,
    total: () => page.total,
  };
}
