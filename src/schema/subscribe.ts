import { badInput } from '../events/errors.js';
import { compileFilter } from '../events/filter.js';
import { cursorExpired } from '../live/event-feed.js';
import { Stream } from '../live/stream.js';
import { builder } from './builder.js';
import type { Context } from './context.js';
import { EventFilter } from './event-filter.js';
import { Event } from './refs.js';

/** The position of an event or head cursor. */
export function resumePosition({ store }: Context, cursor: string): number {
  const { position, score } = store.cursors.decode(cursor);
  if (score === null) return position;
  throw badInput(
    "This cursor is a place in a sorted page. Subscribe after a headCursor or an event's own cursor.",
  );
}

const StartAt = builder.enumType('StartAt', {
  description: 'Where a subscription without a cursor begins.',
  values: {
    NOW: { description: 'With the next event stored.' },
    BEGINNING: { description: 'With the oldest event stored.' },
  },
});

builder.subscriptionField('events', (t) =>
  t.field({
    type: Event,
    description: 'Each matching event once, in log order: history first, then live.',
    args: {
      filter: t.arg({ type: EventFilter, description: 'Which events.' }),
      after: t.arg({ type: 'Cursor', description: 'Begin after this event or head cursor.' }),
      from: t.arg({
        type: StartAt,
        required: true,
        defaultValue: 'NOW',
        description: 'Where to begin without `after`.',
      }),
    },
    subscribe(_, args, context) {
      let after = args.from === 'NOW' ? context.head : 0;
      if (args.after != null) {
        after = resumePosition(context, args.after);
        if (after < context.store.replica.expiredThrough) throw cursorExpired();
      }
      const request = {
        filter: compileFilter(args.filter),
        after,
        stamp: args.after == null ? undefined : context.store.cursors.decode(args.after).stamp,
        withBodies: context.operation.readsBodies,
      };
      return new Stream(context.feeds.events(request), request);
    },
    resolve: (event) => event,
  }),
);
