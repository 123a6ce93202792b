import type { GraphQLResolveInfo } from 'graphql';
import type { EventRecord } from '../event-system/header.js';
import { type Chain, chainOf } from '../event-system/queries/chains.js';
import { formatEvents } from '../events/format.js';
import { builder } from './builder.js';
import type { Context } from './context.js';
import { Event } from './refs.js';

export const TIME_ZONE = 'An IANA zone such as "Europe/Paris". Default: the server\'s.';

export async function formatted(
  context: Context,
  events: EventRecord[],
  timeZone: string | null | undefined,
  info: GraphQLResolveInfo,
): Promise<string> {
  const whole = events.map(async (event) => ({ ...event, ...(await context.body(event, info)) }));
  return formatEvents(await Promise.all(whole), timeZone || context.store.timeZone);
}

export function loadChain(context: Context, row: number): Chain {
  context.spend(0);
  const chain = chainOf(context.model, row);
  context.spend(chain.events.length);
  return chain;
}

export const EventChain = builder.objectRef<Chain>('EventChain').implement({
  description: 'An event and its ancestors.',
  fields: (t) => ({
    events: t.field({
      type: [Event],
      description: 'Root first, by `parentEventId` alone.',
      resolve: (chain, _, context, info) => context.list(chain.events, info),
    }),
    complete: t.exposeBoolean('complete', {
      description: 'False while an ancestor is missing, or if the links form a cycle.',
    }),
    formatted: t.string({
      description: 'The events as text, with a blank line between them.',
      args: { timeZone: t.arg.string({ description: TIME_ZONE }) },
      resolve: (chain, { timeZone }, context, info) => formatted(context, chain.events, timeZone, info),
    }),
  }),
});

builder.queryField('chain', (t) =>
  t.field({
    type: EventChain,
    nullable: true,
    description: 'The events that led to one. Null for an unknown id.',
    args: { eventId: t.arg.id({ required: true, description: 'The last event of the chain.' }) },
    resolve(_, { eventId }, context) {
      const row = context.model.events.find(eventId);
      return row ? loadChain(context, row) : null;
    },
  }),
);
