import { badInput } from '../core/errors.js';
import { compileFilter } from '../events/filter.js';
import { cursorExpired } from '../live/event-feed.js';
import { Stream } from '../live/stream.js';
import type { CursorValue } from '../store/cursors.js';
import { builder } from './builder.js';
import type { Context } from './context.js';
import { EventFilter } from './event-filter.js';
import { Event } from './refs.js';

/** Reads an event or head cursor. */
export function resumePoint({ store }: Context, cursor: string | null | undefined): CursorValue | null {
  const value = cursor == null ? null : store.cursors.decode(cursor);
  if (!value || value.score === null) return value;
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
      const cursor = resumePoint(context, args.after);
      if (cursor && cursor.position < context.store.follower.expiredThrough) throw cursorExpired();
      const request = {
        filter: compileFilter(args.filter),
        after: cursor?.position ?? (args.from === 'NOW' ? context.head : 0),
        stamp: cursor?.stamp,
        withBodies: context.operation.readsBodies,
      };
      return new Stream(context.feeds.events(request), request);
    },
    resolve: (event) => event,
  }),
);
