import { compileSearch } from '../conventions/index.js';
import type { EventRecord } from '../event-system/index.js';
import type { EventTopic, StateTopic } from '../live/topic.js';
import type { CursorValue } from '../store/cursors.js';
import type { Builder } from './builder.js';
import type { Context } from './context.js';
import type { Refs } from './refs.js';

/** Reads an event or head cursor. */
export function resumePoint(context: Context, cursor: string | null | undefined): CursorValue | null {
  return cursor == null ? null : context.readCursor(cursor);
}

// A field's `subscribe` returns a topic, which the hub opens. To Pothos it must look like a stream of the field's items.

function eventsOf(topic: Omit<EventTopic, 'kind'>): AsyncIterable<EventRecord> {
  return { kind: 'events', ...topic } satisfies EventTopic as never;
}

/** What `subscribe` returns for a field that delivers the items of a watch. */
export function statesOf<Item>(
  topic: Pick<StateTopic<Item>, 'watch' | 'idOf'> & Partial<Pick<StateTopic<Item>, 'after' | 'from'>>,
): AsyncIterable<Item> {
  return { kind: 'states', after: null, from: 'NOW', ...topic } satisfies StateTopic<Item> as never;
}

/** Adds the subscription to events. */
export function addEventSubscription(builder: Builder, { Event, EventFilter, StartAt }: Refs): void {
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
      subscribe: (_, { filter, after, from }, context) =>
        eventsOf({
          filter: compileSearch(filter),
          grant: context.rights.grant,
          after: resumePoint(context, after),
          from,
          withBodies: context.operation.readsBodies,
        }),
      resolve: (event) => event,
    }),
  );
}
