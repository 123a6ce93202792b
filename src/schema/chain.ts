import type { ArgBuilder } from '@pothos/core';
import type { GraphQLResolveInfo } from 'graphql';
import { badInput, quote } from '../core/errors.js';
import { pause } from '../core/scheduler.js';
import { bodyBatches, type Chain, type EventRecord } from '../event-system/index.js';
import { formatEvent } from '../events/format.js';
import { Erased } from './body-loader.js';
import type { Builder, SchemaTypes } from './builder.js';
import { pageSize } from './connection.js';
import type { Context } from './context.js';
import type { Refs } from './refs.js';

export const TIME_ZONE = 'An IANA zone such as "Europe/Paris". Default: the server\'s.';

export async function formatted(
  context: Context,
  event: EventRecord,
  timeZone: string | null | undefined,
  info: GraphQLResolveInfo,
): Promise<string> {
  return formatEvent({ ...event, ...(await context.body(event, info)) }, timeZone || context.store.timeZone);
}

/** The events as text, less those that are erased meanwhile. */
async function formatAll(
  context: Context,
  events: EventRecord[],
  timeZone: string | null | undefined,
  info: GraphQLResolveInfo,
): Promise<string> {
  const texts: string[] = [];
  const unlessErased = (error: unknown) => (error instanceof Erased ? '' : Promise.reject(error));
  for (const batch of bodyBatches(events)) {
    await pause();
    const whole = batch.map((event) => formatted(context, { ...event }, timeZone, info).catch(unlessErased));
    texts.push(...(await Promise.all(whole)).filter(Boolean));
  }
  return texts.join('\n\n');
}

interface Stretch {
  first?: number | null | undefined;
  last?: number | null | undefined;
  after?: string | null | undefined;
  before?: string | null | undefined;
}

function stretchArgs(arg: ArgBuilder<SchemaTypes>) {
  return {
    first: arg.int({ description: 'Only this many, from the root end. Default: all.' }),
    last: arg.int({ description: 'Only this many, from the other end, instead of `first`.' }),
    after: arg.id({ description: 'Begin after the event with this id.' }),
    before: arg.id({ description: 'End before the event with this id.' }),
  };
}

/** The positions of the part of a chain that was asked for. */
async function stretchOf(
  context: Context,
  { positions }: Chain,
  { first, last, after, before }: Stretch,
): Promise<number[]> {
  const indexOf = async (id: string) => {
    const event = await context.run(context.model.events.get(id));
    const index = event ? positions.indexOf(event.position) : -1;
    if (index < 0) throw badInput(`The event ${quote(id)} is not in this chain.`);
    context.meter(index);
    return index;
  };
  if (first != null && last != null) throw badInput('Pass "first" or "last", not both.');
  const from = after == null ? 0 : (await indexOf(after)) + 1;
  const to = before == null ? positions.length : await indexOf(before);
  if (last != null) return positions.slice(Math.max(from, to - pageSize(context, last, 'last')), to);
  return positions.slice(from, first == null ? to : Math.min(to, from + pageSize(context, first)));
}

export async function loadChain(context: Context, event: EventRecord): Promise<Chain> {
  context.meter(0);
  const chain = await context.run(context.model.events.chain(event));
  context.meter(chain.positions.length);
  return chain;
}

/** Defines `EventChain`, and adds the query for one. */
export function defineChain(builder: Builder, { Event }: Refs) {
  const EventChain = builder.objectRef<Chain>('EventChain').implement({
    description: 'An event and its ancestors.',
    fields: (t) => ({
      events: t.field({
        type: [Event],
        description: 'Root first, by `parentEventId` alone. Ask for a long chain in pages.',
        args: stretchArgs(t.arg),
        async resolve(chain, args, context, info) {
          const positions = context.list(await stretchOf(context, chain, args), info);
          return context.run(context.model.events.at(positions));
        },
      }),
      length: t.int({ description: 'How many events it has.', resolve: ({ positions }) => positions.length }),
      complete: t.exposeBoolean('complete', {
        description: 'False while an ancestor is missing, or if the links form a cycle.',
      }),
      formatted: t.string({
        description: 'The events as text, with a blank line between them.',
        args: { timeZone: t.arg.string({ description: TIME_ZONE }), ...stretchArgs(t.arg) },
        async resolve(chain, { timeZone, ...stretch }, context, info) {
          const positions = await stretchOf(context, chain, stretch);
          context.spend(positions.length);
          return formatAll(context, await context.run(context.model.events.at(positions)), timeZone, info);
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

  return EventChain;
}
