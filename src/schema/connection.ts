import type { ArgBuilder } from '@pothos/core';
import { badInput } from '../core/errors.js';
import { limitExceeded } from '../core/limits.js';
import type { Builder, Ref, SchemaTypes } from './builder.js';
import type { Context } from './context.js';

type Lazy<T> = () => T | Promise<T>;

export const DEFAULT_PAGE_SIZE = 100;

/** One page of any connection. What takes a scan to know is worked out only if it is selected. */
export interface Page<Node> {
  nodes: Node[];
  cursorAt(index: number): string;
  hasNext: Lazy<boolean>;
  hasPrevious: Lazy<boolean>;
  total: Lazy<number>;
  /** The position that it was read at. */
  head: number;
}

export function pageSize(
  { rights: { limits } }: Context,
  asked: number | null | undefined,
  name = 'first',
): number {
  if (asked == null) return Math.min(DEFAULT_PAGE_SIZE, limits.pageSize);
  if (asked < 0) throw badInput(`"${name}" must be 0 or more, not ${asked}.`);
  if (asked > limits.pageSize) throw limitExceeded(limits, 'pageSize', `"${name}" is ${asked}`);
  return asked;
}

export function pageArgs(arg: ArgBuilder<SchemaTypes>) {
  return {
    first: arg.int({ description: 'How many to return: 100 by default. More than 1,000 is an error.' }),
    after: arg({ type: 'Cursor', description: 'Begin after this cursor.' }),
  };
}

/** Defines `PageInfo`, which all connections share. */
export function definePageInfo(builder: Builder) {
  return builder.objectRef<Page<unknown>>('PageInfo').implement({
    description: 'Where a page lies in its list.',
    fields: (t) => ({
      hasNextPage: t.boolean({ description: 'Whether more follow.', resolve: (page) => page.hasNext() }),
      hasPreviousPage: t.boolean({
        description: 'Whether more come before.',
        resolve: (page) => page.hasPrevious(),
      }),
      startCursor: t.field({
        type: 'Cursor',
        nullable: true,
        description: 'The cursor of the first item; null on an empty page.',
        resolve: (page) => (page.nodes.length > 0 ? page.cursorAt(0) : null),
      }),
      endCursor: t.field({
        type: 'Cursor',
        nullable: true,
        description: 'The cursor of the last item; null on an empty page.',
        resolve: (page) => (page.nodes.length > 0 ? page.cursorAt(page.nodes.length - 1) : null),
      }),
    }),
  });
}

/** Defines `<Node>Connection` and `<Node>Edge`. */
export function connectionOf<Node extends object>(
  builder: Builder,
  type: Ref<Node>,
  PageInfo: Ref<Page<unknown>>,
) {
  const node = type as unknown as Ref<object>;
  const noun = type.name.toLowerCase();
  const Edge = builder.objectRef<{ cursor: string; node: object }>(`${type.name}Edge`).implement({
    description: `One ${noun} with its place in the list.`,
    fields: (t) => ({
      cursor: t.expose('cursor', { type: 'Cursor', description: 'Pass it as `after` to go on from here.' }),
      node: t.expose('node', { type: node, description: `The ${noun}.` }),
    }),
  });
  return builder.objectRef<Page<object>>(`${type.name}Connection`).implement({
    description: `A page of ${noun}s.`,
    fields: (t) => ({
      nodes: t.field({ type: [node], description: `The ${noun}s.`, resolve: (page) => page.nodes }),
      edges: t.field({
        type: [Edge],
        description: `The ${noun}s, each with its cursor.`,
        resolve: (page) => page.nodes.map((each, index) => ({ cursor: page.cursorAt(index), node: each })),
      }),
      pageInfo: t.field({ type: PageInfo, description: 'Where this page lies.', resolve: (page) => page }),
      totalCount: t.field({
        type: 'SafeInt',
        description: 'How many match, on all pages.',
        resolve: (page) => page.total(),
      }),
      headCursor: t.field({
        type: 'Cursor',
        description: 'The position that this page was read at. Subscribe after it and miss nothing.',
        resolve: (page, _, context) => context.headCursor(page.head),
      }),
    }),
  });
}
