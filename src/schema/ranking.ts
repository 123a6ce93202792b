import type { ArgBuilder } from '@pothos/core';
import { badInput } from '../core/errors.js';
import type { Rank, RankedPage, Task } from '../event-system/index.js';
import type { Builder, SchemaTypes } from './builder.js';
import { type Page, pageArgs, pageSize } from './connection.js';
import type { Context } from './context.js';

/** @param name What is listed, such as `runs`. A cursor is good for one list in one order. */
export async function rankedPage<Node>(
  context: Context,
  name: string,
  args: { orderBy: string; first?: number | null | undefined; after?: string | null | undefined },
  rank: (size: number, after: Rank | null) => Task<RankedPage<Node>>,
): Promise<Page<Node>> {
  const { head, cursors } = context;
  const list = `${name}.${args.orderBy}`;
  const { score, position = 0 } =
    args.after == null ? { score: undefined } : context.readCursor(args.after, list);
  if (score === null) throw badInput('"after" must be a cursor from an earlier page of this list.');
  const page = await context.run(
    rank(pageSize(context, args.first), score === undefined ? null : { score, position }),
  );
  return {
    nodes: page.items.map(({ item }) => item),
    head,
    cursorAt(index) {
      const { position, score } = page.items[index] as Rank;
      return cursors.inList(list, position, score);
    },
    hasNext: () => page.hasNext,
    hasPrevious: () => context.run(page.hasPrevious()),
    total: () => context.run(page.total()),
  };
}

/** The arguments that {@link rankedPage} reads. */
export function rankedPageArgs(arg: ArgBuilder<SchemaTypes>, Ranking: ReturnType<typeof defineRanking>) {
  return {
    orderBy: arg({ type: Ranking, required: true, defaultValue: 'NEWEST', description: 'Their order.' }),
    ...pageArgs(arg),
  };
}

/** Defines the orders that {@link rankedPage} takes. */
export function defineRanking(builder: Builder) {
  return builder.enumType('Ranking', {
    description: 'The order of a list of runs or spans.',
    values: {
      NEWEST: { description: 'The latest start first.' },
      SLOWEST: { description: 'The longest first; those without an end last.' },
      COSTLIEST: { description: 'The highest own cost first; then those without a cost, by tokens.' },
      COSTLIEST_IN_TOTAL: { description: "As COSTLIEST, but a run's cost includes its delegates'." },
    },
  });
}
