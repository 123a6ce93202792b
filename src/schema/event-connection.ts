import { compileSearch } from '../conventions/index.js';
import { badInput, EventailError } from '../core/errors.js';
import type { EventOrder, EventRecord, Key, Selection, Within } from '../event-system/index.js';
import type { EventFilter as Filter } from '../events/filter.js';
import { filterForExpiry } from '../store/expiry.js';
import type { Builder } from './builder.js';
import { type Page, pageArgs, pageSize } from './connection.js';
import { type Context, SCAN_COST } from './context.js';
import type { Refs } from './refs.js';

interface EventPageArgs {
  filter?: Filter | null | undefined;
  first?: number | null | undefined;
  after?: string | null | undefined;
  last?: number | null | undefined;
  before?: string | null | undefined;
}

interface EventList {
  order: EventOrder;
  /** The events to choose from, if not all. */
  within?: Within;
  newestFirst?: boolean;
}

const BY_TIME = 'events.TIMESTAMP';

type Place = Key & { checked: number };

async function keyOf(context: Context, cursor: string, order: EventOrder): Promise<Place> {
  const { store, model } = context;
  const { position, stamp, score, checked, backlog } = context.readCursor(
    cursor,
    order === 'TIMESTAMP' ? BY_TIME : undefined,
  );
  await store.reach(position, stamp);
  if (order === 'RECEIVED' || score !== null) return { position, checked, time: score ?? backlog };
  const [event] = await store.run(model.events.at([backlog || position]));
  if (event) return { position: event.position, checked, time: event.timestamp };
  throw new EventailError(
    'CURSOR_EXPIRED',
    'This cursor names no stored event, so it has no place in time order.',
  );
}

/** Whoever polls the log is owed every event after the cursor, as a subscriber is. */
async function checkNoLoss(
  { store, rights, bodies }: Context,
  { filter }: Selection,
  after: Place,
): Promise<void> {
  const check = () => store.checkExpiry(filterForExpiry(filter, rights.grant), after);
  await check();
  // Retention may yet take an event of the page before its body is read, and the answer would leave it out.
  bodies.whenErased(check);
}

export async function eventPage(
  context: Context,
  args: EventPageArgs,
  list: EventList,
): Promise<Page<EventRecord>> {
  const { model, store } = context;
  const { order, within, newestFirst = false } = list;
  if (args.first != null && args.last != null) throw badInput('Pass "first" or "last", not both.');
  const fromEnd = args.last != null || (args.first == null && args.before != null && args.after == null);
  const size = fromEnd ? pageSize(context, args.last, 'last') : pageSize(context, args.first);
  const after = args.after == null ? null : await keyOf(context, args.after, order);
  const before = args.before == null ? null : await keyOf(context, args.before, order);
  // A cursor from a server that was further on must not lie beyond this page's head.
  const head = Math.max(context.head, after?.position ?? 0, before?.position ?? 0);
  const selection: Selection = {
    filter: compileSearch(args.filter),
    order,
    head,
    within,
    meter: context.meter,
  };
  if (!within && selection.filter.matchesBody && selection.filter.runId === null) context.spend(SCAN_COST);

  const [from, to] = fromEnd ? [before, after] : [after, before];
  const backward = fromEnd !== newestFirst;
  const found = await context.run(model.events.find(selection, { from, to, backward }, size + 1));
  const nodes = found.slice(0, size);
  if (fromEnd) nodes.reverse();
  if (order === 'RECEIVED' && !within) {
    if (after) await checkNoLoss(context, selection, after);
    store.cursors.vouchFor(nodes);
  }
  /** Whether anything matches at a key or beyond it. */
  const anyFrom = async (key: Key | null, back: boolean) => {
    if (!key) return false;
    const range = { from: { ...key, position: key.position + (back ? 1 : -1) }, backward: back };
    return (await context.run(model.events.find(selection, range, 1))).length > 0;
  };
  const ahead = () => found.length > size || anyFrom(to, backward);
  const behind = () => anyFrom(from, !backward);
  return {
    nodes,
    head,
    cursorAt(index) {
      const event = nodes[index] as EventRecord;
      return order === 'TIMESTAMP'
        ? context.cursors.inList(BY_TIME, event.position, event.timestamp)
        : context.cursors.of(event);
    },
    hasNext: fromEnd ? behind : ahead,
    hasPrevious: fromEnd ? ahead : behind,
    total: () => context.run(model.events.count(selection)),
  };
}

/** Adds the queries that page through the log. */
export function addEventList(builder: Builder, { EventConnection, EventFilter }: Refs): void {
  const Order = builder.enumType('EventOrder', {
    description: 'The order of a list of events, oldest first.',
    values: {
      RECEIVED: { description: 'As they were stored, which is the order of subscriptions.' },
      TIMESTAMP: { description: 'As they happened, with ties in the order stored.' },
    },
  });

  builder.queryFields((t) => ({
    events: t.field({
      type: EventConnection,
      description: 'The events that match a filter, oldest first. Use `last` for the newest.',
      args: {
        filter: t.arg({ type: EventFilter, description: 'Which events.' }),
        orderBy: t.arg({
          type: Order,
          required: true,
          defaultValue: 'RECEIVED',
          description: 'Their order.',
        }),
        ...pageArgs(t.arg),
        last: t.arg.int({ description: 'How many to return from the end, instead of `first`.' }),
        before: t.arg({ type: 'Cursor', description: 'End before this cursor.' }),
      },
      resolve: (_, args, context) => eventPage(context, args, { order: args.orderBy }),
    }),
    headCursor: t.field({
      type: 'Cursor',
      description: 'The newest position. It is valid on an empty log too.',
      resolve: (_, __, context) => context.headCursor(context.head),
    }),
  }));
}
