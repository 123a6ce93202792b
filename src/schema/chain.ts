import type { GraphQLResolveInfo } from 'graphql';
import type { Chain, EventRecord } from '../event-system/index.js';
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

export async function loadChain(context: Context, event: EventRecord): Promise<Chain> {
  context.meter(0);
  const chain = await context.run(context.model.events.chain(event));
  context.meter(chain.positions.length);
  return chain;
}

export const EventChain = builder.objectRef<Chain>('EventChain').implement({
  description: 'An event and its ancestors.',
  fields: (t) => ({
    events: t.field({
      type: [Event],
      description: 'Root first, by `parentEventId` alone.',
      resolve: ({ positions }, _, context, info) =>
        context.run(context.model.events.at(context.list(positions, info))),
    }),
    complete: t.exposeBoolean('complete', {
      description: 'False while an ancestor is missing, or if the links form a cycle.',
    }),
    formatted: t.string({
      description: 'The events as text, with a blank line between them.',
      args: { timeZone: t.arg.string({ description: TIME_ZONE }) },
      async resolve({ positions }, { timeZone }, context, info) {
        context.spend(positions.length);
        return formatted(context, await context.run(context.model.events.at(positions)), timeZone, info);
      },
    }),
  }),
});

builder.queryField('chain', (t) =>
  t.field({
    type: EventChain,
    nullable: true,
    description: 'The events that led to one. Null for an unknown id.',
    args: { eventId: t.arg.id({ required: true, description: 'The last event of the chain.' }) },
    async resolve(_, { eventId }, context) {
      const event = await context.run(context.model.events.get(eventId));
      return event && loadChain(context, event);
    },
  }),
);
