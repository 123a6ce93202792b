import type { EventRecord } from '../event-system/index.js';
import { CATALOG, camelCase, FIELDS, payloadTypeName } from '../events/catalog.js';
import type { Body } from '../events/event.js';
import { readField } from '../events/fields.js';
import type { Builder } from './builder.js';

const SCALARS = {
  text: 'String',
  int: 'Int',
  tokens: 'SafeInt',
  float: 'Float',
  boolean: 'Boolean',
  json: 'JSON',
} as const;

/** Defines the union `EventPayload`, with a member for each event type. */
export function defineEventPayload(builder: Builder) {
  // A payload is its event, whose body `Event.payload` has loaded.
  const members = Object.entries(CATALOG).map(([type, { description, fields }]) =>
    builder.objectRef<EventRecord>(payloadTypeName(type)).implement({
      description: `\`${type}\`: ${description}`,
      fields: (t) =>
        Object.fromEntries(
          fields.map((name) => {
            const [kind, about] = FIELDS[name];
            const field = t.field({
              type: SCALARS[kind] as 'JSON',
              nullable: true,
              description: about,
              resolve: (event, _, context, info) =>
                readField((context.body(event, info) as Body).details, name),
            });
            return [camelCase(name), field];
          }),
        ),
    }),
  );

  const CustomEvent = builder.objectRef<EventRecord>('CustomEvent').implement({
    description: 'An event whose type is not in the catalog.',
    fields: (t) => ({
      details: t.field({
        type: 'JSON',
        description: 'Its details, as sent.',
        resolve: (event, _, context, info) => (context.body(event, info) as Body).details,
      }),
    }),
  });

  return builder.unionType('EventPayload', {
    description: "An event's details, typed. Every field is null if the producer left it out.",
    types: [...members, CustomEvent],
    resolveType: (event) => payloadTypeName(event.type),
  });
}
